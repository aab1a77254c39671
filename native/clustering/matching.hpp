// Maximum weight bipartite matching, which pairs clusters with labels for the Hamming loss.
#pragma once

#include <vector>

namespace exactune::clustering {

// The number of points that a label, which is a row, shares with a cluster, which is a column.
struct Overlap {
  int column;
  int size;
};

// The greatest sum of overlaps, at most one from each row and each column.
int heaviest_matching(const std::vector<std::vector<Overlap>>& rows, int columns);

}  // namespace exactune::clustering

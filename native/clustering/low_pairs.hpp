// Finds the candidates for the next merge on a cell.
#pragma once

#include <limits>
#include <vector>

#include "clustering/cell_order.hpp"
#include "clustering/forest.hpp"

namespace exactune::clustering {

// Finds the pairs of clusters of least value on a cell of the weights, without reading the whole
// table. A cluster's row is its pairs with the clusters in lower slots. Each row keeps lower
// bounds, which stay true as clusters leave and as the cell shrinks, and is read only when they are
// too low to rule it out. The `Ordering`, a `CellOrder` or `WitnessOrder`, compares pairs on the
// cell.
template <class Ordering>
class LowPairs {
 public:
  // Returns a pair, least at the centre, that no other precedes throughout the cell. Fills
  // `challengers` with every pair that precedes it in part of the cell.
  Pair leader(const Forest& forest, const Ordering& order, std::vector<Pair>& challengers);

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static constexpr int kUnknown = -1;

  // Lower bounds on the values in one cluster's row.
  struct RowBounds {
    int cluster;
    // The cluster that gave the lowest bound, or kUnknown if the row must be read again.
    int partner;
    // The bound for all pairs of the row, and for all but the one with `partner`.
    double with_any;
    double with_the_rest;
  };

  static RowBounds read_row(int cluster, const Forest& forest, const Ordering& order);
  static bool tighten(RowBounds& row, const Forest& forest, const Ordering& order);
  void move_into_place(std::size_t index);
  // Adds rows for the new clusters, and returns the pair with the least lower bound.
  Pair lowest_bound(const Forest& forest, const Ordering& order);
  void gather(double reach, const Forest& forest, const Ordering& order, std::vector<Pair>& pairs);

  // The rows' bounds, by falling `with_any`. A merged cluster's row is dropped when it is next
  // looked at.
  std::vector<RowBounds> rows_;
  // The first slot that has not been given a row yet.
  int next_slot_ = 0;
};

}  // namespace exactune::clustering

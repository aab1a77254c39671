#pragma once

#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// The pruning costs 3^k steps for each node near the root.
inline constexpr int kMaxPruningLabels = 12;

// Among the ways to prune a tree into one subtree per label, the one that gets most points right.
class BestPruning {
 public:
  // Labels run from 0 without gaps. A point with label -1 is not scored.
  explicit BestPruning(std::vector<int> labels);

  int most_correct(std::span<const Pair> tree);

 private:
  void count_labels(std::span<const Pair> tree);
  void prune(std::span<const Pair> tree, int node, int most_parts, int* correct);

  std::vector<int> labels_;
  int label_count_;
  std::vector<int> label_counts_;
  // The sets of two or more labels, as bit masks, smallest sets first.
  std::vector<unsigned> label_sets_;
  std::vector<int> pruning_tables_;
};

}  // namespace exactune::clustering

// The dynamic program behind `cut="best"`.
#pragma once

#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// Pruning takes 3^k steps for each node near the root, with k labels.
inline constexpr int kMaxPruningLabels = 12;

// Finds the best way to prune a tree into one subtree per label: that with the most points right.
class BestPruning {
 public:
  // Labels run from 0 without gaps. A point with label -1 is not scored.
  explicit BestPruning(std::vector<int> labels);

  int most_correct(std::span<const Pair> tree);

 private:
  struct Split {
    std::uint16_t set;
    std::uint16_t rest;
  };

  // The ways to split a set of labels in two, by rising size of the rest, and where each size ends.
  struct SplitList {
    std::vector<Split> splits;
    std::vector<std::size_t> ends;
  };

  // A node's best prunings.
  struct Pruned {
    // The most parts that were asked for, and how many of them the node has.
    int most_parts = 0;
    int parts = 0;
    // For each set of up to `parts` labels, the most points that one subtree per label gets right.
    std::vector<int> correct;
  };

  void count_labels(std::span<const Pair> tree);
  const Pruned& prune(std::span<const Pair> tree, int node, int most_parts);
  std::span<const Split> splits(int size, int most);

  std::vector<int> labels_;
  int label_count_;
  std::vector<int> label_counts_;
  Tree counted_;
  // The sets of labels of each size, as bit masks.
  std::vector<std::vector<unsigned>> sets_by_size_;
  std::vector<SplitList> splits_;
  std::vector<Pruned> nodes_;
};

}  // namespace exactune::clustering

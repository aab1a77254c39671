// The dynamic program behind `cut="best"`.
#pragma once

#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// Pruning takes 3^k steps for each node near the root, with k labels.
inline constexpr int kMaxPruningLabels = 12;

// Finds the best way to prune a tree into one subtree per label: that with the most points right.
//
// Write correct(node, S) for the most points right if the node is split into one subtree, or part,
// for each label in the set S. For one label, that is the node's number of points with the label.
// For more, it is the maximum of correct(left, T) + correct(right, S - T) over the splits of S.
// Sets of labels are bit masks.
class BestPruning {
 public:
  // Labels run from 0 without gaps. A point with label -1 is not scored.
  explicit BestPruning(std::vector<int> labels);

  // The points right in the best pruning. Work on the merges that the tree shares with the start of
  // the previous one is reused.
  int most_correct(std::span<const Pair> tree);

 private:
  // Two disjoint sets of labels, one for each child.
  struct Split {
    std::uint16_t set;
    std::uint16_t rest;
  };

  // The splits whose `set` has one given size, by rising size of `rest`. Those with up to i + 1
  // labels in `rest` end at `ends[i]`.
  struct SplitList {
    std::vector<Split> splits;
    std::vector<std::size_t> ends;
  };

  // A node's best prunings.
  struct Pruned {
    // The most parts that were asked for, or 0 if the entry is out of date, and how many of those
    // the node can be split into.
    int most_parts = 0;
    int parts = 0;
    // For each set of up to `parts` labels, the most points that one subtree per label gets right.
    std::vector<int> correct;
  };

  // Brings `label_counts_` up to date, and marks the nodes that differ from the previous tree.
  void count_labels(std::span<const Pair> tree);
  const Pruned& prune(std::span<const Pair> tree, int node, int most_parts);
  std::span<const Split> splits(int size, int most);

  std::vector<int> labels_;
  int label_count_;
  // The points of each label below each node, indexed [node * labels + label], for the tree
  // `counted_`.
  std::vector<int> label_counts_;
  Tree counted_;
  // The sets of labels of each size, as bit masks.
  std::vector<std::vector<unsigned>> sets_by_size_;
  std::vector<SplitList> splits_;
  std::vector<Pruned> nodes_;
};

}  // namespace exactune::clustering

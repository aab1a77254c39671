#pragma once

#include <span>
#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// The pruning costs 3^k steps for each node near the root.
inline constexpr int kMaxPruningLabels = 12;

enum class Cut { best, count };

// Hamming loss: the labelled points that the best matching of clusters to labels leaves wrong.
class HammingLoss {
 public:
  // Labels run from 0 without gaps. A point with label -1 is not scored.
  explicit HammingLoss(std::vector<int> labels);

  int label_count() const { return label_count_; }

  // `clusters` gives each point's cluster, from 0 to label_count() - 1.
  int errors(std::span<const int> clusters) const;

  // For a tree whose merges are in the order in which they were made.
  int errors(const Tree& tree, Cut cut);

  // The least errors among the ways to prune the tree into label_count() subtrees.
  int errors_of_best_pruning(const Tree& tree);

 private:
  void count_labels(const Tree& tree);
  void prune(const Tree& tree, int node, int most_parts, int* correct);

  std::vector<int> labels_;
  int label_count_;
  int labelled_points_;
  std::vector<int> label_counts_;
  // The sets of two or more labels, as bit masks, smallest sets first.
  std::vector<unsigned> label_sets_;
  std::vector<int> pruning_tables_;
};

// Each node's cluster if only the merges not marked as undone are made, numbered from 0 in no
// particular order. The undone merges include their ancestors, and their own nodes get -1.
std::vector<int> clusters_of_nodes(const Tree& tree, const std::vector<bool>& undone);

// Each point's cluster if the merging stops at `count` clusters.
std::vector<int> stop_at(const Tree& tree, int count);

}  // namespace exactune::clustering

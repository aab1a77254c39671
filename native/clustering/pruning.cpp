#include "clustering/pruning.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace exactune::clustering {

BestPruning::BestPruning(std::vector<int> labels)
    : labels_(std::move(labels)), label_count_(std::ranges::max(labels_) + 1) {}

int BestPruning::most_correct(std::span<const Pair> tree) {
  if (label_count_ > kMaxPruningLabels) throw std::invalid_argument("too many labels to prune");
  if (splits_.empty()) {
    splits_.resize(label_count_);
    sets_by_size_.resize(label_count_ + 1);
    for (unsigned set = 1; set < 1u << label_count_; ++set)
      sets_by_size_[std::popcount(set)].push_back(set);
    nodes_.resize(labels_.size() + tree.size());
  }
  count_labels(tree);
  const unsigned all = (1u << label_count_) - 1;
  if (label_count_ == 1) return label_counts_.back();
  // At the root only the set of all labels counts.
  const Pruned& a = prune(tree, tree.back().a, label_count_ - 1);
  const Pruned& b = prune(tree, tree.back().b, label_count_ - 1);
  int most = 0;
  for (int size = std::max(label_count_ - b.parts, 1); size <= a.parts; ++size) {
    for (const unsigned set : sets_by_size_[size])
      most = std::max(most, a.correct[set] + b.correct[all - set]);
  }
  return most;
}

void BestPruning::count_labels(std::span<const Pair> tree) {
  const int k = label_count_;
  if (label_counts_.empty()) {
    label_counts_.resize((labels_.size() + tree.size()) * k);
    for (std::size_t point = 0; point < labels_.size(); ++point) {
      if (labels_[point] >= 0) label_counts_[point * k + labels_[point]] = 1;
    }
  }
  // One tree often begins as the one before did.
  const std::size_t same = std::ranges::mismatch(counted_, tree).in1 - counted_.begin();
  counted_.assign(tree.begin(), tree.end());
  for (Pruned& node : std::span(nodes_).subspan(labels_.size() + same)) node.most_parts = 0;
  int* counts = label_counts_.data() + (labels_.size() + same) * k;
  for (const auto [a, b] : tree.subspan(same)) {
    for (int label = 0; label < k; ++label) {
      *counts++ = label_counts_[a * k + label] + label_counts_[b * k + label];
    }
  }
}

// Prunes a node into up to `most_parts` subtrees, unless an earlier tree has done so.
auto BestPruning::prune(std::span<const Pair> tree, int node, int most_parts) -> const Pruned& {
  Pruned& pruned = nodes_[node];
  if (pruned.most_parts >= most_parts) return pruned;
  pruned.most_parts = most_parts;
  pruned.parts = 1;
  pruned.correct.resize(1 << label_count_);
  int* const correct = pruned.correct.data();
  const int points = static_cast<int>(labels_.size());
  if (node >= points && most_parts > 1) {
    const Pruned* fewer = &prune(tree, tree[node - points].a, most_parts - 1);
    const Pruned* more = &prune(tree, tree[node - points].b, most_parts - 1);
    if (fewer->parts > more->parts) std::swap(fewer, more);
    const int parts = pruned.parts = std::min(most_parts, fewer->parts + more->parts);
    std::fill_n(correct, 1 << label_count_, 0);
    const int* const of_fewer = fewer->correct.data();
    const int* const of_more = more->correct.data();
    for (int size = 1; size <= std::min(fewer->parts, parts - 1); ++size) {
      for (const auto [set, rest] : splits(size, std::min(more->parts, parts - size))) {
        correct[set | rest] = std::max(correct[set | rest], of_fewer[set] + of_more[rest]);
      }
    }
  }
  for (int label = 0; label < label_count_; ++label) {
    correct[1 << label] = label_counts_[node * label_count_ + label];
  }
  return pruned;
}

// The pairs of disjoint sets of which the first has `size` labels and the second up to `most`.
auto BestPruning::splits(int size, int most) -> std::span<const Split> {
  SplitList& list = splits_[size];
  while (std::ssize(list.ends) < most) {
    for (const unsigned rest : sets_by_size_[list.ends.size() + 1]) {
      for (const unsigned set : sets_by_size_[size]) {
        if ((set & rest) == 0) list.splits.push_back({std::uint16_t(set), std::uint16_t(rest)});
      }
    }
    list.ends.push_back(list.splits.size());
  }
  return std::span(list.splits).first(list.ends[most - 1]);
}

}  // namespace exactune::clustering

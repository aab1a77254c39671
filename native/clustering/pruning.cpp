#include "clustering/pruning.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace exactune::clustering {

BestPruning::BestPruning(std::vector<int> labels)
    : labels_(std::move(labels)), label_count_(std::ranges::max(labels_) + 1) {}

int BestPruning::most_correct(std::span<const Pair> tree) {
  if (label_count_ > kMaxPruningLabels) throw std::invalid_argument("too many labels to prune");
  const unsigned sets = 1u << label_count_;
  if (pruning_tables_.empty()) {
    pruning_tables_.resize(2 * label_count_ * sets);
    splits_.resize(label_count_);
    sets_by_size_.resize(label_count_ + 1);
    for (unsigned set = 1; set < sets; ++set) sets_by_size_[std::popcount(set)].push_back(set);
  }
  count_labels(tree);
  prune(tree, 2 * static_cast<int>(tree.size()), label_count_, pruning_tables_.data());
  return pruning_tables_[sets - 1];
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
  int* counts = label_counts_.data() + (labels_.size() + same) * k;
  for (const auto [a, b] : tree.subspan(same)) {
    for (int label = 0; label < k; ++label) {
      *counts++ = label_counts_[a * k + label] + label_counts_[b * k + label];
    }
  }
}

// Sets correct[S], for each set S of up to `most_parts` labels, to the most points that a pruning
// of the node into one subtree per label gets right. The tables after `correct` are scratch.
// Returns the most parts that the node has; larger sets are left alone.
int BestPruning::prune(std::span<const Pair> tree, int node, int most_parts, int* correct) {
  const int points = static_cast<int>(labels_.size());
  int parts = 1;
  if (node >= points && most_parts > 1) {
    int* fewer = correct + (1 << label_count_);
    int* more = fewer + (1 << label_count_);
    int fewer_parts = prune(tree, tree[node - points].a, most_parts - 1, fewer);
    int more_parts = prune(tree, tree[node - points].b, most_parts - 1, more);
    if (fewer_parts > more_parts) {
      std::swap(fewer, more);
      std::swap(fewer_parts, more_parts);
    }
    parts = std::min(most_parts, fewer_parts + more_parts);
    std::fill_n(correct, 1 << label_count_, 0);
    for (int size = 1; size <= std::min(fewer_parts, parts - 1); ++size) {
      for (const auto [set, rest] : splits(size, std::min(more_parts, parts - size))) {
        correct[set | rest] = std::max(correct[set | rest], fewer[set] + more[rest]);
      }
    }
  }
  for (int label = 0; label < label_count_; ++label) {
    correct[1 << label] = label_counts_[node * label_count_ + label];
  }
  return parts;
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

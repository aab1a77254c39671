#include "clustering/pruning.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace exactune::clustering {
namespace {

// Stays negative whatever is added to it, and twice it does not overflow.
constexpr int kImpossible = -(1 << 24);

}  // namespace

BestPruning::BestPruning(std::vector<int> labels)
    : labels_(std::move(labels)), label_count_(std::ranges::max(labels_) + 1) {}

int BestPruning::most_correct(std::span<const Pair> tree) {
  if (label_count_ > kMaxPruningLabels) throw std::invalid_argument("too many labels to prune");
  const unsigned sets = 1u << label_count_;
  if (pruning_tables_.empty()) {
    pruning_tables_.resize(2 * label_count_ * sets);
    for (unsigned set = 1; set < sets; ++set) {
      if (!std::has_single_bit(set)) label_sets_.push_back(set);
    }
    std::ranges::sort(label_sets_, {}, [](unsigned set) { return std::popcount(set); });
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
  int* counts = label_counts_.data() + labels_.size() * k;
  for (const auto [a, b] : tree) {
    for (int label = 0; label < k; ++label) {
      *counts++ = label_counts_[a * k + label] + label_counts_[b * k + label];
    }
  }
}

// Sets correct[S], for each set S of up to `most_parts` labels, to the most points that a pruning
// of the node into one subtree per label gets right. The tables after `correct` are scratch.
void BestPruning::prune(std::span<const Pair> tree, int node, int most_parts, int* correct) {
  const int points = static_cast<int>(labels_.size());
  const bool splits = node >= points && most_parts > 1;
  int* left = correct + (1 << label_count_);
  int* right = left + (1 << label_count_);
  if (splits) {
    prune(tree, tree[node - points].a, most_parts - 1, left);
    prune(tree, tree[node - points].b, most_parts - 1, right);
  }
  for (int label = 0; label < label_count_; ++label) {
    correct[1 << label] = label_counts_[node * label_count_ + label];
  }
  for (const unsigned set : label_sets_) {
    if (std::popcount(set) > most_parts) break;
    int best = kImpossible;
    for (unsigned part = splits ? (set - 1) & set : 0; part != 0; part = (part - 1) & set) {
      best = std::max(best, left[part] + right[set ^ part]);
    }
    correct[set] = best;
  }
}

}  // namespace exactune::clustering

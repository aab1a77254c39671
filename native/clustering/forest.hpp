// The state of an agglomerative clustering between two merges.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// The clusters present on one branch of the search. A cluster is named by its slot: n points have
// slots 0 to n - 1, and merge i makes slot n + i. No slot is reused within a branch, so a merge
// never overwrites the row of the linkage table that a waiting branch still needs.
class Forest {
 public:
  explicit Forest(int points)
      : clusters_(points), holder_(2 * points, kNotYet), next_slot_(points) {
    std::iota(clusters_.begin(), clusters_.end(), 0);
    std::iota(holder_.begin(), holder_.begin() + points, 0);
  }

  // The present clusters' slots, in rising order.
  const std::vector<int>& clusters() const { return clusters_; }
  // Whether the cluster is present: formed, and not yet merged into another.
  bool has(int cluster) const { return cluster >= 0 && holder_[cluster] == cluster; }
  // The present cluster that a past or present one is part of.
  int holding(int cluster) const {
    while (holder_[cluster] != cluster) cluster = holder_[cluster];
    return cluster;
  }
  // The slot that the next union will take.
  int next_slot() const { return next_slot_; }

  // The present clusters in lower slots.
  std::span<const int> below(int cluster) const {
    return std::span(clusters_).first(rank(cluster));
  }

  // Fills `others` with the present clusters apart from the pair's two, in rising order.
  void list_others(Pair pair, std::vector<int>& others) const {
    const auto [low, high] = std::minmax({pair.a, pair.b});
    others.resize(clusters_.size() - 2);
    // Each cluster moves down by up to two places. Written this way, the loop becomes vector code.
    for (std::size_t i = 0; i < others.size(); ++i) {
      const int here = clusters_[i], next = clusters_[i + 1], after_next = clusters_[i + 2];
      others[i] = here < low ? here : next < high ? next : after_next;
    }
  }

  // Replaces the pair with its union. `others` must be as listed for this pair, and are used up.
  void merge(Pair pair, std::vector<int>& others) {
    clusters_.swap(others);
    holder_[pair.a] = holder_[pair.b] = holder_[next_slot_] =
        static_cast<std::uint16_t>(next_slot_);
    clusters_.push_back(next_slot_++);
  }

 private:
  static constexpr std::uint16_t kNotYet = 0xffff;

  // The cluster's index in `clusters_`. Counting needs no branch, so it is quicker than a binary
  // search.
  int rank(int cluster) const {
    int count = 0;
    for (const int other : clusters_) count += other < cluster;
    return count;
  }

  std::vector<int> clusters_;
  // For each slot, the union that its cluster went into, the slot itself while it is present, or
  // kNotYet before it is formed.
  std::vector<std::uint16_t> holder_;
  int next_slot_;
};

}  // namespace exactune::clustering

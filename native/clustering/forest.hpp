#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// The clusters present on one branch of the search. A cluster's slot in the table is its node in
// the tree, so a merge never overwrites what a waiting branch still needs.
class Forest {
 public:
  explicit Forest(int points) : clusters_(points), present_(2 * points), next_slot_(points) {
    std::iota(clusters_.begin(), clusters_.end(), 0);
    std::fill_n(present_.begin(), points, true);
  }

  // The present clusters' slots, in rising order.
  const std::vector<int>& clusters() const { return clusters_; }
  bool has(int cluster) const { return cluster >= 0 && present_[cluster]; }
  int next_slot() const { return next_slot_; }

  void list_others(Pair pair, std::vector<int>& others) const {
    others.resize(clusters_.size());
    std::size_t count = 0;
    for (const int cluster : clusters_) {
      others[count] = cluster;
      count += (cluster != pair.a) & (cluster != pair.b);
    }
    others.resize(count);
  }

  // Replaces the pair with its union. `others` must be as listed for this pair, and are used up.
  void merge(Pair pair, std::vector<int>& others) {
    clusters_.swap(others);
    present_[pair.a] = present_[pair.b] = false;
    clusters_.push_back(next_slot_);
    present_[next_slot_++] = true;
  }

 private:
  std::vector<int> clusters_;
  std::vector<char> present_;
  int next_slot_;
};

}  // namespace exactune::clustering

// Spares a cut between two merges whose order varies over a cell, by showing that either order
// gives the same tree.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "clustering/cell_order.hpp"

namespace exactune::clustering {

// The most clusters that are formed on trial for one merge.
inline constexpr int kMaxTrials = 24;

// Decides, for any mix, whether a pair may merge ahead of its turn without changing the tree.
//
// Until the leading pair merges, only pairs that precede it can. So every cluster that such merges
// could make is formed on trial. If none of them precedes the leader when paired with its two parts
// or with their union, then the order does not matter.
template <class Ordering>
class TrialMerges {
 public:
  explicit TrialMerges(Ordering& order) : order_(order) {}

  // Returns the pair that keeps the leader from merging now, if one does. The leader's union is in
  // the table at slot `merged`, and the slots after it are free. `others` are the remaining
  // clusters. The `challengers`, at least one, are their pairs that precede the leader somewhere.
  std::optional<Pair> find_obstacle(Pair leader, int merged, const std::vector<int>& others,
                                    const std::vector<Pair>& challengers);

 private:
  // A pair that may merge before the leader, and the challenger that made it possible.
  struct Early {
    Pair pair;
    Pair origin;
  };

  std::uint64_t parts_of(int cluster);

  Ordering& order_;
  std::vector<Early> early_;
  // The present clusters that trials are made of. Each trial is a bit mask over them.
  std::vector<int> parts_;
  std::vector<std::uint64_t> trials_;
  int first_trial_slot_ = 0;
  std::vector<int> disjoint_;
  std::vector<int> partners_;
};

}  // namespace exactune::clustering

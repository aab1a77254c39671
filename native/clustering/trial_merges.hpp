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

// Decides, for any mix, whether a pair may merge ahead of its turn without changing the tree. That
// pair is the leader, which merges next at the centre of a cell of the weights. The `Ordering`, a
// `CellOrder` or `WitnessOrder`, compares pairs on the cell.
//
// Until the leader merges, only pairs that precede it can. So every cluster that such merges could
// make is formed on trial. If none of them precedes the leader when paired with either of the
// leader's clusters or with their union, then the order does not matter.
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

  // The present clusters that make up a present or trial cluster, as a bit mask over `parts_`.
  std::uint64_t parts_of(int cluster);

  Ordering& order_;
  // The queue of pairs to form on trial.
  std::vector<Early> early_;
  // The present clusters that trials are made of. Each trial is a bit mask over them.
  std::vector<int> parts_;
  std::vector<std::uint64_t> trials_;
  // Trial i has this slot plus i.
  int first_trial_slot_ = 0;
  // Scratch: the clusters that share no point with the latest trial, and the result of
  // `find_early`.
  std::vector<int> disjoint_;
  std::vector<int> partners_;
};

}  // namespace exactune::clustering

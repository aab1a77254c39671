#include "clustering/trial_merges.hpp"

#include <algorithm>

#include "clustering/witness_order.hpp"

namespace exactune::clustering {

static_assert(2 * (kMaxTrials + 1) <= 64, "each trial adds up to two bits to the masks");

template <class Ordering>
std::uint64_t TrialMerges<Ordering>::parts_of(int cluster) {
  if (cluster >= first_trial_slot_) return trials_[cluster - first_trial_slot_];
  const auto bit = std::ranges::find(parts_, cluster) - parts_.begin();
  if (bit == std::ssize(parts_)) parts_.push_back(cluster);
  return std::uint64_t{1} << bit;
}

template <class Ordering>
std::optional<Pair> TrialMerges<Ordering>::find_obstacle(Pair leader, int merged,
                                                         const std::vector<int>& others,
                                                         const std::vector<Pair>& challengers) {
  const double reach = order_.upper_bound(leader);
  // The clusters of a list that may precede the leader when paired with the given one.
  const auto find_early = [&](int cluster, const std::vector<int>& clusters) -> std::vector<int>& {
    partners_.clear();
    const auto [nearest, bounds] = order_.scan(cluster, clusters);
    if (nearest.first.bound() > reach) return partners_;
    for (const BoundedCluster other : bounds) {
      if (other.bound() <= reach &&
          order_.order({cluster, other.cluster()}, leader) != Order::after) {
        partners_.push_back(other.cluster());
      }
    }
    return partners_;
  };
  // How far from the centre a pair overtakes the leader. When in doubt, the cut goes to the
  // nearest.
  const auto distance = [&](Pair pair) { return order_.overtaking_distance(pair, leader); };
  const auto nearest_challenger = [&] { return std::ranges::min(challengers, {}, distance); };
  if (!find_early(merged, others).empty()) return nearest_challenger();

  first_trial_slot_ = merged + 1;
  parts_.clear();
  trials_.clear();
  early_.clear();
  for (const Pair challenger : challengers) early_.push_back({challenger, challenger});

  for (std::size_t next = 0; next < early_.size(); ++next) {
    const auto [pair, origin] = early_[next];
    const std::uint64_t parts = parts_of(pair.a) | parts_of(pair.b);
    if (std::ranges::find(trials_, parts) != trials_.end()) continue;
    if (std::ssize(trials_) == kMaxTrials) return nearest_challenger();

    disjoint_ = others;
    for (std::size_t bit = 0; bit < parts_.size(); ++bit) {
      if ((parts >> bit) & 1) disjoint_.erase(std::ranges::lower_bound(disjoint_, parts_[bit]));
    }
    disjoint_.insert(disjoint_.end(), {leader.a, leader.b, merged});
    for (int i = 0; i < std::ssize(trials_); ++i) {
      if ((trials_[i] & parts) == 0) disjoint_.push_back(first_trial_slot_ + i);
    }
    const int trial = first_trial_slot_ + static_cast<int>(trials_.size());
    trials_.push_back(parts);
    order_.merge(pair, trial, disjoint_, Merging::on_trial);

    for (const int other : find_early(trial, disjoint_)) {
      const Pair formed{trial, other};
      if (other == merged || leader.holds(other)) {
        // The tree changes only where both `origin` and `formed` precede the leader, so the
        // boundary further from the centre is the one that matters.
        const bool is_further =
            order_.order(formed, leader) == Order::varies && distance(formed) > distance(origin);
        return is_further ? formed : origin;
      }
      early_.push_back({formed, origin});
    }
  }
  return std::nullopt;
}

template class TrialMerges<CellOrder>;
template class TrialMerges<WitnessOrder>;

}  // namespace exactune::clustering

#include "clustering/loss_map.hpp"

#include <algorithm>
#include <optional>

#include "clustering/count_cut.hpp"
#include "clustering/low_pairs.hpp"
#include "clustering/neighbours.hpp"
#include "clustering/threshold_cut.hpp"
#include "clustering/trial_merges.hpp"
#include "clustering/witness_order.hpp"

namespace exactune::clustering {
namespace {

// Runs the algorithm for all parameters of a cell at once, depth first. The mapper makes every
// merge that leaves the final tree the same throughout the cell, and cuts the cell when it finds
// none.
//
// How a branch ends depends on the scoring:
//   Cut::best               the whole tree is built, and its best pruning is scored
//   Cut::count              the whole tree is built, and `cut_by_count` undoes its last merges
//   Cut::threshold          the cell is cut where the next merge crosses the threshold
//   the same, with a cap    the merges go on while they are below the threshold anywhere in the
//                           cell, and `ThresholdCut` takes them back from the top
//
// The `Ordering`, a `CellOrder` or `WitnessOrder`, compares pairs on the cell that it has in focus.
template <class Ordering>
class LossMapper {
 public:
  LossMapper(const Example& example, const Mix& mix, const Scoring& scoring,
             const MapLimits& limits, Interrupts& interrupts)
      : points_(example.points),
        // Slots for the points, their unions and the clusters that are formed on trial.
        order_(example, mix, 2 * points_ + kMaxTrials),
        trials_(order_),
        // Under a threshold, hardly any pair but the leader lies below it throughout a cell.
        merges_neighbours_((scoring.cut != Cut::threshold || limits.cap) &&
                           (example.mixes_metrics || is_reducible(example.components))),
        tree_(points_ - 1),
        loss_(scoring.reversed()),
        max_cells_(limits.cells),
        interrupts_(interrupts) {
    if (limits.cap) capped_.emplace(points_, order_, loss_, *limits.cap);
  }

  std::optional<PartialTies> fill(CostMap& map) {
    // The first `waiting` branches are unfinished. The others are kept for their memory.
    std::vector<Branch> branches;
    branches.push_back({CostMap::kRoot, map.space(), Forest(points_), LowPairs<Ordering>(),
                        Neighbours<Ordering>(merges_neighbours_ ? 2 * points_ : 0)});
    order_.focus(branches.back().cell);
    merge_duplicates(branches.back().forest);
    for (int waiting = 1; waiting > 0;) {
      interrupts_.poll();
      if (map.cells_found() + waiting > max_cells_) return std::nullopt;
      if (waiting == std::ssize(branches)) branches.push_back(branches.back());
      Branch& branch = branches[waiting - 1];
      std::optional<Dispute> dispute = advance(branch);
      dispute = dispute ? reconsider(branch, *dispute, map) : score(branch, map);
      if (dispute) {
        split(branch, *dispute, map, branches[waiting++]);
      } else {
        --waiting;
      }
    }
    return order_.partial_ties();
  }

 private:
  // A cell with its node in the map, and the state of the clustering there.
  struct Branch {
    int node;
    Polytope cell;
    Forest forest;
    LowPairs<Ordering> low_pairs;
    Neighbours<Ordering> neighbours;
  };

  // Cuts the cell at the dispute. The branch keeps the side where p is lower, and `other` gets the
  // rest.
  void split(Branch& branch, Dispute dispute, CostMap& map, Branch& other) {
    const auto plane = std::make_shared<const Hyperplane>(order_.boundary(dispute.p, dispute.q));
    auto [negative, positive] = branch.cell.cut(plane);
    branch.node = map.split(branch.node, plane);
    branch.cell = std::move(negative);
    other.node = branch.node + 1;
    other.cell = std::move(positive);
    other.forest = branch.forest;
    other.low_pairs = branch.low_pairs;
    other.neighbours = branch.neighbours;
  }

  // Merges until no more merges matter, or else says where to cut the cell.
  std::optional<Dispute> advance(Branch& branch) {
    order_.focus(branch.cell);
    if (merges_neighbours_) branch.neighbours.review(branch.forest, order_);
    while (true) {
      if (merges_neighbours_) merge_mutual_neighbours(branch);
      const std::vector<int>& clusters = branch.forest.clusters();
      if (clusters.size() == 2 && (loss_.cut() != Cut::threshold || capped_)) {
        const Pair last{clusters[1], clusters[0]};
        form_union(branch.forest, last);
        commit(branch.forest, last);
      }
      if (clusters.size() == 1) return std::nullopt;
      const Pair leader = branch.low_pairs.leader(branch.forest, order_, challengers_);
      if (loss_.cut() == Cut::threshold) {
        const Side side = order_.threshold_side(leader);
        if (side == Side::both && !capped_) return Dispute{leader, kThreshold};
        if (side == Side::positive) return challenge(leader);
      }
      if (const std::optional<Dispute> dispute = merge_leader(branch, leader)) return *dispute;
    }
  }

  // With the leader above the threshold, the run ends unless a challenger is below it somewhere.
  // Returns the cut that such a challenger calls for.
  std::optional<Dispute> challenge(Pair leader) {
    for (const Pair challenger : challengers_) {
      const Side side = order_.threshold_side(challenger);
      if (side != Side::positive)
        return Dispute{challenger, side == Side::both ? kThreshold : leader};
    }
    return std::nullopt;
  }

  // Finishes the branch's node, unless the cell has to be cut for that.
  std::optional<Dispute> score(const Branch& branch, CostMap& map) {
    if (capped_) {
      capped_->fill(merges_in(branch), map, branch.node, branch.cell, interrupts_);
    } else if (loss_.cut() != Cut::count) {
      map.finish(branch.node, loss_.as_cost(loss_.of_merges(merges_in(branch))));
    } else {
      const auto clusters = cut_by_count(tree_, loss_.label_count(), order_);
      if (const Dispute* dispute = std::get_if<Dispute>(&clusters)) return *dispute;
      const Ratio loss = loss_.of_clusters(std::get<std::vector<int>>(clusters));
      map.finish(branch.node, loss_.as_cost(loss));
    }
    return std::nullopt;
  }

  // Returns the cut to make for a dispute. Under a cap, the merges so far may already have joined
  // too much. If so throughout the cell, finishes its node at the cap. If so only for higher
  // thresholds, cuts those off first.
  std::optional<Dispute> reconsider(const Branch& branch, Dispute dispute, CostMap& map) {
    if (!capped_) return dispute;
    const auto [is_hopeless, ceiling] = capped_->overshoot(merges_in(branch));
    if (!is_hopeless) return ceiling ? Dispute{*ceiling, kThreshold} : dispute;
    map.finish(branch.node, capped_->cap_cost());
    return std::nullopt;
  }

  std::span<const Pair> merges_in(const Branch& branch) const {
    return std::span(tree_).first(branch.forest.next_slot() - points_);
  }

  // Pairs at distance zero go first for all weights, in the order of the tie rule. Left to
  // `merge_leader`, they would all be compared again at each merge.
  void merge_duplicates(Forest& forest) {
    for (int start = points_ - 1; start >= 0; --start) {
      for (int cluster = start; forest.has(cluster);) {
        std::optional<Pair> first;
        for (const int other : forest.clusters()) {
          const Pair pair{cluster, other};
          if (other == cluster || !order_.is_all_zero(pair)) continue;
          if (!first || order_.wins_tie(pair, *first)) first = pair;
        }
        if (!first) break;
        cluster = form_union(forest, *first);
        commit(forest, *first);
      }
    }
  }

  // Merges clusters that are each other's nearest throughout the cell, until there are no more.
  void merge_mutual_neighbours(Branch& branch) {
    for (bool merged = true; std::exchange(merged, false);) {
      starts_ = branch.forest.clusters();
      for (const int start : starts_) {
        if (branch.forest.has(start)) merged |= merge_along_chain(branch, start);
      }
    }
  }

  // Walks from nearest neighbour to nearest neighbour, and on from each union that it makes.
  // Returns whether anything merged.
  bool merge_along_chain(Branch& branch, int cluster) {
    const auto nearest = [&](int to) {
      return branch.neighbours.nearest(to, branch.forest, order_);
    };
    bool merged = false;
    while (branch.forest.clusters().size() > 2) {
      const int next = nearest(cluster);
      if (next == Neighbours<Ordering>::kNone) break;
      if (nearest(next) == cluster) {
        const Pair pair{cluster, next};
        cluster = form_union(branch.forest, pair);
        commit(branch.forest, pair);
        merged = true;
      } else {
        cluster = next;
      }
    }
    return merged;
  }

  // Merges the leader if that gives the same tree throughout the cell, and otherwise returns a cut.
  // A challenger that shares a cluster with the leader always needs one. The others get a trial.
  std::optional<Dispute> merge_leader(Branch& branch, Pair leader) {
    const auto rivals =
        std::ranges::partition(challengers_, [&](Pair pair) { return !pair.touches(leader); });
    if (!rivals.empty()) {
      const auto distance = [&](Pair pair) { return order_.overtaking_distance(pair, leader); };
      return Dispute{leader, std::ranges::min(rivals, {}, distance)};
    }
    const int merged = form_union(branch.forest, leader);
    if (!challengers_.empty()) {
      const auto obstacle = trials_.find_obstacle(leader, merged, others_, challengers_);
      if (obstacle) return Dispute{leader, *obstacle};
    }
    commit(branch.forest, leader);
    return std::nullopt;
  }

  // Computes the values of the pair's union and returns its slot, without changing the forest.
  // Leaves the remaining clusters in `others_`.
  int form_union(const Forest& forest, Pair pair) {
    interrupts_.poll();
    forest.list_others(pair, others_);
    order_.merge(pair, forest.next_slot(), others_, Merging::in_turn);
    return forest.next_slot();
  }

  // Makes the merge whose union the last call of `form_union` formed.
  void commit(Forest& forest, Pair pair) {
    tree_[forest.next_slot() - points_] = pair;
    forest.merge(pair, others_);
  }

  int points_;
  Ordering order_;
  TrialMerges<Ordering> trials_;
  // Whether mutual nearest neighbours merge out of turn, which is sound for a reducible mix.
  bool merges_neighbours_;
  // The present branch's merges. Depth first, a waiting branch's own are still at the front.
  Tree tree_;
  Loss loss_;
  // Set only if there is a cap.
  std::optional<ThresholdCut<Ordering>> capped_;
  std::int64_t max_cells_;
  Interrupts& interrupts_;
  // Scratch, kept to spare allocations.
  std::vector<int> starts_;
  std::vector<int> others_;
  std::vector<Pair> challengers_;
};

}  // namespace

std::optional<PartialTies> map_loss(const Example& example, const Mix& mix, const Scoring& scoring,
                                    CostMap& map, Interrupts& interrupts, const MapLimits& limits) {
  return example.mixes_metrics
             ? LossMapper<WitnessOrder>(example, mix, scoring, limits, interrupts).fill(map)
             : LossMapper<CellOrder>(example, mix, scoring, limits, interrupts).fill(map);
}

}  // namespace exactune::clustering

#include "clustering/witness_order.hpp"

#include <algorithm>

namespace exactune::clustering {

WitnessOrder::WitnessOrder(const Example& example, const Mix& mix, int slots)
    : point_order_(example, mix, example.points),
      point_count_(example.points),
      linkage_(example.components.front().linkage),
      clusters_(slots) {
  for (int slot = 0; slot < point_count_; ++slot) {
    // Points take their slots in reverse order, as in `LinkageTable`.
    clusters_[slot].first_point = point_count_ - 1 - slot;
    if (linkage_ == Linkage::median_low) clusters_[slot].members = {slot};
  }
}

WitnessOrder::Candidates WitnessOrder::candidates(const Pair& pair) const {
  const auto [low, high] = std::minmax(pair.a, pair.b);
  if (high < point_count_) return {{&pair, 1}, 0};
  const auto [start, count, rank] = clusters_[high].stretches[low];
  return {std::span(clusters_[high].store).subspan(start, count), rank};
}

void WitnessOrder::merge(Pair pair, int into, std::span<const int> others, Merging) {
  const Cluster& a = clusters_[pair.a];
  const Cluster& b = clusters_[pair.b];
  Cluster& merged = clusters_[into];
  merged.first_point = std::min(a.first_point, b.first_point);
  merged.members = a.members;
  merged.members.insert(merged.members.end(), b.members.begin(), b.members.end());
  merged.stretches.resize(into);
  merged.store.clear();
  for (const int other : others) {
    const int start = static_cast<int>(merged.store.size());
    const int rank = linkage_ == Linkage::median_low
                         ? keep_middle(merged, clusters_[other], merged.store)
                         : keep_extremes({pair.a, other}, {pair.b, other}, merged.store);
    merged.stretches[other] = {start, static_cast<int>(merged.store.size()) - start, rank};
  }
}

// For single or complete linkage: appends to `store` those candidates of the two pairs that no
// other beats throughout the cell. Returns the witness's rank among them.
int WitnessOrder::keep_extremes(Pair from_a, Pair from_b, std::vector<Pair>& store) const {
  const Side winning = linkage_ == Linkage::single ? Side::negative : Side::positive;
  const std::size_t start = store.size();
  for (const Pair& part : {from_a, from_b}) {
    for (const Pair candidate : candidates(part).pairs) {
      bool is_beaten = false;
      for (std::size_t i = start; i < store.size() && !is_beaten;) {
        const Side side = point_order_.side(candidate, store[i]);
        is_beaten = side != winning && side != Side::both;
        if (side == winning) {
          store[i] = store.back();
          store.pop_back();
        } else {
          ++i;
        }
      }
      if (!is_beaten) store.push_back(candidate);
    }
  }
  return linkage_ == Linkage::single ? 0 : static_cast<int>(store.size() - start) - 1;
}

// As `keep_extremes`, for the median. It lies between the median of the pairs' lower bounds and
// that of their upper bounds. Pairs wholly outside that range are dropped, and each one below it
// lowers the rank.
int WitnessOrder::keep_middle(const Cluster& a, const Cluster& b, std::vector<Pair>& store) const {
  int rank = static_cast<int>(a.members.size() * b.members.size() - 1) / 2;
  const auto median = [&](auto measure) {
    measured_.clear();
    for (const int x : a.members) {
      for (const int y : b.members) measured_.emplace_back(measure(Pair{x, y}), Pair{x, y});
    }
    std::ranges::nth_element(measured_, measured_.begin() + rank, {}, &Measured::first);
    return measured_[rank].first;
  };
  const double most = median([&](Pair pair) { return point_order_.upper_bound(pair); });
  const double least = median([&](Pair pair) { return point_order_.lower_bound(pair); });
  for (const auto& [lower_bound, pair] : measured_) {
    if (point_order_.upper_bound(pair) < least) {
      --rank;
    } else if (lower_bound <= most) {
      store.push_back(pair);
    }
  }
  return rank;
}

RowScan WitnessOrder::scan(int cluster, std::span<const int> others) const {
  TwoNearest nearest;
  scanned_.assign(others.size(), {});
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (others[i] == cluster) continue;
    nearest.add(scanned_[i] = {others[i], lower_bound({cluster, others[i]})});
  }
  return {nearest, scanned_};
}

bool WitnessOrder::is_all_zero(Pair pair) const {
  const auto [pairs, rank] = candidates(pair);
  return std::ranges::count_if(pairs, [&](Pair each) { return point_order_.is_all_zero(each); }) >
         rank;
}

// Whether p is below q throughout, as far as can be told without their witnesses. For single or
// complete linkage, one candidate that beats all of the other pair's will do.
bool WitnessOrder::is_surely_below(Pair p, Pair q) const {
  if (linkage_ == Linkage::median_low) return upper_bound(p) < lower_bound(q);
  const bool is_single = linkage_ == Linkage::single;
  return std::ranges::any_of(candidates(is_single ? p : q).pairs, [&](Pair one) {
    return std::ranges::all_of(candidates(is_single ? q : p).pairs, [&](Pair each) {
      return point_order_.side(one, each) == (is_single ? Side::negative : Side::positive);
    });
  });
}

// The witness throughout the cell, or two candidates that change places in it.
std::variant<Pair, Dispute> WitnessOrder::witness(Pair pair) const {
  const auto [pairs, rank] = candidates(pair);
  if (pairs.size() == 1) return pairs.front();
  // Floats may misplace a candidate at the centre, so all get their turn after the likely one.
  Pair likely = central(pair).second;
  for (auto next = pairs.begin();; likely = *next++) {
    int below = 0;
    int equal = 0;
    std::optional<Pair> crossing;
    for (const Pair other : pairs) {
      const Side side = point_order_.side(other, likely);
      below += side == Side::negative;
      equal += side == Side::zero;
      if (side != Side::both) continue;
      const auto gap = [&](Pair each) {
        return std::abs(point_order_.at_centre(each) - point_order_.at_centre(likely));
      };
      if (!crossing || gap(other) < gap(*crossing)) crossing = other;
    }
    if (crossing) return Dispute{likely, *crossing};
    if (below <= rank && rank < below + equal) return likely;
  }
}

Side WitnessOrder::side(Pair p, Pair q) const {
  if (candidates(p).pairs.size() + candidates(q).pairs.size() > 2) {
    if (is_surely_below(p, q)) return Side::negative;
    if (is_surely_below(q, p)) return Side::positive;
  }
  const auto of_p = witness(p);
  if (!std::holds_alternative<Pair>(of_p)) return Side::both;
  const auto of_q = witness(q);
  if (!std::holds_alternative<Pair>(of_q)) return Side::both;
  return point_order_.side(std::get<Pair>(of_p), std::get<Pair>(of_q));
}

Side WitnessOrder::threshold_side(Pair pair) const {
  const auto [pairs, rank] = candidates(pair);
  int surely_within = 0;
  int maybe_within = 0;
  for (const Pair each : pairs) {
    const Side side = point_order_.threshold_side(each);
    surely_within += side == Side::negative || side == Side::zero;
    maybe_within += side != Side::positive;
  }
  // The witness is within the threshold where more than `rank` candidates are.
  return surely_within > rank ? Side::negative : maybe_within > rank ? Side::both : Side::positive;
}

Hyperplane WitnessOrder::boundary(Pair p, Pair q) const {
  const Pair likely = central(p).second;
  if (q == kThreshold) {
    const auto crosses = [&](Pair each) { return point_order_.threshold_side(each) == Side::both; };
    return point_order_.boundary(
        crosses(likely) ? likely : *std::ranges::find_if(candidates(p).pairs, crosses), q);
  }
  // The clusters' own order is what matters, so the witnesses at the centre are tried first.
  const Pair rival = central(q).second;
  if (point_order_.side(likely, rival) == Side::both) return point_order_.boundary(likely, rival);
  const auto of_p = witness(p);
  const auto of_q = witness(q);
  for (const auto& found : {of_p, of_q}) {
    if (const Dispute* dispute = std::get_if<Dispute>(&found)) {
      return point_order_.boundary(dispute->p, dispute->q);
    }
  }
  return point_order_.boundary(std::get<Pair>(of_p), std::get<Pair>(of_q));
}

}  // namespace exactune::clustering

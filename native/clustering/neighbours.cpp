#include "clustering/neighbours.hpp"

#include <algorithm>

#include "clustering/witness_order.hpp"

namespace exactune::clustering {

// Complete linkage to a union is at least that to either part. Single and median linkage are at
// least that to one part, though not the same part for two of them. Averages are all the same
// convex combination of the parts.
bool is_reducible(const std::vector<Component>& components) {
  const auto count = [&](Linkage linkage) {
    return std::ranges::count(components, linkage, &Component::linkage);
  };
  const auto choices =
      count(Linkage::single) + count(Linkage::median_low) + (count(Linkage::average) > 0);
  return count(Linkage::ward) + count(Linkage::centroid) == 0 && choices <= 1;
}

template <class Ordering>
void Neighbours<Ordering>::review(const Forest& forest, const Ordering& order) {
  for (const int cluster : forest.clusters()) {
    Known& known = known_[cluster];
    if (known.rival == kNone) continue;
    if (order.float_side({cluster, known.leader}, {cluster, known.rival}) != Side::both) known = {};
  }
}

template <class Ordering>
auto Neighbours<Ordering>::search(int cluster, const Forest& forest, const Ordering& order,
                                  std::span<BoundedCluster> scratch) -> Known {
  const std::vector<int>& clusters = forest.clusters();
  const std::span<BoundedCluster> others = scratch.first(clusters.size() - 1);
  TwoNearest nearest;
  order.with_lower_bound([&](auto lower_bound) {
    const auto take = [&](std::size_t at, int other, Pair pair) {
      nearest.add(others[at] = {other, lower_bound(pair)});
    };
    // Two loops, so that each knows whose row it reads.
    std::size_t i = 0;
    for (; clusters[i] < cluster; ++i) take(i, clusters[i], {cluster, clusters[i]});
    while (++i < clusters.size()) take(i - 1, clusters[i], {clusters[i], cluster});
  });
  const double reach = order.upper_bound({cluster, nearest.first.cluster()});
  if (nearest.second.bound() > reach) return {nearest.first.cluster(), kNone};
  std::size_t count = 0;
  for (const BoundedCluster other : others) {
    scratch[count] = other;
    count += other.bound() <= reach;
  }
  return contest(cluster, scratch.first(count), order);
}

// Only the least at the centre can be the nearest throughout. If floats mistake which that is, the
// true one is its rival, and the general step decides.
template <class Ordering>
auto Neighbours<Ordering>::contest(int cluster, std::span<const BoundedCluster> rivals,
                                   const Ordering& order) -> Known {
  BoundedCluster at_centre;
  for (const BoundedCluster rival : rivals) {
    at_centre = lesser(at_centre, {rival.cluster(), order.at_centre({cluster, rival.cluster()})});
  }
  const int leader = at_centre.cluster();
  for (const BoundedCluster rival : rivals) {
    const int other = rival.cluster();
    if (other != leader && order.side({cluster, other}, {cluster, leader}) != Side::positive) {
      return {leader, other};
    }
  }
  return {leader, kNone};
}

template class Neighbours<CellOrder>;
template class Neighbours<WitnessOrder>;

}  // namespace exactune::clustering

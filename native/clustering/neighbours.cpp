#include "clustering/neighbours.hpp"

#include <algorithm>

#include "clustering/witness_order.hpp"

namespace exactune::clustering {

// Write d for a third cluster's value with the union of A and B. Complete linkage has d >= both
// d(A) and d(B), so it goes with anything. Single and median linkage have d >= one of them, but two
// such components may need different ones. All averages are the same convex combination of d(A) and
// d(B). So the mix is reducible if at most one such choice between A and B is made.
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
void Neighbours<Ordering>::update(int cluster, Known& known, const Forest& forest,
                                  const Ordering& order) {
  // The union that took in the old leader is the nearest if it still beats all the rest.
  if (known.to_the_rest > 0) {
    known.leader = forest.holding(known.leader);
    if (order.upper_bound({cluster, known.leader}) < known.to_the_rest) return;
  }
  const RowScan scan = order.scan(cluster, forest.clusters());
  const auto [first, second] = scan.nearest;
  const double reach = order.upper_bound({cluster, first.cluster()});
  known = second.bound() > reach ? Known{first.cluster(), kNone, second.bound()}
                                 : closest_of(cluster, scan, reach, order);
}

// Only the cluster that is nearest at the centre can be the nearest throughout. If floats mistake
// which that is, the true one becomes its rival, so `nearest` gives no answer and not a wrong one.
template <class Ordering>
auto Neighbours<Ordering>::closest_of(int cluster, const RowScan& scan, double reach,
                                      const Ordering& order) -> Known {
  const std::span<const BoundedCluster> rivals = scan.keep_within(reach);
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

#include "clustering/neighbours.hpp"

#include <algorithm>
#include <limits>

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
  return count(Linkage::ward) == 0 && choices <= 1;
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
auto Neighbours<Ordering>::search(int cluster, const Forest& forest, const Ordering& order)
    -> Known {
  Known known;
  double least = std::numeric_limits<double>::infinity();
  for (const int other : forest.clusters()) {
    if (other == cluster) continue;
    if (const double value = order.at_centre({cluster, other}); value < least) {
      least = value;
      known.leader = other;
    }
  }
  const Pair leading{cluster, known.leader};
  const double reach = order.upper_bound(leading);
  for (const int other : forest.clusters()) {
    if (leading.holds(other) || order.lower_bound({cluster, other}) > reach) continue;
    if (order.side({cluster, other}, leading) != Side::positive) return {known.leader, other};
  }
  return known;
}

template class Neighbours<CellOrder>;
template class Neighbours<WitnessOrder>;

}  // namespace exactune::clustering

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
  return order.with_floats([&](const auto& floats) -> Known {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    int leader = kNone;
    double least = kInfinity;
    double second_least = kInfinity;
    for (const int other : forest.clusters()) {
      if (other == cluster) continue;
      const double bound = floats.lower_bound({cluster, other});
      leader = choose(bound < least, other, leader);
      second_least = std::min(std::max(bound, least), second_least);
      least = std::min(bound, least);
    }
    const double reach = order.upper_bound({cluster, leader});
    if (second_least > reach) return {leader, kNone};

    // The least at the centre is among those within reach.
    thread_local std::vector<int> scratch;
    std::vector<int>& near = scratch;
    near.resize(forest.clusters().size());
    std::size_t count = 0;
    for (const int other : forest.clusters()) {
      if (other == cluster) continue;
      near[count] = other;
      count += floats.lower_bound({cluster, other}) <= reach;
    }
    near.resize(count);
    leader = std::ranges::min(near, {}, [&](int other) { return floats.at_centre({cluster, other}); });
    for (const int other : near) {
      if (other != leader && order.side({cluster, other}, {cluster, leader}) != Side::positive) {
        return {leader, other};
      }
    }
    return {leader, kNone};
  });
}

template class Neighbours<CellOrder>;
template class Neighbours<WitnessOrder>;

}  // namespace exactune::clustering

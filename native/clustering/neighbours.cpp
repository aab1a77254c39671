#include "clustering/neighbours.hpp"

#include <algorithm>

#include "clustering/two_lowest.hpp"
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
auto Neighbours<Ordering>::search(int cluster, const Forest& forest, const Ordering& order)
    -> Known {
  const std::vector<int>& clusters = forest.clusters();
  thread_local std::vector<double> scratch;
  if (scratch.size() < clusters.size()) scratch.resize(clusters.size());
  double* const bounds = scratch.data();
  TwoLowest lowest;
  order.with_lower_bound([&](auto lower_bound) {
    // Two loops, so that each knows whose row it reads.
    std::size_t i = 0;
    for (; clusters[i] < cluster; ++i)
      lowest.add(clusters[i], bounds[i] = lower_bound({cluster, clusters[i]}));
    bounds[i] = TwoLowest::kInfinity;
    while (++i < clusters.size())
      lowest.add(clusters[i], bounds[i] = lower_bound({clusters[i], cluster}));
  });
  int leader = lowest.holder;
  const double reach = order.upper_bound({cluster, leader});
  if (lowest.second > reach) return {leader, kNone};

  // Whoever precedes the leader throughout takes over, and so precedes all that it has beaten.
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    if (bounds[i] > reach || clusters[i] == lowest.holder) continue;
    const Side side = order.side({cluster, clusters[i]}, {cluster, leader});
    if (side == Side::negative) {
      leader = clusters[i];
    } else if (side != Side::positive) {
      return contest(cluster, {bounds, clusters.size()}, reach, forest, order);
    }
  }
  return {leader, kNone};
}

// Two that share the lead may both be beaten by a third, so it starts from the least at the centre.
template <class Ordering>
auto Neighbours<Ordering>::contest(int cluster, std::span<const double> bounds, double reach,
                                   const Forest& forest, const Ordering& order) -> Known {
  TwoLowest at_centre;
  const std::vector<int>& clusters = forest.clusters();
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    if (bounds[i] <= reach) at_centre.add(clusters[i], order.at_centre({cluster, clusters[i]}));
  }
  const int leader = at_centre.holder;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    if (bounds[i] > reach || clusters[i] == leader) continue;
    if (order.side({cluster, clusters[i]}, {cluster, leader}) != Side::positive)
      return {leader, clusters[i]};
  }
  return {leader, kNone};
}

template class Neighbours<CellOrder>;
template class Neighbours<WitnessOrder>;

}  // namespace exactune::clustering

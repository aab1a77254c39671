#include "clustering/low_pairs.hpp"

#include <algorithm>
#include <utility>

#include "clustering/witness_order.hpp"

namespace exactune::clustering {

template <class Ordering>
void LowPairs<Ordering>::read_row(int cluster, const Forest& forest, const Ordering& order) {
  RowBounds row{-1, kInfinity, kInfinity};
  for (auto other = forest.clusters().begin(); *other < cluster; ++other) {
    const double bound = order.lower_bound({cluster, *other});
    if (bound >= row.with_the_rest) continue;
    if (bound < row.with_partner) {
      row = {*other, bound, row.with_partner};
    } else {
      row.with_the_rest = bound;
    }
  }
  rows_[cluster] = row;
}

// Brings the partner's bound up to date, and finds a new partner if the old one may have lost.
template <class Ordering>
void LowPairs<Ordering>::tighten(int cluster, const Forest& forest, const Ordering& order) {
  RowBounds& row = rows_[cluster];
  const bool has_partner = forest.has(row.partner);
  if (has_partner) row.with_partner = order.lower_bound({cluster, row.partner});
  if (!has_partner || row.with_partner > row.with_the_rest) read_row(cluster, forest, order);
}

template <class Ordering>
Pair LowPairs<Ordering>::lowest_bound(const Forest& forest, const Ordering& order) {
  Pair lowest{};
  double least = kInfinity;
  for (const int cluster : forest.clusters()) {
    const RowBounds& row = rows_[cluster];
    if (row.with_partner >= least) continue;
    tighten(cluster, forest, order);
    if (row.with_partner >= least) continue;
    least = row.with_partner;
    lowest = {cluster, row.partner};
  }
  return lowest;
}

// Lists at least the pairs whose value is somewhere at most `reach`.
template <class Ordering>
void LowPairs<Ordering>::gather(double reach, const Forest& forest, const Ordering& order,
                                std::vector<Pair>& pairs) {
  pairs.clear();
  for (const int cluster : forest.clusters()) {
    const RowBounds& row = rows_[cluster];
    if (row.with_partner > reach) continue;
    if (row.with_the_rest <= reach) read_row(cluster, forest, order);
    if (row.with_the_rest > reach) {
      if (forest.has(row.partner)) pairs.push_back({cluster, row.partner});
      continue;
    }
    for (auto other = forest.clusters().begin(); *other < cluster; ++other) {
      if (order.lower_bound({cluster, *other}) <= reach) pairs.push_back({cluster, *other});
    }
  }
}

template <class Ordering>
Pair LowPairs<Ordering>::leader(const Forest& forest, const Ordering& order,
                                std::vector<Pair>& challengers) {
  Pair leader = lowest_bound(forest, order);
  const double reach = order.upper_bound(leader);
  gather(reach, forest, order, challengers);
  leader = std::ranges::min(challengers, {}, [&](Pair pair) { return order.at_centre(pair); });
  if (order.upper_bound(leader) > reach)
    gather(order.upper_bound(leader), forest, order, challengers);

  // Floats cannot see ties. A pair that is first throughout takes over, and reaches no further.
  for (bool changed = true; std::exchange(changed, false);) {
    std::erase_if(challengers, [&](Pair pair) {
      if (pair == leader) return true;
      const Order relation = order.order(pair, leader);
      if (relation == Order::before) {
        leader = pair;
        changed = true;
      }
      return relation != Order::varies;
    });
  }
  return leader;
}

template class LowPairs<CellOrder>;
template class LowPairs<WitnessOrder>;

}  // namespace exactune::clustering

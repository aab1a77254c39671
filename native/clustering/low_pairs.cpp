#include "clustering/low_pairs.hpp"

#include <algorithm>
#include <utility>

#include "clustering/row_scan.hpp"
#include "clustering/witness_order.hpp"

namespace exactune::clustering {

template <class Ordering>
auto LowPairs<Ordering>::read_row(int cluster, const Forest& forest, const Ordering& order)
    -> RowBounds {
  const TwoNearest nearest = order.scan(cluster, forest.below(cluster)).nearest;
  return {cluster, nearest.first.cluster(), nearest.first.bound(), nearest.second.bound()};
}

// Raises the row's bound as far as is cheap, and says whether it was out of date.
template <class Ordering>
bool LowPairs<Ordering>::tighten(RowBounds& row, const Forest& forest, const Ordering& order) {
  if (!forest.has(row.cluster)) {
    row.with_any = kInfinity;
  } else if (row.partner == kUnknown) {
    row = read_row(row.cluster, forest, order);
  } else {
    const double bound =
        forest.has(row.partner)
            ? BoundedCluster(row.partner, order.lower_bound({row.cluster, row.partner})).bound()
            : kInfinity;
    if (bound <= row.with_any) return false;
    if (bound > row.with_the_rest) row.partner = kUnknown;
    row.with_any = std::min(bound, row.with_the_rest);
  }
  return true;
}

// Restores the order of `rows_` after one row's bound has risen.
template <class Ordering>
void LowPairs<Ordering>::move_into_place(std::size_t index) {
  const RowBounds row = rows_[index];
  if (row.with_any == kInfinity) {
    rows_.erase(rows_.begin() + index);
    return;
  }
  // A binary search with no branch, since its turns are too random to predict.
  RowBounds* place = rows_.data();
  for (std::size_t count = index + 1; count > 1; count -= count / 2) {
    place += (place[count / 2 - 1].with_any >= row.with_any) * (count / 2);
  }
  std::move_backward(place, &rows_[index], &rows_[index] + 1);
  *place = row;
}

template <class Ordering>
Pair LowPairs<Ordering>::lowest_bound(const Forest& forest, const Ordering& order) {
  for (; next_slot_ < forest.next_slot(); ++next_slot_) {
    if (forest.has(next_slot_)) rows_.push_back({next_slot_, kUnknown, -kInfinity, -kInfinity});
  }
  while (tighten(rows_.back(), forest, order)) move_into_place(rows_.size() - 1);
  return {rows_.back().cluster, rows_.back().partner};
}

// Fills `pairs` with every pair whose value is at most `reach` somewhere, and perhaps some others.
// The rows are taken from the back, where the bounds are lowest.
template <class Ordering>
void LowPairs<Ordering>::gather(double reach, const Forest& forest, const Ordering& order,
                                std::vector<Pair>& pairs) {
  pairs.clear();
  for (std::size_t done = 0; done < rows_.size();) {
    const std::size_t index = rows_.size() - 1 - done;
    RowBounds& row = rows_[index];
    if (row.with_any > reach) return;
    if (tighten(row, forest, order)) {
      move_into_place(index);
      continue;
    }
    ++done;
    if (row.with_the_rest > reach) {
      pairs.push_back({row.cluster, row.partner});
      continue;
    }
    const auto [nearest, bounds] = order.scan(row.cluster, forest.below(row.cluster));
    for (const BoundedCluster other : bounds) {
      if (other.bound() <= reach || other.cluster() == row.partner)
        pairs.push_back({row.cluster, other.cluster()});
    }
    const BoundedCluster rest =
        nearest.first.cluster() == row.partner ? nearest.second : nearest.first;
    row.with_the_rest = std::max(rest.bound(), row.with_the_rest);
  }
}

template <class Ordering>
Pair LowPairs<Ordering>::leader(const Forest& forest, const Ordering& order,
                                std::vector<Pair>& challengers) {
  // A pair that precedes this first guess anywhere must come below the guess's upper bound.
  Pair leader = lowest_bound(forest, order);
  const double reach = order.upper_bound(leader);
  gather(reach, forest, order, challengers);
  if (challengers.size() == 1) {
    challengers.clear();
    return leader;
  }
  leader = std::ranges::min(challengers, {}, [&](Pair pair) { return order.at_centre(pair); });
  if (order.upper_bound(leader) > reach)
    gather(order.upper_bound(leader), forest, order, challengers);

  // Floats cannot see ties, so exact comparisons finish the choice. A pair that precedes the leader
  // throughout replaces it. Its upper bound is no higher, so nothing more needs gathering.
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

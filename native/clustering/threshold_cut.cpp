#include "clustering/threshold_cut.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "clustering/witness_order.hpp"

namespace exactune::clustering {

template <class Ordering>
ThresholdCut<Ordering>::ThresholdCut(int points, Ordering& order, Loss& loss, Ratio cap)
    : points_(points),
      order_(order),
      loss_(loss),
      cap_(std::move(cap)),
      cap_cost_(loss.as_cost(cap_)) {}

template <class Ordering>
auto ThresholdCut<Ordering>::all_open() const -> Heights {
  Heights heights{MergeFlags(merges_.size()), std::vector<int>(merges_.size())};
  std::iota(heights.open.begin(), heights.open.end(), 0);
  return heights;
}

// If the merge is on one side of the threshold throughout the cell in focus, records that side and
// returns true.
template <class Ordering>
bool ThresholdCut<Ordering>::settle(int merge, Heights& heights) const {
  const Side side = order_.threshold_side(merges_[merge]);
  if (side == Side::both) return false;
  heights.too_high[merge] = side == Side::positive;
  (side == Side::positive ? heights.coarsest : heights.finest).reset();
  return true;
}

// Settles every merge that can be settled, and orders the rest by their height at the centre.
template <class Ordering>
void ThresholdCut<Ordering>::settle_all(Heights& heights) {
  by_height_.clear();
  for (const int merge : heights.open) {
    if (!settle(merge, heights)) by_height_.emplace_back(order_.at_centre(merges_[merge]), merge);
  }
  std::ranges::sort(by_height_);
  heights.open.clear();
  for (const auto& [height, merge] : by_height_) heights.open.push_back(merge);
}

// Settles merges from the highest down, until one stays open. That is enough where the threshold
// has just been cut off below the highest merge, since the lower ones are nearly all still open.
template <class Ordering>
void ThresholdCut<Ordering>::settle_highest(Heights& heights) const {
  while (!heights.open.empty() && settle(heights.open.back(), heights)) heights.open.pop_back();
}

template <class Ordering>
std::vector<int> ThresholdCut<Ordering>::clusters(const Heights& heights,
                                                  bool makes_open_merges) const {
  MergeFlags undone = heights.too_high;
  if (!makes_open_merges) {
    for (const int merge : heights.open) undone[merge] = true;
  }
  const auto is_undone = [&](int node) { return node >= points_ && undone[node - points_]; };
  const int first =
      static_cast<int>(std::find(undone.begin(), undone.end(), true) - undone.begin());
  // A merge is undone too if either of its halves is.
  for (int merge = first; merge < std::ssize(merges_); ++merge) {
    if (is_undone(merges_[merge].a) || is_undone(merges_[merge].b)) undone[merge] = true;
  }
  return clusters_of_nodes(points_, merges_, undone);
}

// A lower bound on the loss, which is the loss itself once no merge is open.
template <class Ordering>
Ratio ThresholdCut<Ordering>::least_loss(Heights& heights) {
  auto& [too_high, open, finest, coarsest] = heights;
  if (open.empty()) {
    const std::optional<Loss::Summary>& known = finest ? finest : coarsest;
    return known && loss_.counts_pairs() ? loss_.at_least(*known, known)
                                         : loss_.of_clusters(clusters(heights, false));
  }
  if (!finest) finest = loss_.summarise(clusters(heights, false));
  if (!coarsest) coarsest = loss_.summarise(clusters(heights, true));
  return loss_.at_least(*finest, coarsest);
}

template <class Ordering>
bool ThresholdCut<Ordering>::reaches_cap(const Ratio& loss) const {
  return loss.numerator * cap_.denominator >= cap_.numerator * loss.denominator;
}

// Each piece of the cell is cut where its highest open merge meets the threshold. Going down, the
// bound soon reaches the cap, so the many low merges never need a cut.
template <class Ordering>
void ThresholdCut<Ordering>::fill(std::span<const Pair> merges, CostMap& map, int node,
                                  const Polytope& cell, Interrupts& interrupts) {
  struct Piece {
    int node;
    Polytope cell;
    Heights heights;
    // Whether the piece is the side of the last cut where the threshold is below the merge.
    bool is_below_cut = false;
  };
  merges_ = merges;
  std::vector<Piece> pending{{node, cell, all_open()}};
  while (!pending.empty()) {
    interrupts.poll();
    Piece piece = std::move(pending.back());
    pending.pop_back();
    order_.focus(piece.cell);
    piece.is_below_cut ? settle_highest(piece.heights) : settle_all(piece.heights);
    const Ratio loss = least_loss(piece.heights);
    if (reaches_cap(loss)) {
      map.finish(piece.node, cap_cost_);
    } else if (piece.heights.open.empty()) {
      map.finish(piece.node, loss_.as_cost(loss));
    } else {
      const int highest = piece.heights.open.back();
      const auto plane =
          std::make_shared<const Hyperplane>(order_.boundary(merges_[highest], kThreshold));
      auto [made, not_made] = piece.cell.cut(plane);
      const int child = map.split(piece.node, plane);
      pending.push_back({child + 1, std::move(not_made), piece.heights, /*is_below_cut=*/true});
      pending.push_back({child, std::move(made), std::move(piece.heights)});
    }
  }
}

template <class Ordering>
auto ThresholdCut<Ordering>::overshoot(std::span<const Pair> merges) -> Overshoot {
  merges_ = merges;
  Heights heights = all_open();
  // Whether these clusters, and all that further merges could make of them, reach the cap.
  const auto is_too_coarse = [&](bool makes_open_merges) {
    return reaches_cap(
        loss_.at_least(loss_.summarise(clusters(heights, makes_open_merges)), std::nullopt));
  };
  if (!is_too_coarse(true)) return {};
  settle_all(heights);
  if (is_too_coarse(false)) return {.is_hopeless = true, .ceiling = {}};
  if (!is_too_coarse(true)) return {};

  // A binary search for the lowest open merge that, with all those below it, is too coarse. Each
  // test leaves only the higher merges open, so that the finest clustering makes the rest.
  const std::vector<int> rising = heights.open;
  const auto ceiling =
      std::partition_point(rising.begin(), rising.end() - 1, [&](const int& merge) {
        heights.open.assign(&merge + 1, rising.data() + rising.size());
        return !is_too_coarse(false);
      });
  return {.ceiling = merges_[*ceiling]};
}

template class ThresholdCut<CellOrder>;
template class ThresholdCut<WitnessOrder>;

}  // namespace exactune::clustering

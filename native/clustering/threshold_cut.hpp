// Maps the loss of one tree as the threshold varies.
//
// A merge's height is its pair's mixed value. Both the heights and the threshold vary over a cell
// of the parameters. A merge is open on the cell if it is below the threshold in only a part of it,
// and otherwise settled. The map that is filled, a tree of cuts, holds min(loss, cap).
// Merge i makes the tree's node points + i. The `node` of `fill` is one of the map's.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "clustering/cell_order.hpp"
#include "clustering/loss.hpp"
#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"

namespace exactune::clustering {

// Cuts a tree at every threshold of a cell, and passes over those whose loss is sure to reach the
// cap. The `Ordering`, a `CellOrder` or `WitnessOrder`, compares heights on the cell.
//
// A run makes a merge exactly if neither it nor any merge in its subtree is above the threshold. So
// every clustering on the cell lies between the finest, which makes no open merge, and the
// coarsest, which makes them all. Those two bound the loss.
template <class Ordering>
class ThresholdCut {
 public:
  ThresholdCut(int points, Ordering& order, Loss& loss, Ratio cap);

  // The cap as the map stores it.
  const Integer& cap_cost() const { return cap_cost_; }

  // Fills the map below a node. The merges include all that are made anywhere in the node's cell.
  void fill(std::span<const Pair> merges, CostMap& map, int node, const Polytope& cell,
            Interrupts& interrupts);

  // Whether the merges so far have already joined too much.
  struct Overshoot {
    // Whether the cap is reached throughout the cell, whatever else merges.
    bool is_hopeless = false;
    // Otherwise, if that may be so for part of the cell, a merge at whose height to cut it.
    std::optional<Pair> ceiling;
  };
  // Tests the merges so far, on the cell that the order has in focus.
  Overshoot overshoot(std::span<const Pair> merges);

 private:
  // The merges that are too high throughout a cell, and the indices of the open ones. All others
  // are low enough throughout.
  struct Heights {
    MergeFlags too_high;
    std::vector<int> open;
    // Summaries of the clusterings without and with the open merges, kept for as long as those
    // clusterings stay the same.
    std::optional<Loss::Summary> finest{};
    std::optional<Loss::Summary> coarsest{};
  };

  Heights all_open() const;
  bool settle(int merge, Heights& heights) const;
  void settle_all(Heights& heights);
  void settle_highest(Heights& heights) const;
  // Each node's cluster: in the coarsest clustering with `makes_open_merges`, or else the finest.
  std::vector<int> clusters(const Heights& heights, bool makes_open_merges) const;
  Ratio least_loss(Heights& heights);
  bool reaches_cap(const Ratio& loss) const;

  int points_;
  Ordering& order_;
  Loss& loss_;
  Ratio cap_;
  Integer cap_cost_;
  std::span<const Pair> merges_;
  // Scratch, kept to spare allocations.
  std::vector<std::pair<double, int>> by_height_;
};

}  // namespace exactune::clustering

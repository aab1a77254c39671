// Maps the loss of one tree as the threshold varies.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "clustering/cell_order.hpp"
#include "clustering/loss.hpp"
#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"

namespace exactune::clustering {

// Cuts a tree at every threshold of a cell, and passes over those whose loss is sure to reach a
// cap.
//
// A run makes a merge of the tree just if neither it nor any below it is higher than the threshold.
// So its clusters lie between those of the merges that are made everywhere and somewhere.
template <class Ordering>
class ThresholdCut {
 public:
  ThresholdCut(int points, Ordering& order, Loss& loss, Ratio cap);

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
  // The merges that are too high throughout a cell, and those that may be in part of it.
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

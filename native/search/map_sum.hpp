// Lower bounds on a weighted sum of maps, without building the overlay of all their cells.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"

namespace exactune {

// A weighted sum of maps over one space, refined region by region. Each map is a tree of cuts that
// knows the least cost below each node. A region's bound is the weighted sum of the least costs
// that it can reach in each map.
class MapSum {
 public:
  // A map that is not constant on a region. `node` is its deepest node that holds all of the
  // region, so that node's cut crosses the region.
  struct Crossing {
    int map;
    int node;
    // The node, from there down, whose least cost is in the region's bound.
    int cheapest;
  };

  // A convex part of the space, with the maps that are not constant on it.
  struct Part {
    Polytope polytope;
    std::vector<Crossing> crossings;
    // No cell in the region costs less. With no crossings, this is the region's cost.
    Integer bound;
  };

  // One map of the sum.
  struct Term {
    std::shared_ptr<const CostMap> map;
    // The weight is not negative. Bounds use its whole part, so a weight that is a fraction should
    // be large.
    Ratio weight;
    // If this is not 0, the map's costs are fractions times 2 to this power, rounded down.
    // `unrounded` recovers them.
    int fraction_bits;
  };

  explicit MapSum(std::vector<Term> terms);

  const std::vector<Term>& terms() const { return terms_; }
  const Polytope& space() const { return terms_.front().map->space(); }
  // The cost divided by a power of two that keeps every cost of the sum in the range of floats.
  double in_floats(const Integer& cost) const { return cost.to_double(shift_); }
  // The cost that is 1 in floats.
  Integer float_unit() const { return power_of_two(shift_); }

  // Rounding the weights and the costs has lowered a region's bound by less than this. The slack is
  // 0 if nothing is rounded.
  const Integer& slack() const { return slack_; }
  // What each map adds to the region's bound, before its weight.
  Row least_costs(const Polytope& region) const;
  // The sign of one region's bound less another's, without rounding.
  int exact_excess(const Polytope& region, const Polytope& other) const;

  // The whole space as a part.
  Part whole() const;

  // The crossing cut that is likely to raise the bound most.
  const SharedPlane& next_cut(const Part& region) const;
  // The parts on the plane's negative and positive side. Their bounds look up to `lookahead`
  // crossing cuts deep into each map.
  std::array<Part, 2> split(const Part& region, const SharedPlane& plane, Interrupts& interrupts,
                            int lookahead = kLookahead) const;

  // The whole sum as one map, with every cell.
  CostMap overlay(int max_cells, Interrupts& interrupts) const;

 private:
  // Looking past this many crossing cuts of each map spares nine regions in ten. Looking further
  // gains nothing.
  static constexpr int kLookahead = 6;

  // Updates a region's crossings and bound for a polytope within it.
  Part narrow(const Part& region, Polytope part, int lookahead, Interrupts& interrupts) const;

  std::vector<Term> terms_;
  // The weights, rounded down.
  Row whole_weights_;
  // Rounding a weight down raises its product with a negative cost. This is the most that all maps
  // can gain so, and is taken off every bound.
  Integer overcount_;
  Integer slack_;
  // `in_floats` divides by 2 to this power.
  int shift_ = 0;
  // For each map and node, how far its least cost lies below a typical one, on a common scale.
  // `next_cut` takes the crossing for which this is greatest.
  std::vector<std::vector<float>> optimism_;
};

}  // namespace exactune

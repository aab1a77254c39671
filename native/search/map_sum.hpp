// Lower bounds on a weighted sum of maps, without building the overlay of all their cells.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"

namespace exactune {

// A weighted sum of maps over one space, refined region by region.
class MapSum {
 public:
  // A map whose cut at `node` crosses a region.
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
    // The map's costs are fractions times 2 to this power, as `unrounded` describes.
    int fraction_bits;
  };

  explicit MapSum(std::vector<Term> terms);

  const std::vector<Term>& terms() const { return terms_; }
  const Polytope& space() const { return terms_.front().map->space(); }
  // The cost divided by a power of two that keeps every cost of the sum in the range of floats.
  double in_floats(const Integer& cost) const { return cost.to_double(shift_); }
  // The cost that is 1 in floats.
  Integer float_unit() const { return power_of_two(shift_); }

  // Rounding has lowered a region's bound by less than this, if at all.
  const Integer& slack() const { return slack_; }
  // What each map adds to the region's bound, before its weight.
  Row least_costs(const Polytope& region) const;
  // The sign of one region's bound less another's, without rounding.
  int exact_excess(const Polytope& region, const Polytope& other) const;

  Part whole() const;

  // The crossing cut that is likely to raise the bound most.
  const SharedPlane& next_cut(const Part& region) const;
  std::array<Part, 2> split(const Part& region, const SharedPlane& plane, Interrupts& interrupts,
                            int lookahead = kLookahead) const;

  // The whole sum as one map, with every cell.
  CostMap overlay(int max_cells, Interrupts& interrupts) const;

 private:
  // Looking past this many crossing cuts of each map spares nine regions in ten. Looking further
  // gains nothing.
  static constexpr int kLookahead = 6;

  Part narrow(const Part& region, Polytope part, int lookahead, Interrupts& interrupts) const;

  std::vector<Term> terms_;
  Row whole_weights_;
  // What rounding the weights down can have added to negative costs.
  Integer overcount_;
  Integer slack_;
  int shift_ = 0;
  // For each map and node, how far its least cost lies below a typical one, on a common scale.
  std::vector<std::vector<float>> optimism_;
};

}  // namespace exactune

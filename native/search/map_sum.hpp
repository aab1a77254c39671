#pragma once

#include <array>
#include <memory>
#include <vector>

#include "geometry/watch.hpp"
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

  struct Region {
    Polytope polytope;
    std::vector<Crossing> crossings;
    // No cell in the region costs less. With no crossings, this is the region's cost.
    Integer bound;
  };

  // The weights must not be negative. Each map's `fraction_bits` are as for `unrounded`, and may
  // be left out if all are 0.
  MapSum(std::vector<std::shared_ptr<const CostMap>> maps, std::vector<Integer> weights,
         std::vector<int> fraction_bits);

  // Rounding has lowered a region's bound by less than this, if at all.
  const Integer& slack() const { return slack_; }
  // What each map adds to the region's bound, before its weight.
  Row least_costs(const Polytope& region) const;
  // The sum of the first costs less that of the second, if any, without rounding.
  Ratio exact_excess(const Row& costs, const Row& others) const;

  Region whole() const;

  // The crossing cut that is likely to raise the bound most.
  const SharedPlane& next_cut(const Region& region) const;
  std::array<Region, 2> split(const Region& region, const SharedPlane& plane,
                              int lookahead = kLookahead) const;

  // Every cell of the sum.
  CostMap overlay(int max_cells, Watch& watch) const;

 private:
  // Looking past this many crossing cuts of each map spares nine regions in ten. More gains
  // nothing.
  static constexpr int kLookahead = 6;

  Region narrow(const Region& region, Polytope part, int lookahead) const;

  std::vector<std::shared_ptr<const CostMap>> maps_;
  std::vector<Integer> weights_;
  std::vector<int> fraction_bits_;
  Integer slack_;
  // By map and node, on a common scale.
  std::vector<std::vector<float>> optimism_;
};

}  // namespace exactune

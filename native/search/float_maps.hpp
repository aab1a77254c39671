// Reads maps in floats alone, for heuristics, pictures and resampling. No proof rests on this.
#pragma once

#include <span>
#include <vector>

#include "search/cell_list.hpp"
#include "search/cost_map.hpp"
#include "search/envelope_method.hpp"
#include "search/map_sum.hpp"

namespace exactune {

// The cell of each point. A point near a boundary may get the cell on its other side.
std::vector<int> locate_roughly(const CostMap& map, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const SolutionCells& cells, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const CellList& cells, std::span<const FloatPoint> points);

// A weighted sum of maps, evaluated at points or along a segment.
class FloatSum {
 public:
  // Every cost is multiplied by `unit`.
  FloatSum(const MapSum& sum, const Ratio& unit, Interrupts& interrupts);

  std::vector<double> at(std::span<const FloatPoint> points, Interrupts& interrupts) const;

  // The sum along a segment is `values[i]` from `starts[i]` on. The segment runs from 0 to 1.
  struct Steps {
    std::vector<double> starts;
    std::vector<double> values;
  };
  Steps along(const FloatPoint& from, const FloatPoint& to) const;

 private:
  struct Term {
    std::shared_ptr<const CostMap> map;
    // Each leaf's weighted cost, indexed by node. The entries of other nodes are unused.
    std::vector<double> values;
  };

  std::vector<Term> terms_;
};

}  // namespace exactune

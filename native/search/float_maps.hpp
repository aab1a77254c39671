#pragma once

#include <span>
#include <vector>

#include "search/cell_list.hpp"
#include "search/cost_map.hpp"
#include "search/envelope_method.hpp"
#include "search/map_sum.hpp"

namespace exactune {

// The cell of each point, in floats alone. That serves pictures and resampling, and proves nothing.
std::vector<int> locate_roughly(const CostMap& map, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const SolutionCells& cells, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const CellList& cells, std::span<const FloatPoint> points);

// A sum of maps in floats, for looking around quickly. Nothing that it says is part of a proof.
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
    // By node; only those of the leaves are set.
    std::vector<double> values;
  };

  std::vector<Term> terms_;
};

}  // namespace exactune

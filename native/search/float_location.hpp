#pragma once

#include "search/cell_list.hpp"
#include "search/cost_map.hpp"
#include "search/envelope_method.hpp"

namespace exactune {

// The cell of each point, in floats alone. That serves pictures and resampling, and proves nothing.
std::vector<int> locate_roughly(const CostMap& map, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const SolutionCells& cells, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const CellList& cells, std::span<const FloatPoint> points);

}  // namespace exactune

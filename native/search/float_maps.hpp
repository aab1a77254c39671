// Finds the cells of points in floats alone, for pictures and resampling. No proof rests on this.
#pragma once

#include <span>
#include <vector>

#include "search/cell_list.hpp"
#include "search/cost_map.hpp"
#include "search/envelope_method.hpp"

namespace exactune {

// The index of each point's leaf, piece or cell. A point near a boundary may get the one on its
// other side.
std::vector<int> locate_roughly(const CostMap& map, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const SolutionCells& cells, std::span<const FloatPoint> points);
std::vector<int> locate_roughly(const CellList& cells, std::span<const FloatPoint> points);

}  // namespace exactune

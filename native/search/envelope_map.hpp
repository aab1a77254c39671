#pragma once

#include "search/cost_map.hpp"
#include "search/linear_solver.hpp"

namespace exactune {

// Fills an empty map with the costs of the cells. A cell may take several leaves.
void fill_map(const SolutionCells& cells, CostMap& map, Watch& watch);

}  // namespace exactune

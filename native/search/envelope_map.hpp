#pragma once

#include "search/cost_map.hpp"
#include "search/envelope_method.hpp"

namespace exactune {

// Fills an empty map with the costs of the cells. A cell may take several leaves.
void fill_map(const SolutionCells& cells, CostMap& map, Interrupts& interrupts);

}  // namespace exactune

#pragma once

#include "clustering/loss.hpp"
#include "search/cell_list.hpp"

namespace exactune::clustering {

// The paper's section 3: fills an empty list with one cell per sequence of merges. The arguments
// are as for `map_errors`.
void run_execution_tree(const Example& example, const std::vector<Row>& weights,
                        std::vector<int> labels, Cut cut, CellList& cells, Watch& watch);

}  // namespace exactune::clustering

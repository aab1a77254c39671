// The paper's method for clustering, which cuts a cell wherever the next merge changes.
#pragma once

#include "clustering/loss.hpp"
#include "clustering/mix.hpp"
#include "search/cell_list.hpp"

namespace exactune::clustering {

// The paper's section 3: fills an empty list with one cell per sequence of merges.
void run_execution_tree(const Example& example, const Mix& mix, const Scoring& scoring,
                        CellList& cells, Interrupts& interrupts);

}  // namespace exactune::clustering

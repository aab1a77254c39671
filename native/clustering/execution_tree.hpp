// The paper's method for clustering, which cuts a cell wherever the next merge changes.
#pragma once

#include "clustering/loss.hpp"
#include "clustering/mix.hpp"
#include "search/cell_list.hpp"

namespace exactune::clustering {

// The paper's section 3: fills an empty list with one cell per sequence of merges, and its loss.
// Each node of the execution tree is a region of the weights on which the merges so far are the
// same. Its children are the parts in which each pair of clusters merges next.
void run_execution_tree(const Example& example, const Mix& mix, const Scoring& scoring,
                        CellList& cells, Interrupts& interrupts);

}  // namespace exactune::clustering

#pragma once

#include <vector>

#include "clustering/loss.hpp"
#include "geometry/watch.hpp"
#include "search/cost_map.hpp"

namespace exactune::clustering {

// Fills an empty map with the number of errors on each cell of its space. `weights` has each
// component's weight as an affine form that is positive inside the space, and `labels` is as for
// HammingLoss.
void map_errors(const Example& example, const std::vector<Row>& weights, std::vector<int> labels,
                Cut cut, CostMap& map, Watch& watch);

}  // namespace exactune::clustering

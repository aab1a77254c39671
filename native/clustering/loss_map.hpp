#pragma once

#include <vector>

#include "clustering/loss.hpp"
#include "clustering/mix.hpp"
#include "runtime/watch.hpp"
#include "search/cost_map.hpp"

namespace exactune::clustering {

// Fills an empty map with the loss on each cell of its space.
void map_loss(const Example& example, const Mix& mix, const Scoring& scoring, CostMap& map,
              Watch& watch);

}  // namespace exactune::clustering

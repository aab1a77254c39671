// Clusters listed pairs block by block. A block is a set of points that the pairs connect.
#pragma once

#include <functional>

#include "clustering/plain_run.hpp"
#include "clustering/rounding.hpp"

namespace exactune::clustering {

// Returns the weights and the threshold for the whole distances of a block, given the components'
// shifts and the number of points.
using Weigh = std::function<std::pair<Row, Ratio>(const std::vector<int>&, int)>;

// Runs each block as an example by itself. `blocks` has each point's block, as a number from 0.
// Returns each point's cluster, numbered in the order of their first points.
std::vector<int> cluster_blocks(const GivenExample& whole, std::span<const int> blocks,
                                const Weigh& weigh, Interrupts& interrupts);

}  // namespace exactune::clustering

// Maps one example's loss over the whole space of weights. This is the main search of clustering.
//
// A map is a tree of cuts whose leaves are cells, each with one loss. The terms of the search:
//   value        a pair of clusters' weighted sum of linkages; the least merges next
//   leader       the pair that would merge next at the cell's centre
//   challenger   a pair that precedes the leader in a part of the cell
//   dispute      two pairs, or a pair and the threshold, whose order varies over the cell, which is
//                then cut where they are equal
//   cap          a loss above which the map need not tell cells apart
//   reducible    said of a mix in which a union is never nearer to a third cluster than the nearer
//                of its parts
#pragma once

#include <limits>
#include <optional>

#include "clustering/cell_order.hpp"
#include "clustering/loss.hpp"
#include "clustering/mix.hpp"
#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"

namespace exactune::clustering {

// What a map may leave out, and when it is given up.
struct MapLimits {
  // If set, the map holds min(loss, cap), which spares it the cells of hopeless thresholds. A cap
  // needs a threshold, and is at most 1 where the loss is a fraction.
  std::optional<Ratio> cap;
  std::int64_t cells = std::numeric_limits<std::int64_t>::max();
};

// Fills an empty map with the loss on each cell of its space, and returns the ties that it met.
// Returns nothing, and leaves the map unfinished, if it has more cells than the limit.
std::optional<PartialTies> map_loss(const Example& example, const Mix& mix, const Scoring& scoring,
                                    CostMap& map, Interrupts& interrupts, const MapLimits& limits);

}  // namespace exactune::clustering

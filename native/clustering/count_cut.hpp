// Cuts a tree into a given number of clusters, for all weights in a cell at once.
#pragma once

#include <variant>
#include <vector>

#include "clustering/cell_order.hpp"

namespace exactune::clustering {

// Finds each node's cluster when the algorithm stops at `count` clusters, which undoes its last
// `count - 1` merges. The tree is the same throughout the cell that `order` has in focus, but its
// merges may be listed in any order. If the clusters may vary over the cell, returns two merges
// between which to cut the cell.
template <class Ordering>
std::variant<std::vector<int>, Dispute> cut_by_count(const Tree& tree, int count,
                                                     const Ordering& order);

}  // namespace exactune::clustering

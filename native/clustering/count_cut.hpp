#pragma once

#include <variant>
#include <vector>

#include "clustering/cell_order.hpp"

namespace exactune::clustering {

// Finds each node's cluster when the algorithm stops at `count` clusters, given the one tree of a
// cell with its merges in any order. If that may vary over the cell, it says where to cut it.
template <class Ordering>
std::variant<std::vector<int>, Dispute> cut_by_count(const Tree& tree, int count,
                                                     const Ordering& order);

}  // namespace exactune::clustering

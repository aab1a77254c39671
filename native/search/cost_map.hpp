// Maps: one example's piecewise constant cost over the whole space, as a binary space partition.
#pragma once

#include <vector>

#include "geometry/integer.hpp"
#include "geometry/polytope.hpp"

namespace exactune {

// A stepwise cost over a space, as a tree of cuts whose leaves are the cells. Lower is better.
class CostMap {
 public:
  struct Node {
    int parent = -1;
    // The child on the negative side of `plane`, or -1 for a leaf. The positive child is the next
    // node.
    int first_child = -1;
    SharedPlane plane{};
    // The range of the costs below this node.
    Integer least{};
    Integer most{};
    // Whether every leaf below this node has its cost, so that the range is valid.
    bool finished = false;

    bool is_leaf() const { return first_child < 0; }
  };

  static constexpr int kRoot = 0;

  // With `collapse`, a cut between two leaves of equal cost is forgotten. That saves much memory,
  // but a cell may then hide boundaries on which ties give another cost.
  CostMap(Polytope space, bool collapse, int max_cells);

  // These two build the map. `split` cuts a leaf and returns its first child, and `finish` gives a
  // leaf its cost. Building goes depth first: finish all below one child before starting on its
  // sibling.
  int split(int node, SharedPlane plane);
  void finish(int node, Integer cost);

  const Polytope& space() const { return space_; }
  bool collapses() const { return collapse_; }
  // The number of cells finished so far, counting those that have collapsed.
  std::int64_t cells_found() const { return cells_found_; }
  // The number of nodes.
  int size() const { return static_cast<int>(nodes_.size()); }
  const Node& operator[](int node) const { return nodes_[node]; }
  std::vector<int> leaves() const;
  Polytope cell(int leaf) const;

  // The deepest node, from `node` down, that holds all of a region: the polytope on which the
  // `SideFinder` is focused.
  int descend(int node, const SideFinder& region) const {
    while (!nodes_[node].is_leaf()) {
      const Side side = region.side(*nodes_[node].plane);
      if (side == Side::both) break;
      node = nodes_[node].first_child + (side == Side::positive);
    }
    return node;
  }

  // A node whose least cost is a lower bound on the region, which lies within the node `holder`.
  // The search looks to both sides of up to `lookahead` nested cuts, and skips the subtrees that
  // the region misses.
  int cheapest(int holder, const SideFinder& region, int lookahead) const;

  struct Location {
    int leaf;
    bool on_a_cut;
  };
  // The leaf that holds the point. At a cut through the point, the negative side is taken.
  Location locate(const Row& point) const;

 private:
  Polytope space_;
  bool collapse_;
  int max_cells_;
  std::int64_t cells_found_ = 0;
  std::vector<Node> nodes_;
};

// Recovers a fractional cost from a map, which holds it times 2^bits and rounded down. The
// fraction's denominator is at most 2^(bits / 2 - 1), so only one fraction fits. The result is that
// fraction times 2^bits.
Ratio unrounded(const Integer& cost, int bits);

}  // namespace exactune

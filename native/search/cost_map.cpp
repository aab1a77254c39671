#include "search/cost_map.hpp"

#include <algorithm>

#include "runtime/interrupts.hpp"

namespace exactune {

CostMap::CostMap(Polytope space, bool collapse, int max_cells)
    : space_(std::move(space)), collapse_(collapse), max_cells_(max_cells), nodes_(1) {}

int CostMap::split(int node, SharedPlane plane) {
  const int first_child = static_cast<int>(nodes_.size());
  // A tree with n nodes has (n + 1) / 2 leaves.
  if ((first_child + 1) / 2 >= max_cells_) throw TooManyCells();
  nodes_[node].first_child = first_child;
  nodes_[node].plane = std::move(plane);
  nodes_.insert(nodes_.end(), 2, Node{.parent = node});
  return first_child;
}

void CostMap::finish(int node, Integer cost) {
  ++cells_found_;
  nodes_[node].least = cost;
  nodes_[node].most = std::move(cost);
  nodes_[node].finished = true;
  // Finish each ancestor whose two children are now finished.
  while (node != kRoot) {
    node = nodes_[node].parent;
    Node& parent = nodes_[node];
    const Node& negative = nodes_[parent.first_child];
    const Node& positive = nodes_[parent.first_child + 1];
    if (!negative.finished || !positive.finished) return;
    parent.least = std::min(negative.least, positive.least);
    parent.most = std::max(negative.most, positive.most);
    parent.finished = true;
    if (collapse_ && parent.least == parent.most) {
      // Depth first order makes these two the last nodes.
      nodes_.resize(std::exchange(parent.first_child, -1));
      parent.plane.reset();
    }
  }
  nodes_.shrink_to_fit();
}

std::vector<int> CostMap::leaves() const {
  std::vector<int> found;
  for (std::vector<int> pending{kRoot}; !pending.empty();) {
    const int node = pending.back();
    pending.pop_back();
    if (nodes_[node].is_leaf()) {
      found.push_back(node);
    } else {
      pending.insert(pending.end(), {nodes_[node].first_child + 1, nodes_[node].first_child});
    }
  }
  return found;
}

Polytope CostMap::cell(int leaf) const {
  std::vector<int> path;
  for (int node = leaf; node != kRoot; node = nodes_.at(node).parent) path.push_back(node);
  Polytope region = space_;
  for (auto node = path.rbegin(); node != path.rend(); ++node) {
    const Node& parent = nodes_[nodes_[*node].parent];
    region = std::move(region.cut(parent.plane)[*node - parent.first_child]);
  }
  return region;
}

int CostMap::cheapest(int holder, const SideFinder& region, int lookahead) const {
  if (lookahead == 0 || nodes_[holder].is_leaf()) return holder;
  const auto below = [&](int child) {
    return cheapest(descend(child, region), region, lookahead - 1);
  };
  const auto is_cheaper = [&](int a, int b) { return nodes_[a].least < nodes_[b].least; };
  const int negative = nodes_[holder].first_child;
  const auto [cheaper, dearer] = std::minmax({negative, negative + 1}, is_cheaper);
  // The dearer child is searched only if its least cost is below what the cheaper one gave.
  const int found = below(cheaper);
  return is_cheaper(dearer, found) ? std::min(found, below(dearer), is_cheaper) : found;
}

CostMap::Location CostMap::locate(const Row& point) const {
  const FloatPoint position = FloatPoint::from_exact(point);
  Location location{kRoot, false};
  while (!nodes_[location.leaf].is_leaf()) {
    const Node& node = nodes_[location.leaf];
    const int sign = node.plane->sign(position, point);
    location = {node.first_child + (sign > 0), location.on_a_cut || sign == 0};
  }
  return location;
}

// By Legendre's theorem, the fraction is a convergent of the middle of the rounding interval: the
// last one whose denominator is small enough.
Ratio unrounded(const Integer& cost, int bits) {
  if (bits == 0) return {cost};
  const Integer most = power_of_two(bits / 2 - 1);
  // The continued fraction of (cost + 1/2) / 2^bits. `before` and `last` are the latest
  // convergents.
  Ratio rest{cost * 2 + 1, power_of_two(bits + 1)};
  Ratio before{0, 1};
  Ratio last{1, 0};
  while (rest.denominator != 0) {
    const Integer term = rest.numerator / rest.denominator;
    Ratio next{term * last.numerator + before.numerator,
               term * last.denominator + before.denominator};
    if (next.denominator > most) break;
    before = std::exchange(last, std::move(next));
    rest = {rest.denominator, rest.numerator - term * rest.denominator};
  }
  return {last.numerator * power_of_two(bits), last.denominator};
}

}  // namespace exactune

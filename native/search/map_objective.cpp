#include "search/map_objective.hpp"

#include "geometry/measure.hpp"

namespace exactune {
namespace {

// Rough costs, in units of work of about 10 ns and in bytes. A crossing is a map that is not
// constant on the node. Neighbouring nodes share most of their vertices.
constexpr std::size_t kWorkPerCut = 400;
constexpr std::size_t kWorkPerCrossing = 40;
constexpr std::size_t kBytesPerVertex = 100;

}  // namespace

void MapObjective::Refiner::start(NodePool<MapObjective>& nodes, Interrupts&) const {
  MapSum::Part whole = sum_.whole();
  Integer bound = whole.bound;
  add_part(std::move(whole), std::move(bound), nodes);
}

void MapObjective::Refiner::refine(const Node& node, NodePool<MapObjective>& nodes,
                                   Interrupts& interrupts) const {
  nodes.work += kWorkPerCut + kWorkPerCrossing * node.part.crossings.size();
  for (MapSum::Part& part : sum_.split(node.part, sum_.next_cut(node.part), interrupts)) {
    Integer bound = std::max(part.bound, node.bound);
    add_part(std::move(part), std::move(bound), nodes);
  }
}

void MapObjective::Refiner::add_part(MapSum::Part part, Integer bound,
                                     NodePool<MapObjective>& nodes) const {
  // Returning early spares estimating the volume of most parts.
  if (nodes.incumbent() && bound > nodes.incumbent()->cost + sum_.slack()) return;
  const double volume = estimate_volume(part.polytope);
  if (part.crossings.empty()) {
    nodes.offer({std::move(part.polytope), std::move(part.bound), volume});
  } else {
    nodes.add({std::move(part), std::move(bound), volume});
  }
}

bool MapObjective::precedes(const Node& a, const Node& b) const {
  const auto order = a.bound <=> b.bound;
  return order != 0 ? order < 0 : a.volume > b.volume;
}

bool MapObjective::beats(const Answer& a, const Answer& b) const {
  return is_cheaper(a.cell, a.cost, a.volume, b);
}

bool MapObjective::may_beat(const Node& node, const Answer& answer) const {
  return is_cheaper(node.part.polytope, node.bound, node.volume, answer);
}

// Whether the cost beats the answer's, or ties with it in a larger polytope. Where rounding could
// matter, the exact costs decide.
bool MapObjective::is_cheaper(const Polytope& polytope, const Integer& cost, double volume,
                              const Answer& answer) const {
  int excess = (cost - answer.cost).sign();
  if (sum_.slack() != 0 && abs(cost - answer.cost) < sum_.slack()) {
    excess = sum_.exact_excess(polytope, answer.cell);
  }
  return excess != 0 ? excess < 0 : volume > answer.volume;
}

std::size_t MapObjective::bytes(const Node& node) const {
  return sizeof(Node) + node.part.crossings.size() * sizeof(MapSum::Crossing) +
         node.part.polytope.vertices().size() * kBytesPerVertex;
}

}  // namespace exactune

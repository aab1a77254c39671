// Lets branch-and-bound minimise a weighted sum of the examples' maps. A map gives one example's
// cost on each cell of the space, as a tree of cuts.
#pragma once

#include "search/map_sum.hpp"
#include "search/node_pool.hpp"
#include "search/region.hpp"

namespace exactune {

// An objective for `BranchAndBound`, whose header describes the public methods. The answer is the
// sum's cheapest cell, and a large one among equals. The search maximises a merit, which here is
// minus the cost. Each `volume` is from `estimate_volume`, and only breaks ties.
class MapObjective {
 public:
  struct Node {
    MapSum::Part part;
    // No unexplored cell of the node costs less. This is never below the part's own bound.
    Integer bound;
    double volume;
  };

  struct Answer {
    Polytope cell;
    // The cell's cost, rounded down by less than `MapSum::slack`, which is 0 if nothing is rounded.
    Integer cost;
    double volume;
  };

  // Splits a node along one of the maps' cuts that cross it.
  class Refiner {
   public:
    explicit Refiner(const MapSum& sum) : sum_(sum) {}

    void start(NodePool<MapObjective>& nodes, Interrupts&) const;
    void refine(const Node& node, NodePool<MapObjective>& nodes, Interrupts& interrupts) const;

   private:
    // Adds a part to the pool: as an answer if every map is constant on it, and otherwise as a
    // node.
    void add_part(MapSum::Part part, Integer bound, NodePool<MapObjective>& nodes) const;

    const MapSum& sum_;
  };

  explicit MapObjective(MapSum sum) : sum_(std::move(sum)) {}

  const MapSum& sum() const { return sum_; }
  int dimension() const { return sum_.space().dimension(); }
  Refiner refiner() const { return Refiner(sum_); }
  // No heuristic is needed, since dives find good cells early enough.
  void run_heuristic(Refiner&, std::size_t, NodePool<MapObjective>&, Interrupts&) const {}

  bool precedes(const Node& a, const Node& b) const;
  bool beats(const Answer& a, const Answer& b) const;
  bool may_beat(const Node& node, const Answer& answer) const;
  double merit_bound(const Node& node) const { return -sum_.in_floats(node.bound); }
  // Adding the slack, which is the most that rounding took off, never overstates the answer's
  // merit.
  double merit(const Answer& answer) const { return -sum_.in_floats(answer.cost + sum_.slack()); }
  void cap(Node& node, const Node& part) const { node.bound = part.bound; }
  std::size_t bytes(const Node& node) const;

  // These five are for `bind_cell_search`, which describes them.
  Ratio exact_merit(const Answer& answer) const { return {-answer.cost}; }
  Ratio exact_merit_bound(const Node& node) const { return {-node.bound}; }
  Ratio merit_unit() const { return {sum_.float_unit()}; }
  Row centre_of(const Answer& answer) const { return Region(answer.cell).centre(); }
  Polytope cell_of(const Answer& answer, Interrupts&) const { return answer.cell; }

 private:
  bool is_cheaper(const Polytope& polytope, const Integer& cost, double volume,
                  const Answer& answer) const;

  MapSum sum_;
};

}  // namespace exactune

// Lets branch-and-bound find the most profitable prices.
#pragma once

#include <functional>
#include <memory>

#include "pricing/local_search.hpp"
#include "pricing/relaxation.hpp"
#include "search/node_pool.hpp"

namespace exactune::pricing {

// Profit as an objective for `BranchAndBound`, whose header lists what the members must do. A node
// is a box of prices, and a `Demand` says which of the buyers' choices are still open in it.
//
// Boxes are halved while that settles choices. Where it does not, on a ridge or around a tie, a
// node turns exact: its cuts follow the buyers' own boundaries, and exact linear programs give the
// bounds.
//
// A doubt is a comparison of two options whose outcome varies within the box. A slab is a slanted
// cut of a box, which limits one sum of prices. An `Offer`'s point is [q, q x1, q x2, ...] for a
// denominator q, and its profit is multiplied by q too.
//
// If `Model::is_real`, the coordinates are real numbers. Otherwise only whole points are searched,
// which are those with integer coordinates.
class Objective {
 public:
  struct Node {
    BoxState state;
    // The number of halvings in a row that settled no choice.
    int stalls = 0;
    // Whether this node is refined by linear programs. Its children then are too.
    bool is_exact = false;
  };

  // Prices and their profit. The true profit at the offer's point must be no lower than the offer
  // says.
  struct Answer {
    Offer offer;
    // The offer's profit in floats.
    double profit;
    // A node whose bound is at most this holds nothing better.
    double to_beat;
  };

  using Nodes = NodePool<Objective>;

  class Refiner {
   public:
    Refiner(const Objective& objective, std::unique_ptr<Demand> demand)
        : objective_(objective), model_(objective.model_), demand_(std::move(demand)) {}

    void start(Nodes& nodes, Interrupts& interrupts);
    void refine(const Node& node, Nodes& nodes, Interrupts& interrupts);
    // `Demand::narrow`, with its work counted in `nodes`.
    BoxState narrow(const BoxState& whole, Box part, double to_beat, Nodes& nodes,
                    Interrupts& interrupts);

   private:
    bool needs_exactness(const Node& node, const Nodes& nodes) const;
    std::vector<Box> exact_parts(const BoxState& state, double& bound, Nodes& nodes);

    const Objective& objective_;
    const Model& model_;
    std::unique_ptr<Demand> demand_;
  };

  // Gives each thread its own `Demand`.
  using DemandMaker = std::function<std::unique_ptr<Demand>()>;
  Objective(const Model& model, DemandMaker make_demand);

  Answer answer(Offer offer) const;

  int dimension() const { return model_.dimension(); }
  Refiner refiner() const { return {*this, make_demand_()}; }
  // Gives the local search its share of the work.
  void run_heuristic(Refiner& refiner, std::size_t work, Nodes& nodes, Interrupts& interrupts);

  bool precedes(const Node& a, const Node& b) const { return merit_bound(a) > merit_bound(b); }
  bool beats(const Answer& a, const Answer& b) const {
    // Each profit is over its own denominator, `point[0]`.
    return a.offer.profit * b.offer.point[0] > b.offer.profit * a.offer.point[0];
  }
  bool may_beat(const Node& node, const Answer& answer) const {
    return merit_bound(node) > answer.to_beat;
  }
  double merit_bound(const Node& node) const { return node.state.bound; }
  double merit(const Answer& answer) const { return answer.profit; }
  void cap(Node& node, const Node& part) const { node.state.bound = merit_bound(part); }
  std::size_t bytes(const Node& node) const;

 private:
  const Model& model_;
  DemandMaker make_demand_;
  BoxState everything_;
  LocalSearch local_search_;
  // The work of all finished calls of `run_heuristic`.
  std::size_t heuristic_work_ = 0;
};

}  // namespace exactune::pricing

// Lets branch-and-bound minimise a clustering loss that follows from counts of errors.
//
//   region     a polytope of weights and thresholds; each node of the search has one
//   map        a tree of cuts with the errors in each leaf; to map is to build one
//   graph      the pairs of points (edges), and the groups that share a label (entities)
//   open edge  a pair that may be on either side of the threshold within the region
//   part       entities that no edge connects to the rest, so that their errors are independent
//   decided    said of a part or a map whose errors are constant on the region, and known
//   pool       a group of examples whose counts of errors are added up
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "clustering/error_map.hpp"
#include "clustering/parts.hpp"
#include "clustering/pooled_loss.hpp"
#include "search/node_pool.hpp"
#include "search/region.hpp"

namespace exactune::clustering {

// An objective for `BranchAndBound`, which describes the members that it calls. A merit is minus
// the loss. The counts come from given maps, or from a graph that is mapped late and part by part.
//
// With a graph, a node is halved while its parts shrink, and most nodes are pruned by the parts'
// bounds alone. The undecided parts of a promising node are mapped, and the node is cut along those
// maps.
class PartObjective {
 public:
  using SharedScore = std::shared_ptr<const PooledLoss::Score>;

  // A map whose cut at `node` crosses a region.
  struct Crossing {
    std::shared_ptr<const ErrorMap> map;
    int node;
  };

  // How much mapping a part may take. The effort grows where halving settles nothing, as around a
  // tie.
  struct Effort {
    // The most cells that a part's map may have before it is given up.
    std::int64_t cells;
    // The halvings since `open_edges` were counted.
    int halvings;
    std::size_t open_edges;
  };

  // A piece of the space, with what is decided on it and what is still open.
  struct Node {
    Polytope polytope;
    // For each pool, the errors of all that is decided.
    std::vector<Errors> errors;
    std::vector<Crossing> crossings;
    OpenGraph open;
    Effort effort;
    // The plane at which the node is to be cut.
    SharedPlane plane{};
    SharedScore bound{};
    double volume = 0;
  };

  // A cell on which the loss is constant.
  struct Answer {
    Polytope cell;
    SharedScore score;
    double volume;
  };

  // Cuts and bounds nodes, for one thread.
  class Refiner {
   public:
    explicit Refiner(const PartObjective& objective);

    void start(NodePool<PartObjective>& nodes, Interrupts& interrupts);
    void refine(const Node& node, NodePool<PartObjective>& nodes, Interrupts& interrupts);

   private:
    // Makes the child of `whole` on a smaller polytope, and bounds it. The child is then dropped,
    // offered as an answer if all is decided, or added to the open nodes.
    void narrow(const Node& whole, Polytope region, NodePool<PartObjective>& nodes,
                Interrupts& interrupts);
    void follow(const Crossing& crossing, Node& node);
    void take_up_parts(Node& node, NodePool<PartObjective>& nodes, Interrupts& interrupts);
    // Maps a part on the node's polytope and follows that map. Returns false if it takes too many
    // cells.
    bool try_to_map(const Parts::Part& part, Node& node, NodePool<PartObjective>& nodes,
                    Interrupts& interrupts);
    // The least loss from the decided errors, the crossings and, if asked, the undecided parts.
    SharedScore bound_on(const Node& node, bool with_parts);
    SharedPlane halving_plane(const Polytope& polytope) const;

    const PartObjective& objective_;
    std::optional<Parts> parts_;
    SideFinder sides_;
    // For each pool, the least errors of the present node's crossings.
    std::vector<Errors> crossing_errors_;
  };

  // Takes a graph, or else null and the maps, each with its pool.
  PartObjective(Polytope space, PooledLoss pools, std::shared_ptr<const PairGraph> graph,
                const std::vector<std::pair<std::shared_ptr<const CostMap>, int>>& maps);

  const PooledLoss& pools() const { return pools_; }
  int dimension() const { return space_.dimension(); }
  Refiner refiner() const { return Refiner(*this); }
  void run_heuristic(Refiner&, std::size_t, NodePool<PartObjective>&, Interrupts&) const {}

  bool precedes(const Node& a, const Node& b) const {
    return is_better(*a.bound, a.volume, *b.bound, b.volume);
  }
  bool beats(const Answer& a, const Answer& b) const {
    return is_better(*a.score, a.volume, *b.score, b.volume);
  }
  bool may_beat(const Node& node, const Answer& answer) const {
    return is_better(*node.bound, node.volume, *answer.score, answer.volume);
  }
  double merit_bound(const Node& node) const { return -node.bound->loss; }
  double merit(const Answer& answer) const { return -answer.score->loss; }
  void cap(Node& node, const Node& part) const { node.bound = part.bound; }
  std::size_t bytes(const Node& node) const;

  Ratio exact_merit(const Answer& answer) const { return merit_of(*answer.score); }
  Ratio exact_merit_bound(const Node& node) const { return merit_of(*node.bound); }
  Ratio merit_unit() const { return {1}; }
  Row centre_of(const Answer& answer) const { return Region(answer.cell).centre(); }
  Polytope cell_of(const Answer& answer, Interrupts&) const { return answer.cell; }

 private:
  Ratio merit_of(const PooledLoss::Score& score) const {
    const Ratio loss = pools_.exact(score);
    return {-loss.numerator, loss.denominator};
  }

  // Whether the first loss is less or, if the two are equal, has the larger volume.
  bool is_better(const PooledLoss::Score& a, double a_volume, const PooledLoss::Score& b,
                 double b_volume) const {
    const int excess = pools_.compare(a, b);
    return excess != 0 ? excess < 0 : a_volume > b_volume;
  }

  Polytope space_;
  PooledLoss pools_;
  std::shared_ptr<const PairGraph> graph_;
  // The given maps, each at its root.
  std::vector<Crossing> given_;
};

}  // namespace exactune::clustering

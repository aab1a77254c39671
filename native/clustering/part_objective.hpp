#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "clustering/error_map.hpp"
#include "clustering/parts.hpp"
#include "clustering/pools.hpp"
#include "search/findings.hpp"
#include "search/patch.hpp"

namespace exactune::clustering {

// A loss that follows from counts of errors, as an objective for `BranchAndBound`. The counts come
// from given maps, or from a graph that is mapped late and part by part.
//
// A region of the graph is halved while its parts shrink, and most regions are ruled out by the
// parts' bounds alone. What is left of a promising region is mapped, and cut along those maps.
class PartObjective {
 public:
  using SharedScore = std::shared_ptr<const Pools::Score>;

  // A map whose cut at `node` crosses a region.
  struct Crossing {
    std::shared_ptr<const ErrorMap> map;
    int node;
  };

  // How much mapping a part may take. It grows where halving settles nothing, as around a tie.
  struct Effort {
    std::int64_t cells;
    // The halvings since `open_edges` were counted.
    int halvings;
    std::size_t open_edges;
  };

  // A piece of the space, with what is decided on it and what is still open.
  struct Region {
    Polytope polytope;
    // By pool, the errors of all that is decided.
    std::vector<Errors> errors;
    std::vector<Crossing> crossings;
    OpenGraph open;
    Effort effort;
    // The plane at which it is to be cut.
    SharedPlane plane{};
    SharedScore bound{};
    double room = 0;
  };

  // A cell on which the loss is constant.
  struct Answer {
    Polytope cell;
    SharedScore score;
    double room;
  };

  // Cuts and bounds regions, for one thread.
  class Refiner {
   public:
    explicit Refiner(const PartObjective& objective);

    void start(Findings<PartObjective>& found, Watch& watch);
    void refine(const Region& region, Findings<PartObjective>& found, Watch& watch);

   private:
    void narrow(const Region& whole, Polytope part, Findings<PartObjective>& found, Watch& watch);
    void follow(const Crossing& crossing, Region& region);
    void take_up_parts(Region& region, Findings<PartObjective>& found, Watch& watch);
    bool try_to_map(const Parts::Part& part, Region& region, Findings<PartObjective>& found,
                    Watch& watch);
    SharedScore bound_on(const Region& region, bool with_parts);
    SharedPlane halving_plane(const Polytope& polytope) const;

    const PartObjective& objective_;
    std::optional<Parts> parts_;
    SideFinder sides_;
    // By pool, for the region in hand: the least errors of its crossings.
    std::vector<Errors> crossing_errors_;
  };

  // Takes a graph, or else null and the maps, each with its pool.
  PartObjective(Polytope space, Pools pools, std::shared_ptr<const PairGraph> graph,
                const std::vector<std::pair<std::shared_ptr<const CostMap>, int>>& maps);

  const Pools& pools() const { return pools_; }
  int dimension() const { return space_.dimension(); }
  Refiner refiner() const { return Refiner(*this); }
  void explore(Refiner&, std::size_t, Findings<PartObjective>&, Watch&) const {}

  bool precedes(const Region& a, const Region& b) const {
    return is_better(*a.bound, a.room, *b.bound, b.room);
  }
  bool beats(const Answer& a, const Answer& b) const {
    return is_better(*a.score, a.room, *b.score, b.room);
  }
  bool may_beat(const Region& region, const Answer& answer) const {
    return is_better(*region.bound, region.room, *answer.score, answer.room);
  }
  double promise(const Region& region) const { return -region.bound->loss; }
  double merit(const Answer& answer) const { return -answer.score->loss; }
  void cap(Region& region, const Region& part) const { region.bound = part.bound; }
  std::size_t bytes(const Region& region) const;

  Ratio exact_merit(const Answer& answer) const { return merit_of(*answer.score); }
  Ratio exact_promise(const Region& region) const { return merit_of(*region.bound); }
  Ratio merit_unit() const { return {1}; }
  Row centre_of(const Answer& answer) const { return Patch(answer.cell).centre(); }
  Polytope cell_of(const Answer& answer, Watch&) const { return answer.cell; }

 private:
  Ratio merit_of(const Pools::Score& score) const {
    const Ratio loss = pools_.exact(score);
    return {-loss.numerator, loss.denominator};
  }

  // Whether the first loss is less or, if the two are equal, roomier.
  bool is_better(const Pools::Score& a, double a_room, const Pools::Score& b, double b_room) const {
    const int excess = pools_.compare(a, b);
    return excess != 0 ? excess < 0 : a_room > b_room;
  }

  Polytope space_;
  Pools pools_;
  std::shared_ptr<const PairGraph> graph_;
  std::vector<Crossing> given_;
};

}  // namespace exactune::clustering

// Lets branch-and-bound maximise a piecewise constant score without mapping the examples first.
// Ranking and classification use this, since their maps would be too large.
//
// The score depends on comparisons between linear forms, such as two documents' weighted sums. A
// boundary is the plane on which two forms tie, and a comparison is undecided on a region that its
// boundary crosses. A region is split in one of two ways: a simplex is halved at an edge, which is
// cheap, or any region is cut along a boundary. To narrow a state is to update it for a part of its
// region.
#pragma once

#include <limits>
#include <map>

#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"
#include "search/node_pool.hpp"
#include "search/signs.hpp"

namespace exactune {

// An objective for `BranchAndBound`, whose header describes the public methods. The answer is the
// best open cell, and a large one among equals. A cell that is thinner than the rounding of the
// family's forms counts as a boundary.
//
// On each region of the space, the family keeps the comparisons whose outcome is still undecided.
// The family adds up, or folds, the decided ones into a sum or counts of its own. A family has
// these members:
//
//   Score                    higher is better
//   compare(a, b)            the sign of score a minus score b, exactly
//   in_floats(score)         within a relative 2^-48
//   exact(score)             as a Ratio
//   State                    what is folded and what is undecided on a region, with these fields:
//     bound                  no cell of the region scores more
//     boundaries             about how many may still matter. With none, the bound is the score.
//   everything()             the state in which nothing is decided yet. It is only ever narrowed.
//   bytes(state)             the memory that a state takes beyond its own size
//   suits_halving()          optional: false to cut along boundaries from the start
//   Narrower, narrower()     one thread's scratch space, with these methods:
//     narrow(state, signs, goal)
//                            the state on a part of its region, on which `signs` is focused. A
//                            bound below `goal`, in floats, is worth some effort and need be no
//                            tighter.
//     boundary(state, signs, choice)
//                            `signs.boundary` of two forms that are undecided on the state's
//                            region. Any will do. `choice` is a random number to pick one with.
//     edge(state, signs)     optional: the edge of a simplex to halve, or nothing for the longest
template <class Family>
class UndecidedObjective {
 public:
  using Score = Family::Score;
  using State = Family::State;
  using Nodes = NodePool<UndecidedObjective>;

  struct Node {
    Region region;
    State state;
    // The node's bound, which is never above its state's.
    Score bound;
    // The region's rough size, which only breaks ties.
    double volume;
    int depth;
    // The depth at which the boundaries last became clearly fewer, and their number there.
    int progress_depth;
    std::size_t progress_boundaries;
  };

  // A region around whose centre the score holds.
  struct Answer {
    Region region;
    Score score;
    double volume;
  };

  // One thread's scratch space, which splits nodes and asks the family about the parts.
  class Refiner {
   public:
    explicit Refiner(const UndecidedObjective& objective)
        : objective_(objective),
          narrower_(objective.family().narrower()),
          signs_(objective.variables_) {}

    void start(Nodes& nodes, Interrupts& interrupts);
    void refine(const Node& node, Nodes& nodes, Interrupts& interrupts);
    // Offers a point of the node's simplex as an answer and returns its score, unless the point
    // lies on a boundary.
    std::optional<double> try_a_point(const Node& node, Nodes& nodes);

    // The state on `region`, given the state on a region that holds it.
    State narrow(const State& state, const Region& region,
                 double goal = std::numeric_limits<double>::infinity()) {
      signs_.focus(region);
      return narrower_.narrow(state, signs_, goal);
    }

    // The first state. A space that is a simplex is passed as one, since many forms tie at its
    // corners, and a simplex tells that far sooner than a polytope.
    State on_the_whole_space() {
      const Polytope& space = objective_.space_;
      const bool is_a_simplex = std::ssize(space.vertices()) == space.dimension() + 1;
      return narrow(objective_.family().everything(),
                    is_a_simplex && space.dimension() > 0
                        ? Region::simplices_of(space, objective_.variables_).front()
                        : Region(space));
    }

    // One of the boundaries that cross the region. The choice is a hash of the depth and the number
    // of boundaries, so it is as good as random, but the same in every run.
    SharedPlane boundary(const State& state, const Region& region, int depth) {
      signs_.focus(region);
      const std::uint64_t choice = ((depth + state.boundaries * 1'000) * 0x9e3779b97f4a7c15) >> 32;
      return share(narrower_.boundary(state, signs_, choice));
    }

   private:
    std::array<Region, 2> halves(const Node& node) {
      if constexpr (requires { narrower_.edge(node.state, signs_); }) {
        signs_.focus(node.region);
        return node.region.halves(objective_.variables_, narrower_.edge(node.state, signs_));
      }
      return node.region.halves(objective_.variables_);
    }

    // Adds a part of the parent to the pool: as an answer if no boundary is left in it, and
    // otherwise as a node.
    void add_part(Region region, const Node& parent, Nodes& nodes);
    bool is_a_sliver(const Region& region);

    const UndecidedObjective& objective_;
    Family::Narrower narrower_;
    Signs signs_;
  };

  UndecidedObjective(std::shared_ptr<const Family> family, Polytope space, Variables variables)
      : family_(std::move(family)), space_(std::move(space)), variables_(std::move(variables)) {}

  const Family& family() const { return *family_; }
  int dimension() const { return space_.dimension(); }
  Refiner refiner() const { return Refiner(*this); }
  // The search goes where the bounds are highest, which is where the regions are large. So a share
  // of the work goes to this primal heuristic, which refines the nodes whose sample points score
  // best.
  void run_heuristic(Refiner& refiner, std::size_t work, Nodes& nodes,
                     Interrupts& interrupts) const;

  bool precedes(const Node& a, const Node& b) const {
    return is_better(a.bound, a.volume, b.bound, b.volume);
  }
  bool beats(const Answer& a, const Answer& b) const {
    return is_better(a.score, a.volume, b.score, b.volume);
  }
  bool may_beat(const Node& node, const Answer& answer) const {
    return is_better(node.bound, node.volume, answer.score, answer.volume);
  }
  double merit_bound(const Node& node) const { return family_->in_floats(node.bound); }
  double merit(const Answer& answer) const { return family_->in_floats(answer.score); }
  void cap(Node& node, const Node& part) const { node.bound = part.bound; }
  std::size_t bytes(const Node& node) const {
    return sizeof(Node) + node.region.bytes() + family_->bytes(node.state);
  }

  // A cell with an answer's score, grown from the whole space along real boundaries. The answer's
  // own polytope is returned instead if it is larger.
  Polytope cell_of(const Answer& answer, Interrupts& interrupts) const;
  // These four, like `cell_of`, are for `bind_cell_search`, which describes them.
  Row centre_of(const Answer& answer) const { return answer.region.centre(); }
  Ratio exact_merit(const Answer& answer) const { return family_->exact(answer.score); }
  Ratio exact_merit_bound(const Node& node) const { return family_->exact(node.bound); }
  Ratio merit_unit() const { return {1}; }

  // Cuts an empty map of the space into cells. A leaf's cost is the index of its score in the
  // returned list.
  std::vector<Score> fill(CostMap& map, Interrupts& interrupts) const;

 private:
  // Halving never separates the cells around a point where boundaries meet. So a region is cut
  // along its boundaries once they number `kFewBoundaries`, or once `kPatience` halvings per
  // dimension have hardly reduced them.
  static constexpr std::size_t kFewBoundaries = 10;
  static constexpr int kPatience = 3;
  // If the family never halves, a node's centre is scored once in this many levels of depth, while
  // more than `kFewToSample` boundaries are left.
  static constexpr int kCutsPerSample = 12;
  static constexpr std::size_t kFewToSample = 200;
  // The work of a split, beyond what `Signs` counts, in units of about 10 ns.
  static constexpr std::size_t kWorkPerHalving = 400;
  static constexpr std::size_t kWorkPerCut = 2'000;

  // The heuristic starts after this much work, then gets an eighth of it, and keeps its best 1,000
  // nodes.
  static constexpr std::size_t kWorkBeforeHeuristic = 1'000'000;
  static constexpr std::size_t kWorkPerHeuristicWork = 8;
  static constexpr std::size_t kMostCandidates = 1'000;
  // The heuristic estimates a node's best score as this share of the way from its sample point's
  // score to its bound.
  static constexpr double kOptimism = 0.2;

  bool is_better(const Score& a, double volume_a, const Score& b, double volume_b) const {
    const int order = family_->compare(a, b);
    return order != 0 ? order > 0 : volume_a > volume_b;
  }

  bool should_halve(const Node& node) const {
    if constexpr (requires { family_->suits_halving(); }) {
      if (!family_->suits_halving()) return false;
    }
    return !node.region.polytope() && node.state.boundaries > kFewBoundaries &&
           node.depth - node.progress_depth < kPatience * dimension();
  }

  std::shared_ptr<const Family> family_;
  Polytope space_;
  Variables variables_;

  // The heuristic's nodes by their estimates, and its work so far. Only one task of a round runs
  // the heuristic.
  mutable std::multimap<double, Node, std::greater<>> candidates_;
  mutable std::size_t heuristic_work_ = 0;
};

template <class Family>
void UndecidedObjective<Family>::Refiner::start(Nodes& nodes, Interrupts& interrupts) {
  Region space(objective_.space_);
  const State state = on_the_whole_space();
  if (state.boundaries == 0) return nodes.offer({std::move(space), state.bound, /*volume=*/0});
  const Node whole{std::move(space),     state,           state.bound, /*volume=*/0, /*depth=*/0,
                   /*progress_depth=*/0, state.boundaries};
  for (Region& simplex : Region::simplices_of(objective_.space_, objective_.variables_)) {
    interrupts.poll_now();
    add_part(std::move(simplex), whole, nodes);
  }
  nodes.work += std::exchange(signs_.work, 0);
}

template <class Family>
void UndecidedObjective<Family>::Refiner::refine(const Node& node, Nodes& nodes,
                                                 Interrupts& interrupts) {
  // With many examples, one step is long.
  interrupts.poll_now();
  const bool is_halved = objective_.should_halve(node);
  if constexpr (requires { objective_.family().suits_halving(); }) {
    // Under a gap few dives reach a cell, so good answers must come from points on the way.
    const bool is_due = node.depth % kCutsPerSample == 1 && node.state.boundaries > kFewToSample;
    if (!objective_.family().suits_halving() && is_due) {
      Region point({std::make_shared<const Corner>(node.region.centre(), objective_.variables_)});
      State there = narrow(node.state, point);
      if (there.boundaries == 0 && !is_a_sliver(node.region)) {
        nodes.offer({std::move(point), std::move(there.bound), /*volume=*/0});
      }
    }
  }
  for (Region& part :
       is_halved ? halves(node) : node.region.cut(boundary(node.state, node.region, node.depth))) {
    add_part(std::move(part), node, nodes);
  }
  nodes.work += std::exchange(signs_.work, 0) + (is_halved ? kWorkPerHalving : kWorkPerCut);
}

template <class Family>
std::optional<double> UndecidedObjective<Family>::Refiner::try_a_point(const Node& node,
                                                                       Nodes& nodes) {
  if (node.region.polytope()) return std::nullopt;
  Region point = node.region.inner_point(objective_.variables_);
  const State there = narrow(node.state, point);
  nodes.work += std::exchange(signs_.work, 0) + kWorkPerHalving;
  if (there.boundaries > 0) return std::nullopt;
  nodes.offer({std::move(point), there.bound, /*volume=*/0});
  return objective_.family().in_floats(there.bound);
}

template <class Family>
void UndecidedObjective<Family>::run_heuristic(Refiner& refiner, std::size_t work, Nodes& nodes,
                                               Interrupts& interrupts) const {
  if (work < kWorkBeforeHeuristic) return;
  // The heuristic's pool has no gap, since it looks for answers and proves nothing.
  Nodes own(*this, /*gap=*/0);
  if (nodes.incumbent()) own.offer(*nodes.incumbent());
  // Moves the new nodes among the candidates, and passes on the best answer. A node whose sample
  // point gives no score inherits its parent's estimate.
  const auto collect = [&](double parent_estimate) {
    for (Node& node : std::exchange(own.open, {})) {
      const double bound = merit_bound(node);
      const std::optional<double> score = refiner.try_a_point(node, own);
      const double estimate = score ? *score + kOptimism * (bound - *score) : parent_estimate;
      candidates_.emplace(std::min(estimate, bound), std::move(node));
      if (candidates_.size() > kMostCandidates) candidates_.erase(std::prev(candidates_.end()));
    }
    if (own.incumbent()) nodes.offer(*own.incumbent());
    heuristic_work_ += std::exchange(own.work, 0);
  };
  if (heuristic_work_ == 0) {
    refiner.start(own, interrupts);
    collect(std::numeric_limits<double>::infinity());
  }
  while (!candidates_.empty() && heuristic_work_ < work / kWorkPerHeuristicWork) {
    const auto candidate = candidates_.extract(candidates_.begin());
    if (own.is_worth_searching(candidate.mapped()))
      refiner.refine(candidate.mapped(), own, interrupts);
    collect(candidate.key());
  }
}

template <class Family>
void UndecidedObjective<Family>::Refiner::add_part(Region region, const Node& parent,
                                                   Nodes& nodes) {
  const Family& family = objective_.family();
  State state = narrow(parent.state, region, nodes.goal());
  // Returning early spares estimating the volume of most regions.
  if (nodes.incumbent() && family.compare(state.bound, nodes.incumbent()->score) < 0) return;
  const double volume = region.rough_volume();
  if (state.boundaries == 0) {
    Answer answer{std::move(region), std::move(state.bound), volume};
    const bool is_best = !nodes.incumbent() || objective_.beats(answer, *nodes.incumbent());
    if (is_best && !is_a_sliver(answer.region)) nodes.offer(std::move(answer));
    return;
  }
  Score bound = family.compare(state.bound, parent.bound) < 0 ? state.bound : parent.bound;
  // Progress means that a quarter of the boundaries have gone.
  const bool has_progressed = 4 * state.boundaries <= 3 * parent.progress_boundaries;
  const int depth = parent.depth + 1;
  const std::size_t boundaries = has_progressed ? state.boundaries : parent.progress_boundaries;
  nodes.add({std::move(region), std::move(state), std::move(bound), volume, depth,
             has_progressed ? depth : parent.progress_depth, boundaries});
}

// Whether a cell exists only because rounding split boundaries that coincide. At every point of
// such a sliver, a comparison that matters is within the rounding.
template <class Family>
bool UndecidedObjective<Family>::Refiner::is_a_sliver(const Region& region) {
  if (!region.is_thin() || Region(objective_.space_).is_thin()) return false;
  const Region centre({std::make_shared<const Corner>(region.centre(), objective_.variables_)});
  signs_.focus(centre);
  signs_.doubt_rounding();
  const double no_goal = std::numeric_limits<double>::infinity();
  return narrower_.narrow(objective_.family().everything(), signs_, no_goal).boundaries > 0;
}

template <class Family>
Polytope UndecidedObjective<Family>::cell_of(const Answer& answer, Interrupts& interrupts) const {
  Refiner refiner(*this);
  const Row inside = answer.region.centre();
  Region region(space_);
  State state = refiner.on_the_whole_space();
  for (int depth = 0; state.boundaries > 0; ++depth) {
    interrupts.poll_now();
    const SharedPlane plane = refiner.boundary(state, region, depth);
    // A boundary through the point has the answer's score on both sides.
    region = std::move(region.cut(plane)[dot(plane->form(), inside).sign() > 0]);
    state = refiner.narrow(state, region);
  }
  const bool is_own_roomier = answer.region.polytope() && answer.volume > region.rough_volume();
  return *(is_own_roomier ? answer.region : region).polytope();
}

template <class Family>
auto UndecidedObjective<Family>::fill(CostMap& map, Interrupts& interrupts) const
    -> std::vector<Score> {
  struct Part {
    int node;
    Region region;
    State state;
  };
  Refiner refiner(*this);
  std::vector<Score> scores;
  std::vector<Part> pending;
  const auto postpone = [&](int node, Region region, const State& outer) {
    State state = refiner.narrow(outer, region);
    pending.push_back({node, std::move(region), std::move(state)});
  };
  for (postpone(CostMap::kRoot, Region(space_), family_->everything()); !pending.empty();) {
    interrupts.poll();
    const Part part = std::move(pending.back());
    pending.pop_back();
    if (part.state.boundaries == 0) {
      if (scores.empty() || family_->compare(scores.back(), part.state.bound) != 0) {
        scores.push_back(part.state.bound);
      }
      map.finish(part.node, std::ssize(scores) - 1);
      continue;
    }
    const SharedPlane plane = refiner.boundary(part.state, part.region, pending.size());
    const int child = map.split(part.node, plane);
    auto [negative, positive] = part.region.cut(plane);
    postpone(child + 1, std::move(positive), part.state);
    postpone(child, std::move(negative), part.state);
  }
  return scores;
}

}  // namespace exactune

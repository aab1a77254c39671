#pragma once

#include <limits>
#include <map>

#include "runtime/watch.hpp"
#include "search/cost_map.hpp"
#include "search/findings.hpp"
#include "search/signs.hpp"

namespace exactune {

// A stepwise score with no maps, as an objective for `BranchAndBound`: its best open cell, and a
// roomy one among equals. A cell that is thinner than the rounding of the family's forms counts as
// a boundary.
//
// The family says what is undecided on a patch of the space. What is decided it folds into a sum or
// into counts, of which nothing here knows. It has these members:
//
//   Score                    higher is better
//   compare(a, b)            the sign of score a minus score b, exactly
//   in_floats(score)         within a relative 2^-48
//   exact(score)             as a Ratio
//   State                    what is folded and what is undecided on a patch, with these fields:
//     bound                  no cell of the patch scores more
//     boundaries             about how many may still matter. With none, the bound is the score.
//   everything()             the state in which nothing is decided yet. It is only ever narrowed.
//   bytes(state)             the memory that a state takes beyond its own size
//   suits_halving()          optional: false to cut along boundaries from the start
//   Narrower, narrower()     one thread's scratch space, with these methods:
//     narrow(state, signs, goal)
//                            the state on a part of its patch, on which `signs` is focused. A bound
//                            below `goal`, in floats, is worth some effort and need be no tighter.
//     boundary(state, signs, choice)
//                            `signs.boundary` of two forms that are undecided on the state's patch.
//                            Any will do. `choice` is a random number to pick one with.
//     edge(state, signs)     optional: the edge of a simplex to halve, or nothing for the longest
template <class Family>
class UndecidedObjective {
 public:
  using Score = Family::Score;
  using State = Family::State;
  using Found = Findings<UndecidedObjective>;

  struct Region {
    Patch patch;
    State state;
    // Never above the state's own.
    Score bound;
    double room;
    int depth;
    // The depth at which the boundaries last became clearly fewer, and their number there.
    int progress_depth;
    std::size_t progress_boundaries;
  };

  // The score holds all around the patch's centre.
  struct Answer {
    Patch patch;
    Score score;
    double room;
  };

  class Refiner {
   public:
    explicit Refiner(const UndecidedObjective& objective)
        : objective_(objective),
          narrower_(objective.family().narrower()),
          signs_(objective.variables_) {}

    void start(Found& found, Watch& watch);
    void refine(const Region& region, Found& found, Watch& watch);
    // Offers a point of a simplex and returns its score, unless it lies on a boundary.
    std::optional<double> try_a_point(const Region& region, Found& found);

    State narrow(const State& state, const Patch& patch,
                 double goal = std::numeric_limits<double>::infinity()) {
      signs_.focus(patch);
      return narrower_.narrow(state, signs_, goal);
    }

    // Many forms tie at the space's corners, and a simplex tells that far sooner than a polytope.
    State on_the_whole_space() {
      const Polytope& space = objective_.space_;
      const bool is_a_simplex = std::ssize(space.vertices()) == space.dimension() + 1;
      return narrow(objective_.family().everything(),
                    is_a_simplex && space.dimension() > 0
                        ? Patch::simplices_of(space, objective_.variables_).front()
                        : Patch(space));
    }

    SharedPlane boundary(const State& state, const Patch& patch, int depth) {
      signs_.focus(patch);
      const std::uint64_t choice = (depth + state.boundaries * 1'000) * 0x9e3779b97f4a7c15 >> 32;
      return share(narrower_.boundary(state, signs_, choice));
    }

   private:
    std::array<Patch, 2> halves(const Region& region) {
      if constexpr (requires { narrower_.edge(region.state, signs_); }) {
        signs_.focus(region.patch);
        return region.patch.halves(objective_.variables_, narrower_.edge(region.state, signs_));
      }
      return region.patch.halves(objective_.variables_);
    }

    void take_up(Patch patch, const Region& parent, Found& found);
    bool is_a_sliver(const Patch& patch);

    const UndecidedObjective& objective_;
    Family::Narrower narrower_;
    Signs signs_;
  };

  UndecidedObjective(std::shared_ptr<const Family> family, Polytope space, Variables variables)
      : family_(std::move(family)), space_(std::move(space)), variables_(std::move(variables)) {}

  const Family& family() const { return *family_; }
  int dimension() const { return space_.dimension(); }
  Refiner refiner() const { return Refiner(*this); }
  // The search goes where the bounds are highest, which is where the patches are large. So a share
  // of the work goes to a scout, which refines the patches whose points score best.
  void explore(Refiner& refiner, std::size_t work, Found& found, Watch& watch) const;

  bool precedes(const Region& a, const Region& b) const {
    return is_better(a.bound, a.room, b.bound, b.room);
  }
  bool beats(const Answer& a, const Answer& b) const {
    return is_better(a.score, a.room, b.score, b.room);
  }
  bool may_beat(const Region& region, const Answer& answer) const {
    return is_better(region.bound, region.room, answer.score, answer.room);
  }
  double promise(const Region& region) const { return family_->in_floats(region.bound); }
  double merit(const Answer& answer) const { return family_->in_floats(answer.score); }
  void cap(Region& region, const Region& part) const { region.bound = part.bound; }
  std::size_t bytes(const Region& region) const {
    return sizeof(Region) + region.patch.bytes() + family_->bytes(region.state);
  }

  // A cell with an answer's score. The search's own cuts bound it only if that leaves more room.
  Polytope cell_of(const Answer& answer, Watch& watch) const;
  Row centre_of(const Answer& answer) const { return answer.patch.centre(); }
  Ratio exact_merit(const Answer& answer) const { return family_->exact(answer.score); }
  Ratio exact_promise(const Region& region) const { return family_->exact(region.bound); }
  Ratio merit_unit() const { return {1}; }

  // Cuts an empty map of the space into cells. A leaf's cost is the index of its score.
  std::vector<Score> fill(CostMap& map, Watch& watch) const;

 private:
  // Halving never separates the cells around a point where boundaries meet. So a patch is cut along
  // them once they are this few, or once this many halvings per dimension have hardly thinned them.
  static constexpr std::size_t kFewBoundaries = 10;
  static constexpr int kPatience = 3;
  static constexpr int kCutsPerProbe = 12;
  static constexpr std::size_t kFewToProbe = 200;
  static constexpr std::size_t kWorkPerHalving = 400;
  static constexpr std::size_t kWorkPerCut = 2'000;

  static constexpr std::size_t kWorkBeforeScouting = 1'000'000;
  static constexpr std::size_t kWorkPerScouting = 8;
  static constexpr std::size_t kMostLeads = 1'000;
  // A patch is hoped to hold a cell this share of the way from its point's score to its bound.
  static constexpr double kOptimism = 0.2;

  bool is_better(const Score& a, double room_a, const Score& b, double room_b) const {
    const int order = family_->compare(a, b);
    return order != 0 ? order > 0 : room_a > room_b;
  }

  bool should_halve(const Region& region) const {
    if constexpr (requires { family_->suits_halving(); }) {
      if (!family_->suits_halving()) return false;
    }
    return !region.patch.polytope() && region.state.boundaries > kFewBoundaries &&
           region.depth - region.progress_depth < kPatience * dimension();
  }

  std::shared_ptr<const Family> family_;
  Polytope space_;
  Variables variables_;

  // The scout's patches by their hope, and its work. Only one task of a round explores.
  mutable std::multimap<double, Region, std::greater<>> leads_;
  mutable std::size_t scouted_ = 0;
};

template <class Family>
void UndecidedObjective<Family>::Refiner::start(Found& found, Watch& watch) {
  Patch space(objective_.space_);
  const State state = on_the_whole_space();
  if (state.boundaries == 0) return found.offer({std::move(space), state.bound, 0});
  const Region whole{std::move(space), state, state.bound, 0, 0, 0, state.boundaries};
  for (Patch& simplex : Patch::simplices_of(objective_.space_, objective_.variables_)) {
    watch.look();
    take_up(std::move(simplex), whole, found);
  }
  found.work += std::exchange(signs_.work, 0);
}

template <class Family>
void UndecidedObjective<Family>::Refiner::refine(const Region& region, Found& found, Watch& watch) {
  // With many examples, one step is long.
  watch.look();
  const bool is_halved = objective_.should_halve(region);
  if constexpr (requires { objective_.family().suits_halving(); }) {
    // Under a gap few dives reach a cell, so good answers must come from points on the way.
    const bool is_due = region.depth % kCutsPerProbe == 1 && region.state.boundaries > kFewToProbe;
    if (!objective_.family().suits_halving() && is_due) {
      Patch point({std::make_shared<const Corner>(region.patch.centre(), objective_.variables_)});
      State there = narrow(region.state, point);
      if (there.boundaries == 0 && !is_a_sliver(region.patch)) {
        found.offer({std::move(point), std::move(there.bound), 0});
      }
    }
  }
  for (Patch& part : is_halved
                         ? halves(region)
                         : region.patch.cut(boundary(region.state, region.patch, region.depth))) {
    take_up(std::move(part), region, found);
  }
  found.work += std::exchange(signs_.work, 0) + (is_halved ? kWorkPerHalving : kWorkPerCut);
}

template <class Family>
std::optional<double> UndecidedObjective<Family>::Refiner::try_a_point(const Region& region,
                                                                       Found& found) {
  if (region.patch.polytope()) return std::nullopt;
  Patch point = region.patch.inner_point(objective_.variables_);
  const State there = narrow(region.state, point);
  found.work += std::exchange(signs_.work, 0) + kWorkPerHalving;
  if (there.boundaries > 0) return std::nullopt;
  found.offer({std::move(point), there.bound, 0});
  return objective_.family().in_floats(there.bound);
}

template <class Family>
void UndecidedObjective<Family>::explore(Refiner& refiner, std::size_t work, Found& found,
                                         Watch& watch) const {
  if (work < kWorkBeforeScouting) return;
  // With no gap, since the scout looks for answers and proves nothing.
  Found own(*this, 0);
  if (found.best()) own.offer(*found.best());
  const auto follow = [&](double outer_hope) {
    for (Region& region : std::exchange(own.regions, {})) {
      const double bound = promise(region);
      const std::optional<double> score = refiner.try_a_point(region, own);
      const double hope = score ? *score + kOptimism * (bound - *score) : outer_hope;
      leads_.emplace(std::min(hope, bound), std::move(region));
      if (leads_.size() > kMostLeads) leads_.erase(std::prev(leads_.end()));
    }
    if (own.best()) found.offer(*own.best());
    scouted_ += std::exchange(own.work, 0);
  };
  if (scouted_ == 0) {
    refiner.start(own, watch);
    follow(std::numeric_limits<double>::infinity());
  }
  while (!leads_.empty() && scouted_ < work / kWorkPerScouting) {
    const auto lead = leads_.extract(leads_.begin());
    if (own.is_worth_searching(lead.mapped())) refiner.refine(lead.mapped(), own, watch);
    follow(lead.key());
  }
}

template <class Family>
void UndecidedObjective<Family>::Refiner::take_up(Patch patch, const Region& parent, Found& found) {
  const Family& family = objective_.family();
  State state = narrow(parent.state, patch, found.goal());
  // This spares measuring the room of most patches.
  if (found.best() && family.compare(state.bound, found.best()->score) < 0) return;
  const double room = patch.room();
  if (state.boundaries == 0) {
    Answer answer{std::move(patch), std::move(state.bound), room};
    const bool is_best = !found.best() || objective_.beats(answer, *found.best());
    if (is_best && !is_a_sliver(answer.patch)) found.offer(std::move(answer));
    return;
  }
  Score bound = family.compare(state.bound, parent.bound) < 0 ? state.bound : parent.bound;
  const bool has_thinned = 4 * state.boundaries <= 3 * parent.progress_boundaries;
  const int depth = parent.depth + 1;
  const std::size_t boundaries = has_thinned ? state.boundaries : parent.progress_boundaries;
  found.add({std::move(patch), std::move(state), std::move(bound), room, depth,
             has_thinned ? depth : parent.progress_depth, boundaries});
}

// Rounding splits boundaries that coincide. At every point between them, a comparison that matters
// is within the rounding.
template <class Family>
bool UndecidedObjective<Family>::Refiner::is_a_sliver(const Patch& patch) {
  if (!patch.is_thin() || Patch(objective_.space_).is_thin()) return false;
  const Patch centre({std::make_shared<const Corner>(patch.centre(), objective_.variables_)});
  signs_.focus(centre);
  signs_.doubt_rounding();
  const double no_goal = std::numeric_limits<double>::infinity();
  return narrower_.narrow(objective_.family().everything(), signs_, no_goal).boundaries > 0;
}

template <class Family>
Polytope UndecidedObjective<Family>::cell_of(const Answer& answer, Watch& watch) const {
  Refiner refiner(*this);
  const Row inside = answer.patch.centre();
  Patch patch(space_);
  State state = refiner.on_the_whole_space();
  for (int depth = 0; state.boundaries > 0; ++depth) {
    watch.look();
    const SharedPlane plane = refiner.boundary(state, patch, depth);
    // A boundary through the point has the answer's score on both sides.
    patch = std::move(patch.cut(plane)[dot(plane->form(), inside).sign() > 0]);
    state = refiner.narrow(state, patch);
  }
  const bool is_own_roomier = answer.patch.polytope() && answer.room > patch.room();
  return *(is_own_roomier ? answer.patch : patch).polytope();
}

template <class Family>
auto UndecidedObjective<Family>::fill(CostMap& map, Watch& watch) const -> std::vector<Score> {
  struct Part {
    int node;
    Patch patch;
    State state;
  };
  Refiner refiner(*this);
  std::vector<Score> scores;
  std::vector<Part> pending;
  const auto postpone = [&](int node, Patch patch, const State& outer) {
    State state = refiner.narrow(outer, patch);
    pending.push_back({node, std::move(patch), std::move(state)});
  };
  for (postpone(CostMap::kRoot, Patch(space_), family_->everything()); !pending.empty();) {
    watch.tick();
    const Part part = std::move(pending.back());
    pending.pop_back();
    if (part.state.boundaries == 0) {
      if (scores.empty() || family_->compare(scores.back(), part.state.bound) != 0) {
        scores.push_back(part.state.bound);
      }
      map.finish(part.node, std::ssize(scores) - 1);
      continue;
    }
    const SharedPlane plane = refiner.boundary(part.state, part.patch, pending.size());
    const int child = map.split(part.node, plane);
    auto [negative, positive] = part.patch.cut(plane);
    postpone(child + 1, std::move(positive), part.state);
    postpone(child, std::move(negative), part.state);
  }
  return scores;
}

}  // namespace exactune

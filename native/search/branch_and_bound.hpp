#pragma once

#include <algorithm>
#include <limits>

#include "runtime/threads.hpp"
#include "search/findings.hpp"

namespace exactune {

// The search for the best answer of any objective that can be refined. It splits the space into
// regions, and drops each region whose bound shows that it cannot beat the best answer so far.
//
// The search never adds scores up. It only asks the objective to compare them, so a score may be a
// mean or any function of pooled counts. An objective has these members:
//
//   Region               a part of the space, with what is undecided there and a bound
//   Answer               a cell or a point, with its score
//   precedes(a, b)       whether region a has the better bound, or an equal one and goes first
//   beats(a, b)          whether answer a is better than b
//   may_beat(r, a)       false only if nothing in the region is better than the answer
//   promise(r), merit(a) a bound and a score as floats, higher being better, for gaps and steering
//   cap(r, part)         makes the bound of a region no better than that of a part of it
//   bytes(r)             the memory that a region takes
//   dimension()          that of the space
//   Refiner, refiner()   one thread's scratch space, with these methods:
//     start(findings, watch)          adds the whole space
//     refine(region, findings, watch) adds the region's parts, or offers its answer
//   explore(refiner, work, findings, watch)
//                        may offer answers found in other ways, given the work done so far
//
// The work goes in rounds whose tasks do not see each other, and it is counted and never timed. So
// the answer is the same on any number of threads.
template <class Objective>
class BranchAndBound {
 public:
  using Region = Objective::Region;
  using Answer = Objective::Answer;
  static constexpr std::size_t kAllWork = std::size_t{1} << 62;

  // Regions are let go whose bound is within `gap` times the size of the best score. Past
  // `max_bytes` of waiting regions the search goes depth first, which needs no more memory.
  BranchAndBound(Objective objective, double gap, std::size_t max_bytes)
      : objective_(std::move(objective)), max_bytes_(max_bytes), found_(objective_, gap) {}
  BranchAndBound(const BranchAndBound&) = delete;

  const Objective& objective() const { return objective_; }
  // Null until there is one.
  const Answer* best() const { return found_.best(); }
  void offer(Answer answer) { found_.offer(std::move(answer)); }
  // Spares the regions that cannot reach this merit. They still count toward the bound.
  void set_cutoff(double merit) { found_.set_cutoff(merit); }

  // Before this, nothing is known of the bound.
  bool has_started() const { return has_started_; }
  // No answer is better than both the best one and this region's bound. Null once that is proved.
  const Region* most_promising() const;

  // Does about `work` more, and says whether any regions are left. If the watch throws, the best
  // answer and the bound are still valid, and the search can go on.
  bool run(int threads, Watch& watch, std::size_t work = kAllWork);

 private:
  using Found = Findings<Objective>;
  using Refiner = Objective::Refiner;

  static constexpr std::size_t kMostDivesPerRound = 128;
  static constexpr std::size_t kProbesPerRound = 8;
  // Less work than this is done before a thread has started.
  static constexpr std::size_t kWorkWorthAThread = 40'000;

  void run_round(int threads, Watch& watch, std::size_t work);
  void dive(const Region& start, Refiner& refiner, Found& found, Watch& watch,
            std::size_t work) const;
  void probe(const Region& start, Refiner& refiner, Found& found, Watch& watch) const;
  void refine(const Region& region, Refiner& refiner, Found& found, Watch& watch) const;
  void postpone(Region region);
  Region take_next();

  auto comes_later() const {
    return [this](const Region& a, const Region& b) { return objective_.precedes(b, a); };
  }

  Objective objective_;
  std::size_t max_bytes_;
  Found found_;
  std::vector<Refiner> refiners_;
  bool has_started_ = false;

  // A heap, with the most promising region first.
  std::vector<Region> waiting_;
  std::size_t waiting_bytes_ = 0;
  // Where the tasks of the present round started, the most promising first.
  std::vector<Region> in_hand_;
  std::size_t tasks_done_ = 0;
  std::size_t last_rounds_work_ = 0;
};

template <class Objective>
auto BranchAndBound<Objective>::most_promising() const -> const Region* {
  const Region* first = found_.spared() ? &*found_.spared() : nullptr;
  for (const std::vector<Region>* regions : {&waiting_, &in_hand_}) {
    if (regions->empty()) continue;
    if (!first || objective_.precedes(regions->front(), *first)) first = &regions->front();
  }
  return first;
}

template <class Objective>
bool BranchAndBound<Objective>::run(int threads, Watch& watch, std::size_t work) {
  if (refiners_.empty()) refiners_.push_back(objective_.refiner());
  if (!has_started_) {
    Found found = found_.fork();
    refiners_.front().start(found, watch);
    found_.join(found);
    for (Region& region : found.regions) postpone(std::move(region));
    has_started_ = true;
  }
  for (const std::size_t end = found_.work + work; !waiting_.empty() && found_.work < end;) {
    const std::size_t before = found_.work;
    run_round(last_rounds_work_ < kWorkWorthAThread ? 1 : threads, watch, end - before);
    last_rounds_work_ = found_.work - before;
  }
  return !waiting_.empty();
}

template <class Objective>
void BranchAndBound<Objective>::run_round(int threads, Watch& watch, std::size_t work) {
  const bool has_room = waiting_bytes_ < max_bytes_;
  // Early rounds are small, since each of their answers spares much of the next round's work.
  const std::size_t most = has_room ? kMostDivesPerRound : kProbesPerRound;
  const std::size_t size = std::min(tasks_done_ / 4 + 1, most);
  while (in_hand_.size() < size && !waiting_.empty()) {
    if (Region next = take_next(); found_.is_worth_searching(next)) {
      in_hand_.push_back(std::move(next));
    }
  }
  if (in_hand_.empty()) return;

  // Task 0 explores, and each of the others has a region.
  std::vector<Found> results(in_hand_.size() + 1, found_.fork());
  threads = std::min<int>(threads, results.size());
  while (std::ssize(refiners_) < threads) refiners_.push_back(objective_.refiner());
  const auto run_task = [&](std::size_t task, int thread, Watch& own_watch) {
    Refiner& refiner = refiners_[thread];
    if (task == 0) {
      objective_.explore(refiner, found_.work, results[task], own_watch);
    } else if (has_room) {
      dive(in_hand_[task - 1], refiner, results[task], own_watch, work / in_hand_.size());
    } else {
      probe(in_hand_[task - 1], refiner, results[task], own_watch);
    }
  };
  const auto join_all = [&] {
    for (const Found& result : results) found_.join(result);
  };
  try {
    share_tasks(results.size(), threads, watch, run_task);
  } catch (...) {
    join_all();
    for (Region& region : std::exchange(in_hand_, {})) postpone(std::move(region));
    throw;
  }
  join_all();
  tasks_done_ += in_hand_.size();
  in_hand_.clear();
  for (Found& result : results) {
    for (Region& region : result.regions) postpone(std::move(region));
  }
}

// Follows the most promising part down, so that good answers come early. The parts that it passes
// stay in the findings.
template <class Objective>
void BranchAndBound<Objective>::dive(const Region& start, Refiner& refiner, Found& found,
                                     Watch& watch, std::size_t work) const {
  std::size_t passed = 0;
  refine(start, refiner, found, watch);
  while (found.regions.size() > passed && found.work < work) {
    const Region next = std::move(found.regions.back());
    found.regions.pop_back();
    passed = found.regions.size();
    refine(next, refiner, found, watch);
  }
}

// Tightens a region's bound part of the way, depth first, and keeps none of its parts. So the
// overall bound keeps improving after the memory is full.
template <class Objective>
void BranchAndBound<Objective>::probe(const Region& start, Refiner& refiner, Found& found,
                                      Watch& watch) const {
  double goal = -std::numeric_limits<double>::infinity();
  if (found.best()) {
    const double merit = objective_.merit(*found.best());
    const double kept_share = std::max(0.3, 1 - 3.0 / objective_.dimension());
    const double excess = kept_share * (objective_.promise(start) - merit);
    if (excess > 0.01 * std::abs(merit)) goal = merit + excess;
  }
  std::optional<Region> reached;
  refine(start, refiner, found, watch);
  while (!found.regions.empty()) {
    Region next = std::move(found.regions.back());
    found.regions.pop_back();
    if (objective_.promise(next) > goal) {
      if (found.is_worth_searching(next)) refine(next, refiner, found, watch);
    } else if (!reached || objective_.precedes(next, *reached)) {
      reached = std::move(next);
    }
  }
  if (!reached) return;
  Region again = start;
  objective_.cap(again, *reached);
  found.add(std::move(again));
}

// Leaves the most promising of the new parts last.
template <class Objective>
void BranchAndBound<Objective>::refine(const Region& region, Refiner& refiner, Found& found,
                                       Watch& watch) const {
  watch.tick();
  const std::size_t first = found.regions.size();
  refiner.refine(region, found, watch);
  std::vector<Region>& parts = found.regions;
  for (std::size_t part = first; part + 1 < parts.size(); ++part) {
    if (objective_.precedes(parts[part], parts.back())) std::swap(parts[part], parts.back());
  }
}

template <class Objective>
void BranchAndBound<Objective>::postpone(Region region) {
  if (!found_.is_worth_searching(region)) return;
  waiting_bytes_ += objective_.bytes(region);
  waiting_.push_back(std::move(region));
  std::ranges::push_heap(waiting_, comes_later());
}

template <class Objective>
auto BranchAndBound<Objective>::take_next() -> Region {
  std::ranges::pop_heap(waiting_, comes_later());
  Region next = std::move(waiting_.back());
  waiting_.pop_back();
  waiting_bytes_ -= objective_.bytes(next);
  return next;
}

}  // namespace exactune

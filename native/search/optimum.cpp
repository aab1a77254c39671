#include "search/optimum.hpp"

#include <algorithm>

#include "geometry/measure.hpp"

namespace exactune {

OptimumSearch::Candidate::Candidate(MapSum::Region from)
    : region(std::move(from)), room(roominess(region.polytope)) {}

OptimumSearch::OptimumSearch(MapSum sum, std::size_t max_queued)
    : sum_(std::move(sum)), max_queued_(max_queued) {
  dive(Candidate(sum_.whole()));
}

void OptimumSearch::run(double gap, Watch& watch) {
  const auto is_close_enough = [&] {
    const Integer& best = best_->region.bound;
    return gap > 0 && best.sign() != 0 &&
           approximate_ratio(best + sum_.slack() - least_waiting(), abs(best)) <
               gap * (1 - kRoundoff);
  };
  while ((!heap_.empty() || !overflow_.empty()) && !is_close_enough()) {
    watch.tick();
    dive(take_next());
  }
}

Ratio OptimumSearch::bound() const {
  const Ratio best = best_cost();
  const Integer least = least_waiting();
  return least * best.denominator < best.numerator ? Ratio{least} : best;
}

// Or no less than the best cost, if that is lower.
Integer OptimumSearch::least_waiting() const {
  Integer least = best_->region.bound + sum_.slack();
  if (!heap_.empty()) least = std::min(least, heap_.front().region.bound);
  for (const Candidate& candidate : overflow_) least = std::min(least, candidate.region.bound);
  return least;
}

bool OptimumSearch::is_worse(const Candidate& a, const Candidate& b) {
  const auto order = a.region.bound <=> b.region.bound;
  return order != 0 ? order > 0 : a.room < b.room;
}

bool OptimumSearch::may_improve(const Candidate& candidate) const {
  if (!best_) return true;
  if (sum_.slack() == 0 || abs(best_->region.bound - candidate.region.bound) >= sum_.slack()) {
    return is_worse(*best_, candidate);
  }
  const Row costs = sum_.least_costs(candidate.region.polytope);
  const int excess = sum_.exact_excess(costs, sum_.least_costs(best_cell())).numerator.sign();
  return excess != 0 ? excess < 0 : candidate.room > best_->room;
}

void OptimumSearch::postpone(Candidate candidate) {
  if (!may_improve(candidate)) return;
  if (heap_.size() >= max_queued_) return overflow_.push_back(std::move(candidate));
  heap_.push_back(std::move(candidate));
  std::ranges::push_heap(heap_, is_worse);
}

OptimumSearch::Candidate OptimumSearch::take_next() {
  if (overflow_.empty()) std::ranges::pop_heap(heap_, is_worse);
  std::vector<Candidate>& source = overflow_.empty() ? heap_ : overflow_;
  Candidate next = std::move(source.back());
  source.pop_back();
  return next;
}

// Follows the more promising part down to a cell, so that good answers come early.
void OptimumSearch::dive(Candidate candidate) {
  while (may_improve(candidate)) {
    if (candidate.region.crossings.empty()) {
      best_ = std::move(candidate);
      return;
    }
    auto [negative, positive] = sum_.split(candidate.region, sum_.next_cut(candidate.region));
    candidate = Candidate(std::move(negative));
    Candidate other(std::move(positive));
    if (is_worse(candidate, other)) std::swap(candidate, other);
    postpone(std::move(other));
  }
}

}  // namespace exactune

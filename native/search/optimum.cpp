#include "search/optimum.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "geometry/measure.hpp"

namespace exactune {
namespace {

// The dives of a round do not see each other, so the answer is the same on any number of threads.
constexpr std::size_t kDivesPerRound = 128;

}  // namespace

OptimumSearch::Candidate::Candidate(MapSum::Region from)
    : region(std::move(from)), room(roominess(region.polytope)) {}

OptimumSearch::OptimumSearch(MapSum sum, std::size_t max_queued)
    : sum_(std::move(sum)), max_queued_(max_queued) {
  take_up(dive(Candidate(sum_.whole())));
}

void OptimumSearch::run(double gap, int threads, Watch& watch) {
  const auto is_close_enough = [&] {
    const Integer& best = best_->region.bound;
    return gap > 0 && best.sign() != 0 &&
           approximate_ratio(best + sum_.slack() - least_waiting(), abs(best)) <
               gap * (1 - kRoundoff);
  };
  while ((!heap_.empty() || !overflow_.empty()) && !is_close_enough()) {
    std::vector<Candidate> starts;
    while (starts.size() < kDivesPerRound && (!heap_.empty() || !overflow_.empty())) {
      starts.push_back(take_next());
    }
    std::vector<std::vector<Candidate>> found(starts.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i; (i = next++) < starts.size();) found[i] = dive(std::move(starts[i]));
    };
    std::vector<std::future<void>> helpers;
    while (std::ssize(helpers) + 1 < std::min<std::ptrdiff_t>(threads, std::ssize(starts) / 8)) {
      helpers.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& helper : helpers) helper.get();
    for (std::vector<Candidate>& parts : found) take_up(std::move(parts));
    for (std::size_t i = 0; i < starts.size(); ++i) watch.tick();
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

// Spares measuring the room of most regions.
bool OptimumSearch::is_hopeless(const MapSum::Region& region) const {
  return best_ && region.bound > best_->region.bound + sum_.slack();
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
// Returns that cell, if it gets there, and the parts that it passed.
auto OptimumSearch::dive(Candidate candidate) const -> std::vector<Candidate> {
  std::vector<Candidate> parts;
  while (may_improve(candidate)) {
    if (candidate.region.crossings.empty()) {
      parts.insert(parts.begin(), std::move(candidate));
      break;
    }
    auto [negative, positive] = sum_.split(candidate.region, sum_.next_cut(candidate.region));
    if (positive.bound < negative.bound) std::swap(negative, positive);
    if (is_hopeless(negative)) break;
    candidate = Candidate(std::move(negative));
    if (is_hopeless(positive)) continue;
    Candidate other(std::move(positive));
    if (is_worse(candidate, other)) std::swap(candidate, other);
    if (may_improve(other)) parts.push_back(std::move(other));
  }
  return parts;
}

void OptimumSearch::take_up(std::vector<Candidate> parts) {
  for (Candidate& part : parts) {
    if (!may_improve(part)) continue;
    if (part.region.crossings.empty()) {
      best_ = std::move(part);
    } else {
      postpone(std::move(part));
    }
  }
}

}  // namespace exactune

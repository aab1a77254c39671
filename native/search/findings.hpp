#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

namespace exactune {

// What some work on an objective has found so far: the best answer, and the regions that may still
// hold a better one. `BranchAndBound` describes the objective.
template <class Objective>
class Findings {
 public:
  using Region = Objective::Region;
  using Answer = Objective::Answer;

  Findings(const Objective& objective, double gap) : objective_(&objective), gap_(gap) {}

  // Null until an answer has been offered.
  const Answer* best() const { return best_.get(); }
  void offer(Answer answer) { keep_if_better(std::make_shared<const Answer>(std::move(answer))); }

  // Tells of a merit that has been reached elsewhere. Regions that are clearly worse are let go.
  void set_cutoff(double merit) { cutoff_ = merit - 0x1p-30 * std::abs(merit); }

  // Keeps a region for later, unless it is hopeless or within the gap of the merit to beat.
  void add(Region region) {
    if (is_worth_searching(region)) regions.push_back(std::move(region));
  }

  bool is_worth_searching(const Region& region) {
    if (best_ && !objective_->may_beat(region, *best_)) return false;
    if (!is_within_gap(region)) return true;
    let_go(region);
    return false;
  }

  // Roughly the promise below which a region is not worth searching.
  double goal() const {
    const double merit = merit_to_beat();
    return merit == kNoMerit ? merit : merit + (gap_ - 0x1p-40) * std::abs(merit);
  }

  // The most promising region that was let go. It still counts toward the bound.
  const std::optional<Region>& spared() const { return spared_; }

  // For separate work, which starts from the same best answer.
  Findings fork() const {
    Findings other(*objective_, gap_);
    other.best_ = best_;
    other.cutoff_ = cutoff_;
    return other;
  }

  // Takes over what a fork found, apart from its regions.
  void join(const Findings& other) {
    if (other.best_ && other.best_ != best_) keep_if_better(other.best_);
    if (other.spared_) let_go(*other.spared_);
    work += other.work;
  }

  std::vector<Region> regions;
  // A count that stands in for time and does not vary between runs. A unit is about 5 ns.
  std::size_t work = 0;

 private:
  static constexpr double kNoMerit = -std::numeric_limits<double>::infinity();

  double merit_to_beat() const {
    return best_ ? std::max(cutoff_, objective_->merit(*best_)) : cutoff_;
  }

  void keep_if_better(std::shared_ptr<const Answer> answer) {
    if (!best_ || objective_->beats(*answer, *best_)) best_ = std::move(answer);
  }

  void let_go(const Region& region) {
    if (!spared_ || objective_->precedes(region, *spared_)) spared_ = region;
  }

  bool is_within_gap(const Region& region) const {
    if (cutoff_ == kNoMerit && (gap_ == 0 || !best_)) return false;
    const double promise = objective_->promise(region), merit = merit_to_beat();
    const double rounding = 0x1p-46 * (std::abs(promise) + std::abs(merit));
    return promise - merit + rounding < gap_ * std::abs(merit);
  }

  const Objective* objective_;
  double gap_;
  double cutoff_ = kNoMerit;
  std::shared_ptr<const Answer> best_;
  std::optional<Region> spared_;
};

}  // namespace exactune

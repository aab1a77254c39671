// The state of a branch-and-bound search, as an objective sees it.
//
// A merit is a score as a float, higher being better. A node is pruned if it cannot beat the best
// answer so far. It is dropped if it might, but by less than the relative `gap`, or if it cannot
// reach the cutoff. A dropped node is not searched either, but still counts toward the bound.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

namespace exactune {

// The incumbent, which is the best answer so far, and the open nodes that may still hold a better
// one. `BranchAndBound` describes the objective.
template <class Objective>
class NodePool {
 public:
  using Node = Objective::Node;
  using Answer = Objective::Answer;

  NodePool(const Objective& objective, double gap) : objective_(&objective), gap_(gap) {}

  // The best answer so far, or null until one has been offered.
  const Answer* incumbent() const { return incumbent_.get(); }
  void offer(Answer answer) { keep_if_better(std::make_shared<const Answer>(std::move(answer))); }

  // Sets a merit that has been reached elsewhere. It is lowered by a relative 2^-30, so that
  // rounding drops no node that could tie with it.
  void set_cutoff(double merit) { cutoff_ = merit - 0x1p-30 * std::abs(merit); }

  // Keeps a node for later, unless it cannot beat the incumbent or the cutoff by more than the gap.
  void add(Node node) {
    if (is_worth_searching(node)) open.push_back(std::move(node));
  }

  // Whether the node is neither pruned nor dropped. A dropped node is noted in `best_dropped`.
  bool is_worth_searching(const Node& node) {
    if (incumbent_ && !objective_->may_beat(node, *incumbent_)) return false;
    if (!is_within_gap(node)) return true;
    drop(node);
    return false;
  }

  // Roughly the bound below which a node is not worth searching. The 2^-40 keeps ties above it.
  double goal() const {
    const double merit = merit_to_beat();
    return merit == kNoMerit ? merit : merit + (gap_ - 0x1p-40) * std::abs(merit);
  }

  // The most promising node that the gap or the cutoff dropped, which still counts toward the
  // bound.
  const std::optional<Node>& best_dropped() const { return best_dropped_; }

  // An empty pool with the same incumbent, for a task that runs in parallel.
  NodePool fork() const {
    NodePool other(*objective_, gap_);
    other.incumbent_ = incumbent_;
    other.cutoff_ = cutoff_;
    return other;
  }

  // Takes over what a fork found, apart from its open nodes.
  void join(const NodePool& other) {
    if (other.incumbent_ && other.incumbent_ != incumbent_) keep_if_better(other.incumbent_);
    if (other.best_dropped_) drop(*other.best_dropped_);
    work += other.work;
  }

  std::vector<Node> open;
  // A count that stands in for time and does not vary between runs. A unit is about 10 ns.
  std::size_t work = 0;

 private:
  static constexpr double kNoMerit = -std::numeric_limits<double>::infinity();

  double merit_to_beat() const {
    return incumbent_ ? std::max(cutoff_, objective_->merit(*incumbent_)) : cutoff_;
  }

  void keep_if_better(std::shared_ptr<const Answer> answer) {
    if (!incumbent_ || objective_->beats(*answer, *incumbent_)) incumbent_ = std::move(answer);
  }

  void drop(const Node& node) {
    if (!best_dropped_ || objective_->precedes(node, *best_dropped_)) best_dropped_ = node;
  }

  bool is_within_gap(const Node& node) const {
    if (cutoff_ == kNoMerit && (gap_ == 0 || !incumbent_)) return false;
    const double bound = objective_->merit_bound(node), merit = merit_to_beat();
    // The two floats may be slightly off, and a node in doubt is kept.
    const double rounding = 0x1p-46 * (std::abs(bound) + std::abs(merit));
    return bound - merit + rounding < gap_ * std::abs(merit);
  }

  const Objective* objective_;
  double gap_;
  double cutoff_ = kNoMerit;
  std::shared_ptr<const Answer> incumbent_;
  std::optional<Node> best_dropped_;
};

}  // namespace exactune

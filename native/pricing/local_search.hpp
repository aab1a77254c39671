// The primal heuristic of the search for prices.
#pragma once

#include <random>

#include "pricing/model.hpp"

namespace exactune::pricing {

// Threshold accepting: a seeded random walk that accepts ever smaller losses, restarted from the
// best point known. The walk proves nothing, but a good answer found early prunes more and is worth
// more at a time limit.
class LocalSearch {
 public:
  explicit LocalSearch(const Model& model) : model_(model) {}

  // The next point to try. The point lies in the model's box, but may break a constraint.
  Vector propose(const Vector& best, double best_profit);
  // Takes the profit of the proposed point, and moves the walk there unless too much is lost.
  void report(Vector point, double profit);

 private:
  // A random number from -1 to 1.
  double draw() { return static_cast<double>(random_()) * 0x1p-63 - 1; }
  // A value near `x` within the box, and on the axis's ladder of allowed values if it has one.
  Money allowed_near(int axis, Money x) const;
  // The number of steps between two restarts.
  int walk_length() const { return 200 * model_.dimension(); }

  const Model& model_;
  std::mt19937_64 random_;
  // Where the walk is, the profit there, and the steps until its next restart.
  Vector point_;
  double profit_ = 0;
  int steps_left_ = 0;
};

}  // namespace exactune::pricing

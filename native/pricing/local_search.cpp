#include "pricing/local_search.hpp"

#include <algorithm>
#include <cmath>

namespace exactune::pricing {
namespace {

// The share of the profit that a walk's first step may lose. The share then falls to 0, as the cube
// of the part of the walk that is left.
constexpr double kFirstAcceptedLoss = 0.02;
// Moves range from the size of a coordinate down to this many halvings of it.
constexpr int kScales = 8;

}  // namespace

Vector LocalSearch::propose(const Vector& best, double best_profit) {
  if (steps_left_-- == 0) {
    point_ = best;
    // The best offer may come from outside the box.
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      point_[axis] = allowed_near(axis, point_[axis]);
    }
    profit_ = best_profit;
    steps_left_ = walk_length();
  }
  const double scale = std::ldexp(1, -static_cast<int>(random_() % kScales));
  // One move in four shifts about half of the coordinates by a common share of their sizes. The
  // other moves shift about two coordinates, each by its own share.
  const bool moves_together = random_() % 4 == 0;
  const double common = draw();
  const auto surely_moved = static_cast<int>(random_() % point_.size());
  Vector next = point_;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    if (axis != surely_moved && random_() % (moves_together ? 2 : point_.size()) != 0) continue;
    const Money width = model_.high[axis] - model_.low[axis];
    // The last two terms let a coordinate near 0 move too.
    const auto size = static_cast<double>(std::abs(point_[axis]) + width / 16 + 2);
    next[axis] += std::llround((moves_together ? common : draw()) * scale * size);
    next[axis] = allowed_near(axis, next[axis]);
  }
  return next;
}

Money LocalSearch::allowed_near(int axis, Money x) const {
  const Money half_a_step = model_.ladders.empty() ? 0 : model_.ladders[axis].period / 2;
  return model_.rounded_down(axis,
                             std::clamp(x + half_a_step, model_.low[axis], model_.high[axis]));
}

void LocalSearch::report(Vector point, double profit) {
  const double left = static_cast<double>(steps_left_) / walk_length();
  if (profit < profit_ - kFirstAcceptedLoss * left * left * left * std::abs(profit_)) return;
  point_ = std::move(point);
  profit_ = profit;
}

}  // namespace exactune::pricing

// The exact linear program that bounds the profit in a box, and finds its best prices once all
// choices are decided.
#pragma once

#include <optional>

#include "geometry/linear_algebra.hpp"
#include "pricing/demand.hpp"

namespace exactune::pricing {

// A point [q, p1, ...] of the coordinates, and q times a profit there.
struct Offer {
  Row point;
  Integer profit;

  double rounded_profit() const { return approximate_ratio(profit, point[0]); }
};

// The profit of the certain sales, as a form in the coordinates.
Row certain_profit(const Model& model, const BoxState& state);

// The real point of the box's closure at which the certain sales earn most, if there is any.
std::optional<Offer> relax(const Model& model, const Directions& directions, const BoxState& state);

}  // namespace exactune::pricing

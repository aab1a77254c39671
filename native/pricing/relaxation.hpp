// The exact linear program that bounds the profit in a box, and finds its best prices once all
// choices are decided.
//
// A certain sale is one that is counted at every point of the box, chiefly because the buyer makes
// the same choice throughout. The profit of these sales is an affine form in the coordinates, so a
// linear program can maximize it. A slab cuts the box at a slant: it keeps a direction, which is a
// sum of multiples of the prices, between two amounts.
//
// The certain sales alone are no bound. All other sales add at most `state.rest`, so in the box
//   profit <= maximum of the certain profit + state.rest,
// and the caller adds that term. Once all choices are decided, there are no other sales.
#pragma once

#include <optional>

#include "geometry/linear_algebra.hpp"
#include "pricing/demand.hpp"

namespace exactune::pricing {

// A rational point and a profit there, over one denominator q. `point` is [q, q x1, q x2, ...], and
// `profit` is q times the profit.
struct Offer {
  Row point;
  Integer profit;

  double rounded_profit() const { return approximate_ratio(profit, point[0]); }
};

// The profit of the certain sales, as a form in the coordinates.
Row certain_profit(const Model& model, const BoxState& state);

// The real point at which the certain sales earn most, within the box, its slabs and the model's
// constraints. Strict bounds include their ends here. Returns nothing if there is no such point.
std::optional<Offer> relax(const Model& model, const Directions& directions, const BoxState& state);

}  // namespace exactune::pricing

#include "geometry/symbolic_point.hpp"

#include <algorithm>

namespace exactune {
namespace {

bool is_inside(const Row& point, const Planes& region) {
  return point[0].sign() > 0 && std::ranges::all_of(region, [&](const SharedPlane& plane) {
           return dot(plane->form(), point).sign() > 0;
         });
}

// Rounds a point to few digits within its region. Otherwise the digits would grow from each point
// of a walk to the next.
Row shortened(const Row& point, const Planes& region) {
  const int length = bit_length(point);
  for (int bits = 4; bits < length; bits += bits / 2) {
    // Keep the leading `bits` bits. Dividing the denominator too leaves the point about in place.
    const Integer unit = power_of_two(length - bits);
    Row rounded = point;
    for (Integer& entry : rounded) entry = entry / unit;
    if (is_inside(rounded, region)) return rounded;
  }
  return point;
}

}  // namespace

SymbolicPoint SymbolicPoint::beside(Row point) {
  SymbolicPoint moved{{std::move(point)}};
  moved.move_off_every_hyperplane();
  return moved;
}

void SymbolicPoint::move_off_every_hyperplane() {
  const std::size_t width = terms.front().size();
  for (std::size_t axis = 1; axis < width; ++axis) terms.emplace_back(width)[axis] = 1;
}

int SymbolicPoint::sign(const Row& form) const {
  for (const Row& term : terms) {
    if (const int sign = dot(form, term).sign(); sign != 0) return sign;
  }
  return 0;
}

bool SymbolicPoint::lies_in(const Planes& region) const {
  return std::ranges::all_of(region,
                             [&](const SharedPlane& plane) { return sign(plane->form()) > 0; });
}

// Replaces the infinitesimal by small enough powers of two, one term at a time:
//
//   point = 2^shift * point + term
//
// The invariant is that each of the region's forms, and the denominator, is positive at `point`, or
// else is 0 on every term so far. All are positive at the symbolic point, so none is 0 at the end.
Row SymbolicPoint::within(const Planes& region) const {
  Row point(terms.front().size());
  for (const Row& term : terms) {
    int shift = 0;
    bool is_needed = false;
    // Takes a form's value at `point` and on the term. A term is needed only if it lifts a form off
    // 0.
    const auto account_for = [&](const Integer& value, const Integer& change) {
      is_needed |= value.sign() == 0 && change.sign() != 0;
      if (value.sign() > 0 && change.sign() < 0) {
        // With v and c the two bit lengths, value >= 2^(v - 1) and |change| < 2^c. So a shift of c
        // - v + 2 gives 2^shift * value > 2 |change|: the form keeps over half of its value.
        shift = std::max(shift, change.bit_length() - value.bit_length() + 2);
      }
    };
    account_for(point[0], term[0]);
    for (const SharedPlane& plane : region)
      account_for(dot(plane->form(), point), dot(plane->form(), term));
    if (is_needed) point = combination(power_of_two(shift), point, 1, term);
  }
  return shortened(point, region);
}

// With h for the plane's form, the crossing is h(origin) * target - h(target) * origin: that point
// is on the line through both, and h is 0 there. The formula is linear in the target, so it applies
// term by term. A last term, -origin, then makes h negative, since h(origin) > 0.
SymbolicPoint step_across(const Row& plane, const Row& origin, const SymbolicPoint& target) {
  const Integer height = dot(plane, origin);
  SymbolicPoint beyond;
  for (const Row& term : target.terms) {
    beyond.terms.push_back(combination(height, term, -dot(plane, term), origin));
  }
  beyond.terms.push_back(negated(origin));
  return beyond;
}

}  // namespace exactune

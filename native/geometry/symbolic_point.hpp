// Symbolic perturbation: points moved by an infinitesimal, so that they lie on no hyperplane.
#pragma once

#include "geometry/hyperplane.hpp"

namespace exactune {

// The point terms[0] + e terms[1] + e^2 terms[2] + ..., for all small enough e > 0.
//
// Each term is a `Row` whose entry 0 is a denominator, and a term with 0 there is a direction. So
// {[1, 3], [0, 1]} is x = 3 + e, just above 3, and {[0, 1], [1, 0]} is x = 1 / e, beyond all
// bounds.
struct SymbolicPoint {
  std::vector<Row> terms;

  // A point infinitely close to the given one, and on no hyperplane.
  static SymbolicPoint beside(Row point);
  // Appends one ever smaller step along each axis, after which only the zero form has the sign 0.
  void move_off_every_hyperplane();

  // The form's sign at the point, which is its sign on the first term where it is not 0.
  int sign(const Row& form) const;
  // Whether all of the region's forms are positive at the point.
  bool lies_in(const Planes& region) const;

  // An ordinary point with few digits inside the region, which must hold this symbolic point.
  Row within(const Planes& region) const;
};

// The point just beyond where the ray from `origin` through `target` meets the plane. The plane's
// form must be positive at `origin`, and is negative at the result. If the target is on no
// hyperplane, neither is the result.
SymbolicPoint step_across(const Row& plane, const Row& origin, const SymbolicPoint& target);

}  // namespace exactune

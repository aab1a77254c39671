// Symbolic perturbation: points moved by an infinitesimal, so that they lie on no hyperplane.
#pragma once

#include "geometry/hyperplane.hpp"

namespace exactune {

// The point terms[0] + e terms[1] + e^2 terms[2] + ..., for all small enough e > 0. A term that
// starts with 0 is a direction, so the point may be next to another, or beyond all bounds.
struct SymbolicPoint {
  std::vector<Row> terms;

  // A point infinitely close to the given one, and on no hyperplane.
  static SymbolicPoint beside(Row point);
  void move_off_every_hyperplane();

  int sign(const Row& form) const;
  bool lies_in(const Planes& region) const;

  // An ordinary point with few digits inside the region, which must hold this symbolic point.
  Row within(const Planes& region) const;
};

// The point just beyond where the ray from `origin` through `target` meets the plane. If the target
// is on no hyperplane, neither is the result.
SymbolicPoint step_across(const Row& plane, const Row& origin, const SymbolicPoint& target);

}  // namespace exactune

#pragma once

#include "geometry/hyperplane.hpp"

namespace exactune {

// The point terms[0] + e terms[1] + e^2 terms[2] + ..., for all small enough e > 0. A term that
// starts with 0 is a direction, so the point may be next to another, or beyond all bounds.
struct SymbolicPoint {
  std::vector<Row> terms;

  // Next to a point, and on no hyperplane.
  static SymbolicPoint beside(Row point);
  void move_off_every_hyperplane();

  int sign(const Row& form) const;
  bool lies_in(const Planes& region) const;

  // An ordinary point, in few digits, of a region in which this one lies.
  Row within(const Planes& region) const;
};

// Just beyond where the ray from `origin` through `target` meets the plane. It is on no hyperplane
// if the target is on none.
SymbolicPoint step_across(const Row& plane, const Row& origin, const SymbolicPoint& target);

}  // namespace exactune

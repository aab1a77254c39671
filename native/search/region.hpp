// The parts into which `UndecidedObjective` divides the space: simplices, polytopes and points.
//
// An exact point is a `Row` [q, p1, ..., pd], meaning p / q, so its entry 0 is a denominator.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "geometry/polytope.hpp"

namespace exactune {

// The quantities that a family's forms are linear in, such as its weights. Each is an affine form
// in the space's coordinates. They may all be scaled by one positive factor.
using Variables = std::vector<Row>;

// A point of the space, with the variables' values there.
struct Corner {
  Corner(Row exact_point, const Variables& variables);

  // The point exactly, in lowest terms, and then in floats.
  Row point;
  std::array<double, kMaxDimension> position;
  // The variables' exact values, times the denominator `point[0]`.
  Row exact;
  // The exact values as 64-bit numbers if they all fit easily, and otherwise empty.
  std::vector<std::int64_t> small;
  // The variables' values over 2^shift_of(variables), each within a relative 2^-50.
  std::vector<double> values;
};

// The exponent of a power of two that scales the variables into the range of floats.
int shift_of(const Variables& variables);

// A convex part of the space. A region is a simplex, which is cheap to halve, until it is first cut
// along a boundary and becomes a polytope. A region can also be a single point.
class Region {
 public:
  // Where to split a simplex: the indices of two corners, and the point between them that is 2^tilt
  // times nearer the first. A tilt of 0 is the middle.
  struct Edge {
    int from = 0, to = 1, tilt = 0;
  };
  using SharedCorner = std::shared_ptr<const Corner>;

  explicit Region(std::vector<SharedCorner> corners) : corners_(std::move(corners)) {}
  explicit Region(Polytope polytope) : polytope_(std::move(polytope)) {}
  // Simplices that tile the space.
  static std::vector<Region> simplices_of(const Polytope& space, const Variables& variables);

  // A simplex or a point has corners and no polytope. Any other region has a polytope and no
  // corners.
  const std::vector<SharedCorner>& corners() const { return corners_; }
  const std::optional<Polytope>& polytope() const { return polytope_; }
  bool is_a_point() const { return corners_.size() == 1; }

  // Splits a simplex in two through a point of an edge: by default, the middle of the longest edge.
  std::array<Region, 2> halves(const Variables& variables, std::optional<Edge> edge = {}) const;
  // A point inside a simplex, away from the round coordinates at which boundaries often lie.
  Region inner_point(const Variables& variables) const;
  // Returns the parts on the plane's negative and positive side. The plane must cross the interior.
  std::array<Region, 2> cut(const SharedPlane& plane) const;

  // The mean of the corners.
  Row centre() const;
  // The region's size by `estimate_volume`, or 0 for a point.
  double rough_volume() const;
  // Whether the region is so thin that it may exist only because the family's forms were rounded.
  bool is_thin() const;
  // Roughly the memory that the corners take.
  std::size_t bytes() const;

 private:
  std::vector<SharedCorner> corners_;
  std::optional<Polytope> polytope_;
};

}  // namespace exactune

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

  Row point;
  std::array<double, kMaxDimension> position;
  // Times a positive factor.
  Row exact;
  // The same, if they are all short. Otherwise this is empty.
  std::vector<std::int64_t> small;
  // Over 2^shift_of(variables), and each within a relative 2^-50.
  std::vector<double> values;
};

int shift_of(const Variables& variables);

// A convex part of the space. It is a simplex, which is cheap to halve, until it is first cut along
// a boundary. It can also be a single point.
class Region {
 public:
  // Two of a simplex's corners, and the point between them that is 2^tilt times nearer the first.
  struct Edge {
    int from = 0, to = 1, tilt = 0;
  };
  using SharedCorner = std::shared_ptr<const Corner>;

  explicit Region(std::vector<SharedCorner> corners) : corners_(std::move(corners)) {}
  explicit Region(Polytope polytope) : polytope_(std::move(polytope)) {}
  static std::vector<Region> simplices_of(const Polytope& space, const Variables& variables);

  // One of these two is empty.
  const std::vector<SharedCorner>& corners() const { return corners_; }
  const std::optional<Polytope>& polytope() const { return polytope_; }
  bool is_a_point() const { return corners_.size() == 1; }

  // Of a simplex, through a point of an edge: by default, the middle of the longest.
  std::array<Region, 2> halves(const Variables& variables, std::optional<Edge> edge = {}) const;
  // A point inside a simplex, away from where boundaries like to lie.
  Region inner_point(const Variables& variables) const;
  // The negative and the positive part. The plane must cross the interior.
  std::array<Region, 2> cut(const SharedPlane& plane) const;

  // The mean of the corners.
  Row centre() const;
  // As `estimate_volume`. A point has none.
  double rough_volume() const;
  // Whether cuts have left it so thin that the rounding of a family's forms may have opened it.
  bool is_thin() const;
  std::size_t bytes() const;

 private:
  std::vector<SharedCorner> corners_;
  std::optional<Polytope> polytope_;
};

}  // namespace exactune

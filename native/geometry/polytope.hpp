// Convex polytopes that can be cut by a hyperplane, exactly and with no linear program.
#pragma once

#include <array>
#include <vector>

#include "geometry/vertex.hpp"

namespace exactune {

// The sign of an affine form on the interior of a polytope.
enum class Side { zero, negative, positive, both };

// A bounded convex polytope of full dimension, held by its vertices and the planes through them.
class Polytope {
 public:
  // The box between two opposite corners. Each is [q, p1, ..., pd], meaning the point p / q.
  Polytope(const Row& low, const Row& high);
  // The simplex with these corners, of which there is one more than it has dimensions.
  static Polytope simplex(const std::vector<Row>& corners);

  int dimension() const { return dimension_; }
  const std::vector<SharedVertex>& vertices() const { return vertices_; }

  Side side(const Hyperplane& plane) const;

  // Returns the parts on the plane's negative and positive side. The plane must cross the interior.
  std::array<Polytope, 2> cut(const SharedPlane& plane) const;

 private:
  Polytope(int dimension, int cuts) : dimension_(dimension), cuts_(cuts) {}

  bool share_an_edge(const Vertex& a, const Vertex& b) const;

  int dimension_;
  // The number of planes that have shaped the polytope, its first walls included. The next plane
  // gets this number as its `Incidence::cut`.
  int cuts_;
  std::vector<SharedVertex> vertices_;
};

// Answers as `Polytope::side` does, but faster where one polytope is tested against many planes.
class SideFinder {
 public:
  // Chooses the polytope that `side` refers to, which must outlive those calls.
  void focus(const Polytope& polytope);

  Side side(const Hyperplane& plane) const {
    const auto [least, most] = plane.estimate(positions_, error_);
    if (least.value < -least.error && most.value > most.error) return Side::both;
    if (least.value > least.error) return Side::positive;
    if (most.value < -most.error) return Side::negative;
    return polytope_->side(plane);
  }

 private:
  const Polytope* polytope_ = nullptr;
  // The vertices in floats, and the greatest error among them.
  PointTable positions_;
  double error_ = 0;
};

}  // namespace exactune

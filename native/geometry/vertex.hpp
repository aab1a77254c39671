// The vertices of polytopes, which are held as floats and solved exactly on demand.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "geometry/hyperplane.hpp"

namespace exactune {

// A plane through a vertex. A polytope numbers its planes in the order in which they cut it, and
// `cut` is that number, so two vertices with the same number lie on the same plane.
struct Incidence {
  int cut;
  SharedPlane plane;
};

// The point where some planes meet, held as floats. Integers are computed when a sign is in doubt.
class Vertex {
 public:
  // `planes` are in the order of their cuts.
  explicit Vertex(std::vector<Incidence> planes);
  Vertex(std::vector<Incidence> planes, const FloatPoint& position);
  ~Vertex() { delete exact_.load(std::memory_order_relaxed); }

  const std::vector<Incidence>& planes() const { return planes_; }
  const FloatPoint& position() const { return position_; }
  // The position as [q, p1, ..., pd], meaning p / q. The first call solves for it.
  const Row& exact() const;

  // The exact sign of the plane's form at the vertex.
  int sign(const Hyperplane& plane) const {
    const Estimate estimate = plane.estimate(position_);
    return estimate.has_certain_sign() ? estimate.sign() : exact_sign(plane);
  }

 private:
  int exact_sign(const Hyperplane& plane) const;

  std::vector<Incidence> planes_;
  FloatPoint position_;
  // The exact position, which the vertex owns. Threads share vertices, and the first thread to
  // finish solving sets the pointer.
  mutable std::atomic<const Row*> exact_ = nullptr;
};

using SharedVertex = std::shared_ptr<const Vertex>;

// The point where the last of `planes` crosses the edge between two vertices. The other planes
// contain the edge.
SharedVertex edge_crossing(const Vertex& from, const Vertex& to, std::vector<Incidence> planes);

}  // namespace exactune

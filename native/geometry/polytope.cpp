#include "geometry/polytope.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace exactune {
namespace {

// The plane through the point that is perpendicular to the axis, with the number `cut`.
Incidence axis_plane(int cut, int axis, const Row& point) {
  Row form(point.size());
  form[0] = -point[axis + 1];
  form[axis + 1] = point[0];
  return {cut, std::make_shared<Hyperplane>(std::move(form))};
}

// The planes through both vertices. The list has capacity for one more, since the new cut follows.
std::vector<Incidence> common_planes(const Vertex& a, const Vertex& b) {
  std::vector<Incidence> common;
  common.reserve(a.planes().size());
  std::ranges::set_intersection(a.planes(), b.planes(), std::back_inserter(common), {},
                                &Incidence::cut, &Incidence::cut);
  return common;
}

// Whether at least `wanted` planes pass through both vertices. Both lists are sorted by `cut`.
bool have_planes_in_common(const Vertex& a, const Vertex& b, int wanted) {
  int misses_left = static_cast<int>(a.planes().size()) - wanted;
  auto other = b.planes().begin();
  for (const Incidence& incidence : a.planes()) {
    while (other != b.planes().end() && other->cut < incidence.cut) ++other;
    const bool missed = other == b.planes().end() || other->cut != incidence.cut;
    if (missed && --misses_left < 0) return false;
  }
  return true;
}

}  // namespace

Polytope::Polytope(const Row& low, const Row& high)
    : dimension_(static_cast<int>(low.size()) - 1), cuts_(2 * dimension_) {
  if (dimension_ < 0 || dimension_ > kMaxDimension || high.size() != low.size()) {
    throw std::invalid_argument("a box needs two corners of one supported dimension");
  }
  std::vector<Incidence> walls;
  for (int axis = 0; axis < dimension_; ++axis) {
    walls.push_back(axis_plane(2 * axis, axis, low));
    walls.push_back(axis_plane(2 * axis + 1, axis, high));
  }
  // Each bit of `corner` chooses the low or the high wall of one axis.
  for (int corner = 0; corner < (1 << dimension_); ++corner) {
    std::vector<Incidence> planes;
    for (int axis = 0; axis < dimension_; ++axis) {
      planes.push_back(walls[2 * axis + ((corner >> axis) & 1)]);
    }
    vertices_.push_back(std::make_shared<Vertex>(std::move(planes)));
  }
}

Polytope Polytope::simplex(const std::vector<Row>& corners) {
  const int count = static_cast<int>(corners.size());
  std::vector<Incidence> walls;
  for (int opposite = 0; opposite < count; ++opposite) {
    // The wall's coefficients are the unknowns: it is 1 at one corner and 0 at the others. A
    // corner with minus that value in front is an affine form in the unknowns, and `common_zero`
    // solves such forms. Its result starts with a positive denominator, which the wall can drop.
    std::vector<Row> equations = corners;
    for (int i = 0; i < count; ++i) equations[i].insert(equations[i].begin(), -(i == opposite));
    const Row solution = common_zero(std::move(equations));
    walls.push_back({opposite, share(in_lowest_terms(Row(solution.begin() + 1, solution.end())))});
  }
  Polytope result(/*dimension=*/count - 1, /*cuts=*/count);
  for (int corner = 0; corner < count; ++corner) {
    std::vector<Incidence> planes = walls;
    planes.erase(planes.begin() + corner);
    result.vertices_.push_back(
        std::make_shared<Vertex>(std::move(planes), FloatPoint::from_exact(corners[corner])));
  }
  return result;
}

Side Polytope::side(const Hyperplane& plane) const {
  bool negative = false;
  bool positive = false;
  bool certain = true;
  // No branch in this loop: the signs are too random to predict.
  for (const SharedVertex& vertex : vertices_) {
    const auto [value, error] = plane.estimate(vertex->position());
    negative |= value < -error;
    positive |= value > error;
    certain &= std::abs(value) > error;
  }
  // Exact signs are needed only if floats left a vertex in doubt.
  for (auto vertex = vertices_.begin(); !certain && vertex != vertices_.end(); ++vertex) {
    if (negative && positive) break;
    const int sign = (*vertex)->sign(plane);
    negative |= sign < 0;
    positive |= sign > 0;
  }
  if (negative) return positive ? Side::both : Side::negative;
  return positive ? Side::positive : Side::zero;
}

// Two vertices span an edge if no third lies on all their common planes. Where just `dimension`
// planes meet, they are independent, and counting is enough.
bool Polytope::share_an_edge(const Vertex& a, const Vertex& b) const {
  if (!have_planes_in_common(a, b, dimension_ - 1)) return false;
  if (std::ssize(a.planes()) == dimension_ || std::ssize(b.planes()) == dimension_) return true;
  const std::vector<Incidence> common = common_planes(a, b);
  return std::ranges::none_of(vertices_, [&](const SharedVertex& third) {
    return third.get() != &a && third.get() != &b &&
           std::ranges::includes(third->planes(), common, {}, &Incidence::cut, &Incidence::cut);
  });
}

// Each part keeps the vertices on its side. Both get the vertices on the plane, and a new one
// wherever an edge crosses it.
std::array<Polytope, 2> Polytope::cut(const SharedPlane& plane) const {
  std::array parts{Polytope(dimension_, cuts_ + 1), Polytope(dimension_, cuts_ + 1)};
  std::vector<SharedVertex>& negative = parts[0].vertices_;
  std::vector<SharedVertex>& positive = parts[1].vertices_;
  std::vector<SharedVertex> on_plane;
  for (auto* list : {&negative, &positive, &on_plane}) list->reserve(vertices_.size() + dimension_);

  for (const SharedVertex& vertex : vertices_) {
    if (const int sign = vertex->sign(*plane); sign != 0) {
      (sign < 0 ? negative : positive).push_back(vertex);
    } else {
      std::vector<Incidence> planes = vertex->planes();
      planes.push_back({cuts_, plane});
      on_plane.push_back(std::make_shared<Vertex>(std::move(planes), vertex->position()));
    }
  }
  if (negative.empty() || positive.empty()) throw std::logic_error("a cut misses its polytope");

  for (const SharedVertex& from : negative) {
    for (const SharedVertex& to : positive) {
      if (!share_an_edge(*from, *to)) continue;
      std::vector<Incidence> planes = common_planes(*from, *to);
      planes.push_back({cuts_, plane});
      on_plane.push_back(edge_crossing(*from, *to, std::move(planes)));
    }
  }
  negative.insert(negative.end(), on_plane.begin(), on_plane.end());
  std::ranges::move(on_plane, std::back_inserter(positive));
  return parts;
}

void SideFinder::focus(const Polytope& polytope) {
  polytope_ = &polytope;
  positions_.clear(std::max(polytope.dimension(), 1));
  error_ = 0;
  for (const SharedVertex& vertex : polytope.vertices()) {
    positions_.add(vertex->position().x.data());
    error_ = std::max(error_, vertex->position().error);
  }
}

}  // namespace exactune

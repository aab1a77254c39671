#include "search/region.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/measure.hpp"

namespace exactune {
namespace {

// A rough size, which allows for the corners that neighbouring regions share.
constexpr std::size_t kBytesPerCorner = 150;
// A region is thin below this width. A family rounds its coefficients to about 12 digits. If two
// forms differ within their first six, that moves the boundary between them by less than 1e-6.
constexpr double kThinWidth = 1e-6;
// The weights of a simplex's corners in its inner point. They are primes, so that round corners do
// not give a round point.
constexpr std::array<int, kMaxDimension + 1> kInnerShares{1009, 1049, 971, 1087, 941, 1021, 997};
// The exact mean of more vertices than this has so many digits that it is rounded, to these bits.
constexpr std::size_t kMostVerticesInAMean = 16;
constexpr int kBitsOfAMean = 56;

// The mean of a polytope's vertices in floats, unless that is not strictly inside the polytope.
std::optional<Row> rounded_mean(const Polytope& polytope) {
  Row point{power_of_two(kBitsOfAMean)};
  for (int axis = 0; axis < polytope.dimension(); ++axis) {
    double sum = 0;
    for (const SharedVertex& vertex : polytope.vertices()) sum += vertex->position().x[axis];
    const double scaled = std::ldexp(sum / polytope.vertices().size(), kBitsOfAMean);
    if (!(std::abs(scaled) < 0x1p62)) return std::nullopt;
    point.emplace_back(static_cast<std::int64_t>(scaled));
  }
  const auto is_within = [&](const Row& facet) { return dot(facet, point).sign() > 0; };
  return std::ranges::all_of(facets(polytope), is_within) ? std::optional(point) : std::nullopt;
}

// The centre of mass of two points. Both are scaled to the least common multiple of their
// denominators, a[0] and b[0]. Adding the rows then adds the masses up in entry 0.
Row centre_of_mass(const Row& a, const Integer& mass_a, const Row& b, const Integer& mass_b) {
  const Integer common = gcd(a[0], b[0]);
  return combination(mass_a * (b[0] / common), a, mass_b * (a[0] / common), b);
}

// The measure by which the longest edge is chosen: the squared distance in the variables.
double squared_distance(const Corner& a, const Corner& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    sum += (a.values[i] - b.values[i]) * (a.values[i] - b.values[i]);
  }
  // Distinct points may have the same variables. Their edge then gets a length from the first
  // coordinate that differs, scaled by 2^-200 so that it ranks below the other edges but above 0.
  for (int i = 0; sum == 0 && i < kMaxDimension; ++i) {
    sum += 0x1p-200 * std::abs(a.position[i] - b.position[i]);
  }
  return sum;
}

}  // namespace

int shift_of(const Variables& variables) {
  int bits = 0;
  for (const Row& variable : variables) bits = std::max(bits, bit_length(variable));
  return bits;
}

Corner::Corner(Row exact_point, const Variables& variables)
    : point(in_lowest_terms(std::move(exact_point))), position(FloatPoint::from_exact(point).x) {
  const Integer denominator = point[0] * power_of_two(shift_of(variables));
  exact.reserve(variables.size());
  values.reserve(variables.size());
  for (const Row& variable : variables) {
    exact.push_back(dot(variable, point));
    values.push_back(approximate_ratio(exact.back(), denominator));
  }
  if (std::ranges::all_of(exact, &Integer::is_small)) {
    small.resize(exact.size());
    std::ranges::transform(exact, small.begin(), &Integer::to_int64);
  }
}

std::vector<Region> Region::simplices_of(const Polytope& space, const Variables& variables) {
  std::vector<SharedCorner> all;
  for (const SharedVertex& vertex : space.vertices()) {
    all.push_back(std::make_shared<const Corner>(vertex->exact(), variables));
  }
  std::vector<Region> simplices;
  for (const std::vector<int>& indices : triangulation(space)) {
    std::vector<SharedCorner> corners;
    for (const int index : indices) corners.push_back(all[index]);
    simplices.emplace_back(std::move(corners));
  }
  return simplices;
}

std::array<Region, 2> Region::halves(const Variables& variables, std::optional<Edge> edge) const {
  auto [from, to, tilt] = edge.value_or(Edge{});
  double longest = 0;
  for (std::size_t a = 0; a < corners_.size() && !edge; ++a) {
    for (std::size_t b = a + 1; b < corners_.size(); ++b) {
      if (const double length = squared_distance(*corners_[a], *corners_[b]); length > longest) {
        longest = length, from = a, to = b;
      }
    }
  }
  // In each half, the new corner replaces one end of the edge.
  std::array parts{*this, *this};
  parts[0].corners_[to] = parts[1].corners_[from] = std::make_shared<const Corner>(
      centre_of_mass(corners_[from]->point, power_of_two(std::max(tilt, 0)), corners_[to]->point,
                     power_of_two(std::max(-tilt, 0))),
      variables);
  return parts;
}

Region Region::inner_point(const Variables& variables) const {
  Row point = corners_[0]->point;
  int mass = kInnerShares[0];
  for (std::size_t i = 1; i < corners_.size(); mass += kInnerShares[i++]) {
    point = centre_of_mass(point, mass, corners_[i]->point, kInnerShares[i]);
  }
  return Region({std::make_shared<const Corner>(std::move(point), variables)});
}

std::array<Region, 2> Region::cut(const SharedPlane& plane) const {
  std::vector<Row> points;
  for (const SharedCorner& corner : corners_) points.push_back(corner->point);
  auto [negative, positive] =
      polytope_ ? polytope_->cut(plane) : Polytope::simplex(points).cut(plane);
  return {Region(std::move(negative)), Region(std::move(positive))};
}

Row Region::centre() const {
  if (polytope_ && polytope_->vertices().size() > kMostVerticesInAMean) {
    if (std::optional<Row> rounded = rounded_mean(*polytope_)) return std::move(*rounded);
  }
  Row mean;
  int mass = 0;
  const auto add = [&](const Row& point) {
    mean = mass == 0 ? point : centre_of_mass(mean, mass, point, 1);
    ++mass;
  };
  for (const SharedCorner& corner : corners_) add(corner->point);
  if (polytope_) {
    for (const SharedVertex& vertex : polytope_->vertices()) add(vertex->exact());
  }
  return mean;
}

double Region::rough_volume() const {
  if (polytope_) return estimate_volume(*polytope_);
  if (is_a_point()) return 0;
  std::vector<std::array<double, kMaxDimension>> points;
  points.reserve(corners_.size());
  for (const SharedCorner& corner : corners_) points.push_back(corner->position);
  return estimate_volume(std::move(points), static_cast<int>(corners_.size()) - 1);
}

// The width is about the volume over the largest cross-section, which is what `estimate_volume`
// measures when it is given one dimension fewer.
bool Region::is_thin() const {
  if (!polytope_ || polytope_->dimension() == 0) return false;
  std::vector<std::array<double, kMaxDimension>> points;
  for (const SharedVertex& vertex : polytope_->vertices()) points.push_back(vertex->position().x);
  return rough_volume() <=
         kThinWidth * estimate_volume(std::move(points), polytope_->dimension() - 1);
}

std::size_t Region::bytes() const {
  return kBytesPerCorner * (polytope_ ? polytope_->vertices().size() : corners_.size());
}

}  // namespace exactune

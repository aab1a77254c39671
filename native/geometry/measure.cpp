#include "geometry/measure.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>

namespace exactune {
namespace {

// The sorted indices of a face's vertices.
using Face = std::vector<int>;

// The planes through the polytope's vertices. `faces[i]` has the vertices on `planes[i]`, and is a
// facet if no other of the faces contains it.
struct Contacts {
  std::vector<const Hyperplane*> planes;
  std::vector<Face> faces;
};

Contacts find_contacts(const Polytope& polytope) {
  Contacts contacts;
  std::map<int, std::size_t> index_of_cut;
  for (int vertex = 0; vertex < std::ssize(polytope.vertices()); ++vertex) {
    for (const Incidence& incidence : polytope.vertices()[vertex]->planes()) {
      const auto [found, is_new] = index_of_cut.try_emplace(incidence.cut, contacts.faces.size());
      if (is_new) {
        contacts.planes.push_back(incidence.plane.get());
        contacts.faces.emplace_back();
      }
      contacts.faces[found->second].push_back(vertex);
    }
  }
  return contacts;
}

// Whether no other face contains this one. Of equal faces, the first counts.
bool is_maximal(const std::vector<Face>& faces, std::size_t index) {
  for (std::size_t other = 0; other < faces.size(); ++other) {
    const bool outranks = other < index || faces[other].size() > faces[index].size();
    if (outranks && std::ranges::includes(faces[other], faces[index])) return false;
  }
  return true;
}

// Splits a face into cones from its first vertex over the facets that do not hold that vertex, and
// those facets likewise. The face's facets are among its intersections with `walls`. `apexes` has
// the first vertices of the enclosing faces, which end up as the corners of one simplex.
void triangulate(const Face& face, const std::vector<Face>& walls, Face apexes,
                 std::vector<Face>& simplices) {
  apexes.push_back(face.front());
  if (face.size() == 1) return simplices.push_back(std::move(apexes));
  std::vector<Face> subfaces;
  for (const Face& wall : walls) {
    Face common;
    std::ranges::set_intersection(face, wall, std::back_inserter(common));
    if (!common.empty() && common != face) subfaces.push_back(std::move(common));
  }
  for (std::size_t i = 0; i < subfaces.size(); ++i) {
    if (subfaces[i].front() != face.front() && is_maximal(subfaces, i)) {
      triangulate(subfaces[i], subfaces, apexes, simplices);
    }
  }
}

using Vector = std::array<double, kMaxDimension>;

double inner(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void subtract(Vector& from, double factor, const Vector& other) {
  for (int i = 0; i < kMaxDimension; ++i) from[i] -= factor * other[i];
}

}  // namespace

std::vector<Row> facets(const Polytope& polytope) {
  const Contacts contacts = find_contacts(polytope);
  std::vector<Row> forms;
  for (std::size_t i = 0; i < contacts.planes.size(); ++i) {
    if (!is_maximal(contacts.faces, i)) continue;
    const Row& form = contacts.planes[i]->form();
    forms.push_back(polytope.side(*contacts.planes[i]) == Side::negative ? negated(form) : form);
  }
  return forms;
}

std::vector<Face> triangulation(const Polytope& polytope) {
  Face whole(polytope.vertices().size());
  std::iota(whole.begin(), whole.end(), 0);
  std::vector<Face> simplices;
  triangulate(whole, find_contacts(polytope).faces, {}, simplices);
  return simplices;
}

// A simplex whose corners are the rows [q, p1, ..., pd] has the volume |det| / (d! * product of the
// q). The product of all vertices' q serves as a common denominator.
std::pair<Integer, Integer> volume(const Polytope& polytope) {
  std::vector<Row> points;
  Integer denominator = 1;
  for (const SharedVertex& vertex : polytope.vertices()) {
    points.push_back(in_lowest_terms(vertex->exact()));
    denominator = denominator * points.back()[0];
  }
  Integer numerator;
  for (const Face& simplex : triangulation(polytope)) {
    std::vector<Row> corners;
    Integer own_denominator = 1;
    for (int vertex : simplex) {
      corners.push_back(points[vertex]);
      own_denominator = own_denominator * points[vertex][0];
    }
    numerator += absolute_determinant(std::move(corners)) * (denominator / own_denominator);
  }
  for (int factor = 2; factor <= polytope.dimension(); ++factor) denominator = denominator * factor;
  return {numerator, denominator};
}

double estimate_volume(const Polytope& polytope) {
  std::vector<Vector> points;
  points.reserve(polytope.vertices().size());
  for (const SharedVertex& vertex : polytope.vertices()) points.push_back(vertex->position().x);
  return estimate_volume(std::move(points), polytope.dimension());
}

// Grows a simplex greedily, each time by the point furthest from its span, as in Gram-Schmidt.
// Returns the product of those distances, which is the simplex's volume times dimension!.
double estimate_volume(std::vector<Vector> points, int dimension) {
  const Vector origin = points.front();
  std::vector<Vector>& offsets = points;
  for (Vector& offset : offsets) subtract(offset, 1, origin);
  double product = 1;
  for (int step = 0; step < dimension; ++step) {
    const auto squared_length = [](const Vector& offset) { return inner(offset, offset); };
    const Vector furthest = std::ranges::max(offsets, {}, squared_length);
    const double square = squared_length(furthest);
    if (!std::isnormal(square)) return 0;
    product *= std::sqrt(square);
    for (Vector& offset : offsets) subtract(offset, inner(offset, furthest) / square, furthest);
  }
  return product;
}

}  // namespace exactune

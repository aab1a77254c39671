// Facets, triangulations and volumes of polytopes.
#pragma once

#include <utility>
#include <vector>

#include "geometry/polytope.hpp"

namespace exactune {

// One form for each facet, positive inside the polytope.
std::vector<Row> facets(const Polytope& polytope);

// Simplices that tile the polytope, each as the indices of its vertices.
std::vector<std::vector<int>> triangulation(const Polytope& polytope);

// The exact volume, as numerator and denominator. A point has volume 1.
std::pair<Integer, Integer> volume(const Polytope& polytope);

// A cheap measure that grows with the volume. The searches use it only to choose among equally good
// cells.
double estimate_volume(const Polytope& polytope);
// The same measure for the convex hull of some points. A `dimension` below the hull's own measures
// a large cross-section of that dimension.
double estimate_volume(std::vector<std::array<double, kMaxDimension>> points, int dimension);

}  // namespace exactune

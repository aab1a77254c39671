#pragma once

#include <utility>
#include <vector>

#include "geometry/polytope.hpp"

namespace exactune {

// One form for each facet, positive inside the polytope.
std::vector<Row> facets(const Polytope& polytope);

// The exact volume, as numerator and denominator. A point has volume 1.
std::pair<Integer, Integer> volume(const Polytope& polytope);

// Grows with the volume, and is cheap. It only ever chooses among equally good cells.
double roominess(const Polytope& polytope);

}  // namespace exactune

// Exact linear programming over a box, by the dual simplex method.
#pragma once

#include <optional>
#include <vector>

#include "geometry/linear_algebra.hpp"

namespace exactune {

// A vertex at which the affine `objective` is greatest, among the points of a box at which no
// constraint is negative. Returns nothing if no point is feasible. The feasible set may be of lower
// dimension than the box.
std::optional<Row> maximize(const Row& objective, const Row& low, const Row& high,
                            const std::vector<Row>& constraints);

}  // namespace exactune

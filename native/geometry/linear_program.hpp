// Exact linear programming over a box, by the dual simplex method.
#pragma once

#include <optional>
#include <vector>

#include "geometry/linear_algebra.hpp"

namespace exactune {

// A vertex at which the affine `objective` is greatest, among the points of a box at which no
// constraint is negative. Returns nothing if no point is feasible. The feasible set may be of lower
// dimension than the box.
//
// `low` and `high` have one whole number per axis. A form is [b, a1, ..., ad], meaning b + a.x, and
// the result is [q, p1, ..., pd], meaning p / q.
std::optional<Row> maximize(const Row& objective, const Row& low, const Row& high,
                            const std::vector<Row>& constraints);

}  // namespace exactune

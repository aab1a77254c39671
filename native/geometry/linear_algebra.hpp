// Exact vectors of integers, which stand for affine forms and points, and linear systems of them.
#pragma once

#include <vector>

#include "geometry/integer.hpp"

namespace exactune {

// An affine form [b, a1, ..., ad], meaning b + a.x, or a point [q, p1, ..., pd], meaning p / q with
// q > 0. Their dot product has the sign of the form at the point.
using Row = std::vector<Integer>;

Integer dot(const Row& a, const Row& b);

Row negated(Row row);

// a * x + b * y.
Row combination(const Integer& a, const Row& x, const Integer& b, const Row& y);

bool is_zero(const Row& row);

// The greatest bit length among the entries.
int bit_length(const Row& row);

// The row divided by the greatest common divisor of its entries.
Row in_lowest_terms(Row row);

// The one point at which all the forms are zero. Some of the forms may be redundant. Throws if they
// do not fix a point.
Row common_zero(std::vector<Row> forms);

Integer absolute_determinant(std::vector<Row> matrix);

}  // namespace exactune

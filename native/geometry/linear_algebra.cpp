#include "geometry/linear_algebra.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace exactune {
namespace {

// Fraction-free Gauss-Jordan elimination (Bareiss) of the last `count` columns, from the right.
// Each division by the previous pivot is exact. Returns the last pivot, which is those columns'
// determinant up to sign, or zero if they are dependent.
//
// The eliminated columns are not written back. Row i is to be read as having the last pivot in the
// i-th column from the right, and zero in the other eliminated columns.
Integer eliminate(std::vector<Row>& rows, std::size_t count) {
  Integer previous = 1;
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t column = rows[0].size() - 1 - step;
    const auto found = std::find_if(rows.begin() + step, rows.end(),
                                    [&](const Row& row) { return row[column].sign() != 0; });
    if (found == rows.end()) return 0;
    std::swap(rows[step], *found);
    const Row& pivot = rows[step];
    for (Row& row : rows) {
      if (&row == &pivot) continue;
      for (std::size_t i = 0; i < column; ++i) {
        row[i] = row[i] * pivot[column] - pivot[i] * row[column];
        if (step > 0) row[i] = row[i] / previous;
      }
    }
    previous = pivot[column];
  }
  return previous;
}

// Up to this dimension, minors solve a system more quickly than elimination, which must divide.
constexpr std::size_t kMostExpanded = 4;

// The generalised cross product of n rows with n + 1 columns: a row whose dot product with each is
// 0, or all zeros if they are dependent. Entry i is the minor without column i, with alternating
// signs.
Row cross_product(const std::vector<Row>& rows) {
  const unsigned all = (1u << rows[0].size()) - 1;
  // For each set of k columns, as a bit mask, the determinant of those columns in the first k rows.
  std::array<Integer, 2 << kMostExpanded> minors;
  for (unsigned columns = 1; columns < all; ++columns) {
    const Row& row = rows[std::popcount(columns) - 1];
    Integer& minor = minors[columns];
    if (std::has_single_bit(columns)) {
      minor = row[std::countr_zero(columns)];
      continue;
    }
    // Laplace expansion along row k. Subtracting the sum so far alternates the signs.
    for (unsigned rest = columns; rest != 0; rest &= rest - 1) {
      const int column = std::countr_zero(rest);
      minor = row[column] * minors[columns ^ (1u << column)] - minor;
    }
  }
  Row point(rows[0].size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    Integer& minor = minors[all ^ (1u << i)];
    point[i] = i % 2 == 0 ? std::move(minor) : -minor;
  }
  return point;
}

}  // namespace

Integer dot(const Row& a, const Row& b) {
  Integer sum;
  Int128 small_terms = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i].is_small() && b[i].is_small()) {
      small_terms += Int128{a[i].to_int64()} * b[i].to_int64();
    } else {
      sum += a[i] * b[i];
    }
  }
  return sum.sign() == 0 ? small_terms : sum + small_terms;
}

Row negated(Row row) {
  for (Integer& entry : row) entry = -entry;
  return row;
}

Row combination(const Integer& a, const Row& x, const Integer& b, const Row& y) {
  Row sum(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) sum[i] = a * x[i] + b * y[i];
  return sum;
}

bool is_zero(const Row& row) {
  return std::ranges::all_of(row, [](const Integer& entry) { return entry.sign() == 0; });
}

int bit_length(const Row& row) {
  int bits = 0;
  for (const Integer& entry : row) bits = std::max(bits, entry.bit_length());
  return bits;
}

Row in_lowest_terms(Row row) {
  Integer divisor;
  for (const Integer& entry : row) {
    divisor = gcd(divisor, entry);
    if (divisor == 1) return row;
  }
  for (Integer& entry : row) entry = entry / divisor;
  return row;
}

Row common_zero(std::vector<Row> forms) {
  if (forms.empty()) return {1};
  const std::size_t dimension = forms[0].size() - 1;
  if (forms.size() == dimension && dimension <= kMostExpanded) {
    Row point = cross_product(forms);
    if (point[0].sign() != 0)
      return point[0].sign() > 0 ? std::move(point) : negated(std::move(point));
  }
  const Integer pivot = eliminate(forms, dimension);
  if (pivot.sign() == 0) throw std::logic_error("a vertex's planes do not meet in one point");
  // Row i now says: forms[i][0] + pivot * (coordinate `dimension - i`) = 0.
  Row point(dimension + 1);
  point[0] = abs(pivot);
  for (std::size_t i = 0; i < dimension; ++i) {
    point[dimension - i] = pivot.sign() > 0 ? -forms[i][0] : forms[i][0];
  }
  return point;
}

Integer absolute_determinant(std::vector<Row> matrix) {
  return abs(eliminate(matrix, matrix.size()));
}

}  // namespace exactune

#include "geometry/linear_program.hpp"

#include <algorithm>

namespace exactune {
namespace {

// The dual simplex method in integers. Each row is a form, times `denominator`, in the values of
// the constraints that are tight at the present vertex. Bland's rule rules out cycles.
struct Tableau {
  Row objective{};
  std::vector<Row> rows{};
  // For each column, the row that is tight. Column 0 holds the constants.
  std::vector<std::size_t> tight{};
  Integer denominator = 1;

  // The ratio test: the column that makes a negative row feasible at the least loss, or 0 if none
  // can.
  std::size_t best_column(const Row& row) const {
    std::size_t best = 0;
    for (std::size_t column = 1; column < row.size(); ++column) {
      if (row[column].sign() <= 0) continue;
      if (best != 0) {
        const auto order = objective[column] * row[best] <=> objective[best] * row[column];
        if (order < 0 || (order == 0 && tight[column] > tight[best])) continue;
      }
      best = column;
    }
    return best;
  }

  void pivot(std::size_t index, std::size_t column) {
    const Row entering = rows[index];
    const auto rewrite = [&](Row& row) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (i == column) continue;
        row[i] = (row[i] * entering[column] - row[column] * entering[i]) / denominator;
      }
    };
    rewrite(objective);
    std::ranges::for_each(rows, rewrite);
    denominator = entering[column];
    tight[column] = index;
  }
};

}  // namespace

std::optional<Row> maximize(const Row& objective, const Row& low, const Row& high,
                            const std::vector<Row>& constraints) {
  const std::size_t dimension = low.size();
  Tableau tableau{.objective = objective, .tight = {0}};
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    Row above(dimension + 1), below(dimension + 1);
    above[0] = -low[axis];
    above[axis + 1] = 1;
    below[0] = high[axis];
    below[axis + 1] = -1;
    tableau.rows.insert(tableau.rows.end(), {above, below});
  }
  tableau.rows.insert(tableau.rows.end(), constraints.begin(), constraints.end());

  // Start at the best corner of the box.
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    const bool rises = objective[axis + 1].sign() > 0;
    const auto measure_from_corner = [&](Row& row) {
      row[0] += row[axis + 1] * (rises ? high : low)[axis];
      if (rises) row[axis + 1] = -row[axis + 1];
    };
    measure_from_corner(tableau.objective);
    std::ranges::for_each(tableau.rows, measure_from_corner);
    tableau.tight.push_back(2 * axis + rises);
  }

  for (std::size_t index = 0; index < tableau.rows.size();) {
    if (tableau.rows[index][0].sign() >= 0) {
      ++index;
      continue;
    }
    const std::size_t column = tableau.best_column(tableau.rows[index]);
    if (column == 0) return std::nullopt;
    tableau.pivot(std::exchange(index, 0), column);
  }

  Row point{tableau.denominator};
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    point.push_back(tableau.rows[2 * axis][0] + low[axis] * tableau.denominator);
  }
  return in_lowest_terms(std::move(point));
}

}  // namespace exactune

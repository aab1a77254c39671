#include "geometry/linear_program.hpp"

#include <algorithm>

namespace exactune {
namespace {

// The dual simplex method in integers. The variables are the slacks of the constraints that are
// tight at the present vertex, where they are all 0. Each row is an affine form in them, times
// `denominator`, so its entry 0 is its value at the vertex. No slope of the objective is ever
// positive, so the first feasible vertex is optimal. Bland's rule rules out cycles.
struct Tableau {
  Row objective{};
  std::vector<Row> rows{};
  // For each column, the row that is tight. Column 0 holds the constants.
  std::vector<std::size_t> tight{};
  Integer denominator = 1;

  // The ratio test: the column that raises a negative row at the least loss of objective per unit,
  // -objective[column] / row[column]. Returns 0 if no column raises the row.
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

  // Makes the row `index` tight in place of the column's constraint. The division is exact.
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
  // Row 2 * axis is x - low, and the next is high - x.
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    Row above(dimension + 1), below(dimension + 1);
    above[0] = -low[axis];
    above[axis + 1] = 1;
    below[0] = high[axis];
    below[axis + 1] = -1;
    tableau.rows.insert(tableau.rows.end(), {above, below});
  }
  tableau.rows.insert(tableau.rows.end(), constraints.begin(), constraints.end());

  // Start at the best corner of the box. Each variable becomes the distance from that corner along
  // its axis, which is the slack of one of the box's rows.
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

  // Pivot on the first violated row, and scan again from the top.
  for (std::size_t index = 0; index < tableau.rows.size();) {
    if (tableau.rows[index][0].sign() >= 0) {
      ++index;
      continue;
    }
    const std::size_t column = tableau.best_column(tableau.rows[index]);
    if (column == 0) return std::nullopt;
    tableau.pivot(index, column);
    index = 0;
  }

  // Read each coordinate from its row x - low.
  Row point{tableau.denominator};
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    point.push_back(tableau.rows[2 * axis][0] + low[axis] * tableau.denominator);
  }
  return in_lowest_terms(std::move(point));
}

}  // namespace exactune

#include "search/envelope_method.hpp"

#include <random>

namespace exactune {

SolutionCells find_cells(LinearSolver& solver, const Polytope& space, int max_cells,
                         Interrupts& interrupts) {
  std::vector<Row> points{in_lowest_terms(space.vertices().front()->exact())};
  LinearSolver::Solution first = std::move(solver.solve(points, interrupts).front());
  SolutionCells cells{LowerEnvelope(space, std::move(first.form)), {std::move(first.cost)}};
  const std::vector<LowerEnvelope::Corner>& corners = cells.envelope.corners();

  // Corners made together lie close, and one solution often cuts them all off. So batches are drawn
  // from all over, by a generator whose sequence the standard fixes.
  std::minstd_rand scatter;
  std::vector<int> unconfirmed;
  std::vector<int> batch;
  for (int listed = 0;;) {
    interrupts.poll();
    while (listed < std::ssize(corners)) unconfirmed.push_back(listed++);
    batch.clear();
    points.clear();
    while (!unconfirmed.empty() && std::ssize(batch) < solver.batch_size()) {
      std::swap(unconfirmed[scatter() % unconfirmed.size()], unconfirmed.back());
      if (const int corner = unconfirmed.back(); !corners[corner].is_gone) {
        batch.push_back(corner);
        points.push_back(corners[corner].point);
      }
      unconfirmed.pop_back();
    }
    if (batch.empty()) return cells;

    std::vector<LinearSolver::Solution> solutions = solver.solve(points, interrupts);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (corners[batch[i]].is_gone) continue;
      if (cells.envelope.add_if_lower(std::move(solutions[i].form), batch[i])) {
        cells.costs.push_back(std::move(solutions[i].cost));
      }
    }
    if (std::ssize(cells.costs) > max_cells) throw TooManyCells();
    solver.learn_from(cells.envelope, interrupts);
  }
}

}  // namespace exactune

// Finds the cells of a dynamic program by carrying them from each subproblem to the next. The
// method is that of the paper in CITATION.cff, and the comments give its names for the steps.
#pragma once

#include "search/cell_list.hpp"

namespace exactune {

// One way to solve a subproblem: an earlier one's solution, or none, plus a step.
struct Term {
  static constexpr int kBaseCase = -1;

  // The index of the earlier subproblem, or `kBaseCase` for none.
  int source;
  // What the step adds to the objective, as an affine form in the parameters.
  Row form;
  // Breaks ties: among solutions with the same form, the one with the least sum of these numbers
  // wins.
  Integer tie;
};

// Each subproblem is the least of its terms, and the last is the whole problem.
using Recurrence = std::vector<std::vector<Term>>;

// The paper's Algorithm 5. Fills an empty list with one cell per optimal form. The cell's cost is
// the sum of `tie` over the winning solution's terms, times `cost_per_tie`.
void run_execution_dag(const Recurrence& recurrence, const Integer& cost_per_tie, CellList& cells,
                       Interrupts& interrupts);

}  // namespace exactune

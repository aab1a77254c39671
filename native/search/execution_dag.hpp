// The paper's method for dynamic programs, which carries the cells from each subproblem to the
// next.
#pragma once

#include "search/cell_list.hpp"

namespace exactune {

// One way to solve a subproblem: an earlier one's solution, or none, plus a step.
struct Term {
  static constexpr int kBaseCase = -1;

  int source;
  Row form;
  // Breaks ties: among solutions with the same form, the one with the least sum of these numbers
  // wins.
  Integer tie;
};

// Each subproblem is the least of its terms, and the last is the whole problem.
using Recurrence = std::vector<std::vector<Term>>;

// The paper's Algorithm 5. Fills an empty list with one cell per optimal form, whose cost is its
// sum of ties times `cost_per_tie`.
void run_execution_dag(const Recurrence& recurrence, const Integer& cost_per_tie, CellList& cells,
                       Interrupts& interrupts);

}  // namespace exactune

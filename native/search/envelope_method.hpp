// The envelope method, which finds the cells of any solver whose objective is affine in the
// parameters.
//
// Each solution has a form, which is its objective as a function of the parameters. The optimum is
// the least of all forms, their lower envelope, and a piece is the cell on which one form is the
// least. A solution also has a cost, which is what tuning minimises, such as an alignment's errors.
#pragma once

#include <span>
#include <vector>

#include "geometry/lower_envelope.hpp"
#include "runtime/interrupts.hpp"
#include "search/cost_map.hpp"

namespace exactune {

// Any algorithm that minimises an objective which is affine in the parameters.
class LinearSolver {
 public:
  struct Solution {
    // The objective of this one solution, at any parameters.
    Row form;
    // The cost of the solver's answer wherever this form alone is the least.
    Integer cost;
  };

  virtual ~LinearSolver() = default;

  // The number of points that the solver would best be given at once.
  virtual int batch_size() const = 0;

  // An optimal solution at each point.
  virtual std::vector<Solution> solve(std::span<const Row> points, Interrupts& interrupts) = 0;

  // Shows the solver the solutions so far. All later points lie in the envelope's space.
  virtual void learn_from(const LowerEnvelope&, Interrupts&) {}
};

// One piece for each solution that is optimal on a part of the space with volume.
struct SolutionCells {
  LowerEnvelope envelope;
  // Each piece's cost.
  std::vector<Integer> costs;
};

// Runs the solver at each corner of the envelope of the solutions so far, until none is new. The
// optimum is concave, so it equals the envelope everywhere once it does at each corner.
SolutionCells find_cells(LinearSolver& solver, const Polytope& space, int max_cells,
                         Interrupts& interrupts);

// Fills an empty map with the costs of the cells. A cell may take several leaves.
void fill_map(const SolutionCells& cells, CostMap& map, Interrupts& interrupts);

}  // namespace exactune

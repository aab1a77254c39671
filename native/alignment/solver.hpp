// Sequence alignment as a solver for the envelope method.
#pragma once

#include <optional>
#include <vector>

#include "alignment/band.hpp"
#include "search/envelope_method.hpp"

namespace exactune::alignment {

// Finds a task's cheapest alignments at given parameters, for `find_cells`. A solution's form is
// what the alignment pays, and its cost is minus the true pairs that it recovers.
//
// One sweep finds an optimum and all that is wanted of it, since its keys are numbers in a mixed
// radix: the objective, then each of its slopes, then the pairs recovered.
class Solver : public LinearSolver {
 public:
  // `forms` has the cost of each kind of step as an affine form. Without `with_slopes`, solutions
  // have no form, and their cost is that of the given point itself, ties included.
  Solver(const Task& task, std::vector<Row> forms, bool with_slopes, int lanes);

  int batch_size() const override;
  std::vector<Solution> solve(std::span<const Row> points, Interrupts& interrupts) override;
  void learn_from(const LowerEnvelope& envelope, Interrupts& interrupts) override;

 private:
  // One digit of the keys. Its total lies from `least` to `least + radix - 1` on any path.
  struct Digit {
    Integer least;
    Integer radix;
  };

  void add_slope_digit(std::size_t coordinate);
  std::vector<Solution> solve_in(const Band& band, std::span<const Row* const> points,
                                 Interrupts& interrupts);
  std::vector<Integer> least_keys(const Band& band, std::span<const Row> keys, int bits,
                                  Interrupts& interrupts) const;
  Solution decode(Integer key, const Row& point) const;

  const Task& task_;
  std::vector<Row> forms_;
  int lanes_;
  // The envelope of the first solutions, and a band for each of its pieces. Until it is set, the
  // only band is the whole table.
  std::optional<LowerEnvelope> early_;
  std::vector<Band> bands_;
  std::vector<std::int64_t> band_sizes_;
  // The keys' digits, least significant first.
  std::vector<Digit> digits_;
  // The place value of the objective, and each step's key without it.
  Integer objective_place_;
  Row tie_keys_;
  // A key that needs two words is split at this place value; `low_keys_` are the parts below it.
  Integer split_place_;
  Row low_keys_;
  // Scratch, kept to spare allocations.
  std::vector<Row> keys_;
};

}  // namespace exactune::alignment

// Sequence alignment as a solver for the envelope method.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "alignment/band.hpp"
#include "search/envelope_method.hpp"

namespace exactune::alignment {

// Finds the cheapest alignments of one pair of sequences at given parameters, for `find_cells`. A
// solution's `form` is the objective: the sum of the alignment's steps, as an affine form in the
// parameters. Its `cost` is the loss: minus the true pairs that it recovers.
//
// One sweep of the dynamic program finds both without a traceback. It minimises a sum of keys,
// which are numbers in a mixed radix. From the most significant digit down, these hold the
// objective at the point, its slope along each parameter, and the pairs recovered.
//
// A point is [q, q x1, q x2, ...] for a denominator q, and a form [b, a1, a2, ...] is b + a . x. A
// band is the part of the table that a sweep computes. The envelope is the least objective among
// the solutions so far, and a piece of it is the region where one solution is the least.
class Solver : public LinearSolver {
 public:
  // `forms` has the cost of each kind of step as an affine form. Without `with_slopes`, solutions
  // have no form, and their cost is that of the given point itself, ties included.
  // `lanes` is the number of points that one sweep solves with SIMD. `learn_from` throws
  // `TooManyCells` once the envelope's corners have more than `most_neighbours` in all.
  Solver(const Task& task, std::vector<Row> forms, bool with_slopes, int lanes,
         double most_neighbours = INFINITY);

  int batch_size() const override;
  // An optimal solution at each point.
  std::vector<Solution> solve(std::span<const Row> points, Interrupts& interrupts) override;
  // Once the envelope of the solutions so far has enough pieces, finds for each piece the band of
  // the table that holds its optima. Later sweeps keep to those bands.
  void learn_from(const LowerEnvelope& envelope, Interrupts& interrupts) override;

 private:
  // One digit of the keys. Its total lies from `least` to `least + radix - 1` on any path.
  struct Digit {
    Integer least;
    Integer radix;
  };

  // Adds the slope along one coordinate of the forms as the keys' next higher digit.
  void add_slope_digit(std::size_t coordinate);
  void count_neighbours(const LowerEnvelope& envelope);
  // Solves up to `lanes_` points in one sweep of a band.
  std::vector<Solution> solve_in(const Band& band, std::span<const Row* const> points,
                                 Interrupts& interrupts);
  std::vector<Integer> least_keys(const Band& band, std::span<const Row> keys, int bits,
                                  Interrupts& interrupts) const;
  // Splits a sweep's least sum into its digits.
  Solution decode(Integer key, const Row& point) const;

  const Task& task_;
  std::vector<Row> forms_;
  int lanes_;
  // The neighbours that further corners may have, and the corners that have been counted.
  double neighbours_left_;
  std::size_t corners_counted_ = 0;
  // The envelope of the first solutions, and a band for each of its pieces. Until it is set, the
  // only band is the whole table.
  std::optional<LowerEnvelope> early_envelope_;
  std::vector<Band> bands_;
  // The number of table cells in each band.
  std::vector<std::int64_t> band_sizes_;
  // The keys' digits, least significant first.
  std::vector<Digit> digits_;
  // A step's key is its objective * `objective_place_` + its entry in `tie_keys_`, which holds the
  // slopes' digits.
  Integer objective_place_;
  Row tie_keys_;
  // A key that needs two words is split at this place value; `low_keys_` are the parts below it.
  Integer split_place_;
  Row low_keys_;
  // Scratch, kept to spare allocations.
  std::vector<Row> keys_;
};

}  // namespace exactune::alignment

// The input of an alignment: two sequences, their true pairs of letters, and the kinds of step that
// have a cost.
//
// An alignment writes the sequences a and b in two rows. A column holds two letters, which is a
// substitution, or a letter and a space. A gap is a run of spaces in one row.
#pragma once

#include <cstdint>
#include <vector>

#include "geometry/linear_algebra.hpp"

namespace exactune::alignment {

// The kinds of step, which index a list of costs. A gap of n spaces costs open + n * extend. A gap
// before the first or after the last letter of its own row is an end gap, and has its own two
// costs.
//
// Each such line in n is a piece, and a gap pays the lesser of two pieces. The names with a 2 are
// the second piece, which repeats the first where the model has only one.
enum Step {
  kOpen,
  kExtend,
  kEndOpen,
  kEndExtend,
  kOpen2,
  kExtend2,
  kEndOpen2,
  kEndExtend2,
  kFirstSubstitution
};

// The step that opens a gap in piece 0 or 1. The step that extends the gap is this plus 1.
constexpr int opening(int piece, bool at_end) { return piece * kOpen2 + at_end * kEndOpen; }

// A glocal alignment holds all of a, and the ends of b that hang over it are free.
enum class Mode { kGlobal, kLocal, kGlocal };

// One pair to align: two sequences with their letters numbered, their true pairs of letters, and
// the kind of alignment. A true pair is recovered if an alignment puts it in one column.
struct Task {
  std::vector<std::uint8_t> a;
  std::vector<std::uint8_t> b;
  // For each letter of a, the position of its true partner in b, or -1 if it is not scored.
  std::vector<int> partners;
  // `substitutions[x][y]` is the kind of step, from kFirstSubstitution on, that pairs letter x of a
  // with letter y of b.
  std::vector<std::vector<std::uint16_t>> substitutions;
  Mode mode = Mode::kGlobal;
  bool has_two_pieces = false;
  // Whether the tie between equally cheap alignments goes to the one that recovers most true pairs.
  // If not, it goes to the one that recovers fewest.
  bool ties_help = false;

  bool is_local() const { return mode == Mode::kLocal; }
  // The number of true pairs.
  int scored_pairs() const;
  // The dynamic programs minimise a key, which is cost * radix + recovery_sign * (pairs recovered).
  // With a radix above the number of true pairs, the least key follows the tie rule.
  int recovery_sign() const { return ties_help ? -1 : 1; }
  // The most substitutions that an alignment can have.
  int most_pairs() const { return static_cast<int>(std::min(a.size(), b.size())); }
};

// The most that opening a gap can cost. `costs` is by kind of step.
Integer dearest_opening(const Row& costs);

// A bound on the absolute value of every sum in the dynamic program, for choosing a number type.
// `costs` is by kind of step, and those of gaps are not negative.
Integer cost_bound(const Task& task, const Row& costs);

// The same bound where only a band of the table is computed, which holds an optimum. One more gap
// reaches any cell of the band from that optimum, so twice the bound is enough.
inline Integer band_cost_bound(const Task& task, const Row& costs) {
  return cost_bound(task, costs) * 2;
}

// The value of each affine form at a point.
Row values_at(const std::vector<Row>& forms, const Row& point);

}  // namespace exactune::alignment

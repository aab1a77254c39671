// The input of an alignment: two sequences, their true pairs of letters, and the kinds of step that
// have a cost.
#pragma once

#include <cstdint>
#include <vector>

#include "geometry/linear_algebra.hpp"

namespace exactune::alignment {

// The kinds of step in an alignment. A gap's first space costs an `open` too. Gaps that lie before
// the first or after the last letter of their own row are end gaps. A gap costs the lesser of
// two pieces, and the second piece repeats the first where the model has only one.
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

// The step that opens a gap in piece 0 or 1. The next step extends it.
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
  // For each two letters, their kind of step, from kFirstSubstitution on.
  std::vector<std::vector<std::uint16_t>> substitutions;
  Mode mode = Mode::kGlobal;
  bool has_two_pieces = false;
  // Whether the tie between equally cheap alignments goes to the one that recovers most true pairs.
  // If not, it goes to the one that recovers fewest.
  bool ties_help = false;

  bool is_local() const { return mode == Mode::kLocal; }
  int scored_pairs() const;
  // What a recovered pair adds to a key, so that the least key is the alignment that counts.
  int recovery_sign() const { return ties_help ? -1 : 1; }
  int most_pairs() const { return static_cast<int>(std::min(a.size(), b.size())); }
};

// The most that opening a gap can cost. `costs` is by kind of step.
Integer dearest_opening(const Row& costs);

// A bound on the absolute value of every sum in the dynamic program, for choosing a number type.
// `costs` is by kind of step, and those of gaps are not negative.
Integer cost_bound(const Task& task, const Row& costs);

// The same bound for a sweep of a band that holds an optimum. One more gap reaches any cell of the
// band from that optimum.
inline Integer band_cost_bound(const Task& task, const Row& costs) {
  return cost_bound(task, costs) * 2;
}

// The value of each affine form at a point.
Row values_at(const std::vector<Row>& forms, const Row& point);

}  // namespace exactune::alignment

#pragma once

#include <cstdint>
#include <vector>

#include "geometry/linear_algebra.hpp"

namespace exactune::alignment {

// The kinds of step in an alignment. A gap's first space costs an `open` too. Gaps that lie before
// the first or after the last letter of their own row are end gaps.
enum Step { kOpen, kExtend, kEndOpen, kEndExtend, kFirstSubstitution };

// Two sequences, as numbers of letters, and what is to be recovered.
struct Task {
  std::vector<std::uint8_t> a;
  std::vector<std::uint8_t> b;
  // For each letter of a, its scored partner in b, or -1.
  std::vector<int> partners;
  // For each two letters, their kind of step, from kFirstSubstitution on.
  std::vector<std::vector<std::uint16_t>> substitutions;
  bool is_local = false;
  // Of equally cheap alignments, the one that recovers most counts; otherwise the least.
  bool ties_help = false;

  int recovery_sign() const { return ties_help ? -1 : 1; }
  int most_pairs() const { return static_cast<int>(std::min(a.size(), b.size())); }
};

// No cheapest alignment of two prefixes, even with one more step, costs more than this in size.
// `costs` is by kind of step. Those of gaps are not negative.
Integer cost_bound(const Task& task, const Row& costs);

// The same within a band that holds an optimum, from which one more gap reaches any cell.
inline Integer band_cost_bound(const Task& task, const Row& costs) {
  return cost_bound(task, costs) * 2;
}

Row values_at(const std::vector<Row>& forms, const Row& point);

}  // namespace exactune::alignment

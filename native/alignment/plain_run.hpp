// The ordinary alignment algorithm at one setting. It shares no code with the sweeps, so replaying
// an answer checks them.
#pragma once

#include <string>

#include "alignment/model.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::alignment {

// An alignment: the index of its first letter in each sequence, and its columns.
struct Alignment {
  int start_a = 0;
  int start_b = 0;
  // One letter per column: 'M' for a letter of each, 'A' or 'B' for a letter of that one alone.
  std::string columns;
};

// The cheapest alignment, by the ordinary dynamic program with traceback. `costs` is by kind of
// step.
//
// The tie rule: least cost, then the task's choice of recovered pairs. Then, from the last column
// back, a substitution goes before a letter of a alone, that before one of b, the first piece
// of a gap's cost before the second, and a gap goes on rather than ending. A local alignment ends
// as early, and starts as late, as it can.
Alignment align(const Task& task, const Row& costs, Interrupts& interrupts);

// The number of true pairs in the alignment that `align` returns. It needs no traceback, and so
// takes half the time.
int recovered(const Task& task, const Row& costs, Interrupts& interrupts);

}  // namespace exactune::alignment

// Bands: the parts of the dynamic program's table that a sweep computes.
//
// A sweep is one pass of the dynamic program. Its table has a cell (i, j) for aligning the first i
// letters of `a` with the first j of `b`.
#pragma once

#include <vector>

#include "alignment/model.hpp"

namespace exactune::alignment {

// A rectangle of the table: the next `rows` rows, between two columns that are both included. A
// path can enter the first column only from above.
struct Block {
  int rows;
  int first_column;
  int last_column;
};

// The part of the dynamic program's table that a sweep computes, as blocks from the top down.
// Neither edge of the blocks ever moves to the left.
using Band = std::vector<Block>;

// The band that leaves out no cell. It still has many blocks, so that each can be narrowed.
Band whole_table(const Task& task);

// The diagonals from that of the table's top left corner to that of its bottom right corner, and
// `reach` more on either side.
Band diagonal_band(const Task& task, int reach);

// Widens a band, which may be empty, to hold another that has the same rows.
void cover(Band& band, const Band& other);

std::int64_t count_cells(const Band& band);

}  // namespace exactune::alignment

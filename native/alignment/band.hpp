// Bands: the parts of the dynamic program's table that a sweep computes.
#pragma once

#include <vector>

#include "alignment/model.hpp"

namespace exactune::alignment {

// Some rows of the table, and the columns that a sweep computes in them. A row's number counts the
// letters of `a` before it, and a column's those of `b`. The first column is entered only from
// above.
struct Block {
  int rows;
  int first_column;
  int last_column;
};

// The part of the dynamic program's table that a sweep computes, as blocks from the top down.
// Neither edge of the blocks ever moves to the left.
using Band = std::vector<Block>;

// The band that leaves out no cell.
Band whole_table(const Task& task);

// The diagonals between the table's first and last corner, and `reach` more on either side.
Band diagonal_band(const Task& task, int reach);

// Widens a band, which may be empty, to hold another that has the same rows.
void cover(Band& band, const Band& other);

std::int64_t count_cells(const Band& band);

}  // namespace exactune::alignment

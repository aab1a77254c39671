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

// The blocks from the top down. Neither of their edges ever moves to the left.
using Band = std::vector<Block>;

Band whole_table(const Task& task);

}  // namespace exactune::alignment

#pragma once

#include <span>

namespace exactune::clustering {

// The greatest sum of entries of a square matrix, one from each row and each column.
int heaviest_matching(std::span<const int> matrix, int size);

}  // namespace exactune::clustering

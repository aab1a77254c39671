#include "alignment/band.hpp"

#include <algorithm>

namespace exactune::alignment {
namespace {

constexpr int kLeastRows = 8;
// Narrowing a band stores a row for each.
constexpr int kMostBlocks = 64;
// Taller blocks hold more cells beside the diagonals, and each block takes time to start.
constexpr int kDiagonalRows = 4;

}  // namespace

Band whole_table(const Task& task) {
  const int rows = static_cast<int>(task.a.size());
  const int height = std::max(kLeastRows, 2 * (rows / (2 * kMostBlocks) + 1));
  Band band;
  int done = 0;
  do {
    band.push_back({std::min(height, rows - done), 0, static_cast<int>(task.b.size())});
  } while ((done += height) < rows);
  return band;
}

Band diagonal_band(const Task& task, int reach) {
  const int rows = static_cast<int>(task.a.size());
  const int columns = static_cast<int>(task.b.size());
  const int left = std::min(columns - rows, 0) - reach;
  const int right = std::max(columns - rows, 0) + reach;
  Band band;
  int done = 0;
  do {
    const int height = std::min(kDiagonalRows, rows - done);
    band.push_back({height, std::max(done + left, 0), std::min(done + height + right, columns)});
  } while ((done += kDiagonalRows) < rows);
  return band;
}

}  // namespace exactune::alignment

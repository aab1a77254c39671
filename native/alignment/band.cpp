#include "alignment/band.hpp"

#include <algorithm>

namespace exactune::alignment {
namespace {

// The least height of the whole table's blocks.
constexpr int kLeastRows = 8;
// Narrowing a band stores a row of the table for each block, so their number is limited.
constexpr int kMostBlocks = 64;
// The height of a diagonal band's blocks. Taller ones hold more cells beside the diagonals, and
// lower ones spend more time on starting.
constexpr int kDiagonalRows = 4;

}  // namespace

Band whole_table(const Task& task) {
  const int rows = static_cast<int>(task.a.size());
  // The height is even, since a sweep computes two rows at once.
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
  // The least and the greatest value of column - row in the band.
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

void cover(Band& band, const Band& other) {
  if (band.empty()) band = other;
  for (std::size_t i = 0; i < band.size(); ++i) {
    band[i].first_column = std::min(band[i].first_column, other[i].first_column);
    band[i].last_column = std::max(band[i].last_column, other[i].last_column);
  }
}

std::int64_t count_cells(const Band& band) {
  std::int64_t cells = 0;
  for (const Block& block : band)
    cells += std::int64_t{block.rows} * (block.last_column - block.first_column + 1);
  return cells;
}

}  // namespace exactune::alignment

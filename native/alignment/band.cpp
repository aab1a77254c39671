#include "alignment/band.hpp"

#include <algorithm>

namespace exactune::alignment {
namespace {

constexpr int kLeastRows = 8;
// Narrowing a band stores a row for each.
constexpr int kMostBlocks = 64;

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

}  // namespace exactune::alignment

#pragma once

#include <span>
#include <vector>

#include "alignment/band.hpp"
#include "runtime/watch.hpp"

namespace exactune::alignment {

// Leaves room for the sign, for the origin of the sums, and for the difference of two words.
inline constexpr int kWordBits = 61;

// A key in two words, compared by the first and then the second. Sums never carry.
struct WideKey {
  std::int64_t high;
  std::int64_t low;
};

// The numbers of 64-bit lanes that this processor has code for, widest first.
std::vector<int> lane_counts();

// The least sum of keys over the alignments in the band, for up to `lanes` sets of keys at once. A
// set has one key per kind of step. Each recovered pair adds the task's recovery sign. Sums must
// fit in kWordBits.
std::vector<std::int64_t> least_sums(const Task& task, const Band& band,
                                     std::span<const std::vector<std::int64_t>> sets, int lanes,
                                     Watch& watch);
std::vector<WideKey> least_sums(const Task& task, const Band& band,
                                std::span<const std::vector<WideKey>> sets, int lanes,
                                Watch& watch);
Integer least_sum(const Task& task, const Band& band, const Row& keys, Watch& watch);

// The least sums in the last row of each block, by its columns and then by lane.
std::vector<std::vector<std::int64_t>> sums_after_blocks(
    const Task& task, const Band& band, std::span<const std::vector<std::int64_t>> sets, int lanes,
    Watch& watch);

}  // namespace exactune::alignment

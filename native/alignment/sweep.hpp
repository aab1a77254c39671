// Sweeps: the alignment's dynamic program without traceback, for several settings at once. A sweep
// finds the least sum of keys, which are whole numbers that hold a step's cost in their high digits
// and what breaks ties in their low ones.
//
// A set of keys is one setting: a key for each kind of step. Each set takes one lane of a SIMD
// vector. The argument `lanes` is the vector's width in 64-bit words: 2, 4 or 8.
#pragma once

#include <span>
#include <vector>

#include "alignment/band.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/vectors.hpp"

namespace exactune::alignment {

// The most bits that a sum may have in one 64-bit word. The rest is room for the sign, for the
// origin of the sums, and for the difference of two words.
inline constexpr int kWordBits = 61;

// The most bits that a sum may have in half a word.
inline constexpr int kHalfWordBits = 30;

// How many keys of a type fit in so many lanes of 64 bits.
template <class Key>
constexpr int keys_in(int lanes) {
  return sizeof(Key) < sizeof(std::int64_t) ? 2 * lanes : lanes;
}

// A key in two words, compared by the first and then the second. Sums never carry.
struct WideKey {
  std::int64_t high;
  std::int64_t low;
};

// The least sum of keys over the alignments in the band, for up to `keys_in(lanes)` sets of keys at
// once. A set has one key per kind of step. Each recovered pair adds the task's recovery sign. Sums
// must fit in kWordBits, or for the narrowest keys in kHalfWordBits.
std::vector<std::int32_t> least_sums(const Task& task, const Band& band,
                                     std::span<const std::vector<std::int32_t>> sets, int lanes,
                                     Interrupts& interrupts);
std::vector<std::int64_t> least_sums(const Task& task, const Band& band,
                                     std::span<const std::vector<std::int64_t>> sets, int lanes,
                                     Interrupts& interrupts);
std::vector<WideKey> least_sums(const Task& task, const Band& band,
                                std::span<const std::vector<WideKey>> sets, int lanes,
                                Interrupts& interrupts);
// The same for one set of keys of any size, without SIMD.
Integer least_sum(const Task& task, const Band& band, const Row& keys, Interrupts& interrupts);

// The least sums in the last row of each block of the band, indexed [block][(column - first_column)
// * lanes + lane].
std::vector<std::vector<std::int64_t>> sums_after_blocks(
    const Task& task, const Band& band, std::span<const std::vector<std::int64_t>> sets, int lanes,
    Interrupts& interrupts);

}  // namespace exactune::alignment

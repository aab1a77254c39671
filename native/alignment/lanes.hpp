// SIMD vectors of a sweep's keys, with one setting of the costs in each lane.
//
// A key is an integer that holds a cost and its tie-breaks (see sweep.hpp). Each kind of `Lanes`
// has:
//   origin()         the empty sum, from which a sweep starts
//   set(lane, key)   stores the key of one step, which is to be added to sums
//   sum(lane)        reads a sum, less the origin
//   +, least         add and take the minimum, lane by lane
//   + unit           adds a small number to the lowest digit of every lane's key
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "alignment/sweep.hpp"

namespace exactune::alignment {

// The value that sums of 64-bit keys start from. With this offset their bits are those of positive,
// normal doubles, so `least` can compare them as doubles.
inline constexpr std::int64_t kOrigin = std::int64_t{1} << 62;

// Keys side by side, in the compiler's vector types of `kCount` words. The instructions are those
// of the function that these operations are inlined into.
template <class Key, int kCount>
struct Lanes;

// Keys of 64 bits, one to a word.
template <int kCount>
struct alignas(8 * kCount) Lanes<std::int64_t, kCount> {
  using Vector = typename VectorOf<std::int64_t, kCount>::Type;
  using Doubles = typename VectorOf<double, kCount>::Type;

  Vector keys;

  Lanes() : keys{} {}
  Lanes(const Vector& all) : keys(all) {}
  // GCC's own copies go through the stack in halves, which more than doubles a sweep's time.
  Lanes(const Lanes& other) : keys(other.keys) {}
  void operator=(const Lanes& other) { keys = other.keys; }

  static Lanes origin() { return {Vector{} + kOrigin}; }
  std::int64_t sum(int lane) const { return keys[lane] - kOrigin; }
  std::int64_t* store_sums(std::int64_t* into) const {
    for (int lane = 0; lane < kCount; ++lane) *into++ = sum(lane);
    return into;
  }
  void set(int lane, std::int64_t key) { keys[lane] = key; }

  Lanes operator+(int unit) const { return {keys + std::int64_t{unit}}; }
  Lanes operator+(const Lanes& other) const { return {keys + other.keys}; }
  friend Lanes least(const Lanes& a, const Lanes& b) {
    // Doubles have the order of their bits, and before AVX-512 only they have a minimum.
    using Compared = std::conditional_t<kCount == 8, Vector, Doubles>;
    const auto x = reinterpret_cast<Compared>(a.keys);
    const auto y = reinterpret_cast<Compared>(b.keys);
    return {reinterpret_cast<Vector>(x < y ? x : y)};
  }
};

// Keys of 32 bits, two to a word.
template <int kCount>
struct alignas(8 * kCount) Lanes<std::int32_t, kCount> {
  using Vector = typename VectorOf<std::int32_t, kCount>::Type;

  Vector keys;

  Lanes() : keys{} {}
  Lanes(const Vector& all) : keys(all) {}
  Lanes(const Lanes& other) : keys(other.keys) {}
  void operator=(const Lanes& other) { keys = other.keys; }

  static Lanes origin() { return {}; }
  std::int32_t sum(int lane) const { return keys[lane]; }
  void set(int lane, std::int32_t key) { keys[lane] = key; }

  Lanes operator+(int unit) const { return {keys + unit}; }
  Lanes operator+(const Lanes& other) const { return {keys + other.keys}; }
  friend Lanes least(const Lanes& a, const Lanes& b) { return {a.keys < b.keys ? a.keys : b.keys}; }
};

// Keys of two words each.
template <int kCount>
struct Lanes<WideKey, kCount> {
  Lanes<std::int64_t, kCount> high;
  Lanes<std::int64_t, kCount> low;

  static Lanes origin() { return {decltype(high)::origin(), {}}; }
  WideKey sum(int lane) const { return {high.sum(lane), low.keys[lane]}; }
  void set(int lane, WideKey key) {
    high.set(lane, key.high);
    low.set(lane, key.low);
  }

  Lanes operator+(int unit) const { return {high, low + unit}; }
  Lanes operator+(const Lanes& other) const { return {high + other.high, low + other.low}; }
  friend Lanes least(const Lanes& a, const Lanes& b) {
    // The borrow of the low words, -1 or 0, settles a tie of the high ones.
    const auto a_high = a.high.keys + ((a.low.keys - b.low.keys) >> 63);
    return {least(a.high, b.high), {a_high < b.high.keys ? a.low.keys : b.low.keys}};
  }
};

// Keys too large for two words are plain `Integer`s, one to a sweep.
inline Integer least(const Integer& a, const Integer& b) { return std::min(a, b); }

}  // namespace exactune::alignment

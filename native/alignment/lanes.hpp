#pragma once

#include <algorithm>
#include <cstdint>

#include "alignment/sweep.hpp"

namespace exactune::alignment {

template <int kCount>
struct VectorOf {
  using Type [[gnu::vector_size(8 * kCount)]] = std::int64_t;
};

// Keys side by side, in the compiler's vector types. The instructions are those of the function
// that these operations are inlined into.
template <class Key, int kCount>
struct Lanes;

template <int kCount>
struct alignas(8 * kCount) Lanes<std::int64_t, kCount> {
  using Vector = typename VectorOf<kCount>::Type;

  Vector keys{};

  std::int64_t get(int lane) const { return keys[lane]; }
  void set(int lane, std::int64_t key) { keys[lane] = key; }

  Lanes operator+(int unit) const { return {keys + std::int64_t{unit}}; }
  Lanes operator+(const Lanes& other) const { return {keys + other.keys}; }
  friend Lanes least(const Lanes& a, const Lanes& b) {
    const Vector x = a.keys;
    const Vector y = b.keys;
    return {x < y ? x : y};
  }
};

template <int kCount>
struct Lanes<WideKey, kCount> {
  Lanes<std::int64_t, kCount> high;
  Lanes<std::int64_t, kCount> low;

  WideKey get(int lane) const { return {high.get(lane), low.get(lane)}; }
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

inline Integer least(const Integer& a, const Integer& b) { return std::min(a, b); }

}  // namespace exactune::alignment

// SIMD support: the compiler's vector types, and the choice of instruction set at run time.
#pragma once

#include <type_traits>
#include <vector>

namespace exactune {

// The compiler's vector type that fills `kCount` 64-bit words with numbers.
template <class Number, int kCount>
struct VectorOf {
  using Type [[gnu::vector_size(8 * kCount)]] = Number;
};

// The numbers of 64-bit lanes that this processor has instructions for, widest first.
inline std::vector<int> lane_counts() {
  std::vector<int> counts;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) counts.push_back(8);
  if (__builtin_cpu_supports("avx2")) counts.push_back(4);
#endif
  counts.push_back(2);
  return counts;
}

// `run` compiles a function, and all that it calls, with the instructions for so many lanes.
template <int kLanes>
struct Target {
  [[gnu::flatten]] static auto run(auto work) { return work(); }
};

// With no lanes to fill there is nothing to gain, and the inlining would take long to compile.
template <>
struct Target<1> {
  static auto run(auto work) { return work(); }
};

#if defined(__x86_64__)
template <>
struct Target<4> {
  [[gnu::flatten, gnu::target("avx2")]] static auto run(auto work) { return work(); }
};

template <>
struct Target<8> {
  [[gnu::flatten, gnu::target("avx512f")]] static auto run(auto work) { return work(); }
};
#endif

// The most lanes that `with_lanes` uses.
inline constexpr int kLanesInShortLoops = 4;

// Calls `work` with four lanes if the processor has them, and otherwise with two. This suits short
// loops among scalar code, which AVX-512 would slow down by lowering the clock rate.
auto with_lanes(auto work) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) {
    return Target<kLanesInShortLoops>::run(
        [&] { return work(std::integral_constant<int, kLanesInShortLoops>{}); });
  }
#endif
  return Target<2>::run([&] { return work(std::integral_constant<int, 2>{}); });
}

}  // namespace exactune

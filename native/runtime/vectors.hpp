// SIMD support: the compiler's vector types, and the choice of instruction set at run time. A lane
// is one 64-bit slot of a vector register: AVX-512 has 8, AVX2 has 4, and SSE2 and NEON have 2.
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

// `run(work)` calls a function that is compiled, with all that it calls, for the instruction set
// with `kLanes` lanes. The caller must know that the processor has that set.
template <int kLanes>
struct Target {
  [[gnu::flatten]] static auto run(auto work) { return work(); }
};

// Scalar code gains nothing from the inlining, which would take long to compile.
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

// Calls `work(lanes)`, compiled for four lanes if the processor has them, and otherwise for two.
// The argument is that number, as a compile-time constant. This suits short loops among scalar
// code, which AVX-512 would slow down by lowering the clock rate.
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

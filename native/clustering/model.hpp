#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace exactune::clustering {

// These two limits keep every sum of distances in 64 bits and Ward's expression in 128.
inline constexpr int kGridBits = 36;
inline constexpr int kMaxPoints = 16000;
inline constexpr int kMaxComponents = 16;

enum class Linkage { single, complete, average, median_low, ward };

struct Component {
  Linkage linkage;
  // In SciPy's condensed order, as whole numbers from 0 to 2^kGridBits.
  std::span<const std::int64_t> distances;
};

struct Example {
  int points;
  std::vector<Component> components;
  // Whether the weights mix the distances first, which one order-based linkage then links.
  bool mixes_metrics = false;
};

struct Pair {
  int a;
  int b;

  bool operator==(const Pair&) const = default;
  bool holds(int cluster) const { return a == cluster || b == cluster; }
  bool touches(Pair other) const { return holds(other.a) || holds(other.b); }
};

// The merges of n points, which are nodes 0 to n - 1. Merge i makes node n + i.
using Tree = std::vector<Pair>;

}  // namespace exactune::clustering

// The input of a clustering, its limits, and the basic types for clusters and trees.
//
// Agglomerative clustering keeps merging the two clusters of least value. A pair's value is a
// weighted sum, the mix, of its components, such as 0.3 * single + 0.7 * complete linkage.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace exactune::clustering {

// Distances are rounded to a grid: the whole numbers up to 2^kGridBits. That and the limits on a
// table's points and on listed pairs keep every sum in 64 bits, and Ward's expression in 128.
inline constexpr int kGridBits = 36;
inline constexpr int kMaxPoints = 16000;
inline constexpr int kMaxListedPairs = 130'000'000;
inline constexpr int kMaxComponents = 16;

// The ways to turn the distances between two clusters' points into one value.
enum class Linkage { single, complete, average, median_low, ward, centroid };

// Whether the value follows from the clusters' centroids, and so from sums of squared distances.
inline bool uses_centroids(Linkage linkage) {
  return linkage == Linkage::ward || linkage == Linkage::centroid;
}

// Whether the value follows from the listed pairs between two clusters, and the number of others.
inline bool can_be_sparse(Linkage linkage) {
  return linkage == Linkage::single || linkage == Linkage::complete || linkage == Linkage::average;
}

inline std::int64_t pairs_among(std::int64_t count) { return count * (count - 1) / 2; }

// The index of two different points in SciPy's condensed order: (0, 1), (0, 2), ..., (1, 2), ...
inline std::size_t condensed_index(std::size_t points, std::size_t a, std::size_t b) {
  const auto [low, high] = std::minmax(a, b);
  return low * (2 * points - low - 3) / 2 + high - 1;
}

// One linkage on one metric. A mix has a weight for each.
struct Component {
  Linkage linkage;
  // Whole numbers from 0 to 2^kGridBits. A table has one for each pair, in SciPy's condensed order.
  // Otherwise there is one for each listed pair, and then the missing distance, that of all others.
  std::span<const std::int64_t> distances;
};

// One set of points to be clustered, given by its distances.
struct Example {
  int points;
  std::vector<Component> components;
  // If true, the weights mix the points' distances first, and one linkage (single, complete or
  // median) is applied to the result. If false, they mix the linkages' values.
  bool mixes_metrics = false;
  // The listed pairs in SciPy's CSR layout: where each point's pairs start, and the later point of
  // each. Both are empty for a table, which is what all but the plain run need.
  std::span<const int> starts{};
  std::span<const int> partners{};
  // Keeps alive what the spans point into.
  std::shared_ptr<const void> arrays{};

  bool is_listed() const { return !starts.empty(); }
};

// Two points or two clusters.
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

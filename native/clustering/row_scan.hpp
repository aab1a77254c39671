// The inner loop of the search for near clusters: lower bounds on one cluster's distances to many
// others, with SIMD.
//
// A cluster is named by its slot, a small integer, and its row is its pairs with other clusters. A
// pair has a value in each of `width` components, and its distance is their weighted sum. The
// bounds hold for all weights in a cell.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include "clustering/model.hpp"
#include "runtime/vectors.hpp"

namespace exactune::clustering {

// A cluster and a lower bound on its distance from another, in one word: the bound's bits as a
// double, with the last 16 replaced by the cluster. That only rounds the bound down, and the words
// are ordered as the bounds are. So a scan for the nearest needs no branch, which matters since the
// order of the values is too random to predict.
class BoundedCluster {
 public:
  static constexpr std::int64_t kClusterBits = 0xffff;
  static_assert(3 * kMaxPoints < kClusterBits, "every slot fits");
  // No distance is negative, so a bound can be raised to about 0. It is raised to the least normal
  // double, since the words are also compared as doubles, and some programs tell the processor to
  // read subnormal ones as 0.
  static constexpr double kLowestBound = std::numeric_limits<double>::min();

  // The default is no cluster, at an infinite distance.
  BoundedCluster() = default;
  BoundedCluster(int cluster, double bound) {
    word_ = (std::bit_cast<std::int64_t>(std::max(bound, kLowestBound)) & ~kClusterBits) | cluster;
  }
  static BoundedCluster with_bits_of(double word) { return std::bit_cast<BoundedCluster>(word); }

  int cluster() const { return static_cast<int>(word_ & kClusterBits); }
  double bound() const { return std::bit_cast<double>(word_ & ~kClusterBits); }

  auto operator<=>(const BoundedCluster&) const = default;
  friend BoundedCluster lesser(BoundedCluster a, BoundedCluster b) {
    a.word_ = std::min(a.word_, b.word_);
    return a;
  }
  friend BoundedCluster greater(BoundedCluster a, BoundedCluster b) {
    a.word_ = std::max(a.word_, b.word_);
    return a;
  }

 private:
  std::int64_t word_ = std::bit_cast<std::int64_t>(std::numeric_limits<double>::infinity());
};

// The two nearest clusters in a row of the table.
struct TwoNearest {
  BoundedCluster first;
  BoundedCluster second;

  void add(BoundedCluster next) {
    second = lesser(second, greater(first, next));
    first = lesser(first, next);
  }
};

// Lower bounds on one cluster's pairs with a list of clusters.
struct RowScan {
  TwoNearest nearest;
  // The bounds in the order of the list, valid until the next scan. If the list holds the cluster
  // itself, its bound is infinite.
  std::span<BoundedCluster> bounds;

  // The clusters whose bound is at most `reach`, which is finite. Overwrites `bounds`.
  std::span<const BoundedCluster> keep_within(double reach) const {
    const BoundedCluster limit(BoundedCluster::kClusterBits, reach);
    std::size_t count = 0;
    for (const BoundedCluster other : bounds) {
      bounds[count] = other;
      count += other <= limit;
    }
    return bounds.first(count);
  }
};

// A lower bound on a pair's distance anywhere in a cell. Each weight is at least its entry in
// `least_weights`, and together they exceed those by at least `rest`. So
//   distance >= sum(least_weights[j] * values[j]) + rest * min(values) - error,
// where `error` covers the floats.
struct LowerBound {
  std::array<double, kMaxComponents> least_weights{};
  double rest = 0;
  double error = 0;

  // `values[j]` is a component's value for one pair, or a vector of those for several.
  [[gnu::always_inline]] auto of(const auto& values, auto width) const {
    auto lowest = values[0];
    auto sum = least_weights[0] * lowest;
    for (int j = 1; j < width; ++j) {
      const auto value = values[j];
      lowest = value < lowest ? value : lowest;
      sum += least_weights[j] * value;
    }
    return sum + (rest * lowest - error);
  }
};

// Bounds one pair in each lane of a vector, and keeps each lane's two nearest clusters. `kLane` is
// the pack 0, 1, ... of the lanes' indices.
//
// A function that returns a vector must be inlined, since its calling convention depends on the
// instruction set.
template <class Width, int... kLane>
class RowScanner {
 public:
  RowScanner(const LowerBound& lower_bound, Width width, std::integer_sequence<int, kLane...>)
      : lower_bound_(lower_bound), width_(width) {}

  // Scans a cluster's pairs with `others`. `pair_with(slot)` points to one pair's values, or to any
  // values for the cluster itself. `bounds` must be longer than `others` by one vector.
  RowScan scan(int cluster, std::span<const int> others, auto pair_with, BoundedCluster* bounds) {
    const int count = static_cast<int>(others.size());
    const auto take_from = [&](const int* slots, int start) {
      take(__builtin_convertvector(Slots{slots[kLane]...}, Words), {{pair_with(slots[kLane])...}},
           cluster, bounds + start);
    };
    int start = 0;
    for (; start + kLanes < count; start += kLanes) take_from(&others[start], start);
    // The cluster itself, which counts as infinitely far, fills up the last lanes.
    const int last[] = {*(start + kLane < count ? &others[start + kLane] : &cluster)...};
    take_from(last, start);
    return {two_nearest(), {bounds, others.size()}};
  }

 private:
  static constexpr int kLanes = sizeof...(kLane);
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  // `VectorOf` counts 64-bit words, so half as many hold an int for each lane.
  using Doubles = typename VectorOf<double, kLanes>::Type;
  using Slots = typename VectorOf<int, kLanes / 2>::Type;
  using Words = typename VectorOf<std::int64_t, kLanes>::Type;

  // The values of each lane's pair, by component.
  struct PairValues {
    const double* pairs[kLanes];

    [[gnu::always_inline]] Doubles operator[](int j) const { return Doubles{pairs[kLane][j]...}; }
  };

  // Makes each lane's `BoundedCluster`, writes it to `bounds`, and adds it to the two nearest. The
  // lane of `cluster` itself gets an infinite bound.
  void take(const Words& slots, const PairValues& values, int cluster, BoundedCluster* bounds) {
    const Words is_other = slots != std::int64_t{cluster};
    const Doubles lowest =
        is_other ? Doubles{} + BoundedCluster::kLowestBound : Doubles{} + kInfinity;
    const Doubles bound = lower_bound_.of(values, width_);
    const Words high_bits = Words(bound > lowest ? bound : lowest) & ~BoundedCluster::kClusterBits;
    const Words words = high_bits | (slots & is_other);
    std::memcpy(static_cast<void*>(bounds), &words, sizeof words);
    add(Doubles(words));
  }

  // As `TwoNearest::add`, in each lane.
  void add(const Doubles& next) {
    const Doubles loser = first_ > next ? first_ : next;
    second_ = second_ < loser ? second_ : loser;
    first_ = first_ < next ? first_ : next;
  }

  // Merges into each lane i the two nearest of lane i XOR kDistance.
  template <int kDistance>
  void fold() {
    const Doubles second{second_[kLane ^ kDistance]...};
    add(Doubles{first_[kLane ^ kDistance]...});
    second_ = second_ < second ? second_ : second;
  }

  TwoNearest two_nearest() {
    static_assert(kLanes == 2 || kLanes == 4);
    if constexpr (kLanes == 4) fold<2>();
    fold<1>();
    return {BoundedCluster::with_bits_of(first_[0]), BoundedCluster::with_bits_of(second_[0])};
  }

  LowerBound lower_bound_;
  Width width_;
  Doubles first_ = Doubles{} + kInfinity;
  Doubles second_ = first_;
};

}  // namespace exactune::clustering

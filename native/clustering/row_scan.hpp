// The inner loop of the search for near clusters: lower bounds on one cluster's pairs with many.
#pragma once

#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include "clustering/bounded_cluster.hpp"
#include "runtime/vectors.hpp"

namespace exactune::clustering {

// A lower bound on any mix in a cell. Each component has at least its least weight, and the rest of
// the weight goes to a value no lower than the lowest.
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

// Bounds one pair in each lane of a vector, and keeps each lane's two nearest clusters.
//
// A function that returns a vector must be inlined, since how it would do so depends on the
// instruction set.
template <class Width, int... kLane>
class RowScanner {
 public:
  RowScanner(const LowerBound& lower_bound, Width width, std::integer_sequence<int, kLane...>)
      : lower_bound_(lower_bound), width_(width) {}

  // `pair_with` points to the cluster's values with another, or to any with itself. `bounds` has
  // room for a vector more than `others`.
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

  using Doubles = typename VectorOf<double, kLanes>::Type;
  using Slots = typename VectorOf<int, kLanes / 2>::Type;
  using Words = typename VectorOf<std::int64_t, kLanes>::Type;

  // The values of each lane's pair, by component.
  struct PairValues {
    const double* pairs[kLanes];

    [[gnu::always_inline]] Doubles operator[](int j) const { return Doubles{pairs[kLane][j]...}; }
  };

  // Makes each lane's `BoundedCluster`, as the double with the same bits.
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

  // Each lane takes in the lane at this distance.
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

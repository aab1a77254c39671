#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "clustering/model.hpp"

namespace exactune::clustering {

// A cluster and a lower bound on its distance from another, in one word that is ordered as the
// bound is. So a scan for the nearest needs no branch, which matters since the order of the values
// is too random to predict. The cluster takes the place of the bound's last bits.
class BoundedCluster {
 public:
  static constexpr std::int64_t kClusterBits = 0xffff;
  static_assert(3 * kMaxPoints < kClusterBits, "every slot fits");
  // No distance is negative, so a bound can be raised to about 0. The words are compared as doubles
  // too, and some programs tell the processor to read smaller ones as 0.
  static constexpr double kLowestBound = std::numeric_limits<double>::min();

  // No cluster, at an infinite distance.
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

// The two nearest in a row of the table.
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
  // In the order of the list, and valid until the next scan. If the list holds the cluster itself,
  // its bound is infinite.
  std::span<BoundedCluster> bounds;

  // Those whose bound is at most `reach`, which is finite. This overwrites `bounds`.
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

}  // namespace exactune::clustering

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
  // No cluster, at an infinite distance.
  BoundedCluster() = default;
  // No distance is negative, so a bound that is can be raised to 0.
  BoundedCluster(int cluster, double bound) {
    const auto bits = std::bit_cast<std::int64_t>(bound);
    word_ = (std::max<std::int64_t>(bits, 0) & ~kClusterBits) | cluster;
  }

  int cluster() const { return static_cast<int>(word_ & kClusterBits); }
  double bound() const { return std::bit_cast<double>(word_ & ~kClusterBits); }

  friend BoundedCluster lesser(BoundedCluster a, BoundedCluster b) {
    a.word_ = std::min(a.word_, b.word_);
    return a;
  }
  friend BoundedCluster greater(BoundedCluster a, BoundedCluster b) {
    a.word_ = std::max(a.word_, b.word_);
    return a;
  }

 private:
  static constexpr std::int64_t kClusterBits = 0xffff;
  static_assert(3 * kMaxPoints < kClusterBits, "every slot fits");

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

}  // namespace exactune::clustering

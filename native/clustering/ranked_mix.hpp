// Ranks the distances of a mix of metrics, so that the plain run can link the ranks.
#pragma once

#include "clustering/model.hpp"
#include "geometry/linear_algebra.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

// The exact order of the mixed distances: for each pair of points, the weighted sum of its
// distances under each metric. The sums are too wide to store, so they are sorted by their leading
// bits in floats, and only near ties are compared exactly. An entry is an index into each
// component's distances.
class RankedMix {
 public:
  RankedMix(const Example& example, const Row& weights, Interrupts& interrupts);

  // Each sum's rank, by entry. Equal sums have equal ranks.
  std::span<const std::int64_t> ranks() const { return ranks_; }
  // The exact sum that has this rank.
  Integer distance(std::size_t rank) const;
  // The number of sums that are at most `height`, which are those of a lower rank.
  std::int64_t count_up_to(const Ratio& height) const;

 private:
  // An entry's sum in floats, up to a common factor, and then exactly.
  double estimate(std::size_t entry) const;
  Integer sum(std::size_t entry) const;
  std::strong_ordering compare(std::size_t a, std::size_t b) const;

  const Example& example_;
  const Row& weights_;
  std::vector<double> float_weights_;
  // The entries by rising sum. Each key has the sum's leading bits above the entry's bits.
  std::vector<std::uint64_t> keys_;
  std::vector<std::int64_t> ranks_;
};

}  // namespace exactune::clustering

// Ranks the distances of a mix of metrics, so that the plain run can link the ranks.
#pragma once

#include "clustering/model.hpp"
#include "geometry/linear_algebra.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

// The exact order of the weighted sums of an example's distances, which are too wide to store.
class RankedMix {
 public:
  RankedMix(const Example& example, const Row& weights, Interrupts& interrupts);

  // Each sum's rank, in SciPy's condensed order. Equal sums have equal ranks.
  std::span<const std::int64_t> ranks() const { return ranks_; }
  Integer distance(std::size_t rank) const;

 private:
  double estimate(std::size_t entry) const;
  Integer sum(std::size_t entry) const;
  std::strong_ordering compare(std::size_t a, std::size_t b) const;

  const Example& example_;
  const Row& weights_;
  std::vector<double> float_weights_;
  // The keys to sort by. Each has a sum's leading bits, and then its entry.
  std::vector<std::uint64_t> keys_;
  std::vector<std::int64_t> ranks_;
};

}  // namespace exactune::clustering

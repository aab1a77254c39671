// Turns counts of errors into the exact loss of all examples together.
#pragma once

#include <vector>

#include "clustering/loss.hpp"

namespace exactune::clustering {

// The loss over all pools. A pool is a set of examples whose counts are added up: each example by
// itself for a mean, and all examples of one weight for the pooled F1.
class PooledLoss {
 public:
  // A true pair is two points with the same label.
  struct Pool {
    Integer weight;
    std::int64_t labelled_points;
    std::int64_t true_pairs;
    // Under the pooled F1, the true pairs whose points lie in different examples. Every setting
    // misses them, and `true_pairs` leaves them out.
    std::int64_t pairs_across;
  };

  // A loss, or a bound on one.
  struct Score {
    // Each pool's exact fraction, and the overall loss in floats.
    std::vector<Share> by_pool;
    double loss;
  };

  PooledLoss(LossKind kind, std::vector<Pool> pools);

  std::size_t size() const { return pools_.size(); }
  bool counts_points() const { return kind_ == LossKind::hamming; }

  // The loss from each pool's errors. A pool is open if its counts are only lower bounds, and the
  // result is then a lower bound too.
  Score score(const std::vector<Errors>& errors, const std::vector<char>& is_open) const;
  // The sign of one loss less the other, exactly.
  int compare(const Score& a, const Score& b) const;
  // The overall loss: the weighted mean of the pools' fractions or, for the pooled F1, the weighted
  // sum of their numerators over that of their denominators.
  Ratio exact(const Score& score) const;

 private:
  // One pool's loss as a fraction.
  Share share(const Pool& pool, Errors errors, bool is_open) const;

  LossKind kind_;
  std::vector<Pool> pools_;
  Integer total_weight_;
  std::vector<double> float_weights_;
  // Whether no weight is so small beside the others that floats lose it.
  bool floats_serve_ = true;
};

}  // namespace exactune::clustering

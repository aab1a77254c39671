#include "classification/metric.hpp"

#include <algorithm>

namespace exactune::classification {

Metric::Metric(const Row& totals, std::vector<Row> gains, std::vector<Row> sizes)
    : gains_(std::move(gains)), sizes_(std::move(sizes)), is_a_mean_(is_a_ratio()) {
  for (const Integer& total : totals) {
    totals_.push_back(total.to_int128());
    present_ += total.sign();
  }
  for (const Row& row : sizes_) {
    is_a_mean_ &= std::ranges::count(row, row.front()) == classes();
  }
}

std::vector<Row> Metric::excess_over(const Ratio& level) const {
  std::vector<Row> excess = gains_;
  for (int label = 0; label < classes() && !is_a_mean_; ++label) {
    for (int predicted = 0; predicted < classes(); ++predicted) {
      excess[label][predicted] =
          gain(label, predicted) * level.denominator - size(label, predicted) * level.numerator;
    }
  }
  return excess;
}

Statistics Metric::empty_statistics() const {
  const std::vector<Count> zeros(is_a_ratio() ? 0 : classes());
  return {0, 0, zeros, zeros};
}

void Metric::fold(Confusion& confusion, Statistics& statistics) const {
  confusion.drain([&](int label, int predicted, Count weight) {
    if (is_a_ratio()) {
      statistics.gain += gain(label, predicted) * weight;
      statistics.size += size(label, predicted) * weight;
    } else {
      statistics.positives[predicted] += weight;
      if (label == predicted) statistics.hits[label] += weight;
    }
  });
}

Ratio Metric::merit(const Statistics& statistics) const {
  if (is_a_ratio()) return {statistics.gain, statistics.size};
  // A class's F1 is 2 hits / (its rows + its predicted positives). A class with neither is left
  // out.
  Ratio sum;
  int counted = 0;
  for (int label = 0; label < classes(); ++label) {
    if (const Count size = totals_[label] + statistics.positives[label]; size > 0) {
      sum = sum_of(sum, {2 * statistics.hits[label], size});
      ++counted;
    }
  }
  return {sum.numerator, sum.denominator * counted};
}

Ratio Metric::ideal_merit() const {
  if (!is_a_mean_) return {1};
  // The numerator and the denominator are both sums over the true classes.
  Ratio merit{0, 0};
  for (int label = 0; label < classes(); ++label) {
    merit.numerator += std::ranges::max(gains_[label]) * totals_[label];
    merit.denominator += size(label, 0) * totals_[label];
  }
  return merit;
}

}  // namespace exactune::classification

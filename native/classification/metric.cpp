#include "classification/metric.hpp"

#include <algorithm>
#include <cmath>

namespace exactune::classification {

namespace {

// The correlation has a square root in it, so it is defined as cut off after 18 decimals.
constexpr std::int64_t kCorrelationUnits = 1'000'000'000'000'000'000;

Ratio correlation(Integer tn, Integer fp, Integer fn, Integer tp) {
  const Integer top = (tp * tn - fp * fn) * kCorrelationUnits;
  if (top.sign() == 0) return {0};
  const Integer square = top * top / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn));
  // One step of Newton's method from the root in floats ends at the whole root or just above it.
  Integer root = static_cast<std::int64_t>(std::sqrt(square.to_double())) + 1;
  root = (root + square / root) / 2;
  while (root * root > square) root += -1;
  return {root * top.sign(), kCorrelationUnits};
}

}  // namespace

Metric::Metric(const Row& totals, std::vector<Row> gains, std::vector<Row> sizes,
               bool is_a_correlation, std::vector<Row> requirements)
    : gains_(std::move(gains)),
      sizes_(std::move(sizes)),
      requirements_(std::move(requirements)),
      is_a_mean_(is_a_ratio()),
      is_a_correlation_(is_a_correlation) {
  for (const Integer& total : totals) {
    totals_.push_back(total.to_int128());
    present_ += total.sign();
  }
  for (const Row& row : sizes_) {
    is_a_mean_ &= std::ranges::count(row, row.front()) == classes();
  }
}

Integer Metric::greatest_size() const {
  Integer greatest = 1;
  for (const Row& row : sizes_) greatest = std::max(greatest, std::ranges::max(row));
  return greatest;
}

bool Metric::allows(const Flagged& flagged) const {
  return std::ranges::all_of(requirements_, [&](const Row& form) {
    return (form[0] + form[1] * flagged[0] + form[2] * flagged[1]).sign() >= 0;
  });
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
  const std::vector<Count> zeros(is_macro_f1() ? classes() : 0);
  return {0, 0, zeros, zeros};
}

void Metric::fold(Confusion& confusion, Statistics& statistics) const {
  confusion.drain([&](int label, int predicted, Count weight) {
    if (classes() == 2 && predicted == 1) statistics.flagged[label] += weight;
    if (is_a_ratio()) {
      statistics.gain += gain(label, predicted) * weight;
      statistics.size += size(label, predicted) * weight;
    } else if (is_macro_f1()) {
      statistics.positives[predicted] += weight;
      if (label == predicted) statistics.hits[label] += weight;
    }
  });
}

Ratio Metric::merit(const Statistics& statistics) const {
  if (is_a_correlation_) return merit(statistics.flagged);
  if (is_a_ratio()) return {statistics.gain, statistics.size.sign() ? statistics.size : 1};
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

Ratio Metric::merit(const Flagged& flagged) const {
  const Count fp = flagged[0], tp = flagged[1], tn = totals_[0] - fp, fn = totals_[1] - tp;
  if (is_a_correlation_) return correlation(tn, fp, fn, tp);
  if (is_macro_f1()) return merit(Statistics{0, 0, {tn, tp}, {tn + fn, fp + tp}});
  const auto sum = [&](const std::vector<Row>& table) {
    return table[0][0] * tn + table[0][1] * fp + table[1][0] * fn + table[1][1] * tp;
  };
  return merit(Statistics{sum(gains_), sum(sizes_), {}, {}});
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

#pragma once

#include <array>
#include <cmath>

#include "pricing/demand.hpp"

namespace exactune::pricing {

inline constexpr int kBins = 32;

// The most that some buyers can earn the seller, at each edge of a histogram's bins. Between two
// edges they earn no more than the straight line gives.
struct ProfitCurve {
  std::array<double, kBins + 1> profits;
  // The slope per bin, from the profit if all buy to the profit if none does.
  double chord;
  // No term of the curve is larger.
  double magnitude;

  // Where the lowest line over the curve starts, if it rises by `slope` in each bin.
  double start_of_line(double slope) const {
    double start = -kInfinity;
    for (int edge = 0; edge <= kBins; ++edge) start = std::max(start, profits[edge] - edge * slope);
    return start;
  }
};

// The weights of buyers, by the amount of one direction at which they stop buying it.
class Histogram {
 public:
  Histogram() = default;
  explicit Histogram(Span span)
      : least_(span.least_amount()),
        bins_per_amount_(kBins / static_cast<double>(span.most_amount() - least_)) {}

  Money least() const { return least_; }
  double bins_per_amount() const { return bins_per_amount_; }
  bool is_empty() const { return is_empty_; }

  // The buyer buys up to the position `last`. The span must reach both sides of it.
  void add(Money last, double weight) {
    const double place = static_cast<double>(((last + 1) >> 1) - least_);
    bins_[std::min(static_cast<int>(place * bins_per_amount_), kBins - 1)] += weight;
    is_empty_ = false;
  }

  ProfitCurve profits(Money cost) const {
    // At the edge between two bins, the weight that still buys lies between these sums.
    std::array<double, kBins + 3> from_bin{};
    for (int bin = kBins - 1; bin >= 0; --bin) from_bin[bin + 1] = from_bin[bin + 2] + bins_[bin];
    const double total = from_bin[0] = from_bin[1];

    const double bin_width = 1 / bins_per_amount_;
    const auto least_margin = static_cast<double>(least_ - cost);
    ProfitCurve curve;
    for (int edge = 0; edge <= kBins; ++edge) {
      const double margin = least_margin + edge * bin_width;
      curve.profits[edge] = std::max(margin * from_bin[edge], margin * from_bin[edge + 2]);
    }
    curve.chord = -total * least_margin / kBins;
    curve.magnitude = total * (std::abs(least_margin) + kBins * bin_width);
    return curve;
  }

 private:
  Money least_ = 0;
  double bins_per_amount_ = 0;
  bool is_empty_ = true;
  std::array<double, kBins> bins_{};
};

}  // namespace exactune::pricing

// Two shortcuts for class weights, where the choice between two classes depends only on the ratio
// of their weights.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "geometry/polytope.hpp"

namespace exactune::classification {

// A lower bound on how far any class weights fall short of the best case. `LinearRelaxation` does
// the same for blends.
//
// The comparisons between two classes all turn on the ratio of the two weights. A histogram of the
// ratios at which they flip shows the least that those comparisons lose together.
class RatioRelaxation {
 public:
  explicit RatioRelaxation(int classes) : classes_(classes), by_pair_(classes * classes) {}

  void clear();
  // Adds a row that pays the penalty where the rival class's weighted score is greater than the
  // favourite's.
  void add(double penalty, int favourite, double own_score, int rival, double rival_score);
  double least() const;

 private:
  struct Comparison {
    // The earlier class's score over the later one's. Rounding keeps a strict order true.
    double ratio;
    // The penalty, negated if the later class is the favourite.
    double penalty;
  };

  static double least_of(const std::vector<Comparison>& comparisons);

  int classes_;
  std::vector<std::vector<Comparison>> by_pair_;
};

// Remembers which of two classes wins a row on a region. The winner depends only on the ratio of
// the row's two scores, and changes twice at most as that ratio rises. So a few rows decide it for
// the rest.
class RatioMemo {
 public:
  // The ratio is a correctly rounded quotient, so a strict order in floats is a true one.
  Side side(double ratio, auto work_out) {
    for (const Side known : {Side::both, Side::positive, Side::negative}) {
      const auto [least, most] = seen_[static_cast<int>(known)];
      if (least < ratio && ratio < most) return known;
      // Zero and infinity are never the result of rounding.
      if ((ratio == 0 && least == 0) || (ratio == kInfinity && most == kInfinity)) return known;
    }
    const Side found = work_out();
    auto& [least, most] = seen_[static_cast<int>(found)];
    least = std::min(least, ratio);
    most = std::max(most, ratio);
    return found;
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  struct Seen {
    double least = kInfinity, most = -kInfinity;
  };
  // For each `Side`, the range of the ratios that have had it.
  std::array<Seen, 4> seen_;
};

}  // namespace exactune::classification

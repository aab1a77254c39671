#pragma once

#include <array>
#include <limits>
#include <vector>

#include "geometry/polytope.hpp"

namespace exactune::classification {

// How much of a best case is lost under any class weights, as `LinearRelaxation` is for blends.
//
// The contests between two classes all turn on one number, the ratio of the two weights. A
// histogram of the ratios at which they turn shows the least that those contests lose together.
class RatioRelaxation {
 public:
  explicit RatioRelaxation(int classes) : classes_(classes), by_pair_(classes * classes) {}

  void clear();
  // The stake is lost where the rival's weighted score is greater than the favourite's.
  void add(double penalty, int favourite, double own_score, int rival, double rival_score);
  double least() const;

 private:
  struct Comparison {
    // The earlier class's score over the later one's. Rounding keeps a strict order true.
    double ratio;
    // Negative if the later class is the favourite.
    double penalty;
  };

  static double least_of(const std::vector<Comparison>& comparisons);

  int classes_;
  std::vector<std::vector<Comparison>> by_pair_;
};

// Under class weights, which of two classes wins a row on a region depends only on the ratio of its
// two scores, and it changes twice at most as that ratio rises. So a few rows speak for the rest.
class RatioMemo {
 public:
  // The ratio is a correctly rounded quotient, so a strict order in floats is a true one.
  Side side(double ratio, auto work_out) {
    for (const Side known : {Side::both, Side::positive, Side::negative}) {
      const auto [least, most] = seen_[static_cast<int>(known)];
      if (least < ratio && ratio < most) return known;
      // These two are never the result of rounding.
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
  // By side.
  std::array<Seen, 4> seen_;
};

}  // namespace exactune::classification

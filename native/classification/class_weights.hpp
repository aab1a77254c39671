// Two shortcuts for class weights, where the choice between two classes depends only on the ratio
// of their weights. With positive scores s and weights w, class a beats class b on a row just when
// s_a / s_b > w_b / w_a. The left side is called the row's ratio.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "geometry/polytope.hpp"

namespace exactune::classification {

// A lower bound on how far any class weights fall short of the best case, in which each row gets
// its favourite class. `LinearRelaxation` does the same for blends.
//
// For each pair of classes, the weights set one threshold on the rows' ratios. A histogram of the
// ratios shows the least that those rows lose under any threshold.
class RatioRelaxation {
 public:
  explicit RatioRelaxation(int classes) : classes_(classes), by_pair_(classes * classes) {}

  void clear();
  // Adds a row that pays the penalty where the rival class's weighted score is greater than the
  // favourite's.
  void add(double penalty, int favourite, double own_score, int rival, double rival_score);
  // A total of penalties that all weights pay at least.
  double least() const;

 private:
  struct Comparison {
    // The score of the class with the lower number over the other's. Rounding may make two ratios
    // equal, but never reverses them.
    double ratio;
    // The penalty, negated if the later class is the favourite.
    double penalty;
  };

  static double least_of(const std::vector<Comparison>& comparisons);

  int classes_;
  // Indexed by earlier * classes_ + later.
  std::vector<std::vector<Comparison>> by_pair_;
};

// Remembers which of two classes wins a row on a region. As the row's ratio rises, the answer goes
// from the second class, through undecided, to the first. So a ratio between two with the same
// answer has that answer too, and a few rows decide the rest.
class RatioMemo {
 public:
  // The sign of the first class's lead, or `Side::both` if that is undecided. `work_out` is called
  // for it unless earlier rows tell. The ratio must be a correctly rounded quotient, so that a
  // strict order in floats is a true one.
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

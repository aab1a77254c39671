#pragma once

#include <array>
#include <limits>

#include "geometry/polytope.hpp"

namespace exactune::classification {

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

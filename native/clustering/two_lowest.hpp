#pragma once

#include <algorithm>
#include <limits>

namespace exactune::clustering {

// The two lowest values in a row of the table, and the cluster that holds the first.
struct TwoLowest {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  int holder = -1;
  double first = kInfinity;
  double second = kInfinity;

  // Takes in one value. It has no branch, since the order of the values is too random to predict.
  void add(int cluster, double value) {
    holder ^= (holder ^ cluster) & -int{value < first};
    second = std::min(std::max(value, first), second);
    first = std::min(value, first);
  }
};

}  // namespace exactune::clustering

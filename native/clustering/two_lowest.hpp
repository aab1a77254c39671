#pragma once

#include <limits>

namespace exactune::clustering {

// The two lowest values in a row of the table, and the cluster that holds the first.
class TwoLowest {
 public:
  void add(int cluster, double value) {
    const Lanes values{value, value};
    const auto number = static_cast<double>(cluster);
    holder_ = values < first_ ? Lanes{number, number} : holder_;
    const Lanes loser = values > first_ ? values : first_;
    second_ = loser < second_ ? loser : second_;
    first_ = first_ < values ? first_ : values;
  }

  // It is -1 until a value is added.
  int holder() const { return static_cast<int>(holder_[0]); }
  double first() const { return first_[0]; }
  double second() const { return second_[0]; }

 private:
  // Both lanes hold the same. On plain doubles the compiler makes branches, and the order of the
  // values is too random to predict.
  using Lanes [[gnu::vector_size(16)]] = double;
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  Lanes holder_{-1, -1};
  Lanes first_{kInfinity, kInfinity};
  Lanes second_{kInfinity, kInfinity};
};

}  // namespace exactune::clustering

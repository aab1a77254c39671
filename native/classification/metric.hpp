// The metrics of classification, as exact functions of a weighted confusion matrix.
//
// A row is one example, and its label is its true class. (The type `Row` is unrelated: it is a
// vector of exact integers.) The merit is the metric's value, signed so that higher is better.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "geometry/linear_algebra.hpp"

namespace exactune::classification {

// The merit of what cannot happen.
inline constexpr double kNever = -std::numeric_limits<double>::infinity();
// A sum of losses times this factor is a true lower bound, despite the rounding in sums of up to
// 2^32 doubles.
inline constexpr double kSafeShare = 1 - 0x1p-18;

// A weight of rows. Weights that were floats make whole numbers too long for 64 bits.
using Count = Int128;

// For two classes, the weight of each true class's rows that get the second class: the false
// positives, and then the true ones.
using Flagged = std::array<Count, 2>;

// The merit of what fails a requirement. Python knows it as `UNMET_MERIT`.
inline Ratio unmet_merit() { return {-power_of_two(400)}; }

// A row as a metric sees it: its true class and its weight.
struct Labelled {
  int label;
  Count weight;
};

// The sufficient statistics of some classified rows: all that a metric needs to know of them.
struct Statistics {
  // For a metric that is a ratio, the numerator and the denominator.
  Integer gain, size;
  // For macro-F1, the weight of each class's true positives, and of all rows predicted to be in it.
  std::vector<Count> hits, positives;
  // Kept for two classes, under any metric.
  Flagged flagged{};
};

// A weighted confusion matrix that is quick to fill and to empty, however many classes there are.
class Confusion {
 public:
  explicit Confusion(int classes) : classes_(classes), cells_(classes * classes) {}

  // Counts a row, whose weight must be positive.
  void add(const Labelled& row, int predicted) {
    const int cell = row.label * classes_ + predicted;
    if (cells_[cell] == 0) filled_.push_back(cell);
    cells_[cell] += row.weight;
  }

  // Passes each filled cell's true class, predicted class and weight to `take`, and empties it.
  void drain(auto take) {
    for (const int cell : filled_) {
      take(cell / classes_, cell % classes_, cells_[cell]);
      cells_[cell] = 0;
    }
    filled_.clear();
  }

 private:
  int classes_;
  std::vector<Count> cells_;
  // The indices of the cells that are not 0.
  std::vector<int> filled_;
};

// A score of all rows together. A metric is macro-F1, the mean of the classes' F1 scores;
// Matthews' correlation of two classes; or a ratio of two sums. To those sums each row adds a gain
// and a size, which depend on its true and its predicted class, times its weight. The sum of the
// sizes is positive, except that for two classes it may be 0, and then so is the ratio.
//
// For accuracy, the gain is 1 for a correct row and the size is always 1. For one class's F1, a
// true positive has a gain and a size of 2, and a false positive or negative has a size of 1.
class Metric {
 public:
  // Takes the total weight of each true class, and two tables indexed by true and predicted class.
  // The tables are empty for macro-F1 and the correlation. Each requirement is a constant and a
  // slope for each entry of `Flagged`, whose sum must be at least 0. Only `Threshold` heeds those.
  Metric(const Row& totals, std::vector<Row> gains, std::vector<Row> sizes, bool is_a_correlation,
         std::vector<Row> requirements);

  int classes() const { return static_cast<int>(totals_.size()); }
  Count total(int label) const { return totals_[label]; }
  // The number of classes that have any rows.
  int present() const { return present_; }
  bool is_a_ratio() const { return !gains_.empty(); }
  bool is_a_correlation() const { return is_a_correlation_; }
  bool is_macro_f1() const { return !is_a_ratio() && !is_a_correlation_; }
  // Whether the metric is a ratio whose sizes add up to the same, whatever is predicted.
  bool is_a_mean() const { return is_a_mean_; }
  const Integer& gain(int label, int predicted) const { return gains_[label][predicted]; }
  const Integer& size(int label, int predicted) const { return sizes_[label][predicted]; }
  // Gains and sizes that are divided by this stay within the range of floats.
  Integer greatest_size() const;
  const std::vector<Row>& requirements() const { return requirements_; }
  bool allows(const Flagged& flagged) const;

  // For each true and predicted class, gain - level * size, times the level's denominator. The
  // rows' sum of this excess is positive just when the ratio exceeds `level`. Dinkelbach's
  // iteration maximises the sum, takes the ratio reached as the next level, and repeats. For a mean
  // the level changes no choice, so the gains themselves are returned.
  std::vector<Row> excess_over(const Ratio& level) const;

  Statistics empty_statistics() const;
  // Adds the rows of a confusion matrix to the statistics, and empties the matrix.
  void fold(Confusion& confusion, Statistics& statistics) const;
  Ratio merit(const Statistics& statistics) const;
  Ratio merit(const Flagged& flagged) const;
  // The merit if every row gets its best class. For a metric that is no mean, this is 1.
  Ratio ideal_merit() const;

 private:
  std::vector<Count> totals_;
  std::vector<Row> gains_, sizes_, requirements_;
  int present_ = 0;
  bool is_a_mean_, is_a_correlation_;
};

// Arithmetic on fractions with positive denominators, which are not reduced.
inline std::strong_ordering order_of(const Ratio& a, const Ratio& b) {
  if (a.denominator == b.denominator) return a.numerator <=> b.numerator;
  return a.numerator * b.denominator <=> b.numerator * a.denominator;
}

inline Ratio sum_of(const Ratio& a, const Ratio& b) {
  if (b.numerator.sign() == 0) return a;
  return {a.numerator * b.denominator + b.numerator * a.denominator, a.denominator * b.denominator};
}

inline double as_double(const Ratio& ratio) {
  return approximate_ratio(ratio.numerator, ratio.denominator);
}

// The members that `UndecidedObjective` asks of a family about its scores.
struct ScoredByMerit {
  using Score = Ratio;
  static int compare(const Ratio& a, const Ratio& b) {
    const std::strong_ordering order = order_of(a, b);
    return (order > 0) - (order < 0);
  }
  static double in_floats(const Ratio& score) { return as_double(score); }
  static Ratio exact(const Ratio& score) { return score; }
};

}  // namespace exactune::classification

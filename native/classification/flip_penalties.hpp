// What a row costs the bound if it flips from its best class to another. The relaxations add these
// penalties up, to show that no single point of a region gives every row its best class.
#pragma once

#include <algorithm>
#include <span>

#include "classification/metric.hpp"

namespace exactune::classification {

// The least that a row takes off a region's best case by getting one class and not another.
//
// The merit is the metric's value, signed so that higher is better. Under a mean, such as accuracy,
// each row adds a gain that depends on its true and its predicted class, and the penalties are
// differences of gains. Macro-F1 is not a sum over the rows, but each missed hit and each false
// positive costs at least its slope at the flattest of the region's possible counts.
class FlipPenalties {
 public:
  // The classes that a row may still get. Under a mean they fall by gain, and under macro-F1 the
  // true class comes first if it is among them.
  using Options = std::span<const std::uint8_t>;

  explicit FlipPenalties(const Metric& metric);

  // Whether the metric has penalties. Only a mean and macro-F1 have any.
  bool exist() const { return !differences_.empty() || metric_.is_macro_f1(); }
  // Prepares the penalties for a region. `settled` counts the rows whose class is decided.
  // `open_positives` has, for each class, the weight of the undecided rows that may get it. If that
  // is not known yet, the list is empty and macro-F1 has no penalties.
  void focus(const Statistics& settled, const std::vector<double>& open_positives);

  // What a row loses unless it gets the first of its classes. The penalty may be negative.
  double of(const Labelled& row, Options options) const {
    const double weight = static_cast<double>(row.weight);
    const std::size_t classes = metric_.classes(), first = options[0];
    if (!differences_.empty()) {
      return weight * differences_[(row.label * classes + first) * classes + options[1]];
    }
    // What the first class costs, compared with leaving the row out. A hit has a negative cost.
    const double own = options[0] == row.label ? -misses_[first] : false_positives_[first];
    return weight * (cheapest_false_positive(options.subspan(1)) - own);
  }

  // Under macro-F1, the least that a row loses as a false positive if it cannot get its true class.
  double of_a_wrong(const Labelled& row, Options options) const {
    return static_cast<double>(row.weight) * cheapest_false_positive(options);
  }

  // The loss, in the penalties' units, that lowers the merit of these statistics by 1.
  double per_merit(const Statistics& statistics) const;
  // An upper bound on the merit of these statistics after a loss in the penalties' units.
  Ratio merit_after(Statistics statistics, double loss) const;

 private:
  double cheapest_false_positive(Options options) const {
    double least = false_positives_[options[0]];
    for (const int option : options) least = std::min(least, false_positives_[option]);
    return least;
  }

  const Metric& metric_;
  // Under a mean, the difference of two gains, indexed by the true class and the two predicted
  // ones. Empty otherwise, or if there are too many classes.
  std::vector<double> differences_;
  // For each class, the penalties of a missed hit and of a false positive, per unit of weight.
  std::vector<double> misses_, false_positives_;
};

}  // namespace exactune::classification

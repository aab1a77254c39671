// Finds or bounds the best cut between two classes, under any metric and requirements.
//
// A row above the cut is flagged. The metric and the requirements depend only on the flagged weight
// of each true class, so one sweep over the places tries every cut. The merit is the metric's
// value, signed so that higher is better, and a place is a gap in which the cut may fall.
#pragma once

#include "classification/cut_bounds.hpp"

namespace exactune::classification {

class Threshold {
 public:
  explicit Threshold(const Metric& metric);

  // The best place, exactly. Of equally good ones it takes the lowest, and raises that while no
  // true positive is lost. If no place meets the requirements, the merit is `unmet_merit()`.
  Cuts best(const SortedRows& sorted, Interrupts& interrupts) const;

  // As `CutBounds::limits`. If no place can meet the requirements, none is left.
  CutLimits limits(const std::vector<RangeEnd>& ends, Span span, const Statistics& settled,
                   double floor) const;

 private:
  // All flagged weights from `least` to `most`, class by class.
  struct Box {
    Flagged least, most;
  };
  // `floor` is `kNever` unless all of a box meets the requirements, and `ceiling` is if none does.
  struct Merits {
    double floor, ceiling;
  };
  // A requirement in floats. Its slack is the constant plus the slopes times the flagged weights.
  struct HalfPlane {
    double constant;
    std::array<double, 2> slopes;
    // A slack that is below 0 is at most minus this.
    double unit;
  };
  using Matrix = std::array<std::array<double, 2>, 2>;

  Merits merits_in(Box box) const;
  Merits merits_at(const Matrix& confusion) const;

  const Metric& metric_;
  // A ratio's tables in floats, by true and predicted class, divided by the greatest size.
  Matrix gains_{}, sizes_{};
  std::vector<HalfPlane> half_planes_;
};

}  // namespace exactune::classification

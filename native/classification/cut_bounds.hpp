// Bounds the score of the best cut points when each row's value is known only to lie in a range.
//
// The ends of all ranges are sorted, and a place is a gap between two of them, in which a cut may
// fall. A row whose range contains a cut is in doubt. If all such rows are lucky, and fall on their
// better side, the best cuts give a ceiling on the merit. If all are unlucky, they give a floor.
//
// The merit is the metric's value, signed so that higher is better. A metric is macro-F1 or a
// ratio: the rows' sum of gains over their sum of sizes, both by true and predicted class. A level
// is a merit to compare with.
#pragma once

#include <span>

#include "classification/sorted_rows.hpp"

namespace exactune::classification {

// One end of the range of a value that some rows share.
struct RangeEnd {
  double position;
  std::span<const Labelled> rows;
  // Whether this is the upper end. The rows may be below a cut that lies above their lower end, and
  // must be below one above their upper end.
  bool is_upper;
  // The number of the range, from 0, which both its ends have. It is named for the linear form
  // that gives the rows' value, which the caller knows by the same number.
  int form;
};

// What is known of the best cuts, whatever the rows' values are within their ranges.
struct CutLimits {
  // The best merit lies between these.
  double floor, ceiling;
  // For each cut, the places that it may have among the best cuts. Place p comes just before end p.
  std::vector<std::vector<Span>> places;
};

// Bounds the best cuts between three or more classes in floats, with their rounding errors added.
class CutBounds {
 public:
  explicit CutBounds(const Metric& metric);

  // The ends must be sorted. `spans` has the places that each cut may take, and `settled` the rows
  // whose classes no cut changes. `floor` is a merit that is known to be reached, or minus
  // infinity.
  CutLimits limits(const std::vector<RangeEnd>& ends, const std::vector<Span>& spans,
                   const Statistics& settled, double floor);

 private:
  CutLimits for_macro(double floor) const;
  CutLimits for_ratio(double floor);
  // The greatest excess that any cuts have, which is the rows' sum of gain - level * size, with the
  // rows in doubt all lucky or all unlucky. Fills `steps_below_` and `best_up_to_`.
  double greatest_excess(double level, bool is_lucky);
  std::vector<std::vector<Span>> places_reaching(double least_excess);
  // The least and the greatest sum of sizes with the cuts in these spans.
  std::pair<double, double> size_range(const std::vector<Span>& spans) const;
  // A bound on the rounding error of `greatest_excess`.
  double rounding_at(double level) const;

  const Metric& metric_;
  // The metric's gains and sizes are divided by this number, the greatest size, so that they stay
  // within the range of floats.
  Integer unit_;
  std::vector<std::vector<double>> gains_, sizes_;
  double largest_gain_ = 0, total_weight_ = 0;

  // The arguments of the present call of `limits`.
  const std::vector<RangeEnd>* ends_ = nullptr;
  const std::vector<Span>* spans_ = nullptr;
  const Statistics* settled_ = nullptr;

  // One row at one end of its range. The events are sorted as the ends are.
  struct Event {
    double weight;
    int label;
    bool is_upper;
  };
  std::vector<Event> events_;
  // For each place, how many events come before it.
  std::vector<std::size_t> events_before_;
  // Both are indexed by cut, and by place within the cut's span. The first is what the rows below
  // the place gain by being below the cut. The second is the greatest excess with the cut at that
  // place, if the later cuts are left out.
  std::vector<std::vector<double>> steps_below_, best_up_to_;
};

}  // namespace exactune::classification

// Bounds the score of the best cut points when each row's value is known only to lie in a range.
#pragma once

#include <span>

#include "classification/sorted_rows.hpp"

namespace exactune::classification {

// One end of the range of a value that some rows share.
struct RangeEnd {
  double position;
  std::span<const Labelled> rows;
  // Which end this is. The rows may be below a cut that lies above their lower end, and must be
  // below one above their upper end.
  bool is_upper;
  // The number, in `Signs`, of the form whose range this end belongs to.
  int form;
};

// What is known of the best cuts, whatever the rows' values are within their ranges.
struct CutLimits {
  // The best merit lies between these.
  double floor, ceiling;
  // For each cut, the places that it may have among the best cuts. Place p comes just before end p.
  std::vector<std::vector<Span>> places;
};

// Bounds the best cuts in floats, with their rounding errors added.
class CutBounds {
 public:
  explicit CutBounds(const Metric& metric);

  // The ends must be sorted. `floor` is a merit that is known to be reached, or minus infinity.
  CutLimits limits(const std::vector<RangeEnd>& ends, const std::vector<Span>& spans,
                   const Statistics& settled, double floor);

 private:
  CutLimits for_macro(double floor) const;
  CutLimits for_ratio(double floor);
  // The greatest sum of gains less `level` times sizes, if each row in doubt falls on its better
  // side, or else on its worse. Leaves each cut's own part in `own_`, and the sums up to each cut
  // in `before_`.
  double greatest_excess(double level, bool is_lucky);
  std::vector<std::vector<Span>> places_reaching(double least_excess);
  // The least and the greatest sum of sizes with the cuts in these spans.
  std::pair<double, double> size_range(const std::vector<Span>& spans) const;
  double rounding_at(double level) const;

  const Metric& metric_;
  // The tables are divided by this number, so that they stay within the range of floats.
  Integer unit_ = 1;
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
  // The sums of `greatest_excess`, by cut and by place within the cut's span.
  std::vector<std::vector<double>> own_, before_;
};

}  // namespace exactune::classification

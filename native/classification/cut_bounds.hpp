#pragma once

#include <span>

#include "classification/sorted_rows.hpp"

namespace exactune::classification {

// One end of the range of a value that some rows share.
struct RangeEnd {
  double position;
  std::span<const Labelled> rows;
  // Above its lower end the rows may be below a cut, and above its upper end they must be.
  bool is_upper;
  // Which value it is of.
  int form;
};

// What is known of the best cuts, whatever the rows' values are within their ranges.
struct CutLimits {
  // The best merit lies between these.
  double floor, ceiling;
  // By cut, the places that the best cuts may have. Place p comes just before end p.
  std::vector<std::vector<Span>> places;
};

// Bounds the best cuts in floats, with their rounding errors added.
class CutBounds {
 public:
  explicit CutBounds(const Metric& metric);

  // The ends are in order. `floor` is a merit that is known to be reached, or minus infinity.
  CutLimits limits(const std::vector<RangeEnd>& ends, const std::vector<Span>& spans,
                   const Statistics& settled, double floor);

 private:
  CutLimits for_macro(double floor) const;
  CutLimits for_ratio(double floor);
  // The greatest excess of the ratio over a level, if each row in doubt is lucky or else unlucky.
  // It leaves each cut's own part in `own_`, and the sums up to each cut in `before_`.
  double greatest_excess(double level, bool is_lucky);
  std::vector<std::vector<Span>> places_reaching(double least_excess);
  // The least and the greatest sum of sizes with the cuts in these spans.
  std::pair<double, double> size_range(const std::vector<Span>& spans) const;
  double rounding_at(double level) const;

  const Metric& metric_;
  // The tables are over this, so that they stay within the range of floats.
  Integer unit_ = 1;
  std::vector<std::vector<double>> gains_, sizes_;
  double largest_gain_ = 0, total_weight_ = 0;

  // What the present call was given.
  const std::vector<RangeEnd>* ends_ = nullptr;
  const std::vector<Span>* spans_ = nullptr;
  const Statistics* settled_ = nullptr;

  // One per row and end, in order.
  struct Event {
    double weight;
    int label;
    bool is_upper;
  };
  std::vector<Event> events_;
  // By place, how many events come before it.
  std::vector<std::size_t> events_before_;
  // By cut and place within its span.
  std::vector<std::vector<double>> own_, before_;
};

}  // namespace exactune::classification

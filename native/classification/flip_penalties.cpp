#include "classification/flip_penalties.hpp"

#include "search/linear_relaxation.hpp"

namespace exactune::classification {
namespace {

// The table of differences grows with the cube of the classes.
constexpr int kMostClasses = 64;
// A loss of 1 in macro-F1 is this many units.
constexpr std::int64_t kUnits = std::int64_t{1} << 40;

}  // namespace

FlipPenalties::FlipPenalties(const Metric& metric)
    : metric_(metric), misses_(metric.classes()), false_positives_(metric.classes()) {
  const int classes = metric.is_a_mean() && metric.classes() <= kMostClasses ? metric.classes() : 0;
  for (int label = 0; label < classes; ++label) {
    for (int better = 0; better < classes; ++better) {
      for (int worse = 0; worse < classes; ++worse) {
        differences_.push_back(
            (metric.gain(label, better) - metric.gain(label, worse)).to_double());
      }
    }
  }
}

// A class's F1 is 2 hits / size, where size = total + hits + false positives. So a hit adds
// 2 (size - hits) / size^2, and a false positive takes off 2 hits / size^2. The settled counts give
// the least numerators, and `most` the greatest size. The mean is over at most all classes.
// `kSafeShare` is just below 1, and keeps the penalties from being too high by rounding.
void FlipPenalties::focus(const Statistics& settled, const std::vector<double>& open_positives) {
  std::ranges::fill(misses_, 0);
  std::ranges::fill(false_positives_, 0);
  for (std::size_t label = 0; label < open_positives.size(); ++label) {
    const Count size = metric_.total(label) + settled.positives[label], hits = settled.hits[label];
    const double most = static_cast<double>(size) + open_positives[label];
    const double slope = size == 0 ? 0 : 2 * kSafeShare * kUnits / metric_.classes() / most / most;
    misses_[label] = slope * static_cast<double>(size - hits);
    false_positives_[label] = slope * static_cast<double>(hits);
  }
}

double FlipPenalties::per_merit(const Statistics& statistics) const {
  return metric_.is_a_ratio() ? statistics.size.to_double() : kUnits;
}

Ratio FlipPenalties::merit_after(Statistics statistics, double loss) const {
  if (!metric_.is_a_ratio()) {
    return sum_of(metric_.merit(statistics),
                  {-static_cast<std::int64_t>(loss * kSafeShare), kUnits});
  }
  statistics.gain = statistics.gain - rounded_up(loss);
  return metric_.merit(statistics);
}

}  // namespace exactune::classification

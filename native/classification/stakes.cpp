#include "classification/stakes.hpp"

#include "search/sure_loss.hpp"

namespace exactune::classification {
namespace {

// The table of differences grows with the cube of the classes.
constexpr int kMostClasses = 64;
// A loss of macro-F1 is in these fractions of 1.
constexpr std::int64_t kUnits = std::int64_t{1} << 40;

}  // namespace

Stakes::Stakes(const Metric& metric)
    : metric_(metric), misses_(metric.classes()), false_calls_(metric.classes()) {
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

// A class's F1 is 2 hits / (total + hits + false calls), and no more than all classes share the
// mean.
void Stakes::focus(const Tally& settled, const std::vector<double>& open_calls) {
  std::ranges::fill(misses_, 0);
  std::ranges::fill(false_calls_, 0);
  for (std::size_t label = 0; label < open_calls.size(); ++label) {
    const Count size = metric_.total(label) + settled.calls[label], hits = settled.hits[label];
    const double most = static_cast<double>(size) + open_calls[label];
    const double slope = size == 0 ? 0 : 2 * kSafeShare * kUnits / metric_.classes() / most / most;
    misses_[label] = slope * static_cast<double>(size - hits);
    false_calls_[label] = slope * static_cast<double>(hits);
  }
}

double Stakes::per_merit(const Tally& tally) const {
  return metric_.is_a_ratio() ? tally.size.to_double() : kUnits;
}

Ratio Stakes::merit_after(Tally tally, double loss) const {
  if (!metric_.is_a_ratio()) {
    return sum_of(metric_.merit(tally), {-static_cast<std::int64_t>(loss * kSafeShare), kUnits});
  }
  tally.gain = tally.gain - rounded_up(loss);
  return metric_.merit(tally);
}

}  // namespace exactune::classification

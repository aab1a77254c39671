#include "classification/threshold.hpp"

#include <algorithm>
#include <cmath>

namespace exactune::classification {
namespace {

// A formula of a few terms errs by less than this share of the sum of their sizes.
constexpr double kFormulaError = 0x1p-46;

// Most weights fit in 64 bits, from which the conversion is far quicker.
double in_floats(Count weight) {
  const auto low = static_cast<std::int64_t>(weight);
  return low == weight ? static_cast<double>(low) : static_cast<double>(weight);
}

}  // namespace

Threshold::Threshold(const Metric& metric) : metric_(metric) {
  if (metric.is_a_ratio()) {
    const Integer unit = metric.greatest_size();
    for (const int label : {0, 1}) {
      for (const int predicted : {0, 1}) {
        gains_[label][predicted] = approximate_ratio(metric.gain(label, predicted), unit);
        sizes_[label][predicted] = approximate_ratio(metric.size(label, predicted), unit);
      }
    }
  }
  for (const Row& form : metric.requirements()) {
    const Integer unit = std::max({abs(form[0]), abs(form[1]), abs(form[2]), Integer(1)});
    const auto scaled = [&](const Integer& entry) { return approximate_ratio(entry, unit); };
    half_planes_.push_back({scaled(form[0]), {scaled(form[1]), scaled(form[2])}, scaled(1)});
  }
}

Threshold::Merits Threshold::merits_at(const Matrix& confusion) const {
  double merit = 0, error = kFormulaError;
  const auto& [tn, fp] = confusion[0];
  const auto& [fn, tp] = confusion[1];
  if (metric_.is_a_ratio()) {
    double gain = 0, size = 0, terms = 0;
    for (const int label : {0, 1}) {
      for (const int predicted : {0, 1}) {
        const double weight = confusion[label][predicted];
        gain += gains_[label][predicted] * weight;
        terms += std::abs(gains_[label][predicted]) * weight;
        size += sizes_[label][predicted] * weight;
      }
    }
    if (size == 0) return {0, 0};
    merit = gain / size, error *= terms / size;
  } else if (metric_.is_macro_f1()) {
    // Without mistakes, a class that has no rows is left out of the mean.
    const double wrong = fp + fn;
    merit = wrong == 0 ? 1 : tp / (2 * tp + wrong) + tn / (2 * tn + wrong);
  } else if (const double square = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn); square > 0) {
    merit = (tp * tn - fp * fn) / std::sqrt(square);
  }
  return {merit - error, merit + error};
}

// A ratio of linear forms has its extremes at the corners of a box. So do the other metrics, which
// rise with the true positives and fall with the false ones.
Threshold::Merits Threshold::merits_in(Box box) const {
  bool is_all_met = true;
  for (const auto& [constant, slopes, unit] : half_planes_) {
    double best = constant, worst = constant, terms = std::abs(constant);
    for (const int label : {0, 1}) {
      const double first = slopes[label] * in_floats(box.least[label]);
      const double last = slopes[label] * in_floats(box.most[label]);
      best += std::max(first, last), worst += std::min(first, last), terms += std::abs(last);
    }
    // The tiny term covers entries that were too small for floats.
    const double error = kFormulaError * terms + 0x1p-800;
    if (best + error < 0) return {kNever, kNever};
    if (worst - error > -unit) continue;
    is_all_met = false;
    // Cut off what fails even where the other class's flagged weight is at its best.
    for (const int label : {0, 1}) {
      const double room = (best + 2 * error) / std::abs(slopes[label]);
      if (!(room < in_floats(box.most[label] - box.least[label]))) continue;
      if (slopes[label] > 0) box.least[label] = box.most[label] - static_cast<Count>(room);
      if (slopes[label] < 0) box.most[label] = box.least[label] + static_cast<Count>(room);
    }
  }
  const auto line_of = [&](int label, Count flagged) {
    return std::array{in_floats(metric_.total(label) - flagged), in_floats(flagged)};
  };
  Merits merits = merits_at({line_of(0, box.least[0]), line_of(1, box.most[1])});
  if (box.least != box.most) {
    for (const Flagged& corner : {box.least, box.most, Flagged{box.most[0], box.least[1]}}) {
      const Merits own = merits_at({line_of(0, corner[0]), line_of(1, corner[1])});
      merits = {std::min(merits.floor, own.floor), std::max(merits.ceiling, own.ceiling)};
    }
  }
  return {is_all_met ? merits.floor : kNever, merits.ceiling};
}

Cuts Threshold::best(const SortedRows& sorted, Interrupts& interrupts) const {
  const std::size_t first = sorted.spans.front().first, last = sorted.spans.front().last;
  Flagged all = sorted.settled.flagged;
  for (const auto& [label, weight] : sorted.rows) all[label] += weight;
  const auto each_place = [&](auto take) {
    Flagged flagged = all;
    for (std::size_t place = first, row = 0; place <= last; ++place) {
      if (place % 4096 == 4095) interrupts.poll_now();
      for (; row < sorted.places[place]; ++row) {
        flagged[sorted.rows[row].label] -= sorted.rows[row].weight;
      }
      take(place, flagged);
    }
  };
  // Floats leave a few places, among which fractions decide.
  double floor = kNever;
  std::vector<double> ceilings(last + 1);
  each_place([&](std::size_t place, const Flagged& flagged) {
    const Merits merits = merits_in({flagged, flagged});
    floor = std::max(floor, merits.floor), ceilings[place] = merits.ceiling;
  });
  Cuts best{{last}, unmet_merit()};
  Count true_positives = 0;
  each_place([&](std::size_t place, const Flagged& flagged) {
    if (ceilings[place] == kNever || ceilings[place] < floor || !metric_.allows(flagged)) return;
    Ratio merit = metric_.merit(flagged);
    const std::strong_ordering order = order_of(merit, best.merit);
    if (order < 0 || (order == 0 && flagged[1] < true_positives)) return;
    best.places[0] = place, best.merit = std::move(merit), true_positives = flagged[1];
  });
  return best;
}

CutLimits Threshold::limits(const std::vector<RangeEnd>& ends, Span span, const Statistics& settled,
                            double floor) const {
  // A row is surely flagged until the cut passes its lower end, and possibly until its upper end.
  Box box{settled.flagged, {}};
  for (const RangeEnd& end : ends) {
    for (const auto& [label, weight] : end.rows) box.least[label] += end.is_upper ? weight : 0;
  }
  box.most = box.least;
  std::vector<double> ceilings(span.last + 1);
  for (std::size_t place = span.first, passed = 0; place <= span.last; ++place) {
    for (; passed < place; ++passed) {
      Flagged& side = ends[passed].is_upper ? box.most : box.least;
      for (const auto& [label, weight] : ends[passed].rows) side[label] -= weight;
    }
    const Merits merits = merits_in(box);
    floor = std::max(floor, merits.floor), ceilings[place] = merits.ceiling;
  }
  CutLimits found{floor, kNever, {{}}};
  std::vector<Span>& runs = found.places.front();
  for (std::size_t place = span.first; place <= span.last; ++place) {
    if (ceilings[place] == kNever || ceilings[place] < floor) continue;
    found.ceiling = std::max(found.ceiling, ceilings[place]);
    if (runs.empty() || runs.back().last + 1 != place) runs.push_back({place, place});
    runs.back().last = place;
  }
  return found;
}

}  // namespace exactune::classification

#include "classification/cut_bounds.hpp"

#include <algorithm>
#include <limits>

#include "classification/macro_f1_search.hpp"

namespace exactune::classification {
namespace {

// Finer blocks would tighten the bound of macro-F1 less than a smaller region does.
constexpr std::size_t kMostBlocks = 24;
// The most rounds of Dinkelbach's iteration that are spent on raising the floor.
constexpr int kMostRisesOfTheFloor = 4;

}  // namespace

CutBounds::CutBounds(const Metric& metric) : metric_(metric), unit_(metric.greatest_size()) {
  if (!metric.is_a_ratio()) return;
  const int classes = metric.classes();
  gains_ = sizes_ = std::vector(classes, std::vector<double>(classes));
  for (int label = 0; label < classes; ++label) {
    total_weight_ += static_cast<double>(metric.total(label));
    for (int predicted = 0; predicted < classes; ++predicted) {
      gains_[label][predicted] = approximate_ratio(metric.gain(label, predicted), unit_);
      sizes_[label][predicted] = approximate_ratio(metric.size(label, predicted), unit_);
      largest_gain_ = std::max(largest_gain_, std::abs(gains_[label][predicted]));
    }
  }
  steps_below_.resize(classes - 1);
  best_up_to_.resize(classes - 1);
}

CutLimits CutBounds::limits(const std::vector<RangeEnd>& ends, const std::vector<Span>& spans,
                            const Statistics& settled, double floor) {
  ends_ = &ends, spans_ = &spans, settled_ = &settled;
  return metric_.is_a_ratio() ? for_ratio(floor) : for_macro(floor);
}

// The limits under macro-F1, from a few rounds of `MacroF1Search`.
CutLimits CutBounds::for_macro(double floor) const {
  PrefixSums surely(metric_.classes(), ends_->size() + 1), possibly = surely;
  surely.begin_place();
  possibly.begin_place();
  for (const RangeEnd& end : *ends_) {
    surely.begin_place();
    possibly.begin_place();
    for (const Labelled& row : end.rows) (end.is_upper ? surely : possibly).add(row);
  }
  MacroF1Search search(metric_, *settled_, surely, possibly, *spans_);
  Interrupts no_interrupts([] {});
  double ceiling = 0;
  do {
    // The small margin covers the rounding of the merit.
    floor = std::max(floor, search.merit_of_a_guess() - 0x1p-48);
    ceiling = search.prune(floor, no_interrupts);
  } while (search.most_blocks() <= kMostBlocks && search.halve());
  return {floor, ceiling, search.blocks()};
}

// The limits under a ratio. Cuts with the excess e over a level have the merit level + e / size,
// where `size` is their sum of sizes. So bounds on e and on `size` bound the merit.
CutLimits CutBounds::for_ratio(double floor) {
  events_.clear();
  events_.reserve(ends_->size());
  events_before_.reserve(ends_->size() + 1);
  events_before_.assign(1, 0);
  for (const RangeEnd& end : *ends_) {
    for (const auto& [label, weight] : end.rows) {
      events_.push_back({static_cast<double>(weight), label, end.is_upper});
    }
    events_before_.push_back(events_.size());
  }

  // Raise the floor with unlucky rows. Where the size hardly varies, one round is nearly exact.
  const auto [least_size, most_size] = size_range(*spans_);
  for (int rise = 0; rise < kMostRisesOfTheFloor; ++rise) {
    const double level = floor == kNever ? 0 : floor;
    const double excess = greatest_excess(level, false) - rounding_at(level);
    floor = std::max(floor, level + excess / (excess > 0 ? most_size : least_size));
    if (most_size < 1.1 * least_size || floor == level) break;
  }
  // With lucky rows, the best cuts reach the floor, so their excess over it is at least 0.
  const double excess = greatest_excess(floor, true), rounding = rounding_at(floor);
  // The ceiling is filled in below.
  CutLimits found{floor, 0, places_reaching(-2 * rounding)};
  // For each cut, the one span that covers all its remaining places.
  std::vector<Span> hulls;
  for (const auto& own : found.places) hulls.push_back({own.front().first, own.back().last});
  // `size_range` needs the spans in order. Each cut's places were tested by sums of their own, so
  // rounding may have kept a borderline place and dropped the neighbouring cut's that goes with it.
  // Raising `first` loses no best cuts, since no cut lies below the one before it.
  for (std::size_t cut = 1; cut < hulls.size(); ++cut) {
    hulls[cut].first = std::max(hulls[cut].first, hulls[cut - 1].first);
    hulls[cut].last = std::max(hulls[cut].last, hulls[cut - 1].last);
  }
  const auto [least, most] = size_range(hulls);
  found.ceiling = floor + (std::max(excess, 0.0) + rounding) / least;
  // That ceiling divides by the least size, so it is loose if the excess is large and the size
  // varies much. Any level gives a ceiling, so try again at an estimate of the best lucky merit,
  // where the excess is near 0 and the divisor matters little.
  if (most > 1.1 * least) {
    const double level = floor + excess / ((least + most) / 2);
    spans_ = &hulls;
    const double rest = greatest_excess(level, true) + rounding_at(level);
    found.ceiling = std::min(found.ceiling, level + rest / (rest > 0 ? least : most));
  }
  return found;
}

double CutBounds::rounding_at(double level) const {
  // Each addition errs by at most 2^-53 of the largest sum. There is one per event and a few per
  // class, and the rest is a margin for rounding the terms. No size is above 1.
  const double largest_sum =
      2 * metric_.classes() * total_weight_ * (largest_gain_ + std::abs(level));
  return (events_.size() + 4 * metric_.classes() + 64) * 0x1p-51 * largest_sum;
}

// A row's excess is that of the last class, plus a step for each cut that it is below. So each cut
// adds a sum that depends on its own place alone, and a dynamic program keeps the cuts in order.
double CutBounds::greatest_excess(double level, bool is_lucky) {
  const auto excess = [&](int label, int predicted) {
    return gains_[label][predicted] - level * sizes_[label][predicted];
  };
  const int cuts = metric_.classes() - 1;
  double in_last_class =
      approximate_ratio(settled_->gain, unit_) - level * approximate_ratio(settled_->size, unit_);
  // A row has two events, and is counted at the upper one.
  for (const Event& event : events_) {
    in_last_class += event.is_upper * event.weight * excess(event.label, cuts);
  }

  // By label, the step that a row takes at its lower end and at its upper end. A lucky row takes a
  // gain as early as it can and a loss as late, and an unlucky row does the reverse.
  std::vector<std::array<double, 2>> steps(metric_.classes());
  for (int cut = 0; cut < cuts; ++cut) {
    for (int label = 0; label <= cuts; ++label) {
      const double step = excess(label, cut) - excess(label, cut + 1);
      steps[label] = {};
      const bool is_at_upper_end = (step > 0) != is_lucky;
      steps[label][is_at_upper_end] = step;
    }
    const auto [first, last] = (*spans_)[cut];
    for (std::vector<double>* sums : {&steps_below_[cut], &best_up_to_[cut]}) {
      sums->clear();
      if (first <= last) sums->reserve(last - first + 1);
    }
    // `earlier` is the best excess with the previous cut at or before the place.
    double sum = 0, earlier = cut == 0 ? in_last_class : kNever;
    for (std::size_t place = first, event = 0, seen = 0; place <= last; ++place) {
      for (; event < events_before_[place]; ++event) {
        sum += events_[event].weight * steps[events_[event].label][events_[event].is_upper];
      }
      while (cut > 0 && seen < best_up_to_[cut - 1].size() &&
             (*spans_)[cut - 1].first + seen <= place) {
        earlier = std::max(earlier, best_up_to_[cut - 1][seen++]);
      }
      steps_below_[cut].push_back(sum);
      best_up_to_[cut].push_back(earlier + sum);
    }
  }
  return std::ranges::max(best_up_to_.back());
}

// For each cut, the runs of places at which the excess can reach `least_excess`. This is the
// backward pass of the last `greatest_excess`. It adds the best of the later cuts into
// `steps_below_`, so it can run only once.
std::vector<std::vector<Span>> CutBounds::places_reaching(double least_excess) {
  const std::size_t cuts = steps_below_.size();
  std::vector<std::vector<Span>> places(cuts);
  for (std::size_t cut = cuts; cut-- > 0;) {
    const bool is_last = cut + 1 == cuts;
    std::vector<Span>& runs = places[cut];
    // The most that the later cuts add, with the next one at or after the place.
    double later = is_last ? 0 : kNever;
    std::size_t unseen = is_last ? 0 : steps_below_[cut + 1].size();
    for (std::size_t offset = steps_below_[cut].size(); offset-- > 0;) {
      const std::size_t place = (*spans_)[cut].first + offset;
      while (unseen > 0 && (*spans_)[cut + 1].first + unseen > place) {
        later = std::max(later, steps_below_[cut + 1][--unseen]);
      }
      steps_below_[cut][offset] += later;
      if (best_up_to_[cut][offset] + later < least_excess) continue;
      if (runs.empty() || runs.back().first != place + 1) runs.push_back({place, place});
      runs.back().first = place;
    }
    std::ranges::reverse(runs);
  }
  return places;
}

std::pair<double, double> CutBounds::size_range(const std::vector<Span>& spans) const {
  double least = approximate_ratio(settled_->size, unit_), most = least;
  // For each range, the number of cuts surely below it, which is its rows' lowest possible class.
  std::vector<int> lowest(ends_->size() / 2);
  // The numbers of cuts that must lie before the present end, and that may.
  std::size_t ended = 0, begun = 0;
  for (std::size_t place = 0; place < ends_->size(); ++place) {
    while (ended < spans.size() && spans[ended].last <= place) ++ended;
    while (begun < spans.size() && spans[begun].first <= place) ++begun;
    const RangeEnd& end = (*ends_)[place];
    if (!end.is_upper) {
      lowest[end.form] = ended;
      continue;
    }
    for (const auto& [label, weight] : end.rows) {
      const double* sizes = sizes_[label].data();
      const auto [low, high] = std::minmax_element(sizes + lowest[end.form], sizes + begun + 1);
      least += static_cast<double>(weight) * *low;
      most += static_cast<double>(weight) * *high;
    }
  }
  // A generous bound on the relative rounding error of the two sums.
  const double rounding = (events_.size() + 16) * 0x1p-51;
  return {least * (1 - rounding), most * (1 + rounding)};
}

}  // namespace exactune::classification

#include "classification/mixed_cuts.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace exactune::classification {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// `find_swaps` collects at most this many pairs.
constexpr std::size_t kMostSwapsSought = 16;
// A longer list of ends is sorted in place, to save memory.
constexpr std::size_t kMostCopiedEnds = 1 << 18;
// A prime, so that its multiples modulo a list's length visit every entry, in a scattered order.
constexpr std::size_t kStride = 2'147'483'647;

// An interval, widened by so many margins of a relative 2^-40. Folded rows keep two margins from a
// cut's interval, and `merit_at_the_centre` lets a cut stray by one. So the rounding of a value
// never takes a cut past a folded row.
MixedCuts::Interval widened(const MixedCuts::Interval& interval, int margins) {
  const double share = margins * 0x1p-40;
  return {interval.low - share * std::abs(interval.low),
          interval.high + share * std::abs(interval.high)};
}

// A bucket sort, which leaves little for the comparison sort to do. `dealt` is scratch.
void sort_by_position(std::vector<RangeEnd>& ends, std::vector<RangeEnd>& dealt) {
  const auto is_before = [](const RangeEnd& a, const RangeEnd& b) {
    return std::tie(a.position, a.form) < std::tie(b.position, b.form);
  };
  if (ends.empty() || ends.size() > kMostCopiedEnds) {
    return std::sort(ends.begin(), ends.end(), is_before);
  }
  const auto [low, high] = std::ranges::minmax_element(ends, {}, &RangeEnd::position);
  // The tiny term avoids a division by 0 if all positions are equal.
  const double origin = low->position, density = ends.size() / (high->position - origin + 0x1p-900);
  const auto bucket = [&](const RangeEnd& end) -> std::size_t {
    return (end.position - origin) * density;
  };
  std::vector<std::uint32_t> next(ends.size() + 2);
  for (const RangeEnd& end : ends) ++next[bucket(end) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  dealt.resize(ends.size());
  for (const RangeEnd& end : ends) dealt[next[bucket(end)]++] = end;
  std::uint32_t first = 0;
  for (const std::uint32_t last : next) {
    if (last > first + 1) std::sort(dealt.begin() + first, dealt.begin() + last, is_before);
    first = last;
  }
  ends.swap(dealt);
}

}  // namespace

MixedCuts::MixedCuts(Metric metric, const std::vector<Labelled>& rows,
                     const std::vector<std::int64_t>& scores, int models)
    : metric_(std::move(metric)), ideal_(metric_.ideal_merit()), models_(models) {
  const auto scores_of = [&](std::size_t row) { return std::span(&scores[row * models], models); };
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::ranges::lexicographical_compare, scores_of);
  rows_.reserve(rows.size());
  starts_.reserve(rows.size() + 1);
  forms_.reserve(scores.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    const auto own = scores_of(order[place]);
    if (place == 0 || !std::ranges::equal(own, scores_of(order[place - 1]))) {
      starts_.push_back(place);
      forms_.insert(forms_.end(), own.begin(), own.end());
    }
    rows_.push_back(rows[order[place]]);
  }
  starts_.push_back(rows_.size());
  // Centre each model's scores. A constant changes no order of the rows, but would widen every
  // range.
  for (int model = 0; model < models; ++model) {
    Int128 sum = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) sum += scores[row * models + model];
    const auto mean = static_cast<std::int64_t>(sum / std::ssize(rows));
    for (std::size_t entry = model; entry < forms_.size(); entry += models) forms_[entry] -= mean;
  }
}

MixedCuts::State MixedCuts::everything() const {
  std::vector<std::uint32_t> groups(starts_.size() - 1);
  std::iota(groups.begin(), groups.end(), 0);
  const std::vector<Interval> anywhere(metric_.classes() - 1, {-kInfinity, kInfinity});
  // There is no floor yet, and the bound is the ideal merit. One boundary marks it as not exact.
  return {metric_.empty_statistics(), std::move(groups), anywhere, -kInfinity, {}, ideal_, 1};
}

std::size_t MixedCuts::bytes(const State& state) const {
  return (state.groups.capacity() + 2 * state.swaps.capacity()) * sizeof(std::uint32_t) +
         state.intervals.size() * sizeof(Interval) + 2 * state.settled.hits.size() * sizeof(Count);
}

Ratio MixedCuts::bound_from(double ceiling) const {
  if (ceiling == kNever) return unmet_merit();
  if (!(ceiling < as_double(ideal_))) return ideal_;
  // A margin for the rounding here and in the last steps of `CutBounds`.
  ceiling += 0x1p-46 * std::abs(ceiling);
  // A mean is a whole number over the ideal's denominator. Rounding the bound down to such a number
  // lets it tie with the incumbent, which prunes the region.
  if (const double gain = ceiling * ideal_.denominator.to_double();
      metric_.is_a_mean() && std::abs(gain) < 0x1p50) {
    return {static_cast<Int128>(std::floor(gain)), ideal_.denominator};
  }
  // Otherwise the float is taken exactly, as digits * 2^(exponent - 53).
  int exponent = 0;
  const auto digits = static_cast<Int128>(std::ldexp(std::frexp(ceiling, &exponent), 53));
  return {power_of_two(std::max(exponent - 53, 0)) * digits,
          power_of_two(std::max(53 - exponent, 0))};
}

MixedCuts::Narrower::Narrower(const MixedCuts& family)
    : family_(family), bounds_(family.metric_), confusion_(family.metric_.classes()) {
  if (family.metric_.classes() == 2) threshold_.emplace(family.metric_);
}

MixedCuts::State MixedCuts::Narrower::narrow(const State& outer, Signs& signs, double) {
  const std::vector<Span> spans = sort_ends(outer, signs);
  const CutLimits limits = threshold_
                               ? threshold_->limits(ends_, spans[0], outer.settled, outer.floor)
                               : bounds_.limits(ends_, spans, outer.settled, outer.floor);
  // Work is counted in units of about 10 ns.
  signs.work += 30 * ends_.size();

  // The groups, the swaps, the bound and the boundaries are filled in below.
  State state{outer.settled, {}, outer.intervals, limits.floor, {}, {}, 0};
  if (limits.ceiling == kNever) {
    state.bound = unmet_merit();
    return state;
  }
  // Shrink each cut's interval to its remaining places, and keep the intervals' ends in rising
  // order.
  std::vector<Interval>& intervals = state.intervals;
  for (std::size_t cut = 0; cut < intervals.size(); ++cut) {
    auto& [low, high] = intervals[cut];
    const std::size_t first = limits.places[cut].front().first;
    const std::size_t last = limits.places[cut].back().last;
    if (first > 0) low = std::max(low, ends_[first - 1].position);
    if (last < ends_.size()) high = std::min(high, ends_[last].position);
    if (cut > 0) low = std::max(low, intervals[cut - 1].low);
  }
  for (std::size_t cut = intervals.size() - 1; cut-- > 0;) {
    intervals[cut].high = std::min(intervals[cut].high, intervals[cut + 1].high);
  }
  fold_clear_groups(outer, state);
  find_swaps(outer, limits, signs, state);
  state.bound =
      state.swaps.empty() ? merit_at_the_centre(state, signs) : family_.bound_from(limits.ceiling);
  return state;
}

// Sorts the ends of the groups' ranges into `ends_`, and returns the places that each cut's
// interval meets.
std::vector<Span> MixedCuts::Narrower::sort_ends(const State& outer, Signs& signs) {
  signs.clear_for(outer.groups.size());
  ends_.clear();
  ends_.reserve(2 * outer.groups.size());
  for (const std::uint32_t group : outer.groups) {
    const int form = signs.add(family_.form_of(group));
    const auto [low, high] = signs.range(form);
    // The third field says whether this is the upper end.
    ends_.push_back({low, family_.rows_of(group), false, form});
    ends_.push_back({high, family_.rows_of(group), true, form});
  }
  sort_by_position(ends_, spare_ends_);
  ends_of_.resize(outer.groups.size());
  for (std::size_t place = 0; place < ends_.size(); ++place) {
    ends_of_[ends_[place].form][ends_[place].is_upper] = place;
  }
  const auto place_of = [&](double position) -> std::size_t {
    return std::ranges::lower_bound(ends_, position, {}, &RangeEnd::position) - ends_.begin();
  };
  std::vector<Span> spans;
  for (const auto& [low, high] : outer.intervals) spans.push_back({place_of(low), place_of(high)});
  return spans;
}

// Folds the groups whose ranges meet no cut's interval, and lists the others in the state.
void MixedCuts::Narrower::fold_clear_groups(const State& outer, State& state) {
  std::vector<Interval> kept_clear;
  for (const Interval& interval : state.intervals) kept_clear.push_back(widened(interval, 2));
  for (std::size_t form = 0; form < outer.groups.size(); ++form) {
    const double low = ends_[ends_of_[form][0]].position, high = ends_[ends_of_[form][1]].position;
    // The first cut that is not wholly below the group. If it is wholly above, its index is the
    // class.
    const auto next = std::ranges::lower_bound(kept_clear, low, {}, &Interval::high);
    if (next != kept_clear.end() && next->low <= high) {
      state.groups.push_back(outer.groups[form]);
      continue;
    }
    for (const Labelled& row : family_.rows_of(outer.groups[form])) {
      confusion_.add(row, next - kept_clear.begin());
    }
  }
  state.groups.shrink_to_fit();
  family_.metric_.fold(confusion_, state.settled);
}

// Finds pairs of groups that swap places near a best cut. The state's `boundaries` is their number
// if they are few, and is otherwise estimated from the ranges that overlap.
void MixedCuts::Narrower::find_swaps(const State& outer, const CutLimits& limits, Signs& signs,
                                     State& state) {
  // For each place, how many earlier places a best cut may take.
  std::vector<std::uint32_t> open_before(ends_.size() + 2);
  for (const std::vector<Span>& runs : limits.places) {
    for (const auto& [first, last] : runs) {
      std::fill(open_before.begin() + first + 1, open_before.begin() + last + 2, 1);
    }
  }
  std::partial_sum(open_before.begin(), open_before.end(), open_before.begin());

  std::size_t overlaps = 0;
  for (std::size_t turn = 0; turn < ends_of_.size(); ++turn) {
    const int form = turn * kStride % ends_of_.size();
    const auto [lower, upper] = ends_of_[form];
    // Skip a group if no best cut can fall within its range.
    if (open_before[upper + 1] == open_before[lower + 1]) continue;
    // Only groups whose ranges overlap can swap. The ends within this range are tried from the
    // middle.
    const std::size_t within = upper - lower - 1;
    overlaps += within;
    for (std::size_t i = 0; i < within && state.swaps.size() < kMostSwapsSought; ++i) {
      const int other = ends_[lower + 1 + (within / 2 + i) % within].form;
      if (signs.compare(form, other) == Side::both) {
        state.swaps.push_back({outer.groups[form], outer.groups[other]});
        break;
      }
    }
  }
  state.boundaries = state.swaps.size() < kMostSwapsSought ? state.swaps.size() : overlaps;
}

// The exact merit of the best cuts for the weights at the region's centre.
Ratio MixedCuts::Narrower::merit_at_the_centre(const State& state, const Signs& signs) const {
  const auto [weights, denominator] = signs.at_the_centre();
  std::vector<std::pair<Integer, std::uint32_t>> values;
  values.reserve(state.groups.size());
  for (const std::uint32_t group : state.groups) {
    Integer value;
    for (int model = 0; model < family_.models_; ++model) {
      value += weights[model] * family_.form_of(group)[model];
    }
    values.emplace_back(std::move(value), group);
  }
  std::ranges::sort(values);

  SortedRows sorted{{}, {}, {}, state.settled};
  // The distinct values in floats. Value p is the first above place p.
  std::vector<double> positions;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i].first != values[i - 1].first) {
      sorted.places.push_back(sorted.rows.size());
      positions.push_back(approximate_ratio(values[i].first, denominator));
    }
    for (const Labelled& row : family_.rows_of(values[i].second)) sorted.rows.push_back(row);
  }
  sorted.places.push_back(sorted.rows.size());
  // Rounding may have swapped two near values.
  std::ranges::sort(positions);
  for (const Interval& interval : state.intervals) {
    const auto [low, high] = widened(interval, 1);
    const std::size_t first = std::ranges::lower_bound(positions, low) - positions.begin();
    const std::size_t last = std::ranges::lower_bound(positions, high) - positions.begin();
    sorted.spans.push_back({first, last});
  }
  Interrupts no_interrupts([] {});
  return best_cuts(family_.metric_, sorted, family_.bound_from(state.floor), no_interrupts).merit;
}

Row MixedCuts::Narrower::boundary(const State& state, Signs& signs, std::uint64_t choice) const {
  signs.clear();
  for (const std::uint32_t group : state.swaps[choice % state.swaps.size()]) {
    signs.add(family_.form_of(group));
  }
  return signs.boundary(0, 1);
}

}  // namespace exactune::classification

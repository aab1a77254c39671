#include "classification/sorted_rows.hpp"

#include <algorithm>

#include "classification/macro_f1_search.hpp"
#include "classification/threshold.hpp"

namespace exactune::classification {
namespace {

using Places = std::vector<std::size_t>;

// The cuts at these places, with their merit.
Cuts scored(const Metric& metric, const SortedRows& sorted, Places places) {
  Confusion confusion(metric.classes());
  std::size_t row = 0;
  for (std::size_t predicted = 0; predicted <= places.size(); ++predicted) {
    const bool is_last = predicted == places.size();
    const std::size_t end = is_last ? sorted.rows.size() : sorted.places[places[predicted]];
    for (; row < end; ++row) confusion.add(sorted.rows[row], predicted);
  }
  Statistics statistics = sorted.settled;
  metric.fold(confusion, statistics);
  return {std::move(places), metric.merit(statistics)};
}

// The cuts with the greatest sum of the rows' gains, which are indexed by true and predicted class.
// A dynamic program runs through the places, and is then traced back.
template <class Number>
Places greatest_sum(const SortedRows& sorted, const std::vector<std::vector<Number>>& gains,
                    Interrupts& interrupts) {
  const std::size_t cuts = sorted.spans.size();
  // For each class, the greatest sum so far with the next row in that class.
  std::vector<Number> best(cuts + 1);
  // The cuts' spans allow the next row only the classes from `lowest` to `highest`.
  std::size_t highest = 0, lowest = 0, row = 0;
  // By place and cut, whether putting the cut there improved the best sum of the class above it.
  std::vector<char> is_cut(sorted.places.size() * cuts);
  for (std::size_t place = 0; place < sorted.places.size(); ++place) {
    if (place % 4096 == 4095) interrupts.poll_now();
    for (; row < sorted.places[place]; ++row) {
      const auto& [label, weight] = sorted.rows[row];
      for (std::size_t own = lowest; own <= highest; ++own) best[own] += gains[label][own] * weight;
    }
    for (std::size_t cut = lowest; cut < cuts && sorted.spans[cut].first <= place; ++cut) {
      if (cut == highest || best[cut] > best[cut + 1]) {
        best[cut + 1] = best[cut];
        is_cut[place * cuts + cut] = true;
        highest = std::max(highest, cut + 1);
      }
      if (sorted.spans[cut].last == place) lowest = cut + 1;
    }
  }
  Places places(cuts);
  for (std::size_t cut = cuts, place = sorted.places.size() - 1; cut-- > 0;) {
    while (!is_cut[place * cuts + cut]) --place;
    places[cut] = place;
  }
  return places;
}

// The cuts with the greatest excess over a level. The sums use 128 bits where they surely fit.
Places best_for_ratio(const Metric& metric, const SortedRows& sorted, const Ratio& level,
                      Interrupts& interrupts) {
  const std::vector<Row> excess = metric.excess_over(level);
  Integer total;
  for (int label = 0; label < metric.classes(); ++label) total += metric.total(label);
  std::vector<std::vector<Int128>> short_excess;
  for (const Row& row : excess) {
    auto& short_row = short_excess.emplace_back();
    for (const Integer& entry : row) {
      if (entry.bit_length() + total.bit_length() > 126)
        return greatest_sum(sorted, excess, interrupts);
      short_row.push_back(entry.to_int128());
    }
  }
  return greatest_sum(sorted, short_excess, interrupts);
}

// Dinkelbach's iteration. `best_at` maximises the excess over a level, and the merit of its cuts is
// the next level. The merit is the best once the level stays the same.
Cuts dinkelbach(const Metric& metric, const SortedRows& sorted, Ratio level, auto best_at) {
  while (true) {
    Cuts found = scored(metric, sorted, best_at(level));
    // If the metric's denominator is constant, the level does not matter and one round is enough.
    const bool is_linear =
        metric.is_a_ratio() ? metric.is_a_mean() : metric.present() == metric.classes();
    if (is_linear || order_of(found.merit, level) == 0) return found;
    level = found.merit;
  }
}

}  // namespace

Cuts best_cuts(const Metric& metric, const SortedRows& sorted, Ratio guess,
               Interrupts& interrupts) {
  if (metric.classes() == 2) return Threshold(metric).best(sorted, interrupts);
  if (metric.is_a_ratio()) {
    return dinkelbach(metric, sorted, std::move(guess), [&](const Ratio& level) {
      return best_for_ratio(metric, sorted, level, interrupts);
    });
  }
  // For macro-F1, bounds in floats leave a few places, among which fractions decide.
  PrefixSums below(metric.classes(), sorted.places.size());
  for (std::size_t place = 0, row = 0; place < sorted.places.size(); ++place) {
    below.begin_place();
    for (; row < sorted.places[place]; ++row) below.add(sorted.rows[row]);
  }
  // The values are exact, so the rows surely below a place are also those possibly below it.
  MacroF1Search search(metric, sorted.settled, below, below, sorted.spans);
  for (double level = 0; search.halve();) {
    level = std::max(level, search.merit_of_a_guess());
    search.prune(level, interrupts);
  }
  return dinkelbach(metric, sorted, std::move(guess),
                    [&](const Ratio& level) { return search.best_places(level, interrupts); });
}

}  // namespace exactune::classification

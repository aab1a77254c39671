#include "classification/lineup.hpp"

#include <algorithm>

#include "classification/macro_chain.hpp"

namespace exactune::classification {
namespace {

using Places = std::vector<std::size_t>;

Cuts scored(const Metric& metric, const Lineup& lineup, Places places) {
  Confusion confusion(metric.classes());
  std::size_t row = 0;
  for (std::size_t predicted = 0; predicted <= places.size(); ++predicted) {
    const bool is_last = predicted == places.size();
    const std::size_t end = is_last ? lineup.rows.size() : lineup.places[places[predicted]];
    for (; row < end; ++row) confusion.add(lineup.rows[row], predicted);
  }
  Tally tally = lineup.settled;
  metric.fold(confusion, tally);
  return {std::move(places), metric.merit(tally)};
}

// The cuts with the greatest sum of the rows' gains, which go by true and predicted class.
template <class Number>
Places greatest_sum(const Lineup& lineup, const std::vector<std::vector<Number>>& gains,
                    Watch& watch) {
  const std::size_t cuts = lineup.spans.size();
  // By class, the greatest sum so far with the next row in that class. Classes open in turn.
  std::vector<Number> best(cuts + 1);
  std::size_t opened = 0, closed = 0, row = 0;
  std::vector<char> is_cut(lineup.places.size() * cuts);
  for (std::size_t place = 0; place < lineup.places.size(); ++place) {
    if (place % 4096 == 4095) watch.look();
    for (; row < lineup.places[place]; ++row) {
      const auto& [label, weight] = lineup.rows[row];
      for (std::size_t own = closed; own <= opened; ++own) best[own] += gains[label][own] * weight;
    }
    for (std::size_t cut = closed; cut < cuts && lineup.spans[cut].first <= place; ++cut) {
      if (cut == opened || best[cut] > best[cut + 1]) {
        best[cut + 1] = best[cut];
        is_cut[place * cuts + cut] = true;
        opened = std::max(opened, cut + 1);
      }
      if (lineup.spans[cut].last == place) closed = cut + 1;
    }
  }
  Places places(cuts);
  for (std::size_t cut = cuts, place = lineup.places.size() - 1; cut-- > 0;) {
    while (!is_cut[place * cuts + cut]) --place;
    places[cut] = place;
  }
  return places;
}

Places best_for_ratio(const Metric& metric, const Lineup& lineup, const Ratio& level,
                      Watch& watch) {
  const std::vector<Row> excess = metric.excess_over(level);
  Integer total;
  for (int label = 0; label < metric.classes(); ++label) total += metric.total(label);
  std::vector<std::vector<Int128>> short_excess;
  for (const Row& row : excess) {
    auto& short_row = short_excess.emplace_back();
    for (const Integer& entry : row) {
      if (entry.bit_length() + total.bit_length() > 126) return greatest_sum(lineup, excess, watch);
      short_row.push_back(entry.to_int128());
    }
  }
  return greatest_sum(lineup, short_excess, watch);
}

// Dinkelbach's iteration. `best_at` maximises the excess over a level.
Cuts climb(const Metric& metric, const Lineup& lineup, Ratio level, auto best_at) {
  while (true) {
    Cuts found = scored(metric, lineup, best_at(level));
    const bool is_linear =
        metric.is_a_ratio() ? metric.is_a_mean() : metric.present() == metric.classes();
    if (is_linear || order_of(found.merit, level) == 0) return found;
    level = found.merit;
  }
}

}  // namespace

Cuts best_cuts(const Metric& metric, const Lineup& lineup, Ratio guess, Watch& watch) {
  if (metric.is_a_ratio()) {
    return climb(metric, lineup, std::move(guess),
                 [&](const Ratio& level) { return best_for_ratio(metric, lineup, level, watch); });
  }
  Below below(metric.classes(), lineup.places.size());
  for (std::size_t place = 0, row = 0; place < lineup.places.size(); ++place) {
    below.begin_place();
    for (; row < lineup.places[place]; ++row) below.add(lineup.rows[row]);
  }
  MacroChain chain(metric, lineup.settled, below, below, lineup.spans);
  for (double level = 0; chain.halve();) {
    level = std::max(level, chain.merit_of_a_guess());
    chain.prune(level, watch);
  }
  return climb(metric, lineup, std::move(guess),
               [&](const Ratio& level) { return chain.best_places(level, watch); });
}

}  // namespace exactune::classification

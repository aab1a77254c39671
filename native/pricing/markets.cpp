#include "pricing/markets.hpp"

#include <bit>
#include <numeric>

namespace exactune::pricing {
namespace {

// Once a market has doubts, its paths serve only for a bound. More than this many take more time
// than their tighter bound saves, and are merged.
constexpr std::size_t kMostUnmerged = 16;

}  // namespace

Markets::Markets(const Model& model, Directions directions, Values values, const Weights& weights,
                 const Vector& starts, Vector supply, std::size_t max_paths)
    : model_(model),
      values_(std::move(values)),
      weights_(weights),
      starts_(starts),
      supply_(std::move(supply)),
      max_paths_(max_paths),
      directions_(std::move(directions)),
      bounder_(model, directions_) {
  for (const Vector& units : model.options) {
    std::uint64_t& items = items_.emplace_back();
    for (std::size_t item = 0; item < units.size(); ++item) {
      items |= std::uint64_t{units[item] > 0} << item;
    }
  }
}

BoxState Markets::everything() const {
  BoxState all{.box = {model_.low, model_.high}, .sold = std::vector<Int128>(supply_.size())};
  all.undecided.resize(weights_.exact.size());
  std::iota(all.undecided.begin(), all.undecided.end(), 0);
  return all;
}

BoxState Markets::narrow(const BoxState& whole, Box part, double to_beat, Interrupts& interrupts) {
  bounder_.start(whole, std::move(part));
  for (int market : whole.undecided) narrow_market(market, interrupts);
  return bounder_.finish(to_beat);
}

// Follows a market's buyers, and hands the bounder its certain sales, or else a ceiling and doubts.
void Markets::narrow_market(int market, Interrupts& interrupts) {
  doubts_.clear();
  const Vector nothing(supply_.size());
  // One path, on which nothing is sold or earned yet.
  Paths paths{{{nothing, nothing}, 0}};
  for (auto buyer = starts_[market]; buyer < starts_[market + 1]; ++buyer) {
    paths = serve(buyer, paths, interrupts);
    if (!doubts_.empty() && paths.size() > kMostUnmerged) paths = merged(paths);
  }
  if (const std::optional<Vector> sold = settle(paths)) {
    return bounder_.sell(directions_.of(*sold), weights_.exact[market]);
  }
  bounder_.undecided().push_back(market);
  bounder_.add_ceiling(weights_.rounded[market] * static_cast<double>(ceiling(paths)));
  for (const Cut& cut : doubts_) bounder_.add_doubt(cut, weights_.rounded[market]);
}

// The paths after one more buyer has chosen.
Markets::Paths Markets::serve(std::size_t buyer, const Paths& paths, Interrupts& interrupts) {
  Paths next;
  // The buyer's choices depend only on the items that may be sold out, and on those that surely
  // are.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<Choice>> by_stock;
  for (const auto& [sales, earned] : paths) {
    interrupts.poll();
    const auto& [least_sold, most_sold] = sales;
    std::uint64_t maybe_out = 0;
    std::uint64_t surely_out = 0;
    for (std::size_t item = 0; item < supply_.size(); ++item) {
      surely_out |= std::uint64_t{least_sold[item] == supply_[item]} << item;
      maybe_out |= std::uint64_t{most_sold[item] == supply_[item]} << item;
    }
    std::vector<Choice>& possible = by_stock[{maybe_out, surely_out}];
    if (possible.empty()) possible = choices(buyer, maybe_out, surely_out);
    for (const auto [option, most_profit] : possible) {
      Sales after = sales;
      for (std::size_t item = 0; item < supply_.size(); ++item) {
        const auto units = model_.options[option][item];
        after.first[item] += units;
        after.second[item] = std::min(after.second[item] + units, supply_[item]);
      }
      Money& most = next.try_emplace(std::move(after), earned + most_profit).first->second;
      most = std::max(most, earned + most_profit);
    }
    if (!doubts_.empty() && next.size() > max_paths_) next = merged(next);
    if (next.size() > max_paths_) throw TooManyCells();
  }
  return next;
}

// The buyer's possible choices: the options that no option surely in stock beats strictly
// throughout the box. The masks have a bit per item. Also adds the open comparisons to `doubts_`.
std::vector<Markets::Choice> Markets::choices(std::size_t buyer, std::uint64_t maybe_out,
                                              std::uint64_t surely_out) {
  const auto is_surely_in_stock = [&](int option) { return (items_[option] & maybe_out) == 0; };
  // The utility that the buyer can get everywhere in the box. Buying nothing gives 0.
  Money sure_utility = 0;
  for (int option = 1; option < std::ssize(items_); ++option) {
    const Money utility = values_.of(buyer, option) - directions_.payment(option).most;
    if (is_surely_in_stock(option)) sure_utility = std::max(sure_utility, utility);
  }

  struct Kept {
    Choice choice;
    // The open cut against the previous choice, or nothing if the two tie throughout.
    std::optional<Cut> doubt;
  };
  std::vector<Kept> kept;
  for (int option = 0; option < std::ssize(items_); ++option) {
    const Directions::Payment& payment = directions_.payment(option);
    const Money value = values_.of(buyer, option);
    bool can_win = (items_[option] & surely_out) == 0 && value - payment.least >= sure_utility;
    std::optional<Cut> doubt;
    while (can_win && !kept.empty()) {
      const int rival = kept.back().choice.option;
      const int direction = directions_.between(rival, option);
      const Span span = directions_.span(direction);
      // The position of the extra payment at which the two tie. Below it, `option` beats `rival`.
      const Money tie = 2 * (value - values_.of(buyer, rival));
      can_win = span.first <= tie || !is_surely_in_stock(rival);
      if (can_win && span.last < tie && is_surely_in_stock(option)) {
        kept.pop_back();
        continue;
      }
      if (span.first <= tie && tie <= span.last && span.first < span.last) {
        // The cut goes just below the tie or, if the span starts at the tie, just above it.
        doubt = {direction, span.first < tie ? tie - 1 : tie};
      }
      break;
    }
    const Money most_profit = std::min(payment.most, value - sure_utility) - payment.cost;
    if (can_win) kept.push_back({{option, most_profit}, doubt});
  }

  std::vector<Choice> possible;
  for (const auto& [choice, doubt] : kept) {
    possible.push_back(choice);
    if (doubt) doubts_.push_back(*doubt);
  }
  return possible;
}

// The final sales, if they are the same throughout the box. Paths that differ only by ties are
// compared by their profits, and a comparison that varies in the box becomes a doubt.
std::optional<Vector> Markets::settle(const Paths& paths) {
  const Sales* chosen = &paths.begin()->first;
  if (paths.size() == 1 && chosen->first == chosen->second) return chosen->first;
  if (!doubts_.empty()) return std::nullopt;
  for (const auto& [sales, earned] : paths) {
    const int direction = directions_.difference(sales.first, chosen->first);
    const Span span = directions_.span(direction);
    // The position at which the two paths earn the same. Above it, `sales` earns more.
    const Money even = 2 * directions_[direction].cost;
    if (span.first < even && even < span.last) {
      doubts_.push_back({direction, even});
      return std::nullopt;
    }
    if ((span.first >= even) == model_.ties_help) chosen = &sales;
  }
  return chosen->first;
}

// The most that any path earns. A path earns no more than the sum over its buyers, and no more than
// its sales at each item's highest margin in the box.
Money Markets::ceiling(const Paths& paths) {
  Vector best_margins(supply_.size());
  for (int option = 1; option < std::ssize(items_); ++option) {
    if (!std::has_single_bit(items_[option])) continue;
    const Directions::Payment& payment = directions_.payment(option);
    best_margins[std::countr_zero(items_[option])] = payment.most - payment.cost;
  }
  Money most = std::numeric_limits<Money>::min();
  for (const auto& [sales, earned] : paths) {
    Money by_items = 0;
    for (std::size_t item = 0; item < supply_.size(); ++item) {
      by_items += best_margins[item] * (best_margins[item] > 0 ? sales.second : sales.first)[item];
    }
    most = std::max(most, std::min(earned, by_items));
  }
  return most;
}

// One path whose range of sales, and whose earnings, cover those of all the paths.
Markets::Paths Markets::merged(const Paths& paths) {
  Sales hull = paths.begin()->first;
  Money most = paths.begin()->second;
  for (const auto& [sales, earned] : paths) {
    for (std::size_t item = 0; item < hull.first.size(); ++item) {
      hull.first[item] = std::min(hull.first[item], sales.first[item]);
      hull.second[item] = std::max(hull.second[item], sales.second[item]);
    }
    most = std::max(most, earned);
  }
  return {{hull, most}};
}

}  // namespace exactune::pricing

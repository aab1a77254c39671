#include "pricing/buyers.hpp"

namespace exactune::pricing {
namespace {

// A count of options that stands for all of them, and has no list after it.
constexpr int kAllOptions = 0;

}  // namespace

Buyers::Buyers(const Model& model, Directions directions, Values values, const Weights& weights)
    : model_(model),
      values_(std::move(values)),
      weights_(weights),
      directions_(std::move(directions)),
      bounder_(model, directions_),
      choices_(model.options.size()),
      steps_(model.options.size()) {}

BoxState Buyers::everything() const {
  BoxState all{.box = {model_.low, model_.high}, .sold = std::vector<Int128>(model_.costs.size())};
  for (int buyer = 0; buyer < std::ssize(weights_.exact); ++buyer) {
    all.undecided.insert(all.undecided.end(), {buyer, kAllOptions});
  }
  return all;
}

BoxState Buyers::narrow(const BoxState& whole, Box part, double to_beat, Interrupts& interrupts) {
  bounder_.start(whole, std::move(part));
  for (const Switch& each : whole.switches) narrow_switch(each);
  // An entry is [buyer, count, options...].
  const int* end = whole.undecided.data() + whole.undecided.size();
  for (const int* entry = whole.undecided.data(); entry != end; entry += 2 + entry[1]) {
    if (entry[0] % 1024 == 1023) interrupts.poll();
    narrow_buyer(entry[0], entry + 2, entry[1]);
  }
  BoxState state = bounder_.finish(to_beat);
  if (model_.least_served > 0 && !state.is_ruled_out() &&
      most_served(state) < model_.least_served) {
    state.bound = -kInfinity;
  }
  return state;
}

// The weight of the buyers who buy something, if all who are in doubt do. Where a least weight must
// be served, every purchase pays the last price once, so that price's sales count the buyers.
Int128 Buyers::most_served(const BoxState& state) const {
  Int128 served = state.sold.back();
  for (const Switch& each : state.switches) {
    if (directions_[each.direction].units.back() > 0) served += weights_.exact[each.buyer];
  }
  const std::vector<int>& listed = state.undecided;
  for (std::size_t entry = 0; entry < listed.size(); entry += 2 + listed[entry + 1]) {
    served += weights_.exact[listed[entry]];
  }
  return served;
}

// The later option wins while its extra payment is below its extra value. At a tie the seller gains
// extra_value - extra_cost by it, and the tie rule goes by that. If that is 0, the earlier option
// wins.
inline Cut Buyers::cut_between(const Choice& earlier, const Choice& later) {
  const Money extra_value = later.value - earlier.value;
  const Money extra_cost =
      directions_.payment(later.option).cost - directions_.payment(earlier.option).cost;
  const bool later_wins_tie =
      model_.ties_help ? extra_value > extra_cost : extra_value < extra_cost;
  return {directions_.between(earlier.option, later.option), 2 * extra_value - !later_wins_tie};
}

// Sells the later option if it wins throughout the box, and keeps the switch if it wins in a part.
inline void Buyers::narrow_switch(const Switch& each) {
  const Span span = directions_.span(each.direction);
  if (span.last <= each.last) {
    bounder_.sell(each.direction, weights_.exact[each.buyer]);
  } else if (span.first <= each.last) {
    bounder_.add_switch(each, weights_.rounded[each.buyer]);
  }
}

void Buyers::narrow_buyer(int buyer, const int* options, int count) {
  const bool has_all = count == kAllOptions;
  if (has_all) count = static_cast<int>(choices_.size());
  // The utility that the buyer can get everywhere in the box.
  Money sure_utility = std::numeric_limits<Money>::min();
  for (int i = 0; i < count; ++i) {
    const int option = has_all ? i : options[i];
    choices_[i] = {option, values_.of(buyer, option)};
    sure_utility = std::max(sure_utility, choices_[i].value - directions_.payment(option).most);
  }
  count = keep_unbeaten(count, sure_utility);
  if (count > 2 && model_.compares_all_pairs) count = keep_unbeaten_by_any(count);

  if (count <= 2) {
    const int first = choices_[0].option;
    if (first != 0) bounder_.sell(directions_.between(0, first), weights_.exact[buyer]);
    if (count == 1) return;
    const Cut cut = steps_[1];
    return bounder_.add_switch({cut.last, cut.direction, buyer}, weights_.rounded[buyer]);
  }

  const double weight = weights_.rounded[buyer];
  std::vector<int>& listed = bounder_.undecided();
  listed.push_back(buyer);
  listed.push_back(count);
  listed.push_back(choices_[0].option);
  bool margins_rise = true;
  for (int i = 1; i < count; ++i) {
    listed.push_back(choices_[i].option);
    const Cut cut = steps_[i];
    bounder_.add_doubt(cut, weight);
    // A step may be assumed sold only if that cannot lower the profit.
    margins_rise &=
        directions_.span(cut.direction).least_amount() >= directions_[cut.direction].cost;
  }
  // In a wide box the steps add up to more than the buyer would ever pay. A box counts as narrow
  // once the last option's payment varies by a factor of 2 at most.
  const Directions::Payment& dearest = directions_.payment(choices_[count - 1].option);
  if (margins_rise && dearest.most <= 2 * dearest.least) {
    bound_by_steps(count, weight);
  } else {
    bound_by_ceiling(count, sure_utility, weight);
  }
}

// The buyer pays for the first choice, and for each step up to the one that they take. They take a
// step only if it is worth its price together with the most that the later steps can leave them.
inline void Buyers::bound_by_steps(int count, double weight) {
  // The most utility that the steps after step i can add.
  Money surplus = 0;
  for (int i = count - 1; i > 0; --i) {
    const Money worth = choices_[i].value - choices_[i - 1].value + surplus;
    const int direction = steps_[i].direction;
    bounder_.assume_sale_up_to({direction, 2 * worth}, weight);
    // The surplus is not negative, since each choice can beat the one before it.
    surplus = worth - directions_.span(direction).least_amount();
  }
  const int first = choices_[0].option;
  if (first != 0) bounder_.assume_sale(directions_.between(0, first), weight);
}

// No choice is taken at a price that leaves the buyer less than they are sure to get.
void Buyers::bound_by_ceiling(int count, Money sure_utility, double weight) {
  Money ceiling = std::numeric_limits<Money>::min();
  for (int i = 0; i < count; ++i) {
    const auto [option, value] = choices_[i];
    const Directions::Payment& payment = directions_.payment(option);
    ceiling = std::max(ceiling, std::min(payment.most, value - sure_utility) - payment.cost);
  }
  bounder_.add_ceiling(weight * static_cast<double>(ceiling));
}

// Drops choices that another beats throughout the box, until each can beat its neighbours in the
// list. Returns how many are left, and notes the cuts between them in `steps_`.
inline int Buyers::keep_unbeaten(int count, Money sure_utility) {
  int kept = 0;
  for (int i = 0; i < count; ++i) {
    const Choice next = choices_[i];
    bool can_win = next.value - directions_.payment(next.option).least >= sure_utility;
    while (can_win && kept > 0) {
      const Cut cut = steps_[kept] = cut_between(choices_[kept - 1], next);
      const Span span = directions_.span(cut.direction);
      can_win = span.first <= cut.last;
      const bool always_wins = span.last <= cut.last;
      if (!can_win || !always_wins) break;
      --kept;
    }
    if (can_win) choices_[kept++] = next;
  }
  return kept;
}

// As `keep_unbeaten`, but drops every choice that any other beats throughout the box.
int Buyers::keep_unbeaten_by_any(int count) {
  int kept = 1;
  for (int i = 1; i < count; ++i) {
    const Choice next = choices_[i];
    bool can_win = true;
    int staying = 0;
    for (int j = 0; j < kept; ++j) {
      if (can_win) {
        const Cut cut = cut_between(choices_[j], next);
        const Span span = directions_.span(cut.direction);
        const bool always_wins = span.last <= cut.last;
        if (always_wins) continue;
        can_win = span.first <= cut.last;
      }
      choices_[staying++] = choices_[j];
    }
    kept = staying;
    if (can_win) choices_[kept++] = next;
  }
  for (int i = 1; i < kept; ++i) steps_[i] = cut_between(choices_[i - 1], choices_[i]);
  return kept;
}

}  // namespace exactune::pricing

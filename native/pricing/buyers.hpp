// The demand of buyers who choose independently, since supply is unlimited.
#pragma once

#include "pricing/profit_bounder.hpp"

namespace exactune::pricing {

// Buyers under unlimited supply. Narrowing drops each option that another beats throughout the box.
// A buyer with one option left is a certain sale, and a buyer with two is a `Switch`.
//
// A buyer with more is listed in `BoxState::undecided`: first the buyer's number, then the count of
// their options, and then those options in order. Such a buyer's profit is bounded in one of two
// ways: by steps from each option to the next, or by a constant ceiling.
//
// A direction is the extra payment for one option over another, and its span is its range in the
// box. Cuts and spans hold positions (box.hpp): 2n stands for the amount n, and 2n + 1 for all
// amounts between n and n + 1. A doubt is a comparison of two options whose outcome varies within
// the box.
class Buyers : public Demand {
 public:
  Buyers(const Model& model, Directions directions, Values values, const Weights& weights);

  BoxState everything() const override;
  BoxState narrow(const BoxState& whole, Box part, double to_beat, Interrupts& interrupts) override;
  Directions& directions() override { return directions_; }

 private:
  // An option, and the present buyer's value for it.
  struct Choice {
    int option;
    Money value;
  };

  // The cut up to which a buyer takes the later option rather than the earlier.
  Cut cut_between(const Choice& earlier, const Choice& later);
  void narrow_switch(const Switch& each);
  void narrow_buyer(int buyer, const int* options, int count);
  void bound_by_steps(int count, double weight);
  void bound_by_ceiling(int count, Money sure_utility, double weight);
  int keep_unbeaten(int count, Money sure_utility);
  int keep_unbeaten_by_any(int count);
  Int128 most_served(const BoxState& state) const;

  const Model& model_;
  Values values_;
  const Weights& weights_;
  Directions directions_;
  ProfitBounder bounder_;
  // The present buyer's remaining choices. A method's `count` says how many entries are in use.
  std::vector<Choice> choices_;
  // For each choice, its cut against the choice before it.
  std::vector<Cut> steps_;
};

}  // namespace exactune::pricing

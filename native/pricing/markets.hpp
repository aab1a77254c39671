// The demand of buyers who compete for a limited supply.
#pragma once

#include <optional>

#include "pricing/profit_bounder.hpp"

namespace exactune::pricing {

// Markets whose buyers arrive in order and use up a supply. Each price is that of one item.
// `BoxState::undecided` lists markets by their number.
//
// A path is one way in which the buyers so far may have chosen. Paths branch where the box leaves a
// choice open. They also branch at every tie, since a tie here goes by the profit of the whole
// market. That profit depends only on the final sales, so paths with equal sales become one.
//
// A doubt is a comparison of two options whose outcome varies within the box. A direction is a sum
// of multiples of the prices, and its span is its range in the box. Cuts and spans hold positions
// (box.hpp): 2n stands for the amount n, and 2n + 1 for all amounts between n and n + 1.
class Markets : public Demand {
 public:
  // Market i has the buyers from `starts[i]` up to `starts[i + 1]`. An option takes at most one of
  // each item. Past `max_paths` tied paths, `narrow` throws TooManyCells.
  Markets(const Model& model, Directions directions, Values values, const Weights& weights,
          const Vector& starts, Vector supply, std::size_t max_paths);

  BoxState everything() const override;
  BoxState narrow(const BoxState& whole, Box part, double to_beat, Interrupts& interrupts) override;
  Directions& directions() override { return directions_; }

 private:
  // For each item, the least (`first`) and the most (`second`) that is sold so far. The two differ
  // only where paths with unequal sales were merged, to keep a bound cheap.
  using Sales = std::pair<Vector, Vector>;
  // The possible sales so far, each with the most that it can have earned.
  using Paths = std::map<Sales, Money>;

  struct Choice {
    int option;
    Money most_profit;
  };

  void narrow_market(int market, Interrupts& interrupts);
  Paths serve(std::size_t buyer, const Paths& paths, Interrupts& interrupts);
  std::vector<Choice> choices(std::size_t buyer, std::uint64_t maybe_out, std::uint64_t surely_out);
  std::optional<Vector> settle(const Paths& paths);
  Money ceiling(const Paths& paths);
  static Paths merged(const Paths& paths);

  const Model& model_;
  Values values_;
  const Weights& weights_;
  const Vector& starts_;
  Vector supply_;
  std::size_t max_paths_;
  // For each option, its items as a bit mask.
  std::vector<std::uint64_t> items_;
  Directions directions_;
  ProfitBounder bounder_;
  // The comparisons of the present market that the box leaves open.
  std::vector<Cut> doubts_;
};

}  // namespace exactune::pricing

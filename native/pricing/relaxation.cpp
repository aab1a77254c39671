#include "pricing/relaxation.hpp"

#include <numeric>

#include "geometry/linear_program.hpp"

namespace exactune::pricing {
namespace {

Row as_row(const Vector& entries) { return Row(entries.begin(), entries.end()); }

// A form as a constraint. With whole coordinates it moves inward until it meets a whole point:
// 2x - 1 >= 0 becomes 2x - 2 >= 0. Otherwise a long ridge between the whole points would promise
// more than any of them earns.
Row as_constraint(Vector form, const Model& model) {
  const Money divisor = std::accumulate(form.begin() + 1, form.end(), Money{0},
                                        [](Money a, Money b) { return std::gcd(a, b); });
  if (!model.is_real && divisor > 1) form[0] -= (form[0] % divisor + divisor) % divisor;
  return as_row(form);
}

}  // namespace

Row certain_profit(const Model& model, const BoxState& state) {
  Row form(model.dimension() + 1);
  for (std::size_t price = 0; price < model.prices.size(); ++price) {
    const Integer sold = state.sold[price];
    form[0] += sold * -model.costs[price];
    for (std::size_t i = 0; i < form.size(); ++i) form[i] += sold * model.prices[price][i];
  }
  return form;
}

std::optional<Offer> relax(const Model& model, const Directions& directions,
                           const BoxState& state) {
  const Box& box = state.box;
  std::vector<Row> constraints;
  for (const Vector& form : model.constraints) constraints.push_back(as_constraint(form, model));
  for (const auto& [direction, span] : box.slabs) {
    // A slab gives two constraints: amount - least >= 0, and most - amount >= 0.
    //
    // A span's ends are doubled, so that they can be strict: 2n stands for the amount n, and 2n + 1
    // for all amounts between n and n + 1. So the span from 3 to 7 means 1 < amount < 4, and `>> 1`
    // halves an end, rounding down. With real coordinates the ends round outward, here to 1 and 4.
    // With whole ones the amount is whole too, so they round inward, here to 2 and 3.
    Vector above = directions[direction].form;
    Vector below = above;
    for (Money& entry : below) entry = -entry;
    above[0] -= model.is_real ? span.least_amount() : (span.first + 1) >> 1;
    below[0] += model.is_real ? span.most_amount() : span.last >> 1;
    constraints.insert(constraints.end(),
                       {as_constraint(above, model), as_constraint(below, model)});
  }
  const Row objective = certain_profit(model, state);
  auto point = maximize(objective, as_row(box.low), as_row(box.high), constraints);
  if (!point) return std::nullopt;
  return Offer{*point, dot(objective, *point)};
}

}  // namespace exactune::pricing

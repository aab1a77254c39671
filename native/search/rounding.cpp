#include "search/rounding.hpp"

namespace exactune {

// By Legendre's theorem, the fraction is the last such convergent of the rounding interval's
// middle.
Ratio unrounded(const Integer& cost, int bits) {
  if (bits == 0) return {cost};
  const Integer most = power_of_two(bits / 2 - 1);
  Ratio rest{cost * 2 + 1, power_of_two(bits + 1)};
  Ratio before{0, 1};
  Ratio last{1, 0};
  while (rest.denominator != 0) {
    const Integer term = rest.numerator / rest.denominator;
    Ratio next{term * last.numerator + before.numerator,
               term * last.denominator + before.denominator};
    if (next.denominator > most) break;
    before = std::exchange(last, std::move(next));
    rest = {rest.denominator, rest.numerator - term * rest.denominator};
  }
  return {last.numerator * power_of_two(bits), last.denominator};
}

}  // namespace exactune

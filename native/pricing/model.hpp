// The input of the search for prices: what is sold, the allowed prices, and the buyers' values.
//
// An option is something that a buyer can choose, written as how often it pays each price. With a
// fee and a unit price, three units are the option (1, 3). A buyer takes the option with the
// greatest utility, which is their value for it less the payment.
//
// The search varies coordinates x, in which each price is an affine form: [b, a1, a2, ...] stands
// for b + a1 x1 + a2 x2 + ... An example is a buyer or, under a limited supply, a market of buyers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "geometry/integer.hpp"

namespace exactune::pricing {

// A whole number of some small unit. The caller checks that no payment comes near overflow.
using Money = std::int64_t;
using Vector = std::vector<std::int64_t>;

// The values that a coordinate may take: 0, and those that leave `phase` when divided by `period`.
// Prices in cents that end in 99 have the period 100 and the phase 99.
struct Ladder {
  Money period;
  Money phase;

  // The nearest allowed value above or below `x`, or `x` itself. `x` must not be negative.
  Money at_least(Money x) const { return x == 0 ? 0 : x + (phase - x % period + period) % period; }
  Money at_most(Money x) const { return std::max(x - (x - phase + period) % period, Money{0}); }
};

// What is sold, and the coordinates in which its prices are searched.
struct Model {
  // Each price as an affine form, and what it costs the seller each time that this price is paid.
  std::vector<Vector> prices;
  Vector costs;
  // How often each option pays each price. The first option is to buy nothing.
  std::vector<Vector> options;
  // The searched points lie between `low` and `high`, where none of the forms in `constraints` is
  // negative.
  Vector low;
  Vector high;
  std::vector<Vector> constraints;
  // Whether the coordinates are real numbers. If not, they are whole.
  bool is_real;
  // Whether ties favour the seller. If not, they go against the seller, which needs whole
  // coordinates.
  bool ties_help;
  // The allowed values of each coordinate, or an empty list if all whole points are searched.
  std::vector<Ladder> ladders;
  // The least total weight of buyers who must buy something. If this is above 0, the last price
  // counts them: that price is 0, and every purchase pays it once.
  Int128 least_served;
  // Whether to compare each of a buyer's options with all others. Comparing neighbours in the list
  // is quicker, and enough where the options have a natural order, as quantities do.
  bool compares_all_pairs;

  int dimension() const { return static_cast<int>(low.size()); }
  // The greatest value up to `x` that a whole coordinate may take.
  Money rounded_down(int axis, Money x) const {
    return ladders.empty() ? x : ladders[axis].at_most(x);
  }
};

// A view of the table of values, which has a row of `width` entries for each buyer.
struct Values {
  const Money* entries;
  std::size_t width;
  // Each option's column of the table. The first option's is unused.
  std::vector<int> columns;

  Money of(std::size_t buyer, int option) const {
    return option == 0 ? 0 : entries[buyer * width + columns[option]];
  }
};

// The examples' weights, as whole numbers and as floats. Their sum, times any entry of an option,
// must fit in an Int128.
struct Weights {
  std::vector<Int128> exact;
  std::vector<double> rounded;
};

}  // namespace exactune::pricing

// The input of the search for prices: what is sold, the allowed prices, and the buyers' values.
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
struct Ladder {
  Money period;
  Money phase;

  // The nearest allowed values, from one that is not negative.
  Money at_least(Money x) const { return x == 0 ? 0 : x + (phase - x % period + period) % period; }
  Money at_most(Money x) const { return std::max(x - (x - phase + period) % period, Money{0}); }
};

// What is sold, and the coordinates in which its prices are searched.
struct Model {
  // Each price as an affine form [b, a1, ...] in the coordinates, and the cost of each sale at it.
  std::vector<Vector> prices;
  Vector costs;
  // How often each option pays each price. The first option is to buy nothing.
  std::vector<Vector> options;
  // The searched points: those of a box at which none of these forms is negative.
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
  // Whether an option's close competitors may stand anywhere in the list, and not just beside it.
  bool compares_all_pairs;

  int dimension() const { return static_cast<int>(low.size()); }
  // The greatest value up to `x` that a whole coordinate may take.
  Money rounded_down(int axis, Money x) const {
    return ladders.empty() ? x : ladders[axis].at_most(x);
  }
};

// A table of buyers' values, which someone else owns.
struct Values {
  const Money* entries;
  std::size_t width;
  // Each option's column of the table. The first option's is unused.
  std::vector<int> columns;

  Money of(std::size_t buyer, int option) const {
    return option == 0 ? 0 : entries[buyer * width + columns[option]];
  }
};

// The examples' weights. Their sums, times the units of an option, must fit in an Int128.
struct Weights {
  std::vector<Int128> exact;
  std::vector<double> rounded;
};

}  // namespace exactune::pricing

#pragma once

#include <algorithm>

#include "pricing/model.hpp"

namespace exactune::pricing {

// Beyond every position.
inline constexpr Money kFar = Money{1} << 62;

// The position of an amount is twice the amount if that is whole, and otherwise the odd number
// between the positions of its whole neighbours. So a strict bound is an integer too.
struct Span {
  Money first;
  Money last;

  Money least_amount() const { return first >> 1; }
  Money most_amount() const { return (last + 1) >> 1; }
};

// Parts the positions of a direction up to `last` from those beyond.
struct Cut {
  int direction = -1;
  Money last = 0;
};

// A box of coordinates, less what some cuts took away.
struct Box {
  struct Slab {
    int direction;
    Span span;
  };

  Vector low;
  Vector high;
  std::vector<Slab> slabs{};

  Money width(int axis) const { return high[axis] - low[axis]; }

  // Shrinks the box toward the model's constraints and ladders. False if it is then known to miss
  // them.
  bool tighten(const Model& model);
};

}  // namespace exactune::pricing

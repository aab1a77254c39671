// The parts into which the search for prices divides the space: boxes, less what some cuts took
// away.
#pragma once

#include <algorithm>

#include "pricing/model.hpp"

namespace exactune::pricing {

// A position beyond all others.
inline constexpr Money kFar = Money{1} << 62;

// A range of positions, with both ends included. The position of an amount of money is twice the
// amount if that is whole, and otherwise the odd number between the positions of its whole
// neighbours. So a strict bound is an integer too.
struct Span {
  Money first;
  Money last;

  Money least_amount() const { return first >> 1; }
  Money most_amount() const { return (last + 1) >> 1; }
};

// A cut along a direction, which separates the positions up to `last` from those beyond.
struct Cut {
  int direction = -1;
  Money last = 0;
};

// A box of coordinates. Each slab further limits one direction to a span.
struct Box {
  struct Slab {
    int direction;
    Span span;
  };

  Vector low;
  Vector high;
  std::vector<Slab> slabs{};

  Money width(int axis) const { return high[axis] - low[axis]; }

  // Shrinks the box toward the model's constraints and ladders. Returns false if the box is then
  // known to hold no allowed point.
  bool tighten(const Model& model);
};

}  // namespace exactune::pricing

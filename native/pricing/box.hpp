// The parts into which the search for prices divides the space: boxes, some with slanted cuts.
//
// A direction is a numbered sum of multiples of the prices (directions.hpp), so its value is an
// amount of money. A position encodes an amount so that strict bounds are integers too: the whole
// amount n has the position 2n, and all amounts between n and n + 1 have 2n + 1. So "at most 4" is
// the positions up to 8, and "below 4" is those up to 7.
#pragma once

#include <algorithm>

#include "pricing/model.hpp"

namespace exactune::pricing {

// A position beyond all others.
inline constexpr Money kFar = Money{1} << 62;

// A range of positions, with both ends included.
struct Span {
  Money first;
  Money last;

  // The ends as whole amounts, rounded outward.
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

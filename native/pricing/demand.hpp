// The interface between the search for prices and a model of how buyers choose.
#pragma once

#include <limits>

#include "pricing/directions.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::pricing {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A buyer with two options left. The earlier one counts as sold, and the direction between them is
// sold too where its position is at most `last`.
struct Switch {
  Money last;
  int direction;
  int buyer;
};

// What is decided about the sales in a box of prices, and the bound on the profit there.
struct BoxState {
  Box box;
  // For each price, the weighted sales that are certain. Their profit is affine.
  std::vector<Int128> sold{};
  std::vector<Switch> switches{};
  // The other undecided examples, in a form that their `Demand` chooses.
  std::vector<int> undecided{};

  // No point of the box earns more, and the uncertain sales add at most `rest`.
  double bound = kInfinity;
  double rest = kInfinity;
  // The number of choices that are still open. At 0, `sold` holds all sales.
  std::size_t doubts = 0;
  // The axis to halve, if that can settle anything, and a cut that settles something.
  int axis = -1;
  Cut cut{};

  // Whether no point of the box is worth searching: too few buy, or it earns too little.
  bool is_ruled_out() const { return bound == -kInfinity; }
};

// How the examples choose. A `Demand` holds scratch space, so each thread has its own.
class Demand {
 public:
  virtual ~Demand() = default;

  // The model's box, with every example undecided and nothing yet bounded.
  virtual BoxState everything() const = 0;
  // The state on a part of a state's box. The result may leave out points of the part that earn no
  // more than `to_beat`.
  virtual BoxState narrow(const BoxState& whole, Box part, double to_beat,
                          Interrupts& interrupts) = 0;
  virtual Directions& directions() = 0;
};

}  // namespace exactune::pricing

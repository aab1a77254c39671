// The interface between the search for prices and a model of how buyers choose.
//
// In a small box of prices most buyers make the same choice throughout, so their sales are certain.
// A doubt is a comparison of two options whose outcome still varies within the box.
//
// A direction is a numbered sum of multiples of the prices. Cuts and spans hold positions
// (box.hpp): 2n stands for the amount n, and 2n + 1 for all amounts between n and n + 1.
#pragma once

#include <limits>

#include "pricing/directions.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::pricing {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A buyer with two options left. The earlier option counts as a certain sale. The buyer takes the
// later one where the position of `direction`, which is the extra payment, is at most `last`.
struct Switch {
  Money last;
  int direction;
  int buyer;
};

// What is decided about the sales in a box of prices, and the bound on the profit there.
struct BoxState {
  Box box;
  // For each price, how often the certain sales pay it, times the examples' weights. Their profit
  // is affine in the coordinates.
  std::vector<Int128> sold{};
  std::vector<Switch> switches{};
  // The other undecided examples, in a form that their `Demand` chooses.
  std::vector<int> undecided{};

  // No point of the box earns more than this.
  double bound = kInfinity;
  // The most that the uncertain sales add to the profit of the certain ones.
  double rest = kInfinity;
  // The number of doubts. At 0, `sold` holds all sales.
  std::size_t doubts = 0;
  // The axis to halve, or -1 if no halving can settle a doubt.
  int axis = -1;
  // A cut that settles a doubt of the heaviest undecided example.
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
  // The numbering to which the states' switches, cuts and slabs refer.
  virtual Directions& directions() = 0;
};

}  // namespace exactune::pricing

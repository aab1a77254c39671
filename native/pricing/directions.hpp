// Directions: the few linear combinations of the prices on which all the buyers' choices depend.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "pricing/box.hpp"

namespace exactune::pricing {

// A sum of multiples of the prices, such as what one option pays more than another.
struct Direction {
  // The multiple of each price.
  Vector units;
  // The same sum as an affine form in the coordinates.
  Vector form;
  // The same multiples of the seller's costs. The direction's amount less this is its margin.
  Money cost;
};

// Numbers the directions, and finds their spans in one box at a time. Buyers differ only in their
// values, so a few directions decide all their choices, and each span is computed once per box.
//
// Each thread has its own copy, and the copies agree on the numbers.
//
// A span holds positions, which are doubled amounts (box.hpp). A slab is a box's further limit on
// one direction. Option 0 is to buy nothing, so `between(0, option)` is an option's whole payment.
class Directions {
 public:
  explicit Directions(const Model& model);

  // The returned reference is valid until another direction is numbered.
  const Direction& operator[](int direction) const { return directions_[direction]; }
  // The number of the direction with these units, which gets the next number if it is new.
  int of(const Vector& units);
  // Learns the directions that other copies have numbered.
  void catch_up() {
    if (directions_.size() != shared_->count) copy_new();
  }

  // The direction of what the later of two options pays more than the earlier.
  int between(int earlier, int later) {
    int& known = by_pair_[later * option_count_ + earlier];
    return known >= 0 ? known : known = difference(model_.options[later], model_.options[earlier]);
  }
  // The direction with the units `units` minus `less`.
  int difference(Vector units, const Vector& less);

  // Chooses the box that `span` and `payment` refer to, which must outlive those calls.
  void focus(const Box& box);

  // The positions that a direction takes in the box, within any slabs along that direction.
  Span span(int direction) {
    Measure& known = measures_[direction];
    if (known.focus != focus_) known = {focus_, measure(direction)};
    return known.span;
  }

  // What an option pays at least and at most in the box, ignoring its slabs, and what the option
  // costs the seller.
  struct Payment {
    Money least;
    Money most;
    Money cost;
  };
  const Payment& payment(int option) const { return payments_[option]; }

 private:
  // A cached span, which is valid while `focus` equals `focus_`.
  struct Measure {
    std::uint64_t focus = 0;
    Span span{};
  };

  // The directions of all copies, in the order of their numbers. `count` can be read without the
  // lock.
  struct Numbering {
    std::mutex mutex;
    std::vector<Vector> units;
    std::set<Vector> known;
    std::atomic<std::size_t> count = 0;
  };

  void copy_new();
  Span span_in_box(int direction) const;
  Span measure(int direction) const;

  const Model& model_;
  int option_count_;
  std::shared_ptr<Numbering> shared_ = std::make_shared<Numbering>();
  std::vector<Direction> directions_;
  std::map<Vector, int> by_units_;
  // The cache of `between`, with -1 for a pair not yet asked for.
  std::vector<int> by_pair_;

  const Box* box_ = nullptr;
  // The number of calls of `focus` so far.
  std::uint64_t focus_ = 0;
  std::vector<Measure> measures_;
  std::vector<Payment> payments_;
};

}  // namespace exactune::pricing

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
  Vector units;
  // The same sum as an affine form in the coordinates.
  Vector form;
  Money cost;
};

// Numbers the directions, and measures each at most once in the box under focus. Buyers differ
// only in their values, so a few directions decide all their choices.
//
// Each thread has its own copy, and the copies agree on the numbers.
class Directions {
 public:
  explicit Directions(const Model& model);

  // The returned reference is valid until another direction is numbered.
  const Direction& operator[](int direction) const { return directions_[direction]; }
  int of(const Vector& units);
  // Learns the directions that other copies have numbered.
  void catch_up() {
    if (directions_.size() != shared_->count) copy_new();
  }

  // What the later of two options pays more than the earlier.
  int between(int earlier, int later) {
    int& known = by_pair_[later * option_count_ + earlier];
    return known >= 0 ? known : known = difference(model_.options[later], model_.options[earlier]);
  }
  int difference(Vector units, const Vector& less);

  // Chooses the box that `span` and `payment` refer to, which must outlive those calls.
  void focus(const Box& box);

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
  struct Measure {
    std::uint64_t focus = 0;
    Span span{};
  };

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
  std::vector<int> by_pair_;

  const Box* box_ = nullptr;
  std::uint64_t focus_ = 0;
  std::vector<Measure> measures_;
  std::vector<Payment> payments_;
};

}  // namespace exactune::pricing

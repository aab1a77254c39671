#pragma once

#include "pricing/histogram.hpp"

namespace exactune::pricing {

// Adds up what the examples can earn in one box.
//
// The switches of one direction earn a function of that direction alone. Bounding it by a line
// parallel to its chord lets the sales lost at higher prices cancel the gain on the certain ones,
// so the bound's excess is the function's unevenness and not its whole fall. Buyers with more
// options join these functions, a step at a time, or get a ceiling.
class ProfitBounder {
 public:
  ProfitBounder(const Model& model, Directions& directions)
      : model_(model), directions_(directions) {}

  void start(const BoxState& whole, Box part);
  BoxState finish(double to_beat);

  void sell(int direction, Int128 weight) { slot(direction).sold += weight; }

  // The direction's span must reach both sides of `last`.
  void add_switch(const Switch& each, double weight) {
    add_doubt({each.direction, each.last}, weight);
    slots_[each.direction].turns.add(each.last, weight);
    switches_.push_back(each);
  }

  // A choice that is still open to an example.
  void add_doubt(Cut cut, double weight) {
    slot(cut.direction).doubt += weight;
    ++state_.doubts;
    if (weight > heaviest_doubt_) {
      heaviest_doubt_ = weight;
      state_.cut = cut;
    }
  }

  // Another undecided example earns at most `profit`, weighted.
  void add_ceiling(double profit) {
    ceilings_ += profit;
    magnitude_ += std::abs(profit);
  }
  // Sales that only raise the bound: throughout the box, or up to a cut. With a cut, the margin
  // must not be negative, and the direction's span must not start beyond it.
  void assume_sale(int direction, double weight) { slot(direction).assumed += weight; }
  void assume_sale_up_to(Cut cut, double weight) {
    if (directions_.span(cut.direction).last <= cut.last) return assume_sale(cut.direction, weight);
    slot(cut.direction).turns.add(cut.last, weight);
  }
  std::vector<int>& undecided() { return undecided_; }

 private:
  struct Slot {
    bool is_used = false;
    Int128 sold = 0;
    double assumed = 0;
    double doubt = 0;
    Histogram turns;
  };

  Slot& slot(int direction) {
    const bool is_open = direction < std::ssize(slots_) && slots_[direction].is_used;
    return is_open ? slots_[direction] : open(direction);
  }
  Slot& open(int direction);

  // An affine function in floats, measured from the box's low corner.
  struct Plane {
    double height = 0;
    std::vector<double> rises;

    double highest() const;
  };
  void add_line(Plane& plane, const Vector& form, Money origin, double slope);
  void add_uncertain_sales(int direction);
  double highest_when_tilted();
  void trim(double slack);
  void choose_axis();

  const Model& model_;
  Directions& directions_;

  BoxState state_;
  std::vector<Slot> slots_;
  std::vector<int> used_;
  std::vector<Switch> switches_;
  std::vector<int> undecided_;
  double heaviest_doubt_ = 0;
  double ceilings_ = 0;
  double peaks_ = 0;
  // Lies above the profit, apart from the ceilings.
  Plane plane_;
  struct Curve {
    int direction;
    ProfitCurve profits;
    double start_of_chord;
  };
  std::vector<Curve> curves_;
  // Scratch for tilting: the plane so far, and one histogram's bin as a function on the box.
  Plane tilted_;
  Plane bin_number_;
  std::vector<double> strains_;
  // The sum of the sizes of all terms, which bounds their rounding errors.
  double magnitude_ = 0;
};

}  // namespace exactune::pricing

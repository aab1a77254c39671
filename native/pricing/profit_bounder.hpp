// The upper bound, in floats, on the profit in a box of prices.
//
// A direction is the extra payment for one option over another. To sell a direction is to have a
// buyer take the later option, which earns the margin: the direction's amount less its cost. Each
// buyer drops out at some amount, and a histogram of those amounts bounds the profit.
//
// A direction's span is its range in the box. Cuts and spans hold positions (box.hpp): 2n stands
// for the amount n, and 2n + 1 for all amounts between n and n + 1. A doubt is a comparison of two
// options whose outcome varies within the box, and a switch is a buyer with two options left.
#pragma once

#include <array>
#include <cmath>

#include "pricing/demand.hpp"

namespace exactune::pricing {

inline constexpr int kBins = 24;

// The most that one direction's buyers earn the seller, at the two ends of a histogram and at one
// place in each bin. Between two places they earn no more than the straight line gives.
struct ProfitCurve {
  static constexpr int kPlaces = kBins + 2;
  // The places are counted in bins from the start.
  std::array<double, kPlaces> places;
  std::array<double, kPlaces> profits;
  // The slope per bin of the chord, which runs from the profit if all buy at the start to 0 at the
  // end.
  double chord;
  // No term of the curve is larger than this, which bounds the rounding errors.
  double magnitude;

  // The height at the start of the lowest line over the curve that rises by `slope` per bin.
  double start_of_line(double slope) const {
    // Two running maxima do not wait for each other.
    double even = -kInfinity, odd = -kInfinity;
    for (int i = 0; i < kPlaces; i += 2) {
      even = std::max(even, profits[i] - places[i] * slope);
      odd = std::max(odd, profits[i + 1] - places[i + 1] * slope);
    }
    return std::max(even, odd);
  }
};

// The weights of buyers, by the amount of one direction at which they drop out. The bins divide the
// direction's span evenly.
class Histogram {
 public:
  Histogram() = default;
  explicit Histogram(Span span)
      : least_(span.least_amount()),
        bins_per_amount_(kBins / static_cast<double>(span.most_amount() - least_)) {}

  Money least() const { return least_; }
  double bins_per_amount() const { return bins_per_amount_; }
  bool is_empty() const { return is_empty_; }

  // Adds a buyer who buys up to the position `last`. The span must reach both sides of that
  // position.
  void add(Money last, double weight) {
    // The position as an amount, rounded up, and counted from the span's start.
    const double place = static_cast<double>(((last + 1) >> 1) - least_) * bins_per_amount_;
    Bin& bin = bins_[std::min(static_cast<int>(place), kBins - 1)];
    bin = {bin.weight + weight, std::max(bin.reach, place)};
    is_empty_ = false;
  }

  ProfitCurve profits(Money cost) const {
    const double bin_width = 1 / bins_per_amount_;
    const auto least_margin = static_cast<double>(least_ - cost);
    ProfitCurve curve;
    // The weights in the present bin and above, and without the lowest one and two of those bins.
    double total = 0, above = 0, far_above = 0;
    // On both sides of a bin's place, the weight that still buys lies between `far_above` and
    // `total`. Both are tried, since the margin may be negative.
    const auto mark = [&](int i, double place) {
      const double margin = least_margin + place * bin_width;
      curve.places[i] = place;
      curve.profits[i] = std::max(margin * total, margin * far_above);
    };
    mark(kBins + 1, kBins);
    for (int bin = kBins - 1; bin >= 0; --bin) {
      far_above = above;
      above = total;
      total += bins_[bin].weight;
      mark(bin + 1, std::max<double>(bins_[bin].reach, bin));
    }
    far_above = above;
    mark(0, 0);
    curve.chord = -total * least_margin / kBins;
    curve.magnitude = total * (std::abs(least_margin) + kBins * bin_width);
    return curve;
  }

 private:
  Money least_ = 0;
  double bins_per_amount_ = 0;
  bool is_empty_ = true;
  // A bin's weight, and the highest place at which any of its buyers still buys.
  struct Bin {
    double weight;
    double reach;
  };
  std::array<Bin, kBins> bins_{};
};

// Adds up what the examples can earn in one box. A `Demand` calls `start`, reports each example
// that was undecided, and calls `finish`.
//
// The certain sales earn an affine function, and each direction's switches earn a curve. A line
// over each curve makes the sum affine, so it is highest at a corner. With lines parallel to the
// curves' chords, the sales lost at higher prices cancel the gain on the certain ones. So the bound
// is too high only by the curves' unevenness, and not by their whole fall. Buyers with more than
// two options join the curves, a step at a time, or add a constant ceiling.
class ProfitBounder {
 public:
  ProfitBounder(const Model& model, Directions& directions)
      : model_(model), directions_(directions) {}

  void start(const BoxState& whole, Box part);
  // The part's state, without the slices of its box that earn no more than `to_beat`.
  BoxState finish(double to_beat);

  // Adds a sale that is certain throughout the box.
  void sell(int direction, Int128 weight) { slot(direction).sold += weight; }

  // Adds a buyer with two options left. The direction's span must reach both sides of `last`.
  void add_switch(const Switch& each, double weight) {
    add_doubt({each.direction, each.last}, weight);
    slots_[each.direction].dropouts.add(each.last, weight);
    switches_.push_back(each);
  }

  // Notes a comparison that is still open, and the cut that would settle it.
  void add_doubt(Cut cut, double weight) {
    slot(cut.direction).doubt += weight;
    ++state_.doubts;
    if (weight > heaviest_doubt_) {
      heaviest_doubt_ = weight;
      state_.cut = cut;
    }
  }

  // Adds an undecided example that earns at most `profit`, weighted.
  void add_ceiling(double profit) {
    ceilings_ += profit;
    magnitude_ += std::abs(profit);
  }
  // Sales that only raise the bound: throughout the box, or up to a cut. With a cut, the margin
  // must not be negative, and the direction's span must not start beyond it.
  void assume_sale(int direction, double weight) { slot(direction).assumed += weight; }
  void assume_sale_up_to(Cut cut, double weight) {
    if (directions_.span(cut.direction).last <= cut.last) return assume_sale(cut.direction, weight);
    slot(cut.direction).dropouts.add(cut.last, weight);
  }
  // The list that becomes `BoxState::undecided`, for the `Demand` to fill.
  std::vector<int>& undecided() { return undecided_; }

 private:
  // One direction's weights in the present box: of certain sales, of assumed sales and of doubts.
  struct Slot {
    bool is_used = false;
    Int128 sold = 0;
    double assumed = 0;
    double doubt = 0;
    Histogram dropouts;
  };

  // A direction's slot, which is opened empty when the box first needs it.
  Slot& slot(int direction) {
    const bool is_open = direction < std::ssize(slots_) && slots_[direction].is_used;
    return is_open ? slots_[direction] : open(direction);
  }
  Slot& open(int direction);

  // An affine function on the box: its value at the low corner, and how much it rises across the
  // whole width of each axis.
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
  // The directions whose slots are open.
  std::vector<int> used_;
  std::vector<Switch> switches_;
  std::vector<int> undecided_;
  double heaviest_doubt_ = 0;
  // The sum of the examples' ceilings.
  double ceilings_ = 0;
  // The sum over the directions of the most that each one's uncertain sales earn anywhere.
  double peaks_ = 0;
  // An affine upper bound on the profit, apart from the ceilings.
  Plane plane_;
  // A direction's curve, and the `start_of_line` of the line over it that `plane_` includes.
  struct Curve {
    int direction;
    ProfitCurve profits;
    double start_of_chord;
  };
  std::vector<Curve> curves_;
  // Scratch for `highest_when_tilted`: the plane so far, and the function that gives each point's
  // place in one histogram, counted in bins.
  Plane tilted_;
  Plane bin_number_;
  // Scratch for `choose_axis`: by axis, the profit in doubt times how fast the axis moves it.
  std::vector<double> stakes_;
  // The sum of the sizes of all terms, which bounds their rounding errors.
  double magnitude_ = 0;
};

}  // namespace exactune::pricing

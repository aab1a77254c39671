// The upper bound, in floats, on the profit in a box of prices.
#pragma once

#include <array>
#include <cmath>

#include "pricing/demand.hpp"

namespace exactune::pricing {

inline constexpr int kBins = 32;

// The most that some buyers can earn the seller, at each edge of a histogram's bins. Between two
// edges they earn no more than the straight line gives.
struct ProfitCurve {
  std::array<double, kBins + 1> profits;
  // The slope per bin, from the profit if all buy to the profit if none does.
  double chord;
  // No term of the curve is larger than this, which bounds the rounding errors.
  double magnitude;

  // Where the lowest line over the curve starts, if it rises by `slope` in each bin.
  double start_of_line(double slope) const {
    double start = -kInfinity;
    for (int edge = 0; edge <= kBins; ++edge) start = std::max(start, profits[edge] - edge * slope);
    return start;
  }
};

// The weights of buyers, by the amount of one direction at which they stop buying it.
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
    const double place = static_cast<double>(((last + 1) >> 1) - least_);
    bins_[std::min(static_cast<int>(place * bins_per_amount_), kBins - 1)] += weight;
    is_empty_ = false;
  }

  ProfitCurve profits(Money cost) const {
    // At the edge between two bins, the weight that still buys lies between these sums.
    std::array<double, kBins + 3> from_bin{};
    for (int bin = kBins - 1; bin >= 0; --bin) from_bin[bin + 1] = from_bin[bin + 2] + bins_[bin];
    const double total = from_bin[0] = from_bin[1];

    const double bin_width = 1 / bins_per_amount_;
    const auto least_margin = static_cast<double>(least_ - cost);
    ProfitCurve curve;
    for (int edge = 0; edge <= kBins; ++edge) {
      const double margin = least_margin + edge * bin_width;
      curve.profits[edge] = std::max(margin * from_bin[edge], margin * from_bin[edge + 2]);
    }
    curve.chord = -total * least_margin / kBins;
    curve.magnitude = total * (std::abs(least_margin) + kBins * bin_width);
    return curve;
  }

 private:
  Money least_ = 0;
  double bins_per_amount_ = 0;
  bool is_empty_ = true;
  std::array<double, kBins> bins_{};
};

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

  // Adds a buyer with two options left. The direction's span must reach both sides of `last`.
  void add_switch(const Switch& each, double weight) {
    add_doubt({each.direction, each.last}, weight);
    slots_[each.direction].turns.add(each.last, weight);
    switches_.push_back(each);
  }

  // Notes a choice that is still open to an example.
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
  // An affine upper bound on the profit, apart from the ceilings.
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

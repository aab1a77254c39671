#include "pricing/profit_bounder.hpp"

#include <cmath>

namespace exactune::pricing {

void ProfitBounder::start(const BoxState& whole, Box part) {
  state_ = {.box = std::move(part), .sold = whole.sold, .bound = whole.bound};
  directions_.focus(state_.box);
  for (int direction : used_) slots_[direction].is_used = false;
  used_.clear();
  switches_.clear();
  undecided_.clear();
  curves_.clear();
  heaviest_doubt_ = ceilings_ = peaks_ = magnitude_ = 0;
}

ProfitBounder::Slot& ProfitBounder::open(int direction) {
  if (direction >= std::ssize(slots_)) slots_.resize(direction + 1);
  used_.push_back(direction);
  return slots_[direction] = {.is_used = true, .dropouts = Histogram(directions_.span(direction))};
}

BoxState ProfitBounder::finish(double to_beat) {
  for (int direction : used_) {
    const Int128 sold = slots_[direction].sold;
    if (sold == 0) continue;
    const Vector& units = directions_[direction].units;
    for (std::size_t price = 0; price < units.size(); ++price) {
      state_.sold[price] += sold * units[price];
    }
  }
  plane_.height = 0;
  plane_.rises.assign(model_.dimension(), 0);
  for (std::size_t price = 0; price < model_.prices.size(); ++price) {
    const auto sold = static_cast<double>(state_.sold[price]);
    add_line(plane_, model_.prices[price], model_.costs[price], sold);
  }
  const double certain = plane_.highest();
  for (int direction : used_) add_uncertain_sales(direction);
  const double tilted = highest_when_tilted();

  // A sum of n floats errs by at most n * 2^-53 times the sum of their sizes. The factor of 8 more
  // covers the rounding within each term.
  const std::size_t terms = state_.doubts + 3 * used_.size() + model_.prices.size() + 4 * kBins;
  const double error = magnitude_ * static_cast<double>(terms) * 0x1p-50;
  state_.rest = ceilings_ + peaks_ + error;
  const double highest = plane_.highest() + ceilings_ + error;
  // The least of three bounds: the outer box's, the sum of every part's own peak, and the plane's.
  state_.bound = std::min({state_.bound, certain + state_.rest, tilted + ceilings_ + error});
  if (state_.bound <= to_beat) return {.box = {}, .bound = -kInfinity};
  trim(highest - to_beat + error);
  choose_axis();
  state_.switches = switches_;
  state_.undecided = undecided_;
  return std::move(state_);
}

// Takes the slices off the box on which the plane is more than `slack` below its highest corner.
void ProfitBounder::trim(double slack) {
  Box& box = state_.box;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    const double rise = plane_.rises[axis];
    if (!(slack < std::abs(rise))) continue;
    // The share of the width that stays, widened for rounding. Real coordinates round it up.
    const double share = slack / std::abs(rise) * (1 + 0x1p-40);
    const auto kept =
        static_cast<Money>(share * static_cast<double>(box.width(axis))) + model_.is_real;
    if (kept >= box.width(axis)) continue;
    if (rise > 0) {
      box.low[axis] = box.high[axis] - kept;
    } else {
      box.high[axis] = box.low[axis] + kept;
    }
  }
}

double ProfitBounder::Plane::highest() const {
  double most = height;
  for (double rise : rises) most += std::max(rise, 0.0);
  return most;
}

// Adds slope * (form - origin) to the plane.
void ProfitBounder::add_line(Plane& plane, const Vector& form, Money origin, double slope) {
  const Box& box = state_.box;
  Money at_corner = form[0] - origin;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    at_corner += form[axis + 1] * box.low[axis];
    const double rise = slope * static_cast<double>(form[axis + 1] * box.width(axis));
    plane.rises[axis] += rise;
    magnitude_ += std::abs(rise);
  }
  plane.height += slope * static_cast<double>(at_corner);
  magnitude_ += std::abs(slope * static_cast<double>(at_corner));
}

// Adds a direction's assumed sales and its curve to `plane_` and to `peaks_`.
void ProfitBounder::add_uncertain_sales(int direction) {
  const Slot& group = slots_[direction];
  const Vector& form = directions_[direction].form;
  const Money cost = directions_[direction].cost;
  if (group.assumed > 0) {
    add_line(plane_, form, cost, group.assumed);
    peaks_ += group.assumed * static_cast<double>(directions_.span(direction).most_amount() - cost);
  }
  if (group.dropouts.is_empty()) return;
  const ProfitCurve curve = group.dropouts.profits(cost);
  const double start = curve.start_of_line(curve.chord);
  peaks_ += curve.start_of_line(0);
  plane_.height += start;
  add_line(plane_, form, group.dropouts.least(), curve.chord * group.dropouts.bins_per_amount());
  magnitude_ += 2 * curve.magnitude;
  curves_.push_back({direction, curve, start});
}

// A sloping plane is highest in a corner, where the curves are seldom at their highest too. Any
// line over a curve is a bound, so each in turn is tilted to level the plane, if that lowers it.
double ProfitBounder::highest_when_tilted() {
  tilted_ = plane_;
  double highest = tilted_.highest();
  for (const auto& [direction, curve, start_of_chord] : curves_) {
    const Histogram& dropouts = slots_[direction].dropouts;
    bin_number_.height = 0;
    bin_number_.rises.assign(model_.dimension(), 0);
    add_line(bin_number_, directions_[direction].form, dropouts.least(),
             dropouts.bins_per_amount());
    double along = 0;
    double square = 0;
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      along += bin_number_.rises[axis] * tilted_.rises[axis];
      square += bin_number_.rises[axis] * bin_number_.rises[axis];
    }
    // The change of slope that leaves the least sum of squared rises.
    const double tilt = -along / square;
    const double height = tilted_.height + curve.start_of_line(curve.chord + tilt) -
                          start_of_chord + tilt * bin_number_.height;
    double top = height;
    double size = kBins + std::abs(bin_number_.height);
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      top += std::max(tilted_.rises[axis] + tilt * bin_number_.rises[axis], 0.0);
      size += std::abs(bin_number_.rises[axis]);
    }
    if (top >= highest) continue;
    highest = top;
    tilted_.height = height;
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      tilted_.rises[axis] += tilt * bin_number_.rises[axis];
    }
    magnitude_ += std::abs(tilt) * size;
  }
  return highest;
}

// Chooses the axis to halve: the one that moves the undecided directions most, each weighted by the
// profit that depends on it.
void ProfitBounder::choose_axis() {
  stakes_.assign(model_.dimension(), 0);
  for (int direction : used_) {
    const Slot& group = slots_[direction];
    if (group.doubt == 0) continue;
    const Vector& form = directions_[direction].form;
    // A buyer who drops out changes the profit by the margin there. `jump` is the size of the
    // margin in the middle of the span, and `range` is the span's width.
    const double range = kBins / group.dropouts.bins_per_amount();
    const double jump = std::abs(group.dropouts.least() + range / 2 - directions_[direction].cost);
    const double stake = group.doubt * (jump + range);
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      stakes_[axis] += stake * static_cast<double>(std::abs(form[axis + 1]));
    }
  }
  double greatest = 0;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    const Money width = state_.box.width(axis);
    const double stake_across = stakes_[axis] * static_cast<double>(width);
    // The halves of a real axis share their middle, so a width of 1 cannot be halved there.
    if (width > model_.is_real && stake_across > greatest) {
      greatest = stake_across;
      state_.axis = axis;
    }
  }
}

}  // namespace exactune::pricing

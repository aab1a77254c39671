#include "pricing/tally.hpp"

#include <cmath>

namespace exactune::pricing {

void Tally::start(const Outlook& whole, Box part) {
  outlook_ = {.region = std::move(part), .sold = whole.sold, .bound = whole.bound};
  directions_.focus(outlook_.region);
  for (int direction : used_) slots_[direction] = {};
  used_.clear();
  switches_.clear();
  undecided_.clear();
  heaviest_doubt_ = ceilings_ = peaks_ = magnitude_ = 0;
}

Tally::Slot& Tally::open(int direction) {
  if (direction >= std::ssize(slots_)) slots_.resize(direction + 1);
  used_.push_back(direction);
  Slot& group = slots_[direction];
  const Span span = directions_.span(direction);
  group.is_used = true;
  group.least = span.least_amount();
  group.bins_per_amount = kBins / static_cast<double>(span.most_amount() - group.least);
  return group;
}

Outlook Tally::finish(double to_beat) {
  for (int direction : used_) {
    const Int128 sold = slots_[direction].sold;
    if (sold == 0) continue;
    const Vector& units = directions_[direction].units;
    for (std::size_t price = 0; price < units.size(); ++price) {
      outlook_.sold[price] += sold * units[price];
    }
  }
  plane_.height = 0;
  plane_.rises.assign(model_.dimension(), 0);
  for (std::size_t price = 0; price < model_.prices.size(); ++price) {
    const auto sold = static_cast<double>(outlook_.sold[price]);
    add_line(plane_, model_.prices[price], model_.costs[price], sold);
  }
  const double certain = plane_.highest();
  for (int direction : used_) {
    if (slots_[direction].has_switches) add_switches(direction);
  }

  const std::size_t terms = outlook_.doubts + used_.size() + model_.prices.size() + 64;
  const double error = magnitude_ * static_cast<double>(terms) * 0x1p-50;
  outlook_.rest = ceilings_ + peaks_ + error;
  const double highest = plane_.highest() + ceilings_ + error;
  outlook_.bound = std::min({outlook_.bound, certain + outlook_.rest, highest});
  if (outlook_.bound <= to_beat) return {.region = {}, .bound = -kInfinity};
  trim(highest - to_beat + error);
  choose_axis();
  outlook_.switches = switches_;
  outlook_.undecided = undecided_;
  return std::move(outlook_);
}

// Takes the slices off the box on which the plane is more than `slack` below its highest corner.
void Tally::trim(double slack) {
  Box& box = outlook_.region;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    const double rise = plane_.rises[axis];
    if (!(slack < std::abs(rise))) continue;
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

double Tally::Plane::highest() const {
  double most = height;
  for (double rise : rises) most += std::max(rise, 0.0);
  return most;
}

// Adds slope * (form - origin).
void Tally::add_line(Plane& plane, const Vector& form, Money origin, double slope) {
  const Box& region = outlook_.region;
  Money at_corner = form[0] - origin;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    at_corner += form[axis + 1] * region.low[axis];
    const double rise = slope * static_cast<double>(form[axis + 1] * region.width(axis));
    plane.rises[axis] += rise;
    magnitude_ += std::abs(rise);
  }
  plane.height += slope * static_cast<double>(at_corner);
  magnitude_ += std::abs(slope * static_cast<double>(at_corner));
}

void Tally::add_switches(int direction) {
  const Slot& group = slots_[direction];
  // At the edge between two bins, the weight that still buys lies between these sums.
  std::array<double, kBins + 3> from_bin{};
  for (int bin = kBins - 1; bin >= 0; --bin)
    from_bin[bin + 1] = from_bin[bin + 2] + group.bins[bin];
  const double total = from_bin[0] = from_bin[1];

  const double bin_width = 1 / group.bins_per_amount;
  const auto least_margin = static_cast<double>(group.least - directions_[direction].cost);
  const double chord_step = -total * least_margin / kBins;
  double peak = -kInfinity;
  double above_chord = -kInfinity;
  for (int edge = 0; edge <= kBins; ++edge) {
    const double margin = least_margin + edge * bin_width;
    const double profit = std::max(margin * from_bin[edge], margin * from_bin[edge + 2]);
    peak = std::max(peak, profit);
    above_chord = std::max(above_chord, profit - edge * chord_step);
  }
  peaks_ += peak;
  plane_.height += above_chord;
  add_line(plane_, directions_[direction].form, group.least, chord_step * group.bins_per_amount);
  magnitude_ += 2 * total * (std::abs(least_margin) + kBins * bin_width);
}

// The axis that moves the doubtful directions most, each counted by the profit at stake.
void Tally::choose_axis() {
  strains_.assign(model_.dimension(), 0);
  for (int direction : used_) {
    const Slot& group = slots_[direction];
    if (group.doubt == 0) continue;
    const Vector& form = directions_[direction].form;
    const double range = kBins / group.bins_per_amount;
    const double jump = std::abs(group.least + range / 2 - directions_[direction].cost);
    const double stake = group.doubt * (jump + range);
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      strains_[axis] += stake * static_cast<double>(std::abs(form[axis + 1]));
    }
  }
  double greatest = 0;
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    const Money width = outlook_.region.width(axis);
    const double strain = strains_[axis] * static_cast<double>(width);
    if (width > model_.is_real && strain > greatest) {
      greatest = strain;
      outlook_.axis = axis;
    }
  }
}

}  // namespace exactune::pricing

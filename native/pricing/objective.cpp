#include "pricing/objective.hpp"

#include <cmath>

namespace exactune::pricing {
namespace {

constexpr double kRounding = 0x1p-48;

// The two boxes up to `last` and from `first` on.
std::vector<Box> parted(const Box& region, int axis, Money last, Money first) {
  std::vector<Box> parts(2, region);
  parts[0].high[axis] = last;
  parts[1].low[axis] = first;
  return parts;
}

Money floor_of(const Integer& numerator, const Integer& denominator) {
  const Integer quotient = numerator / denominator;
  return static_cast<Money>(quotient.to_int128()) - (quotient * denominator > numerator);
}

// An axis on which the point lies between the values that are searched, or -1 if there is none.
int axis_between_steps(const Model& model, const Row& point) {
  for (int axis = 0; axis < model.dimension() && !model.is_real; ++axis) {
    const Money below = model.rounded_down(axis, floor_of(point[axis + 1], point[0]));
    if (point[0] * below != point[axis + 1]) return axis;
  }
  return -1;
}

}  // namespace

Objective::Objective(const Model& model, DemandMaker make_demand)
    : model_(model),
      make_demand_(std::move(make_demand)),
      everything_(make_demand_()->everything()),
      climber_(model) {}

Objective::Answer Objective::answer(Offer offer) const {
  const double profit = offer.rounded_profit();
  // At whole points the profit is whole, so a better one is at least 1 higher.
  const double settled = profit - kRounding * std::abs(profit) + (model_.is_real ? 0 : 0.99);
  return {std::move(offer), profit, settled};
}

std::size_t Objective::bytes(const Region& region) const {
  const Outlook& outlook = region.outlook;
  return 2 * sizeof(Region) + outlook.sold.size() * 4 * sizeof(Money) +
         outlook.switches.size() * sizeof(Switch) + outlook.undecided.size() * sizeof(int);
}

// The more prices there are, the less the bounds guide the search, and the more this must.
void Objective::explore(Refiner& refiner, std::size_t work, Found& found, Watch& watch) {
  const std::size_t share = dimension() > 6 ? 2 : 12;
  while (found.best() && dimension() > 2 &&
         (climbing_work_ + found.work) * share < work + found.work) {
    watch.tick();
    const Row& exact = found.best()->offer.point;
    Vector best;
    for (int axis = 0; axis < dimension(); ++axis) {
      best.push_back(floor_of(exact[axis + 1], exact[0]));
    }
    const Vector point = climber_.propose(best, found.best()->profit);
    // Among many constraints, most of the points break one.
    found.work += 1 + model_.constraints.size() * dimension() / 2;
    if (Box region{point, point}; region.tighten(model_)) {
      const Outlook outlook =
          refiner.narrow(everything_, std::move(region), -kInfinity, found, watch);
      climber_.report(point, outlook.bound);
      if (outlook.bound > found.best()->settled) {
        Row whole{1};
        whole.insert(whole.end(), point.begin(), point.end());
        found.offer(answer({whole, dot(certain_profit(model_, outlook), whole)}));
      }
    }
  }
  climbing_work_ += found.work;
}

void Objective::Refiner::start(Found& found, Watch& watch) {
  const Outlook& everything = objective_.everything_;
  if (Box whole = everything.region; whole.tighten(model_)) {
    Outlook outlook = narrow(everything, std::move(whole), -kInfinity, found, watch);
    if (!outlook.is_ruled_out()) found.add({std::move(outlook)});
  }
}

Outlook Objective::Refiner::narrow(const Outlook& whole, Box part, double to_beat, Found& found,
                                   Watch& watch) {
  const std::size_t forms = model_.constraints.size() + model_.options.size();
  found.work += 30 + forms * model_.dimension() / 2 + whole.switches.size() + whole.doubts * 2 +
                (whole.doubts == 0 ? whole.undecided.size() * model_.options.size() / 2 : 0);
  return demand_->narrow(whole, std::move(part), to_beat, watch);
}

void Objective::Refiner::refine(const Region& region, Found& found, Watch& watch) {
  const Outlook& whole = region.outlook;
  const bool is_exact = needs_exactness(region, found);
  double bound = whole.bound;
  std::vector<Box> boxes;
  if (is_exact) {
    boxes = exact_parts(whole, bound, found);
  } else {
    const Money middle = whole.region.low[whole.axis] + whole.region.width(whole.axis) / 2;
    boxes = parted(whole.region, whole.axis, middle, middle + !model_.is_real);
  }
  for (Box& box : boxes) {
    if (!box.tighten(model_)) continue;
    const double to_beat = found.best() ? found.best()->settled : -kInfinity;
    Outlook part = narrow(whole, std::move(box), to_beat, found, watch);
    if (part.is_ruled_out()) continue;
    part.bound = std::min(part.bound, bound);
    const int stalls = part.doubts < whole.doubts ? 0 : region.stalls + 1;
    found.add({std::move(part), stalls, is_exact});
  }
}

// Halving also stalls in a box that is far too wide, but there the bound is far too high.
bool Objective::Refiner::needs_exactness(const Region& region, const Found& found) const {
  const Outlook& outlook = region.outlook;
  const double excess = found.best() ? outlook.bound - found.best()->settled : kInfinity;
  const bool is_nearly_done = outlook.doubts <= 16 || excess < 0.05 * std::abs(outlook.bound);
  return region.is_exact || outlook.axis < 0 ||
         (region.stalls > model_.dimension() + 1 && is_nearly_done);
}

// Lowers the bound by a linear program, and parts the region if it may still hold better prices.
std::vector<Box> Objective::Refiner::exact_parts(const Outlook& outlook, double& bound,
                                                 Found& found) {
  // The program takes about a pivot per price.
  const std::size_t prices = model_.dimension();
  const std::size_t rows = model_.constraints.size() + 2 * (prices + outlook.region.slabs.size());
  found.work += 8 * rows * prices * prices;

  demand_->directions().catch_up();
  const std::optional<Offer> offer = relax(model_, demand_->directions(), outlook);
  if (!offer) return {};
  const Row& point = offer->point;
  const int axis = axis_between_steps(model_, point);
  if (outlook.doubts == 0 && axis < 0) {
    // On the closure of a real region, a tie can only add to this.
    found.offer(objective_.answer(*offer));
    return {};
  }
  const double certain = offer->rounded_profit();
  const double error = kRounding * (std::abs(certain) + std::abs(outlook.rest));
  bound = std::min(bound, certain + outlook.rest + error);
  if (found.best() && bound <= found.best()->settled) return {};

  if (outlook.doubts > 0) {
    const auto [direction, last] = outlook.cut;
    std::vector<Box> parts(2, outlook.region);
    parts[0].slabs.push_back({direction, {-kFar, last}});
    parts[1].slabs.push_back({direction, {last + 1, kFar}});
    return parts;
  }
  if (found.best()) {
    const Offer& best = found.best()->offer;
    if ((offer->profit - point[0]) * best.point[0] < best.profit * point[0]) return {};
  }
  const Money below = floor_of(point[axis + 1], point[0]);
  return parted(outlook.region, axis, below, below + 1);
}

}  // namespace exactune::pricing

#include "pricing/objective.hpp"

#include <cmath>

namespace exactune::pricing {
namespace {

// A generous bound on the relative error of a profit in floats.
constexpr double kRounding = 0x1p-48;
// Up to this many prices are searched without the local search.
constexpr int kFewPrices = 6;

// Splits a box along an axis, into the part up to `last` and the part from `first` on.
std::vector<Box> parted(const Box& box, int axis, Money last, Money first) {
  std::vector<Box> parts(2, box);
  parts[0].high[axis] = last;
  parts[1].low[axis] = first;
  return parts;
}

Money floor_of(const Integer& numerator, const Integer& denominator) {
  const Integer quotient = numerator / denominator;
  return static_cast<Money>(quotient.to_int128()) - (quotient * denominator > numerator);
}

// An axis on which the point lies between the values that are searched, or -1 if there is none.
// `point[0]` is the denominator of the coordinates that follow it.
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
      local_search_(model) {}

Objective::Answer Objective::answer(Offer offer) const {
  const double profit = offer.rounded_profit();
  // Unless `is_real`, coordinates and profits are integers, so a better profit is at least 1
  // higher. Adding a little less than 1 keeps the nodes whose bound is exactly 1 higher.
  const double to_beat = profit - kRounding * std::abs(profit) + (model_.is_real ? 0 : 0.99);
  return {std::move(offer), profit, to_beat};
}

std::size_t Objective::bytes(const Node& node) const {
  const BoxState& state = node.state;
  return 2 * sizeof(Node) + state.sold.size() * 4 * sizeof(Money) +
         state.switches.size() * sizeof(Switch) + state.undecided.size() * sizeof(int);
}

// Among many prices the bounds hardly guide the search, so the local search gets half of all the
// work. Among few, the dives find good prices as early, and the local search only delays the proof.
void Objective::run_heuristic(Refiner& refiner, std::size_t work, Nodes& nodes,
                              Interrupts& interrupts) {
  // `nodes.work` counts this call alone. Before it, the whole search did `work`, of which the local
  // search did `heuristic_work_`.
  while (nodes.incumbent() && dimension() > kFewPrices && 2 * heuristic_work_ + nodes.work < work) {
    interrupts.poll();
    const Row& exact = nodes.incumbent()->offer.point;
    Vector best;
    for (int axis = 0; axis < dimension(); ++axis) {
      best.push_back(floor_of(exact[axis + 1], exact[0]));
    }
    const Vector point = local_search_.propose(best, nodes.incumbent()->profit);
    // Among many constraints, most of the points break one.
    nodes.work += 1 + model_.constraints.size() * dimension() / 2;
    // A box of one point leaves no choice open, so its bound is its profit.
    if (Box box{point, point}; box.tighten(model_)) {
      const BoxState state =
          refiner.narrow(everything_, std::move(box), -kInfinity, nodes, interrupts);
      local_search_.report(point, state.bound);
      if (state.bound > nodes.incumbent()->to_beat) {
        Row whole{1};
        whole.insert(whole.end(), point.begin(), point.end());
        nodes.offer(answer({whole, dot(certain_profit(model_, state), whole)}));
      }
    }
  }
  heuristic_work_ += nodes.work;
}

void Objective::Refiner::start(Nodes& nodes, Interrupts& interrupts) {
  const BoxState& everything = objective_.everything_;
  if (Box whole = everything.box; whole.tighten(model_)) {
    BoxState state = narrow(everything, std::move(whole), -kInfinity, nodes, interrupts);
    if (!state.is_ruled_out()) nodes.add({std::move(state)});
  }
}

BoxState Objective::Refiner::narrow(const BoxState& whole, Box part, double to_beat, Nodes& nodes,
                                    Interrupts& interrupts) {
  // The work is an estimate of the time taken, in units of about 10 ns. The state of `everything`
  // has no count of its doubts, so all options of its examples are counted instead.
  const std::size_t forms = model_.constraints.size() + model_.options.size();
  nodes.work += 30 + forms * model_.dimension() / 2 + whole.switches.size() + whole.doubts * 2 +
                (whole.doubts == 0 ? whole.undecided.size() * model_.options.size() / 2 : 0);
  return demand_->narrow(whole, std::move(part), to_beat, interrupts);
}

void Objective::Refiner::refine(const Node& node, Nodes& nodes, Interrupts& interrupts) {
  const BoxState& whole = node.state;
  const bool is_exact = needs_exactness(node, nodes);
  double bound = whole.bound;
  std::vector<Box> boxes;
  if (is_exact) {
    boxes = exact_parts(whole, bound, nodes);
  } else {
    const Money middle = whole.box.low[whole.axis] + whole.box.width(whole.axis) / 2;
    // Real halves share the middle, and whole ones do not.
    boxes = parted(whole.box, whole.axis, middle, middle + !model_.is_real);
  }
  for (Box& box : boxes) {
    if (!box.tighten(model_)) continue;
    const double to_beat = nodes.incumbent() ? nodes.incumbent()->to_beat : -kInfinity;
    BoxState part = narrow(whole, std::move(box), to_beat, nodes, interrupts);
    if (part.is_ruled_out()) continue;
    part.bound = std::min(part.bound, bound);
    const int stalls = part.doubts < whole.doubts ? 0 : node.stalls + 1;
    nodes.add({std::move(part), stalls, is_exact});
  }
}

// Whether to stop halving. Halving also stalls in a box that is far too wide, so a stall counts
// only once few doubts are left, or the bound is near the incumbent.
bool Objective::Refiner::needs_exactness(const Node& node, const Nodes& nodes) const {
  const BoxState& state = node.state;
  const double excess = nodes.incumbent() ? state.bound - nodes.incumbent()->to_beat : kInfinity;
  const bool is_nearly_done = state.doubts <= 16 || excess < 0.05 * std::abs(state.bound);
  // `state.axis` is the axis to halve, or -1 if no halving can settle a doubt.
  return node.is_exact || state.axis < 0 ||
         (node.stalls > model_.dimension() + 1 && is_nearly_done);
}

// Lowers `bound` by a linear program, and returns the parts of the box that may hold better prices.
// While doubts are left, the cut settles one. Then the program's optimum is the answer or, if it is
// not an allowed point, is cut away.
std::vector<Box> Objective::Refiner::exact_parts(const BoxState& state, double& bound,
                                                 Nodes& nodes) {
  // The program takes about a pivot per price.
  const std::size_t prices = model_.dimension();
  const std::size_t rows = model_.constraints.size() + 2 * (prices + state.box.slabs.size());
  nodes.work += 8 * rows * prices * prices;

  demand_->directions().catch_up();
  const std::optional<Offer> offer = relax(model_, demand_->directions(), state);
  if (!offer) return {};
  const Row& point = offer->point;
  const int axis = axis_between_steps(model_, point);
  if (state.doubts == 0 && axis < 0) {
    // Among real prices the optimum may lie on a boundary, where a buyer is tied. Ties then favour
    // the seller, so the true profit is no lower.
    nodes.offer(objective_.answer(*offer));
    return {};
  }
  // The program counts only the sales that are certain in the box. The others add at most `rest`.
  const double certain = offer->rounded_profit();
  const double error = kRounding * (std::abs(certain) + std::abs(state.rest));
  bound = std::min(bound, certain + state.rest + error);
  if (nodes.incumbent() && bound <= nodes.incumbent()->to_beat) return {};

  if (state.doubts > 0) {
    // One part for each side of the cut. A slab's ends are positions: 2n stands for the amount n,
    // and 2n + 1 for all amounts between n and n + 1. So `last` and `last + 1` leave no gap, even
    // among real prices. `kFar` is beyond all positions, and leaves the slab's other end open.
    const auto [direction, last] = state.cut;
    std::vector<Box> parts(2, state.box);
    parts[0].slabs.push_back({direction, {-kFar, last}});
    parts[1].slabs.push_back({direction, {last + 1, kFar}});
    return parts;
  }
  if (nodes.incumbent()) {
    const Offer& best = nodes.incumbent()->offer;
    // A better whole point earns at least 1 more than the incumbent. So there is none if the
    // program's optimum, less 1, is below the incumbent.
    if ((offer->profit - point[0]) * best.point[0] < best.profit * point[0]) return {};
  }
  const Money below = floor_of(point[axis + 1], point[0]);
  return parted(state.box, axis, below, below + 1);
}

}  // namespace exactune::pricing

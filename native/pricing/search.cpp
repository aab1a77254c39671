#include "pricing/search.hpp"

#include <cmath>

namespace exactune::pricing {
namespace {

constexpr double kRounding = 0x1p-48;

// The two boxes up to `last` and from `first` on.
std::vector<Region> parted(const Region& region, int axis, Money last, Money first) {
  std::vector<Region> parts(2, region);
  parts[0].high[axis] = last;
  parts[1].low[axis] = first;
  return parts;
}

Money floor_of(const Integer& numerator, const Integer& denominator) {
  const Integer quotient = numerator / denominator;
  return static_cast<Money>(quotient.to_int128()) - (quotient * denominator > numerator);
}

}  // namespace

Search::Search(const Model& model, std::unique_ptr<Demand> demand, double gap,
               std::size_t max_bytes)
    : model_(model),
      demand_(std::move(demand)),
      gap_(gap),
      max_bytes_(max_bytes),
      everything_(demand_->everything()),
      climber_(model) {}

std::size_t Search::Node::bytes() const {
  return 2 * sizeof(Node) + outlook.sold.size() * 4 * sizeof(Money) +
         outlook.switches.size() * sizeof(Switch) + outlook.undecided.size() * sizeof(int);
}

void Search::consider(Offer offer) {
  if (best_ && offer.profit * best_->point[0] <= best_->profit * offer.point[0]) return;
  best_ = std::move(offer);
  const double profit = best_->rounded_profit();
  // At whole points the profit is whole, so a better one is at least 1 higher.
  settled_ = profit - kRounding * std::abs(profit) + (model_.is_real ? 0 : 0.99);
  const double allowed = gap_ * std::abs(profit);
  cutoff_ = std::max(settled_, profit + allowed - kRounding * (std::abs(profit) + allowed));
}

double Search::bound() const {
  const double waiting = heap_.empty() ? -kInfinity : heap_.front().outlook.bound;
  const double most = std::max({in_hand_, waiting, let_go_});
  return most > settled_ ? most : -kInfinity;
}

bool Search::run(Watch& watch, std::size_t work) {
  if (!has_started_) {
    Region whole = everything_.region;
    if (whole.tighten(model_)) postpone({narrow(everything_, std::move(whole), watch)});
    has_started_ = true;
    in_hand_ = -kInfinity;
  }
  max_work_ = work_ + work;
  while (!heap_.empty() && work_ < max_work_) {
    std::pop_heap(heap_.begin(), heap_.end());
    Node node = std::move(heap_.back());
    heap_.pop_back();
    const bool has_room = heap_bytes_ < max_bytes_;
    heap_bytes_ -= node.bytes();
    if (!is_worth_searching(node.outlook.bound)) continue;
    in_hand_ = node.outlook.bound;
    if (has_room) {
      dive(std::move(node), watch);
    } else {
      probe(std::move(node), watch);
    }
    in_hand_ = -kInfinity;
  }
  return !heap_.empty();
}

bool Search::is_worth_searching(double bound) {
  if (bound <= cutoff_) let_go_ = std::max(let_go_, bound);
  return bound > cutoff_;
}

void Search::postpone(Node node) {
  if (!is_worth_searching(node.outlook.bound)) return;
  heap_bytes_ += node.bytes();
  heap_.push_back(std::move(node));
  std::push_heap(heap_.begin(), heap_.end());
}

// Follows the more promising part to the end, so that good offers come early.
void Search::dive(Node node, Watch& watch) {
  for (Nodes parts; branch(node, parts, watch), !parts.empty(); parts.clear()) {
    if (parts.size() > 1) postpone(std::move(parts.front()));
    node = std::move(parts.back());
    if (work_ >= max_work_) return postpone(std::move(node));
  }
}

// Lowers a node's bound part of the way, depth first, and keeps none of its parts. So the overall
// bound keeps falling even where a proof is out of reach.
void Search::probe(Node node, Watch& watch) {
  const double kept_share = std::max(0.3, 1 - 3.0 / model_.dimension());
  const double slack = kept_share * (node.outlook.bound - cutoff_);
  const bool is_last = !best_ || slack < 0.01 * std::max(std::abs(cutoff_), 1.0);
  const double goal = is_last ? -kInfinity : cutoff_ + slack;
  double reached = -kInfinity;
  Nodes pending;
  branch(node, pending, watch);
  while (!pending.empty()) {
    const Node next = std::move(pending.back());
    pending.pop_back();
    if (next.outlook.bound <= goal) {
      reached = std::max(reached, next.outlook.bound);
    } else if (is_worth_searching(next.outlook.bound)) {
      branch(next, pending, watch);
    }
  }
  node.outlook.bound = reached;
  postpone(std::move(node));
}

// The more prices there are, the less the bounds guide the search, and the more this must.
void Search::climb(Watch& watch) {
  const std::size_t share = model_.dimension() > 6 ? 2 : 12;
  while (best_ && model_.dimension() > 2 && climbing_work_ * share < work_) {
    watch.tick();
    const std::size_t before = work_++;
    Vector best;
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      best.push_back(floor_of(best_->point[axis + 1], best_->point[0]));
    }
    const Vector point = climber_.propose(best, best_->rounded_profit());
    // Among many constraints, most of the time goes into points that break one.
    shorten_run(model_.constraints.size() * model_.dimension() / 2);
    if (Region region{point, point}; region.tighten(model_)) {
      const Outlook outlook = narrow(everything_, std::move(region), watch);
      climber_.report(point, outlook.bound);
      if (outlook.bound > settled_) {
        Row whole{1};
        whole.insert(whole.end(), point.begin(), point.end());
        consider({whole, dot(certain_profit(model_, outlook), whole)});
      }
    }
    climbing_work_ += work_ - before;
  }
}

Outlook Search::narrow(const Outlook& whole, Region part, Watch& watch) {
  const std::size_t forms = model_.constraints.size() + model_.options.size();
  work_ += 30 + forms * model_.dimension() / 2 + whole.switches.size() + whole.doubts * 2 +
           (whole.doubts == 0 ? whole.undecided.size() * model_.options.size() / 2 : 0);
  return demand_->narrow(whole, std::move(part), watch);
}

void Search::branch(const Node& node, Nodes& parts, Watch& watch) {
  watch.tick();
  climb(watch);
  const Outlook& whole = node.outlook;
  const bool is_exact = needs_exactness(node);
  double bound = whole.bound;
  std::vector<Region> regions;
  if (is_exact) {
    regions = exact_parts(whole, bound);
  } else {
    const Money middle = whole.region.low[whole.axis] + whole.region.width(whole.axis) / 2;
    regions = parted(whole.region, whole.axis, middle, middle + !model_.is_real);
  }

  const std::size_t first = parts.size();
  for (Region& region : regions) {
    if (!region.tighten(model_)) continue;
    Outlook part = narrow(whole, std::move(region), watch);
    part.bound = std::min(part.bound, bound);
    const int stalls = part.doubts < whole.doubts ? 0 : node.stalls + 1;
    if (is_worth_searching(part.bound)) parts.push_back({std::move(part), stalls, is_exact});
  }
  if (parts.size() == first + 2 && parts.back() < parts[first])
    std::swap(parts.back(), parts[first]);
}

// Halving also stalls in a box that is far too wide, but there the bound is far too high.
bool Search::needs_exactness(const Node& node) const {
  const Outlook& outlook = node.outlook;
  const bool is_nearly_done =
      outlook.doubts <= 16 || outlook.bound - cutoff_ < 0.05 * std::abs(outlook.bound);
  return node.is_exact || outlook.axis < 0 ||
         (node.stalls > model_.dimension() + 1 && is_nearly_done);
}

// Lowers the bound by a linear program, and parts the region if that leaves it worth searching.
std::vector<Region> Search::exact_parts(const Outlook& outlook, double& bound) {
  // The program takes about a pivot per price.
  const std::size_t prices = model_.dimension();
  const std::size_t rows = model_.constraints.size() + 2 * (prices + outlook.region.slabs.size());
  shorten_run(8 * rows * prices * prices);

  const std::optional<Offer> offer = relax(model_, demand_->directions(), outlook);
  if (!offer) return {};
  const Row& point = offer->point;
  if (outlook.doubts == 0 && (model_.is_real || point[0] == 1)) {
    // On the closure of a real region, a tie can only add to this.
    consider(*offer);
    return {};
  }
  const double certain = offer->rounded_profit();
  const double error = kRounding * (std::abs(certain) + std::abs(outlook.rest));
  bound = std::min(bound, certain + outlook.rest + error);
  if (!is_worth_searching(bound)) return {};

  if (outlook.doubts > 0) {
    const auto [direction, last] = outlook.cut;
    std::vector<Region> parts(2, outlook.region);
    parts[0].slabs.push_back({direction, {-kFar, last}});
    parts[1].slabs.push_back({direction, {last + 1, kFar}});
    return parts;
  }
  if (best_ && (offer->profit - point[0]) * best_->point[0] < best_->profit * point[0]) return {};
  for (int axis = 0;; ++axis) {
    const Money below = floor_of(point[axis + 1], point[0]);
    if (point[0] * below != point[axis + 1]) return parted(outlook.region, axis, below, below + 1);
  }
}

}  // namespace exactune::pricing

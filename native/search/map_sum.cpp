#include "search/map_sum.hpp"

#include <algorithm>
#include <stdexcept>

#include "search/cost_map.hpp"

namespace exactune {
namespace {

// Narrowing a region with more crossings than this can take milliseconds.
constexpr std::size_t kManyCrossings = 1000;

// For each node, how far its least cost lies below the mean cost of a random descent from it.
std::vector<float> optimism(const CostMap& map, const Integer& weight, int shift) {
  std::vector<float> gaps(map.size());
  // Children come after their parents, so going backward completes each node before it is read.
  for (int node = map.size() - 1; node > CostMap::kRoot; --node) {
    const int parent = map[node].parent;
    const double rise = (weight * (map[node].least - map[parent].least)).to_double(shift);
    gaps[parent] += (gaps[node] + static_cast<float>(rise)) / 2;
  }
  return gaps;
}

}  // namespace

MapSum::MapSum(std::vector<Term> terms) : terms_(std::move(terms)) {
  if (terms_.empty()) throw std::invalid_argument("a sum needs a map");
  int widest_range = 0;
  for (const auto& [map, weight, fraction_bits] : terms_) {
    const CostMap::Node& root = (*map)[CostMap::kRoot];
    const Integer& whole = whole_weights_.emplace_back(weight.numerator / weight.denominator);
    const bool is_rounded = whole * weight.denominator != weight.numerator;
    // A cost that is rounded down by less than 1 lowers the product by less than the weight.
    if (fraction_bits > 0) slack_ += whole + is_rounded;
    // A weight that is rounded down by less than 1 moves the product by at most the cost's size.
    if (is_rounded) {
      overcount_ += abs(root.least);
      slack_ += abs(root.least) + abs(root.most) + 1;
    }
    widest_range = std::max(widest_range, (whole * (root.most - root.least)).bit_length());
    shift_ = std::max(shift_, (whole * (abs(root.least) + abs(root.most))).bit_length());
  }
  for (std::size_t map = 0; map < terms_.size(); ++map) {
    optimism_.push_back(optimism(*terms_[map].map, whole_weights_[map], widest_range));
  }
}

MapSum::Part MapSum::whole() const {
  Part region{space(), {}, -overcount_};
  for (int map = 0; map < std::ssize(terms_); ++map) {
    const CostMap::Node& root = (*terms_[map].map)[CostMap::kRoot];
    region.bound += whole_weights_[map] * root.least;
    if (!root.is_leaf()) region.crossings.push_back({map, CostMap::kRoot, CostMap::kRoot});
  }
  return region;
}

Row MapSum::least_costs(const Polytope& region) const {
  SideFinder sides;
  sides.focus(region);
  Row costs;
  for (const Term& term : terms_) {
    const CostMap& map = *term.map;
    const int holder = map.descend(CostMap::kRoot, sides);
    costs.push_back(map[map.cheapest(holder, sides, kLookahead)].least);
  }
  return costs;
}

int MapSum::exact_excess(const Polytope& region, const Polytope& other) const {
  const Row costs = least_costs(region), others = least_costs(other);
  Ratio sum{0};
  for (std::size_t map = 0; map < terms_.size(); ++map) {
    if (costs[map] == others[map]) continue;
    const auto& [_, weight, fraction_bits] = terms_[map];
    const Ratio a = unrounded(costs[map], fraction_bits), b = unrounded(others[map], fraction_bits);
    const Ratio term{weight.numerator * (a.numerator * b.denominator - b.numerator * a.denominator),
                     weight.denominator * a.denominator * b.denominator};
    sum = {sum.numerator * term.denominator + term.numerator * sum.denominator,
           sum.denominator * term.denominator};
  }
  return sum.numerator.sign();
}

const SharedPlane& MapSum::next_cut(const Part& region) const {
  const auto gap = [&](Crossing crossing) { return optimism_[crossing.map][crossing.node]; };
  const Crossing widest = std::ranges::max(region.crossings, {}, gap);
  return (*terms_[widest.map].map)[widest.node].plane;
}

std::array<MapSum::Part, 2> MapSum::split(const Part& region, const SharedPlane& plane,
                                          Interrupts& interrupts, int lookahead) const {
  auto [negative, positive] = region.polytope.cut(plane);
  return {narrow(region, std::move(negative), lookahead, interrupts),
          narrow(region, std::move(positive), lookahead, interrupts)};
}

MapSum::Part MapSum::narrow(const Part& region, Polytope part, int lookahead,
                            Interrupts& interrupts) const {
  if (region.crossings.size() > kManyCrossings) interrupts.poll_now();
  Part result{std::move(part), {}, region.bound};
  result.crossings.reserve(region.crossings.size());
  thread_local SideFinder scratch;
  SideFinder& sides = scratch;
  sides.focus(result.polytope);
  for (const Crossing& before : region.crossings) {
    const CostMap& map = *terms_[before.map].map;
    const int holder = map.descend(before.node, sides);
    const int cheapest = map.cheapest(holder, sides, lookahead);
    if (cheapest != before.cheapest) {
      result.bound +=
          whole_weights_[before.map] * (map[cheapest].least - map[before.cheapest].least);
    }
    if (!map[holder].is_leaf()) result.crossings.push_back({before.map, holder, cheapest});
  }
  return result;
}

CostMap MapSum::overlay(int max_cells, Interrupts& interrupts) const {
  CostMap sum(space(), /*collapse=*/false, max_cells);
  std::vector<std::pair<int, Part>> pending;
  pending.emplace_back(CostMap::kRoot, whole());
  while (!pending.empty()) {
    interrupts.poll();
    const auto [node, region] = std::move(pending.back());
    pending.pop_back();
    if (region.crossings.empty()) {
      sum.finish(node, region.bound);
      continue;
    }
    const SharedPlane& plane = next_cut(region);
    int child = sum.split(node, plane);
    for (Part& part : split(region, plane, interrupts, /*lookahead=*/0)) {
      pending.emplace_back(child++, std::move(part));
    }
  }
  return sum;
}

}  // namespace exactune

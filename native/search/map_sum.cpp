#include "search/map_sum.hpp"

#include <algorithm>
#include <stdexcept>

#include "search/rounding.hpp"

namespace exactune {
namespace {

// For each node, how far its least cost lies below the mean cost of a random descent from it.
std::vector<float> optimism(const CostMap& map, const Integer& weight, int shift) {
  std::vector<float> gaps(map.size());
  for (int node = map.size() - 1; node > CostMap::kRoot; --node) {
    const int parent = map[node].parent;
    const double rise = (weight * (map[node].least - map[parent].least)).to_double(shift);
    gaps[parent] += (gaps[node] + static_cast<float>(rise)) / 2;
  }
  return gaps;
}

}  // namespace

MapSum::MapSum(std::vector<std::shared_ptr<const CostMap>> maps, std::vector<Integer> weights,
               std::vector<int> fraction_bits)
    : maps_(std::move(maps)),
      weights_(std::move(weights)),
      fraction_bits_(std::move(fraction_bits)) {
  if (maps_.empty() || maps_.size() != weights_.size()) {
    throw std::invalid_argument("a sum needs maps, and one weight for each");
  }
  fraction_bits_.resize(maps_.size());
  int shift = 0;
  for (std::size_t map = 0; map < maps_.size(); ++map) {
    if (fraction_bits_[map] > 0) slack_ += weights_[map];
    const CostMap::Node& root = (*maps_[map])[CostMap::kRoot];
    shift = std::max(shift, (weights_[map] * (root.most - root.least)).bit_length());
  }
  for (std::size_t map = 0; map < maps_.size(); ++map) {
    optimism_.push_back(optimism(*maps_[map], weights_[map], shift));
  }
}

MapSum::Region MapSum::whole() const {
  Region region{maps_.front()->space(), {}, 0};
  for (int map = 0; map < std::ssize(maps_); ++map) {
    const CostMap::Node& root = (*maps_[map])[CostMap::kRoot];
    region.bound += weights_[map] * root.least;
    if (!root.is_leaf()) region.crossings.push_back({map, CostMap::kRoot, CostMap::kRoot});
  }
  return region;
}

Row MapSum::least_costs(const Polytope& region) const {
  SideFinder sides;
  sides.focus(region);
  Row costs;
  for (const auto& map : maps_) {
    const int holder = map->descend(CostMap::kRoot, sides);
    costs.push_back((*map)[map->cheapest(holder, sides, kLookahead)].least);
  }
  return costs;
}

Ratio MapSum::exact_excess(const Row& costs, const Row& others) const {
  Ratio sum{0};
  const auto add = [&](const Integer& weight, const Ratio& term) {
    sum = {sum.numerator * term.denominator + weight * term.numerator * sum.denominator,
           sum.denominator * term.denominator};
  };
  for (std::size_t map = 0; map < maps_.size(); ++map) {
    if (!others.empty() && costs[map] == others[map]) continue;
    add(weights_[map], unrounded(costs[map], fraction_bits_[map]));
    if (!others.empty()) add(-weights_[map], unrounded(others[map], fraction_bits_[map]));
  }
  return sum;
}

const SharedPlane& MapSum::next_cut(const Region& region) const {
  const auto gap = [&](Crossing crossing) { return optimism_[crossing.map][crossing.node]; };
  const Crossing widest = std::ranges::max(region.crossings, {}, gap);
  return (*maps_[widest.map])[widest.node].plane;
}

std::array<MapSum::Region, 2> MapSum::split(const Region& region, const SharedPlane& plane,
                                            int lookahead) const {
  auto [negative, positive] = region.polytope.cut(plane);
  return {narrow(region, std::move(negative), lookahead),
          narrow(region, std::move(positive), lookahead)};
}

MapSum::Region MapSum::narrow(const Region& region, Polytope part, int lookahead) const {
  Region result{std::move(part), {}, region.bound};
  result.crossings.reserve(region.crossings.size());
  thread_local SideFinder scratch;
  SideFinder& sides = scratch;
  sides.focus(result.polytope);
  for (const Crossing& before : region.crossings) {
    const CostMap& map = *maps_[before.map];
    const int holder = map.descend(before.node, sides);
    const int cheapest = map.cheapest(holder, sides, lookahead);
    if (cheapest != before.cheapest) {
      result.bound += weights_[before.map] * (map[cheapest].least - map[before.cheapest].least);
    }
    if (!map[holder].is_leaf()) result.crossings.push_back({before.map, holder, cheapest});
  }
  return result;
}

CostMap MapSum::overlay(int max_cells, Watch& watch) const {
  CostMap sum(maps_.front()->space(), /*collapse=*/false, max_cells);
  std::vector<std::pair<int, Region>> pending;
  pending.emplace_back(CostMap::kRoot, whole());
  while (!pending.empty()) {
    watch.tick();
    const auto [node, region] = std::move(pending.back());
    pending.pop_back();
    if (region.crossings.empty()) {
      sum.finish(node, region.bound);
      continue;
    }
    const SharedPlane& plane = next_cut(region);
    int child = sum.split(node, plane);
    for (Region& part : split(region, plane, /*lookahead=*/0)) {
      pending.emplace_back(child++, std::move(part));
    }
  }
  return sum;
}

}  // namespace exactune

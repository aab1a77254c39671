#include "search/float_maps.hpp"

#include <algorithm>

#include "search/float_location.hpp"
#include "search/rounding.hpp"

namespace exactune {

FloatSum::FloatSum(const MapSum& sum, const Ratio& unit, Interrupts& interrupts) {
  for (const auto& [map, weight, fraction_bits] : sum.terms()) {
    const Ratio rate{weight.numerator * unit.numerator, weight.denominator * unit.denominator};
    std::vector<double> values(map->size());
    for (const int leaf : map->leaves()) {
      interrupts.poll();
      const Ratio cost = unrounded((*map)[leaf].least, fraction_bits);
      values[leaf] =
          approximate_ratio(cost.numerator * rate.numerator, cost.denominator * rate.denominator);
    }
    terms_.push_back({map, std::move(values)});
  }
}

std::vector<double> FloatSum::at(std::span<const FloatPoint> points, Interrupts& interrupts) const {
  std::vector<double> sums(points.size());
  for (const Term& term : terms_) {
    interrupts.poll();
    const std::vector<int> leaves = locate_roughly(*term.map, points);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += term.values[leaves[i]];
  }
  return sums;
}

FloatSum::Steps FloatSum::along(const FloatPoint& from, const FloatPoint& to) const {
  struct Piece {
    int node;
    double start;
    double end;
  };
  // Where the sum changes, and by how much.
  std::vector<std::pair<double, double>> changes;
  std::vector<Piece> pending;
  for (const auto& [map, values] : terms_) {
    double before = 0;
    // The nearest piece is last, so the leaves come in order.
    for (pending.push_back({CostMap::kRoot, 0, 1}); !pending.empty();) {
      const auto [node, start, end] = pending.back();
      pending.pop_back();
      const CostMap::Node& here = (*map)[node];
      if (here.is_leaf()) {
        changes.emplace_back(start, values[node] - before);
        before = values[node];
        continue;
      }
      const double first = here.plane->estimate(from).value;
      const double rise = here.plane->estimate(to).value - first;
      const double crossing = rise == 0 ? start : -first / rise;
      if (start < crossing && crossing < end) {
        pending.push_back({here.first_child + (rise > 0), crossing, end});
        pending.push_back({here.first_child + (rise < 0), start, crossing});
      } else {
        pending.push_back({here.first_child + (first + rise * (start + end) / 2 > 0), start, end});
      }
    }
  }
  std::ranges::sort(changes);

  Steps steps;
  double value = 0;
  for (const auto& [start, change] : changes) {
    if (steps.starts.empty() || start > steps.starts.back()) {
      steps.starts.push_back(start);
      steps.values.emplace_back();
    }
    steps.values.back() = value += change;
  }
  return steps;
}

}  // namespace exactune

#include "search/float_maps.hpp"

#include <algorithm>

#include "search/cost_map.hpp"

namespace exactune {

std::vector<int> locate_roughly(const CostMap& map, std::span<const FloatPoint> points) {
  std::vector<int> leaves;
  for (const FloatPoint& point : points) {
    int node = CostMap::kRoot;
    while (!map[node].is_leaf()) {
      node = map[node].first_child + (map[node].plane->estimate(point).value > 0);
    }
    leaves.push_back(node);
  }
  return leaves;
}

std::vector<int> locate_roughly(const SolutionCells& cells, std::span<const FloatPoint> points) {
  const std::vector<int> pieces = cells.envelope.pieces_with_volume();
  int shift = 0;
  for (const int piece : pieces)
    shift = std::max(shift, bit_length(cells.envelope.pieces()[piece].form));
  std::vector<Hyperplane> forms;
  for (const int piece : pieces) forms.emplace_back(cells.envelope.pieces()[piece].form, shift);
  std::vector<int> found;
  for (const FloatPoint& point : points) {
    const auto value = [&](const Hyperplane& form) { return form.estimate(point).value; };
    found.push_back(pieces[std::ranges::min_element(forms, {}, value) - forms.begin()]);
  }
  return found;
}

// The search starts at the last point's cell, which also takes a point that rounding leaves in
// none.
std::vector<int> locate_roughly(const CellList& cells, std::span<const FloatPoint> points) {
  std::vector<int> found;
  int cell = 0;
  for (const FloatPoint& point : points) {
    const auto excludes = [&](const SharedPlane& plane) {
      return plane->estimate(point).value < 0;
    };
    for (int tried = 0; tried < cells.size() && std::ranges::any_of(cells.planes(cell), excludes);
         ++tried) {
      cell = (cell + 1) % cells.size();
    }
    found.push_back(cell);
  }
  return found;
}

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

#include "search/float_maps.hpp"

#include <algorithm>

#include "search/cost_map.hpp"

namespace exactune {

std::vector<int> locate_roughly(const CostMap& map, std::span<const FloatPoint> points) {
  std::vector<int> leaves;
  for (const FloatPoint& point : points) {
    int node = CostMap::kRoot;
    while (!map[node].is_leaf()) {
      // The first child is on the cut's negative side, and the next node on its positive side.
      node = map[node].first_child + (map[node].plane->estimate(point).value > 0);
    }
    leaves.push_back(node);
  }
  return leaves;
}

std::vector<int> locate_roughly(const SolutionCells& cells, std::span<const FloatPoint> points) {
  const std::vector<int> pieces = cells.envelope.pieces_with_volume();
  // All forms share one scale in floats, so that their values can be compared.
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

// The cells are tried in a circle, starting at the previous point's. If rounding leaves a point in
// no cell, the circle ends where it began, and the point gets that cell.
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

}  // namespace exactune

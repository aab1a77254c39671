#include "search/cell_list.hpp"

#include <algorithm>

#include "geometry/measure.hpp"
#include "geometry/seidel.hpp"

namespace exactune {

CellList::CellList(Polytope space, int max_cells)
    : space_(std::move(space)),
      max_cells_(max_cells),
      walls_(as_planes(facets(space_))),
      inside_(find_inside(walls_, space_.dimension())->within(walls_)) {}

void CellList::add(WalkedCell cell, Integer cost) {
  if (size() >= max_cells_) throw TooManyCells();
  cells_.push_back(std::move(cell));
  costs_.push_back(std::move(cost));
}

void CellList::add_region(Planes region, Integer cost) {
  Planes walled = walls_;
  walled.insert(walled.end(), region.begin(), region.end());
  if (const std::optional<SymbolicPoint> point = find_inside(walled, space_.dimension())) {
    add({/*label=*/size(), /*facets=*/std::move(region), /*inside=*/point->within(walled)},
        std::move(cost));
  }
}

void CellList::add_by_walk(Separators& separators, Interrupts& interrupts) {
  cells_ = walk(separators, walls_, inside_, max_cells_, interrupts);
  costs_.assign(cells_.size(), 0);
  is_walked_ = true;
}

void CellList::add_sum(const std::vector<const CellList*>& lists, const Row& weights,
                       Interrupts& interrupts) {
  std::vector<const Overlay::Division*> layers;
  for (const CellList* list : lists) layers.push_back(&list->cells_);
  Overlay overlay(std::move(layers));
  add_by_walk(overlay, interrupts);
  // Each cell of the overlay lies in one cell of every list, and `parts` has their indices.
  for (int cell = 0; cell < size(); ++cell) {
    const std::vector<int>& parts = overlay.parts(cells_[cell].label);
    for (std::size_t i = 0; i < lists.size(); ++i) {
      costs_[cell] += weights.at(i) * lists[i]->cost(parts[i]);
    }
  }
}

Polytope CellList::polytope(int cell) const {
  // The cell is on the positive side of each plane, which is part 1 of a cut.
  Polytope region = space_;
  for (const SharedPlane& plane : cells_.at(cell).facets) {
    if (region.side(*plane) == Side::both) region = std::move(region.cut(plane)[1]);
  }
  return region;
}

int CellList::locate(const Row& point) const {
  // Move the point by an infinitesimal toward `inside_`, and by smaller ones off every boundary.
  SymbolicPoint inward{{point, inside_}};
  inward.move_off_every_hyperplane();
  const auto holds = [&](const WalkedCell& cell) { return inward.lies_in(cell.facets); };
  return static_cast<int>(std::ranges::find_if(cells_, holds) - cells_.begin());
}

std::vector<std::vector<int>> CellList::adjacency(Interrupts& interrupts) const {
  std::vector<std::vector<int>> graph(size());
  if (is_walked_) {
    std::ranges::transform(cells_, graph.begin(), &WalkedCell::neighbours);
    return graph;
  }
  // A walk over the overlay of this one list finds the same cells again, with their neighbours.
  Overlay alone({&cells_});
  const std::vector<WalkedCell> walked = walk(alone, walls_, inside_, max_cells_, interrupts);
  const auto own = [&](const WalkedCell& cell) { return alone.parts(cell.label).front(); };
  for (const WalkedCell& cell : walked) {
    for (const int neighbour : cell.neighbours) graph[own(cell)].push_back(own(walked[neighbour]));
  }
  return graph;
}

}  // namespace exactune

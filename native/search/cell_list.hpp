// A piecewise constant cost as a plain list of cells. The methods of the paper in CITATION.cff use
// this in place of `CostMap`.
#pragma once

#include "geometry/polytope.hpp"
#include "geometry/separators.hpp"

namespace exactune {

// Cells that tile a space, each given by its inequalities and with a whole cost. Adding more than
// `max_cells` throws `TooManyCells`.
class CellList {
 public:
  CellList(Polytope space, int max_cells);

  // The facets of the space.
  const Planes& walls() const { return walls_; }
  // A point in the space's interior.
  const Row& inside() const { return inside_; }
  int max_cells() const { return max_cells_; }

  void add(WalkedCell cell, Integer cost);
  // Adds the part of a region that lies in the space, if that has volume.
  void add_region(Planes region, Integer cost);
  // Fills an empty list with every cell that `walk` finds by stepping across facets from cell to
  // cell. Each gets a cost of 0.
  void add_by_walk(Separators& separators, Interrupts& interrupts);
  // Fills an empty list with the cells of a weighted sum of lists over the same space.
  void add_sum(const std::vector<const CellList*>& lists, const Row& weights,
               Interrupts& interrupts);

  int size() const { return static_cast<int>(cells_.size()); }
  const Integer& cost(int cell) const { return costs_.at(cell); }
  const Planes& planes(int cell) const { return cells_.at(cell).facets; }
  Polytope polytope(int cell) const;
  // The index of the cell that holds a point of the space. A point on a boundary gets the cell on
  // the side toward `inside()`.
  int locate(const Row& point) const;

  // For each cell, those that share a facet with it, or part of one.
  std::vector<std::vector<int>> adjacency(Interrupts& interrupts) const;

 private:
  Polytope space_;
  int max_cells_;
  Planes walls_;
  Row inside_;
  std::vector<WalkedCell> cells_;
  std::vector<Integer> costs_;
  // Whether the cells came from a walk, and so already know their neighbours.
  bool is_walked_ = false;
};

}  // namespace exactune

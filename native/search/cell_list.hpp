// The paper's way to hold a piecewise constant cost, which its own methods use in place of
// `CostMap`.
#pragma once

#include "geometry/polytope.hpp"
#include "geometry/separators.hpp"

namespace exactune {

// A stepwise cost over a space as the paper holds it: a list of cells, each given by its planes.
class CellList {
 public:
  CellList(Polytope space, int max_cells);

  const Planes& walls() const { return walls_; }
  // A point in the space's interior.
  const Row& inside() const { return inside_; }
  int max_cells() const { return max_cells_; }

  void add(WalkedCell cell, Integer cost);
  // Adds the part of a region that lies in the space, if that has volume.
  void add_region(Planes region, Integer cost);
  // Adds every cell that a walk over the separators finds, each with a cost of 0.
  void add_by_walk(Separators& separators, Interrupts& interrupts);
  // Adds the cells of a weighted sum of lists over the same space.
  void add_sum(const std::vector<const CellList*>& lists, const Row& weights,
               Interrupts& interrupts);

  int size() const { return static_cast<int>(cells_.size()); }
  const Integer& cost(int cell) const { return costs_.at(cell); }
  const Planes& planes(int cell) const { return cells_.at(cell).facets; }
  Polytope polytope(int cell) const;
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
  bool is_walked_ = false;
};

}  // namespace exactune

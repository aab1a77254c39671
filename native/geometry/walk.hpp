// Lists the cells of a division of space by stepping from each cell across its facets to its
// neighbours. The method is that of the paper in CITATION.cff.
#pragma once

#include "geometry/symbolic_point.hpp"
#include "runtime/interrupts.hpp"

namespace exactune {

// A division into convex cells, known only locally: the paper's ComputeLocallyRelevantSeparators.
// The division names each cell by a number of its own choice, the label.
class Separators {
 public:
  static constexpr int kNoCell = -1;

  virtual ~Separators() = default;

  // The label of the cell that holds a point, which is on no hyperplane. `from` is the label of the
  // cell that the walk has just left, or `kNoCell` at the start, and serves only as a hint.
  virtual int locate(const SymbolicPoint& point, int from) = 0;

  // The inequalities of the cell with this label, as forms that are positive inside it. Any may be
  // redundant.
  virtual Planes around(int label) = 0;

  // Whether two cells that share part of a facet always share all of it. One step across each facet
  // then finds all neighbours.
  virtual bool meet_face_to_face() const { return false; }
};

// A cell that the walk has found, with a point inside it.
struct WalkedCell {
  int label;
  Planes facets;
  Row inside;
  // The indices of the cells that share a facet, or part of one, with this cell.
  std::vector<int> neighbours{};
};

// The paper's Algorithm 1: a breadth-first search over the cells within `walls`, the boundary of
// the whole space, from the point `start` inside them.
std::vector<WalkedCell> walk(Separators& separators, const Planes& walls, const Row& start,
                             int max_cells, Interrupts& interrupts);

}  // namespace exactune

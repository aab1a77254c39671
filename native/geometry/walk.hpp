// The paper's enumeration of cells, which steps from each cell across its facets to its neighbours.
#pragma once

#include "geometry/symbolic_point.hpp"
#include "runtime/interrupts.hpp"

namespace exactune {

// A division into convex cells, known only locally: the paper's ComputeLocallyRelevantSeparators.
class Separators {
 public:
  static constexpr int kNoCell = -1;

  virtual ~Separators() = default;

  // The label of the cell that holds a point, which is on no hyperplane and borders the cell
  // `from`.
  virtual int locate(const SymbolicPoint& point, int from) = 0;

  // Planes that bound the cell with this label. Any may be redundant.
  virtual Planes around(int label) = 0;

  // Whether two cells that share part of a facet always share all of it.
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

// The paper's Algorithm 1: a breadth-first search over the cells within `walls`, from the point
// `start` inside them.
std::vector<WalkedCell> walk(Separators& separators, const Planes& walls, const Row& start,
                             int max_cells, Interrupts& interrupts);

}  // namespace exactune

// Two ways to list the cells of a hyperplane arrangement: by repeated cutting, and by the walk of
// the paper in CITATION.cff. Each plane is given as an affine form that is 0 on it.
#pragma once

#include "geometry/polytope.hpp"
#include "geometry/separators.hpp"

namespace exactune {

// The cells into which planes cut a polytope. Each part is cut by a plane that crosses it, and
// passes on to its two halves only the planes that cross it.
class CutCells {
 public:
  CutCells(const Polytope& space, std::vector<Row> forms, int max_cells, Interrupts& interrupts);

  // The number of cells.
  int size() const { return static_cast<int>(leaves_.size()); }

  // The indices of the forms whose cuts led to a cell, each with its sign there. Some may be
  // redundant.
  std::vector<std::pair<int, int>> bounds(int cell) const;

 private:
  // A part in the tree of cuts: the side of its parent on which the form with this index has this
  // sign. Node 0 is the whole space.
  struct Node {
    int parent;
    int form;
    int sign;
  };

  std::vector<Node> nodes_;
  // Each cell's node.
  std::vector<int> leaves_;
};

// An arrangement as `Separators` for `walk`: `locate` gives the label of a point's cell, and
// `around` that cell's inequalities. Planes are grouped into classes of parallel ones, since only
// the two nearest of a class can bound a cell, as in the paper's Example 1.
class ParallelClasses : public Separators {
 public:
  explicit ParallelClasses(const std::vector<Row>& forms);

  int locate(const SymbolicPoint& point, int from) override;
  Planes around(int label) override;
  bool meet_face_to_face() const override { return true; }

 private:
  // One plane, with its form signed to be positive beyond it, and to be positive before it.
  struct Sides {
    SharedPlane beyond;
    SharedPlane before;
  };

  // The classes of parallel planes, each in the order in which a line meets them. A cell is
  // identified by how many planes of each class it lies beyond.
  std::vector<std::vector<Sides>> classes_;
  Labels labels_;
};

}  // namespace exactune

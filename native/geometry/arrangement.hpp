#pragma once

#include "geometry/polytope.hpp"
#include "geometry/separators.hpp"

namespace exactune {

// The cells into which planes cut a polytope. Each part is cut by a plane that crosses it, and
// hands on only the planes that cross.
class CutCells {
 public:
  CutCells(const Polytope& space, std::vector<Row> forms, int max_cells, Interrupts& interrupts);

  int size() const { return static_cast<int>(leaves_.size()); }

  // The numbers of the forms that bound a cell, among others, each with its sign there.
  std::vector<std::pair<int, int>> bounds(int cell) const;

 private:
  struct Node {
    int parent;
    int form;
    int sign;
  };

  std::vector<Node> nodes_;
  std::vector<int> leaves_;
};

// For the walk. Of parallel planes only the two nearest are relevant, as in the paper's Example 1.
class ParallelClasses : public Separators {
 public:
  explicit ParallelClasses(const std::vector<Row>& forms);

  int locate(const SymbolicPoint& point, int from) override;
  Planes around(int label) override;
  bool meet_face_to_face() const override { return true; }

 private:
  struct Sides {
    SharedPlane beyond;
    SharedPlane before;
  };

  // Each in the order in which a line meets them. A cell goes by how many of each it lies beyond.
  std::vector<std::vector<Sides>> classes_;
  Labels labels_;
};

}  // namespace exactune

// The lower envelope of affine functions, built exactly and one function at a time.
#pragma once

#include <vector>

#include "geometry/polytope.hpp"

namespace exactune {

// The least of some affine forms over a space. A piece is the cell on which one form is the least.
// Adding a form touches only the pieces that it cuts.
class LowerEnvelope {
 public:
  // A vertex of the pieces.
  struct Corner {
    // The corner's position, in lowest terms.
    Row point;
    // The dot product of the point with its pieces' forms.
    Integer height;
    // The facets of the space, and the pieces, on which the corner lies.
    std::vector<int> walls;
    std::vector<int> pieces;
    bool is_vertex_of_space = false;
    bool is_gone = false;
  };

  struct Piece {
    Row form;
    // The piece's corners. The list is empty once other forms have left the piece no volume.
    std::vector<int> corners;
  };

  LowerEnvelope(Polytope space, Row first_form);

  const Polytope& space() const { return space_; }
  // Corners and pieces are never erased, so their indices stay valid.
  const std::vector<Corner>& corners() const { return corners_; }
  const std::vector<Piece>& pieces() const { return pieces_; }

  // Adds the form as the next piece if it lies below the envelope at this corner, and returns
  // whether it did.
  bool add_if_lower(Row form, int corner);

  std::vector<int> pieces_with_volume() const;
  Polytope cell(int piece) const;
  int locate(const Row& point) const;

  // The plane between two pieces, whose form is negative where the first piece is the lower.
  Hyperplane boundary(int first, int second) const;

 private:
  // What adding one form has found out about a corner. `excess` is the form's value there less the
  // corner's height.
  struct Visit {
    int round = -1;
    Integer excess{};
    int seen_from = -1;
  };

  // What a new form affects: the corners above it, those on it, and the pieces of the former.
  struct Reach {
    std::vector<int> cut_off;
    std::vector<int> touched;
    std::vector<int> pieces;
  };

  Reach explore(const Row& form, int start);
  void cut_edges(const Row& form, int corner, std::vector<Corner>& crossings);
  void retire(const Reach& reach);
  void append(Corner corner);

  Polytope space_;
  std::vector<Corner> corners_;
  std::vector<Piece> pieces_;
  std::vector<Visit> visits_;
  // Scratch, kept to spare allocations.
  std::vector<int> nearby_;
  std::vector<Corner> crossings_;
};

}  // namespace exactune

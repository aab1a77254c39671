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
    // The envelope's value at the corner, times the denominator `point[0]`.
    Integer height;
    // The sorted indices of the walls, which are the space's facets, and of the pieces on which the
    // corner lies.
    std::vector<int> walls;
    std::vector<int> pieces;
    bool is_vertex_of_space = false;
    // Whether a later form has cut the corner off. The other fields are then empty.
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
  // The part of the space on which the piece's form is the least.
  Polytope cell(int piece) const;
  // The piece whose form is the least at the point, the first among equals.
  int locate(const Row& point) const;

  // The plane between two pieces, whose form is negative where the first piece is the lower.
  Hyperplane boundary(int first, int second) const;

 private:
  // What adding one form has found out about a corner.
  struct Visit {
    // The index of the new piece for which `excess` was worked out.
    int round = -1;
    // The new form's value less the corner's height: negative if the corner is cut off.
    Integer excess{};
    // The cut-off corner whose neighbours were last listed with this one, so that none is listed
    // twice.
    int seen_from = -1;
  };

  // What a new form affects: the corners above it, which it cuts off, the corners exactly on it,
  // and the pieces that have a cut-off corner.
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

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
    // In lowest terms.
    Row point;
    // The dot product of the point with its pieces' forms.
    Integer height;
    std::vector<int> walls;
    std::vector<int> pieces;
    bool is_vertex_of_space = false;
    bool is_gone = false;
  };

  struct Piece {
    Row form;
    // Empty once other forms have left it no volume.
    std::vector<int> corners;
  };

  LowerEnvelope(Polytope space, Row first_form);

  const Polytope& space() const { return space_; }
  // Both lists only grow, so numbers stay valid.
  const std::vector<Corner>& corners() const { return corners_; }
  const std::vector<Piece>& pieces() const { return pieces_; }

  // Adds the form as the next piece if it lies below the envelope at this corner, and says so.
  bool add_if_lower(Row form, int corner);

  std::vector<int> pieces_with_volume() const;
  Polytope cell(int piece) const;
  int locate(const Row& point) const;

  // Negative where the first piece's form is the lower.
  Hyperplane boundary(int first, int second) const;

 private:
  // What one addition has found out about a corner. The excess is the new form less its height.
  struct Visit {
    int round = -1;
    Integer excess{};
    int seen_from = -1;
  };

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

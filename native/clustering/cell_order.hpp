#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "clustering/linkage_table.hpp"
#include "geometry/polytope.hpp"

namespace exactune::clustering {

// When a pair would merge, relative to another, throughout the interior of a cell.
enum class Order { before, after, varies };

// Two pairs whose order varies over a cell, which is to be cut between them.
struct Dispute {
  Pair p;
  Pair q;
};

// Compares pairs of clusters, whose mixed values are affine in the parameters, on one cell.
class CellOrder {
 public:
  // `weights` has each component's weight as an affine form. None is negative on the space.
  CellOrder(const LinkageTable& table, const std::vector<Row>& weights);

  // The cell must outlive its use here.
  void focus(const Polytope& cell);

  // The sign of p's value less q's, if floats can tell.
  std::optional<Side> float_side(Pair p, Pair q) const;
  // The same, always.
  Side side(Pair p, Pair q) const;
  // The same, with the tie rule for values that are equal throughout.
  Order order(Pair p, Pair q) const;
  // Where the two values are equal.
  Hyperplane boundary(Pair p, Pair q) const { return mix_exactly(table_.differences(p, q)); }

  // True bounds on a pair's value over the cell. They hold on its parts too.
  double lower_bound(Pair pair) const { return mix(least_weights_, table_.values(pair)) - error_; }
  double upper_bound(Pair pair) const;

  // The value at the mean of the vertices, to within `error`.
  double at_centre(Pair pair) const { return mix(centre_weights_, table_.values(pair)); }
  double error() const { return error_; }
  // Looser than `upper_bound`, but needs no look at the table.
  double upper_bound_from_centre(double value) const { return value * growth_ + error_; }

  // Roughly how far from the centre the rival overtakes the leader, in units of the way to a
  // vertex. It only guides the choice among cuts.
  double overtaking_distance(Pair rival, Pair leader) const;

 private:
  using Weights = std::array<double, kMaxComponents>;

  double mix(const Weights& weights, const double* values) const {
    return std::inner_product(values, values + table_.width(), weights.begin(), 0.0);
  }

  Hyperplane mix_exactly(const LinkageTable::Differences& differences) const;

  const LinkageTable& table_;
  std::vector<Hyperplane> weights_;
  const Polytope* cell_ = nullptr;
  std::vector<Weights> vertex_weights_;
  Weights centre_weights_{};
  Weights least_weights_{};
  // No weight exceeds this multiple of its value at the centre.
  double growth_ = 1;
  double error_ = 0;
};

}  // namespace exactune::clustering

#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "clustering/mix.hpp"
#include "geometry/polytope.hpp"

namespace exactune::clustering {

// When a pair would merge, relative to another, throughout the interior of a cell.
enum class Order { before, after, varies };

// `wins_tie` decides if the values are equal throughout.
Order as_order(Side side, auto wins_tie) {
  if (side == Side::both) return Order::varies;
  return (side == Side::zero ? wins_tie() : side == Side::negative) ? Order::before : Order::after;
}

// Two pairs whose order varies over a cell, which is to be cut between them.
struct Dispute {
  Pair p;
  Pair q;
};

// Compares pairs of clusters, whose mixed values are affine in the parameters, on one cell.
class CellOrder {
 public:
  CellOrder(const Example& example, const Mix& mix, int slots);

  void merge(Pair pair, int into, std::span<const int> others) { table_.merge(pair, into, others); }
  bool is_all_zero(Pair pair) const { return table_.is_all_zero(pair); }
  bool wins_tie(Pair p, Pair q) const { return table_.wins_tie(p, q); }

  // The cell must outlive its use here.
  void focus(const Polytope& cell);

  // The sign of p's value less q's, if floats can tell.
  std::optional<Side> float_side(Pair p, Pair q) const;
  // The same, always.
  Side side(Pair p, Pair q) const;
  // The same, with the tie rule for values that are equal throughout.
  Order order(Pair p, Pair q) const;
  // The sign of the pair's value less the threshold.
  Side threshold_side(Pair pair) const;
  // Where the two values are equal. The second may be the threshold.
  Hyperplane boundary(Pair p, Pair q) const { return Hyperplane(mix_.excess(table_, p, q)); }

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

  LinkageTable table_;
  const Mix& mix_;
  std::vector<Hyperplane> weights_;
  std::optional<Hyperplane> threshold_;
  const Polytope* cell_ = nullptr;
  std::vector<Weights> vertex_weights_;
  std::vector<Estimate> vertex_thresholds_;
  Weights centre_weights_{};
  Weights least_weights_{};
  // No weight exceeds this multiple of its value at the centre.
  double growth_ = 1;
  double error_ = 0;
};

}  // namespace exactune::clustering

// Decides which of two merges comes first throughout a cell of the weights, for a mix of linkages.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "clustering/cluster_cache.hpp"
#include "clustering/mix.hpp"
#include "clustering/row_scan.hpp"
#include "geometry/polytope.hpp"

namespace exactune::clustering {

// When a pair would merge, relative to another, throughout the interior of a cell.
enum class Order { before, after, varies };

// Turns the sign of one value less another into an order. `wins_tie` decides between equal values.
Order as_order(Side side, auto wins_tie) {
  if (side == Side::both) return Order::varies;
  return (side == Side::zero ? wins_tie() : side == Side::negative) ? Order::before : Order::after;
}

// Two pairs whose order varies over a cell, which is to be cut between them.
struct Dispute {
  Pair p;
  Pair q;
};

// Sets of components, as bits. On a face where only those of one set have weight, the tie rule
// takes over a comparison that the other components decide inside the space.
using PartialTies = std::vector<unsigned>;

// Compares pairs of clusters, whose mixed values are affine in the parameters, on one cell.
class CellOrder {
 public:
  CellOrder(const Example& example, const Mix& mix, int slots);

  // Puts the pair's union into a slot that is not one of its own, and links it to `others`.
  void merge(Pair pair, int into, std::span<const int> others, Merging merging) {
    const auto [place, is_new, unlinked] = cache_.unite(pair, into, others, merging);
    if (is_new || !unlinked.empty()) table_.merge(placed(pair), place, unlinked);
  }
  bool is_all_zero(Pair pair) const { return note_zeros(table_.values(placed(pair))); }
  bool wins_tie(Pair p, Pair q) const { return table_.wins_tie(placed(p), placed(q)); }

  // The partial ties of all comparisons so far. Floats are never certain of a tie, so none is
  // missed.
  const PartialTies& partial_ties() const { return partial_ties_; }

  // Chooses the cell that all answers refer to, which must outlive its use here.
  void focus(const Polytope& cell);

  // The sign of p's value less q's, if floats can tell.
  std::optional<Side> float_side(Pair p, Pair q) const {
    return side_of(gap_range(p, q), 2 * error_);
  }
  // The sign of p's value less q's, exactly.
  Side side(Pair p, Pair q) const {
    const std::optional<Side> certain = float_side(p, q);
    return certain ? *certain : exact_side(p, q);
  }
  // Whether p merges before q, with the tie rule for values that are equal throughout.
  Order order(Pair p, Pair q) const {
    return as_order(side(p, q), [&] { return wins_tie(p, q); });
  }
  // The sign of the pair's value less the threshold.
  Side threshold_side(Pair pair) const;
  // The plane on which the two values are equal. The second may be the threshold.
  Hyperplane boundary(Pair p, Pair q) const {
    return Hyperplane(mix_.excess(table_, placed(p), q == kThreshold ? q : placed(q)));
  }

  // True bounds on a pair's value over the cell. They hold on its parts too.
  double lower_bound(Pair pair) const {
    const double* values = table_.values(placed(pair));
    return with_width(table_.width(), [&](auto width) { return lower_bound_.of(values, width); });
  }
  double upper_bound(Pair pair) const {
    return vertex_table_.range(table_.values(placed(pair))).most + error_;
  }

  // The value at the mean of the vertices, to within `error`.
  double at_centre(Pair pair) const { return mix(centre_weights_, pair); }

  // The `lower_bound` of the cluster with each of the others.
  RowScan scan(int cluster, std::span<const int> others) const;

  double error() const { return error_; }
  // An upper bound from a value at the centre. This is looser than `upper_bound`, but needs no look
  // at the table.
  double upper_bound_from_centre(double value) const { return value * growth_ + error_; }

  // Roughly how far from the centre the rival overtakes the leader, in units of the way to a
  // vertex. The estimate only guides the choice among cuts.
  double overtaking_distance(Pair rival, Pair leader) const;

 private:
  using Weights = std::array<double, kMaxComponents>;

  static std::optional<Side> side_of(Range values, double error_bound) {
    if (values.least > error_bound) return Side::positive;
    if (values.most < -error_bound) return Side::negative;
    if (values.least < -error_bound && values.most > error_bound) return Side::both;
    return std::nullopt;
  }

  static double mix(const double* weights, const double* values, auto width) {
    double sum = weights[0] * values[0];
    for (int j = 1; j < width; ++j) sum += weights[j] * values[j];
    return sum;
  }

  double mix(const Weights& weights, Pair pair) const {
    return with_width(table_.width(), [&](auto width) {
      return mix(weights.data(), table_.values(placed(pair), width), width);
    });
  }
  Pair placed(Pair pair) const { return cache_.placed(pair); }

  // Says whether the numbers of all components are zero, and notes a partial tie if only some are.
  bool note_zeros(const auto* by_component) const {
    unsigned zeros = 0;
    for (int j = 0; j < table_.width(); ++j) zeros |= unsigned{by_component[j] == 0} << j;
    if (zeros == (1u << table_.width()) - 1) return true;
    if (zeros != 0 && std::ranges::count(partial_ties_, zeros) == 0) partial_ties_.push_back(zeros);
    return false;
  }

  // The range of p's value less q's, over the vertices.
  Range gap_range(Pair p, Pair q) const;
  Side exact_side(Pair p, Pair q) const;

  ClusterCache cache_;
  LinkageTable table_;
  const Mix& mix_;
  std::vector<Hyperplane> weights_;
  std::optional<Hyperplane> threshold_;
  const Polytope* cell_ = nullptr;
  std::vector<Weights> vertex_weights_;
  PointTable vertex_table_;
  // The threshold at each vertex, and then its weights.
  PointTable vertices_with_threshold_;
  double threshold_error_ = 0;
  Weights centre_weights_{};
  LowerBound lower_bound_;
  // No weight exceeds this multiple of its value at the centre.
  double growth_ = 1;
  double error_ = 0;
  mutable std::vector<BoundedCluster> scanned_;
  mutable PartialTies partial_ties_;
};

}  // namespace exactune::clustering

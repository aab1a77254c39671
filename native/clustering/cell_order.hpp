// Decides which of two merges comes first throughout a cell of the weights, for a mix of linkages.
//
// A cell is a polytope of parameters. A pair of clusters has a value, the weighted sum of its
// linkages, and the pair of least value merges next. The value is affine in the parameters, so the
// cell's vertices decide each comparison. Floats with an error bound are tried before integers.
//
// Clusters are named by their slots (see forest.hpp). A `Side` is the sign of a difference over the
// cell: negative, positive, zero throughout, or both.
//
// A component is one linkage on one metric, and the width is the number of components. `with_width`
// and `with_lanes` call a lambda with the width or the number of SIMD lanes, as a compile-time
// constant where they can.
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

// Sets of components, each as a bit mask, in all of which two compared pairs had equal values. The
// other components decide such a comparison inside the space. On a face where only that set has
// weight, the tie rule decides it instead, so the face may have a different tree.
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
  // Whether the pair's value is 0 in every component.
  bool is_all_zero(Pair pair) const { return note_zeros(table_.values(placed(pair))); }
  // The tie rule: whether p goes before q if their values are equal.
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

  // True bounds on a pair's value over the cell. They stay true on any smaller cell within it.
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

  // A bound on the error of a pair's value in floats, anywhere in the cell.
  double error() const { return error_; }
  // An upper bound from a value at the centre. This is looser than `upper_bound`, but needs no look
  // at the table.
  double upper_bound_from_centre(double value) const { return value * growth_ + error_; }

  // Roughly how far from the centre the rival overtakes the leader, in units of the way to a
  // vertex. The estimate only guides the choice among cuts.
  double overtaking_distance(Pair rival, Pair leader) const;

 private:
  using Weights = std::array<double, kMaxComponents>;

  // The sign of a range of floats, or nothing if their error could change it.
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
  // Translates slots to the table's rows, which the cache calls places.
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
  // The mix's forms, prepared for estimates in floats.
  std::vector<Hyperplane> weights_;
  std::optional<Hyperplane> threshold_;
  const Polytope* cell_ = nullptr;
  // The weights at each vertex, scaled to add up to 1, and the same laid out for SIMD.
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

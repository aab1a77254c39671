// Decides which of two merges comes first throughout a cell of the weights, for a mix of metrics.
#pragma once

#include <variant>

#include "clustering/cell_order.hpp"

namespace exactune::clustering {

// Compares pairs of clusters on one cell, for one linkage over a mix of metrics. The public members
// mean what they do in `CellOrder`, which here compares pairs of single points.
//
// The value of two clusters is the mixed distance of one pair of their points, the witness: the
// nearest pair for single linkage, the farthest for complete, and the middle one for the median.
// The witness may change within a cell, so each pair of clusters keeps the candidates for it. An
// order that "varies" may thus only be undecided, and its `boundary` may be one between two
// candidates.
class WitnessOrder {
 public:
  // The example's components all have the same linkage: single, complete or median.
  WitnessOrder(const Example& example, const Mix& mix, int slots);

  void focus(const Polytope& cell) { point_order_.focus(cell); }

  // Puts the pair's union into a slot. The candidates that are kept hold on the present cell and
  // its parts.
  void merge(Pair pair, int into, std::span<const int> others, Merging);
  bool is_all_zero(Pair pair) const;
  // Ties between witnesses are not recorded, so this reports that any components may tie.
  PartialTies partial_ties() const { return {~0u}; }
  bool wins_tie(Pair p, Pair q) const { return names(p) < names(q); }

  std::optional<Side> float_side(Pair p, Pair q) const { return side(p, q); }
  Side side(Pair p, Pair q) const;
  Order order(Pair p, Pair q) const {
    return as_order(side(p, q), [&] { return wins_tie(p, q); });
  }
  Side threshold_side(Pair pair) const;
  Hyperplane boundary(Pair p, Pair q) const;

  double lower_bound(Pair pair) const {
    return select(pair, [&](Pair each) { return point_order_.lower_bound(each); }).first;
  }
  double upper_bound(Pair pair) const {
    return select(pair, [&](Pair each) { return point_order_.upper_bound(each); }).first;
  }
  double at_centre(Pair pair) const { return central(pair).first; }
  RowScan scan(int cluster, std::span<const int> others) const;
  double error() const { return point_order_.error(); }
  double upper_bound_from_centre(double value) const {
    return point_order_.upper_bound_from_centre(value);
  }
  double overtaking_distance(Pair rival, Pair leader) const {
    return point_order_.overtaking_distance(central(rival).second, central(leader).second);
  }

 private:
  // The pairs of points that may be the witness. At any weights, the witness is the candidate at
  // index `rank` in their rising order.
  struct Candidates {
    std::span<const Pair> pairs;
    int rank;
  };

  struct Cluster {
    int first_point;
    // The cluster's points, which are kept only for the median.
    std::vector<int> members;
    // The cluster's candidates with each lower slot, as stretches of `store`.
    struct Stretch {
      int start, count, rank;
    };
    std::vector<Stretch> stretches{};
    std::vector<Pair> store{};
  };

  // Returns two clusters' candidates. Two points are their own only candidate, so the result may
  // refer to the argument.
  Candidates candidates(const Pair& pair) const;
  // The tie rule names a cluster by its first point.
  std::pair<int, int> names(Pair pair) const {
    return std::minmax(clusters_[pair.a].first_point, clusters_[pair.b].first_point);
  }

  // Orders the candidates by `measure`, and returns the measure and the candidate at the witness's
  // rank.
  std::pair<double, Pair> select(Pair pair, auto measure) const {
    const auto [pairs, rank] = candidates(pair);
    if (pairs.size() == 1) return {measure(pairs.front()), pairs.front()};
    measured_.clear();
    for (const Pair each : pairs) measured_.emplace_back(measure(each), each);
    std::ranges::nth_element(measured_, measured_.begin() + rank, {}, &Measured::first);
    return measured_[rank];
  }
  // The value and the witness at the cell's centre.
  std::pair<double, Pair> central(Pair pair) const {
    return select(pair, [&](Pair each) { return point_order_.at_centre(each); });
  }

  int keep_extremes(Pair from_a, Pair from_b, std::vector<Pair>& store) const;
  int keep_middle(const Cluster& a, const Cluster& b, std::vector<Pair>& store) const;
  bool is_surely_below(Pair p, Pair q) const;
  std::variant<Pair, Dispute> witness(Pair pair) const;

  using Measured = std::pair<double, Pair>;

  CellOrder point_order_;
  int point_count_;
  Linkage linkage_;
  std::vector<Cluster> clusters_;
  mutable std::vector<Measured> measured_;
  mutable std::vector<BoundedCluster> scanned_;
};

}  // namespace exactune::clustering

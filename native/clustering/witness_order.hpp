// Decides which of two merges comes first throughout a cell of the weights, for a mix of metrics.
#pragma once

#include <variant>

#include "clustering/cell_order.hpp"

namespace exactune::clustering {

// Compares pairs of clusters on one cell, as CellOrder does, for one linkage over a mix of metrics.
// The value of two clusters is then that of one pair of their points, the witness, which may change
// within a cell. So an order that "varies" may only be undecided, and its `boundary` may be one
// between two witnesses.
class WitnessOrder {
 public:
  // The example's components all have the same linkage: single, complete or median.
  WitnessOrder(const Example& example, const Mix& mix, int slots);

  void focus(const Polytope& cell) { points_.focus(cell); }

  // Puts the pair's union into a slot. The candidates that are kept hold on the present cell and
  // its parts.
  void merge(Pair pair, int into, std::span<const int> others, Merging);
  bool is_all_zero(Pair pair) const;
  // Ties between witnesses are not followed, so any components may tie.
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
    return select(pair, [&](Pair each) { return points_.lower_bound(each); }).first;
  }
  double upper_bound(Pair pair) const {
    return select(pair, [&](Pair each) { return points_.upper_bound(each); }).first;
  }
  double at_centre(Pair pair) const { return central(pair).first; }
  RowScan scan(int cluster, std::span<const int> others) const;
  double error() const { return points_.error(); }
  double upper_bound_from_centre(double value) const {
    return points_.upper_bound_from_centre(value);
  }
  double overtaking_distance(Pair rival, Pair leader) const {
    return points_.overtaking_distance(central(rival).second, central(leader).second);
  }

 private:
  // The pairs of points that may be the witness. The witness is the one with `rank` others below
  // it.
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
  std::pair<int, int> names(Pair pair) const {
    return std::minmax(clusters_[pair.a].first_point, clusters_[pair.b].first_point);
  }

  // The candidate of the witness's rank by some measure, and its measure.
  std::pair<double, Pair> select(Pair pair, auto measure) const {
    const auto [pairs, rank] = candidates(pair);
    if (pairs.size() == 1) return {measure(pairs.front()), pairs.front()};
    measured_.clear();
    for (const Pair each : pairs) measured_.emplace_back(measure(each), each);
    std::ranges::nth_element(measured_, measured_.begin() + rank, {}, &Measured::first);
    return measured_[rank];
  }
  std::pair<double, Pair> central(Pair pair) const {
    return select(pair, [&](Pair each) { return points_.at_centre(each); });
  }

  int keep_extremes(Pair from_a, Pair from_b, std::vector<Pair>& store) const;
  int keep_middle(const Cluster& a, const Cluster& b, std::vector<Pair>& store) const;
  bool is_surely_below(Pair p, Pair q) const;
  std::variant<Pair, Dispute> witness(Pair pair) const;

  using Measured = std::pair<double, Pair>;

  CellOrder points_;
  int point_count_;
  Linkage linkage_;
  std::vector<Cluster> clusters_;
  mutable std::vector<Measured> measured_;
  mutable std::vector<BoundedCluster> scanned_;
};

}  // namespace exactune::clustering

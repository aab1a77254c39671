// The table of distances between clusters, under each linkage and metric of a mix.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "clustering/model.hpp"
#include "geometry/integer.hpp"

namespace exactune::clustering {

// Each component's value for each pair of clusters, where a component is one linkage on one metric.
// A value depends on the two sets of points alone, never on the order of the merges that made them.
// Values are kept as floats, beside the integer sums from which the exact ones follow.
//
// Clusters live in numbered slots. Point i of n starts in slot n - 1 - i, which makes the triangle
// of pairs SciPy's condensed order backward.
class LinkageTable {
 public:
  // An exact number for each component.
  using Differences = std::array<Int128, kMaxComponents>;

  // A triangle holds a pair's values in the row of its higher slot. A square holds them in both
  // rows, so that all of a cluster's pairs lie side by side.
  enum class Storage { triangle, square };

  LinkageTable(const Example& example, int slots, Storage storage = Storage::triangle);

  bool is_square() const { return square_side_ > 0; }
  int points() const { return example_.points; }
  // The number of components.
  int width() const { return width_; }
  // The lowest-numbered point of the slot's cluster.
  int first_point(int slot) const { return clusters_[slot].first_point; }

  // Puts the pair's union into a slot, and computes its values with `others`. In a triangle, the
  // slot may be one of the pair's own.
  void merge(Pair pair, int into, std::span<const int> others);

  // A pair's values, as one float per component. Each is at most `largest_value`, and within
  // `value_error` of the truth.
  const double* values(Pair pair) const { return values(pair, width_); }
  // The same, where `width` may be a compile-time constant from `with_width`.
  const double* values(Pair pair, auto width) const {
    return &values_[std::size_t{is_square() ? in_square(pair) : in_triangle(pair)} * width];
  }
  double largest_value(int component) const;
  double value_error(int component) const;

  bool is_all_zero(Pair pair) const {
    return std::all_of(values(pair), values(pair) + width_, [](double each) { return each == 0; });
  }

  // The exact values of p less those of q, all times one positive factor.
  Differences differences(Pair p, Pair q) const;

  // Each component's exact value as a numerator, and their common denominator.
  std::pair<Differences, std::int64_t> exact_values(Pair pair) const;

  // The tie rule. Clusters are named by their first points, and the pair of least names wins.
  bool wins_tie(Pair p, Pair q) const { return names(p) < names(q); }

 private:
  using Entry = std::uint32_t;
  static_assert(2 * kMaxPoints < 60000, "a table's entries can be counted in 32 bits");

  struct Cluster {
    int size = 1;
    int first_point = 0;
  };

  // The sum of the squared distances between a cluster's points, for one Ward or centroid
  // component.
  struct Scatter {
    Int128 sum = 0;
    double over_squared_size = 0;
  };

  // For a merge of a and b, the entries in a triangle of (a, other), (b, other) and (union, other).
  struct Update {
    Entry from_a;
    Entry from_b;
    Entry to;
    int other;
  };

  static Entry in_triangle(Pair pair) {
    const Entry high = std::max(pair.a, pair.b);
    return high * (high - 1) / 2 + (pair.a + pair.b - high);
  }
  Entry in_square(Pair pair) const { return pair.a * square_side_ + pair.b; }

  std::pair<int, int> names(Pair pair) const {
    return std::minmax(clusters_[pair.a].first_point, clusters_[pair.b].first_point);
  }

  double& value(std::size_t entry, int component) { return values_[entry * width_ + component]; }
  // `entry` is the pair's place in a triangle.
  void set_value(Pair pair, Entry entry, int component, double to) {
    if (is_square()) {
      value(in_square(pair), component) = value(in_square({pair.b, pair.a}), component) = to;
    } else {
      value(entry, component) = to;
    }
  }
  std::int64_t* sums(std::size_t entry, int component) const {
    return &sums_[entry * sums_width_ + sums_offset_[component]];
  }
  std::int64_t pair_count(Pair pair) const {
    return std::int64_t{clusters_[pair.a].size} * clusters_[pair.b].size;
  }

  // Enters the distances between single points.
  void fill(int component);
  // These compute a union's values, by kind of linkage. The extremes are single and complete
  // linkage. All but the first work through `updates_`.
  void merge_extremes_in_square(Pair pair, int into, std::span<const int> others, auto width);
  void merge_extremes_in_triangle(int component);
  void merge_average(int component, int into);
  void merge_median(int component, Pair pair, int into);
  void merge_centroids(int component, Pair pair, int into);
  // The sum of the squared distances from the points of one cluster to those of the other.
  Int128 squares_between(int component, Pair pair) const;
  [[gnu::noinline]] std::int64_t exact_height(int component, Pair pair) const;

  const Example& example_;
  int width_;
  // The length of a square's rows, or 0 for a triangle.
  Entry square_side_;
  // For each component, 1 for single linkage and -1 for complete, which makes both a minimum. Other
  // linkages have 0.
  std::array<double, kMaxComponents> extreme_signs_{};
  bool has_only_extremes_ = true;
  bool has_average_ = false;
  // The words of `sums_` for each pair, and where each component's words start among them.
  int sums_width_ = 0;
  std::array<int, kMaxComponents> sums_offset_{};
  // Indexed [entry * width + component].
  std::unique_ptr<double[]> values_;
  // For an average, the sum of the distances between two clusters. For centroids, the sum of their
  // squares in two words, as high * 2^kGridBits + low. The sums are always stored as a triangle.
  std::unique_ptr<std::int64_t[]> sums_;
  std::vector<Cluster> clusters_;
  std::array<std::vector<Scatter>, kMaxComponents> scatter_;
  // Each cluster's points. They are kept only for the median, which no summary can update.
  std::vector<std::vector<int>> members_;
  // Scratch space, with an entry for each update.
  std::vector<double> heights_;
  std::vector<double> divisors_;
  std::vector<Update> update_room_;
  std::span<Update> updates_;
  std::vector<std::int64_t> median_scratch_;
};

}  // namespace exactune::clustering

#include "clustering/plain_run.hpp"

#include <limits>
#include <numeric>

#include "clustering/linkage_table.hpp"
#include "clustering/loss.hpp"
#include "clustering/ranked_mix.hpp"
#include "clustering/rounding.hpp"
#include "clustering/sparse_run.hpp"
#include "geometry/hyperplane.hpp"

namespace exactune::clustering {
namespace {

// A table is the quicker form while it has at most this many pairs for each listed one.
constexpr int kPairsPerListed = 4;

// Agglomerative clustering that caches each cluster's nearest neighbour, and renews it lazily. A
// cluster is named by its slot in the table, and a union takes the higher slot of its two halves.
// Floats decide the comparisons that they can, and integers the rest.
class PlainRun {
 public:
  PlainRun(const Example& example, const Row& weights)
      : table_(example, example.points),
        weights_(weights),
        slots_(example.points),
        nearest_(example.points) {
    std::iota(slots_.begin(), slots_.end(), 0);
    for (int j = 0; j < table_.width(); ++j) {
      float_weights_[j] = weights[j].to_double(bit_length(weights));
      // Two values are compared, and a further factor of 2 covers the roundings of their sums.
      error_bound_ += 4 * (float_weights_[j] + kUnderflow) * table_.value_error(j);
    }
  }

  Dendrogram run(const Stop& stop, Interrupts& interrupts) {
    const int points = table_.points();
    std::vector<int> node_in_slot(points);
    for (const int slot : slots_) node_in_slot[slot] = table_.first_point(slot);
    for (const int slot : slots_) refresh(slot);
    Dendrogram tree{points};
    for (int node = points; std::ssize(slots_) > stop.clusters; ++node) {
      interrupts.poll();
      const Pair pair = least_pair();
      if (stop.highest && stop.is_below(height(pair))) break;
      tree.merges.push_back({node_in_slot[pair.a], node_in_slot[pair.b]});
      if (stop.with_heights) tree.heights.push_back(height(pair));
      node_in_slot[pair.a] = node;
      merge(pair);
    }
    return tree;
  }

 private:
  // A slot's best pair with a lower slot. Once stale, the value is only a lower bound.
  struct Nearest {
    int partner = -1;
    double value = std::numeric_limits<double>::infinity();
    bool stale = false;
  };

  double value(Pair pair) const {
    return with_width(table_.width(), [&](auto width) {
      const double* values = table_.values(pair, width);
      return std::inner_product(values, values + width, float_weights_.begin(), 0.0);
    });
  }

  Integer weighted(const LinkageTable::Differences& values) const {
    Integer total;
    for (int j = 0; j < table_.width(); ++j) {
      if (values[j] != 0) total += weights_[j] * values[j];
    }
    return total;
  }

  Ratio height(Pair pair) const {
    const auto [values, denominator] = table_.exact_values(pair);
    return {weighted(values), denominator};
  }

  bool exactly_before(Pair p, Pair q) const {
    const int sign = weighted(table_.differences(p, q)).sign();
    return sign != 0 ? sign < 0 : table_.wins_tie(p, q);
  }

  // Whether p merges before q, given their values in floats.
  bool before(Pair p, double p_value, Pair q, double q_value) const {
    return p_value <= q_value + error_bound_ &&
           (p_value < q_value - error_bound_ || exactly_before(p, q));
  }

  // Finds the slot's best pair with a lower slot anew.
  void refresh(int slot) {
    Nearest best;
    for (auto other = slots_.begin(); *other < slot; ++other) {
      const double other_value = value({slot, *other});
      if (before({slot, *other}, other_value, {slot, best.partner}, best.value)) {
        best = {*other, other_value, false};
      }
    }
    nearest_[slot] = best;
  }

  // The pair to merge next, with the higher slot first.
  Pair least_pair() {
    const auto least_slot = [&] {
      return std::ranges::min(slots_, {}, [&](int slot) { return nearest_[slot].value; });
    };
    int best = least_slot();
    for (; nearest_[best].stale; best = least_slot()) refresh(best);
    // Any row within the floats' error of the least may be the true first.
    for (const int slot : slots_) {
      const Nearest& row = nearest_[slot];
      const Nearest& best_row = nearest_[best];
      if (slot == best || row.value > best_row.value + error_bound_) continue;
      if (row.stale) refresh(slot);
      if (before({slot, row.partner}, row.value, {best, best_row.partner}, best_row.value)) {
        best = slot;
      }
    }
    return {best, nearest_[best].partner};
  }

  // Merges the pair. A row goes stale if it loses its partner, or the union may be as near.
  void merge(Pair pair) {
    std::erase_if(slots_, [&](int slot) { return pair.holds(slot); });
    table_.merge(pair, pair.a, slots_);
    for (const int slot : slots_) {
      Nearest& row = nearest_[slot];
      row.stale |= pair.holds(row.partner);
      if (slot < pair.a) continue;
      if (const double to_union = value({slot, pair.a}); to_union <= row.value + error_bound_) {
        row.value = std::min(row.value, to_union);
        row.stale = true;
      }
    }
    slots_.insert(std::ranges::lower_bound(slots_, pair.a), pair.a);
    refresh(pair.a);
  }

  LinkageTable table_;
  const Row& weights_;
  std::array<double, kMaxComponents> float_weights_{};
  // Floats decide between values further apart than this.
  double error_bound_ = 0;
  // The present clusters, in rising order.
  std::vector<int> slots_;
  std::vector<Nearest> nearest_;
};

// Links an example whose weights are all positive, and apply to the linkages' values.
Dendrogram link_values(const Example& example, const Row& weights, const Stop& stop,
                       Interrupts& interrupts) {
  const bool is_nearly_full =
      example.points <= kMaxPoints &&
      pairs_among(example.points) <= kPairsPerListed * std::ssize(example.partners);
  if (example.is_listed() && !is_nearly_full &&
      std::ranges::all_of(example.components, can_be_sparse, &Component::linkage)) {
    if (auto tree = link_sparse(example, weights, stop, interrupts)) return std::move(*tree);
  }
  const Example table = as_table(example);
  return PlainRun(table, weights).run(stop, interrupts);
}

}  // namespace

std::vector<int> Dendrogram::clusters() const {
  return numbered_in_order(clusters_after(points, merges));
}

std::vector<int> numbered_in_order(std::vector<int> names) {
  std::vector<int> numbers(names.size(), -1);
  for (int count = 0; int& name : names) {
    if (numbers[name] < 0) numbers[name] = count++;
    name = numbers[name];
  }
  return names;
}

Dendrogram link(const Example& example, const Row& weights, const Stop& stop,
                Interrupts& interrupts) {
  const Example used = with_components(example, [&](auto j) { return weights[j].sign() > 0; });
  Row positive = weights;
  std::erase(positive, 0);
  if (!used.mixes_metrics) return link_values(used, positive, stop, interrupts);

  // The linkages that allow a mix of metrics depend only on the order of the distances. So their
  // ranks become one component, of weight 1. Each height is then a rank, and is turned back.
  const RankedMix ranked(used, positive, interrupts);
  Example by_rank = used;
  by_rank.components = {{used.components.front().linkage, ranked.ranks()}};
  Stop at_rank = stop;
  if (stop.highest) at_rank.highest = {ranked.count_up_to(*stop.highest) - 1};
  Dendrogram tree = link_values(by_rank, {1}, at_rank, interrupts);
  for (Ratio& height : tree.heights) height = {ranked.distance(height.numerator.to_int128())};
  return tree;
}

}  // namespace exactune::clustering

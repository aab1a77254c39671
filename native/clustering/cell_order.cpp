#include "clustering/cell_order.hpp"

#include <algorithm>

namespace exactune::clustering {
namespace {

// The most values in a table that is stored as a square: 24 MB of doubles.
constexpr std::size_t kMostValuesInSquare = 3'000'000;

// Whether computing a pair's values takes much longer than finding out that they are known.
bool has_costly_values(const Example& example) {
  return !example.mixes_metrics &&
         std::ranges::any_of(example.components, [](const Component& each) {
           return uses_centroids(each.linkage) || each.linkage == Linkage::median_low;
         });
}

// A square table is quicker to scan than a triangle, but twice as large. A mix of metrics scans no
// row of the table.
LinkageTable::Storage storage_for(const Example& example, std::size_t places) {
  const bool is_small = places * places * example.components.size() <= kMostValuesInSquare;
  return is_small && !example.mixes_metrics ? LinkageTable::Storage::square
                                            : LinkageTable::Storage::triangle;
}

}  // namespace

CellOrder::CellOrder(const Example& example, const Mix& mix, int slots)
    : cache_(example.points, slots, has_costly_values(example)),
      table_(example, cache_.places(), storage_for(example, cache_.places())),
      mix_(mix),
      scanned_(slots + kLanesInShortLoops) {
  // All forms are estimated on one scale, 2^-shift, which keeps the floats in range.
  int shift = 0;
  for (const Row& form : mix.weights) shift = std::max(shift, bit_length(form));
  for (const Row& form : mix.weights) weights_.emplace_back(form, shift);
  if (!mix.threshold.empty()) threshold_.emplace(mix.threshold, shift);
}

// The weights at each vertex are scaled to add up to 1. That changes no order, and it keeps a
// pair's value nearly level over the cell, which makes the bounds on it tight.
void CellOrder::focus(const Polytope& cell) {
  cell_ = &cell;
  vertex_weights_.clear();
  vertex_table_.clear(table_.width());
  vertices_with_threshold_.clear(table_.width() + 1);
  threshold_error_ = 0;
  // A bound on the error of any scaled weight. Both the weight and the sum that divides it are off
  // by at most `sum_error`, which gives 2 * sum_error / sum.
  double weight_error = 0;
  for (const SharedVertex& vertex : cell.vertices()) {
    Weights& weights = vertex_weights_.emplace_back();
    double sum = kUnderflow;
    double sum_error = kUnderflow;
    for (int j = 0; j < table_.width(); ++j) {
      const Estimate estimate = weights_[j].estimate(vertex->position());
      sum += weights[j] = std::max(estimate.value, 0.0);
      sum_error += estimate.error;
    }
    for (int j = 0; j < table_.width(); ++j) weights[j] /= sum;
    vertex_table_.add(weights.data());
    weight_error = std::max(weight_error, std::min(2 * sum_error / sum, 1.0));
    if (threshold_) {
      // The threshold is divided by the same sum. If that sum may be near 0, the error is infinite,
      // and integers decide.
      const auto [value, error] = threshold_->estimate(vertex->position());
      const double error_bound = error + std::abs(value) * (2 * sum_error / sum + kRoundoff);
      threshold_error_ =
          std::max(threshold_error_, sum > 2 * sum_error ? 2 * error_bound / sum : INFINITY);
      std::array<double, kMaxComponents + 1> coordinates{value / sum};
      std::copy_n(weights.begin(), table_.width(), coordinates.begin() + 1);
      vertices_with_threshold_.add(coordinates.data());
      if (!std::isfinite(coordinates[0] + error_bound)) threshold_error_ = INFINITY;
    }
  }

  // Each weight's range over the vertices gives the centre, the bounds and their error.
  error_ = 0;
  growth_ = 1;
  for (int j = 0; j < table_.width(); ++j) {
    double least = 1;
    double most = 0;
    double sum = 0;
    for (const Weights& weights : vertex_weights_) {
      least = std::min(least, weights[j]);
      most = std::max(most, weights[j]);
      sum += weights[j];
    }
    lower_bound_.least_weights[j] = least;
    centre_weights_[j] = sum / static_cast<double>(vertex_weights_.size());
    if (centre_weights_[j] > 0) growth_ = std::max(growth_, most / centre_weights_[j]);
    // Doubled to cover the roundings of the sums, which are far smaller than `value_error`.
    error_ += 2 * (weight_error * table_.largest_value(j) + most * table_.value_error(j));
  }
  lower_bound_.error = error_;
  // The weight that every vertex has left after each component has had its least.
  lower_bound_.rest = 1;
  for (const Weights& weights : vertex_weights_) {
    double rest = 0;
    for (int j = 0; j < table_.width(); ++j) rest += weights[j] - lower_bound_.least_weights[j];
    lower_bound_.rest = std::min(lower_bound_.rest, rest);
  }
}

RowScan CellOrder::scan(int cluster, std::span<const int> others) const {
  const int* const places = cache_.places_by_slot();
  return with_width(table_.width(), [&](auto width) {
    const auto scan_with = [&](auto pair_with) {
      return with_lanes([&](auto lanes) {
        RowScanner scanner(lower_bound_, width,
                           std::make_integer_sequence<int, decltype(lanes)::value>{});
        return scanner.scan(cluster, others, pair_with, scanned_.data());
      });
    };
    // A triangle has no entry for a cluster with itself. The scanner ignores it, so any pair will
    // do.
    if (!table_.is_square()) {
      return scan_with([&](int slot) {
        return table_.values(slot == cluster ? Pair{1, 0} : placed({cluster, slot}), width);
      });
    }
    // A square's row starts at the pair with place 0. Without a cache, each slot is its own place.
    const double* const row = table_.values({places[cluster], 0}, width);
    if (!cache_.remembers()) return scan_with([=](std::size_t slot) { return row + slot * width; });
    return scan_with([=](int slot) { return row + std::ptrdiff_t{places[slot]} * width; });
  });
}

Range CellOrder::gap_range(Pair p, Pair q) const {
  return with_width(table_.width(), [&](auto width) {
    Weights gap;
    const double* first = table_.values(placed(p), width);
    const double* second = table_.values(placed(q), width);
    int j = 0;
    do gap[j] = first[j] - second[j];
    while (++j < width);
    return vertex_table_.range(gap.data(), width);
  });
}

Side CellOrder::exact_side(Pair p, Pair q) const {
  const LinkageTable::Differences differences = table_.differences(placed(p), placed(q));
  if (note_zeros(differences.data())) return Side::zero;
  return cell_->side(Hyperplane(mix_.weighted(differences, Row(cell_->dimension() + 1))));
}

Side CellOrder::threshold_side(Pair pair) const {
  const Range excess = with_width(table_.width() + 1, [&](auto width) {
    // At a vertex (threshold, weights...), this form gives the mixed value less the threshold.
    std::array<double, kMaxComponents + 1> form;
    const double* values = table_.values(placed(pair));
    form[0] = -1;
    for (int j = 1; j < width; ++j) form[j] = values[j - 1];
    return vertices_with_threshold_.range(form.data(), width);
  });
  const std::optional<Side> certain = side_of(excess, error_ + threshold_error_);
  return certain ? *certain : cell_->side(boundary(pair, kThreshold));
}

double CellOrder::overtaking_distance(Pair rival, Pair leader) const {
  // The leader is ahead by `lead` at the centre, and behind by `deficit` at its worst vertex. The
  // difference is linear in between, so it is 0 at this share of the way.
  const double lead = std::max(at_centre(rival) - at_centre(leader), error_);
  const double deficit = std::max(gap_range(leader, rival).most, 0.0);
  return lead / (lead + deficit);
}

}  // namespace exactune::clustering

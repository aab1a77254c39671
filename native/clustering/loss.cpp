#include "clustering/loss.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace exactune::clustering {

Loss::Loss(Scoring scoring)
    : scoring_(std::move(scoring)),
      pruning_(scoring_.labels),
      members_(std::ranges::max(scoring_.labels) + 1),
      overlaps_(members_.size()) {
  for (int point = 0; point < std::ssize(scoring_.labels); ++point) {
    if (scoring_.labels[point] < 0) continue;
    true_pairs_ += std::ssize(members_[scoring_.labels[point]]);
    members_[scoring_.labels[point]].push_back(point);
    ++labelled_points_;
  }
}

// Fills `overlaps_` with the contingency table of labels and clusters. Leaves `counters_` all zero.
void Loss::count_overlaps(std::span<const int> clusters) {
  std::vector<int>& with_this_label = counters_;
  with_this_label.assign(scoring_.labels.size(), 0);
  for (int label = 0; label < label_count(); ++label) {
    std::vector<Overlap>& row = overlaps_[label];
    row.clear();
    for (const int point : members_[label]) {
      if (with_this_label[clusters[point]]++ == 0) row.push_back({clusters[point], 0});
    }
    for (Overlap& overlap : row) overlap.size = std::exchange(with_this_label[overlap.column], 0);
  }
}

Errors Loss::pair_errors(std::span<const int> clusters) {
  count_overlaps(clusters);
  std::vector<int>& with_earlier_labels = counters_;
  std::int64_t missed = true_pairs_;
  std::int64_t false_pairs = 0;
  for (const std::vector<Overlap>& row : overlaps_) {
    for (const auto [cluster, size] : row) {
      missed -= pairs_among(size);
      false_pairs += std::int64_t{size} * with_earlier_labels[cluster];
      with_earlier_labels[cluster] += size;
    }
  }
  return {missed + false_pairs, missed};
}

Ratio Loss::of_errors(Errors errors) const {
  if (scoring_.kind == LossKind::hamming) return {errors.wrong};
  if (scoring_.kind == LossKind::pooled_pair_f1) {
    return {(Int128{errors.wrong} << Errors::missed_bits(scoring_.labels.size())) + errors.missed};
  }
  const auto [part, whole] =
      pair_loss<Int128>(scoring_.kind, pairs_among(labelled_points_), true_pairs_, errors);
  return {part, whole};
}

std::array<double, 2> Loss::statistics(Errors errors, std::int64_t pairs_across) const {
  if (scoring_.kind == LossKind::pooled_pair_f1) {
    const std::int64_t wrong = errors.wrong + pairs_across;
    return {static_cast<double>(wrong),
            static_cast<double>(2 * (true_pairs_ - errors.missed) + wrong)};
  }
  const auto [part, whole] = of_errors(errors);
  return {approximate_ratio(part, counts_pairs() ? whole : std::max(labelled_points_, 1)), 0};
}

Ratio Loss::of_clusters(std::span<const int> clusters) {
  if (counts_pairs()) return of_errors(pair_errors(clusters));
  count_overlaps(clusters);
  const int count = 1 + std::ranges::max(clusters.first(scoring_.labels.size()));
  return {labelled_points_ - heaviest_matching(overlaps_, count)};
}

Loss::Summary Loss::summarise(std::span<const int> clusters) {
  if (counts_pairs()) return {pair_errors(clusters)};
  count_overlaps(clusters);
  std::vector<int>& largest_overlap = counters_;
  Summary summary;
  for (const std::vector<Overlap>& row : overlaps_) {
    for (const auto [cluster, size] : row) {
      largest_overlap[cluster] = std::max(largest_overlap[cluster], size);
    }
    summary.right_by_label += std::ranges::max(row, {}, &Overlap::size).size;
  }
  summary.right_by_cluster = std::accumulate(largest_overlap.begin(), largest_overlap.end(), 0);
  return summary;
}

// Merging never undoes a false pair of `finest`, and splitting never recovers a pair that
// `coarsest` misses. In the same way, merging cannot raise `right_by_cluster`, nor splitting
// `right_by_label`, and each of them is at least what the best matching gets right.
Ratio Loss::at_least(const Summary& finest, const std::optional<Summary>& coarsest) const {
  if (counts_pairs()) {
    const std::int64_t surely_missed = coarsest ? coarsest->pairs.missed : 0;
    return of_errors({finest.pairs.wrong - finest.pairs.missed + surely_missed, surely_missed});
  }
  const int right_by_label = coarsest ? coarsest->right_by_label : labelled_points_;
  return {labelled_points_ - std::min(finest.right_by_cluster, right_by_label)};
}

Ratio Loss::of_merges(std::span<const Pair> merges) {
  if (cut() == Cut::best) return {labelled_points_ - pruning_.most_correct(merges)};
  return of_clusters(clusters_after(static_cast<int>(scoring_.labels.size()), merges));
}

Integer Loss::as_cost(const Ratio& loss) const {
  return loss.numerator * power_of_two(scoring_.fraction_bits) / loss.denominator;
}

std::vector<int> clusters_of_nodes(int points, std::span<const Pair> merges,
                                   const MergeFlags& undone) {
  std::vector<int> clusters(points + merges.size(), -1);
  int next_cluster = 0;
  for (int node = static_cast<int>(clusters.size()) - 1; node >= 0; --node) {
    if (node >= points && undone[node - points]) continue;
    if (clusters[node] < 0) clusters[node] = next_cluster++;
    if (node < points) continue;
    clusters[merges[node - points].a] = clusters[merges[node - points].b] = clusters[node];
  }
  return clusters;
}

std::vector<int> clusters_after(int points, std::span<const Pair> merges) {
  std::vector<int> clusters = clusters_of_nodes(points, merges, MergeFlags(merges.size()));
  clusters.resize(points);
  return clusters;
}

}  // namespace exactune::clustering

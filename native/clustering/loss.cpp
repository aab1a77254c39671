#include "clustering/loss.hpp"

#include <algorithm>
#include <utility>

namespace exactune::clustering {
namespace {

std::int64_t pairs_among(std::int64_t count) { return count * (count - 1) / 2; }

}  // namespace

Loss::Loss(Scoring scoring)
    : scoring_(std::move(scoring)),
      pruning_(scoring_.labels),
      members_(std::ranges::max(scoring_.labels) + 1),
      overlaps_(members_.size()) {
  for (int point = 0; point < std::ssize(scoring_.labels); ++point) {
    if (scoring_.labels[point] < 0) continue;
    members_[scoring_.labels[point]].push_back(point);
    ++labelled_points_;
  }
}

// Leaves `sizes_` all zero.
void Loss::count_overlaps(std::span<const int> clusters) {
  sizes_.assign(scoring_.labels.size(), 0);
  for (int label = 0; label < label_count(); ++label) {
    std::vector<Overlap>& row = overlaps_[label];
    row.clear();
    for (const int point : members_[label]) {
      if (sizes_[clusters[point]]++ == 0) row.push_back({clusters[point], 0});
    }
    for (Overlap& overlap : row) overlap.size = std::exchange(sizes_[overlap.column], 0);
  }
}

Ratio Loss::of_clusters(std::span<const int> clusters) {
  count_overlaps(clusters);
  if (scoring_.kind == LossKind::hamming) {
    const int count = 1 + std::ranges::max(clusters.first(scoring_.labels.size()));
    return {labelled_points_ - heaviest_matching(overlaps_, count)};
  }
  std::int64_t in_both = 0;
  std::int64_t in_labels = 0;
  std::int64_t in_clusters = 0;
  for (int label = 0; label < label_count(); ++label) {
    in_labels += pairs_among(std::ssize(members_[label]));
    for (const auto [cluster, size] : overlaps_[label]) {
      in_both += pairs_among(size);
      in_clusters += pairs_among(size) + std::int64_t{size} * sizes_[cluster];
      sizes_[cluster] += size;
    }
  }
  const std::int64_t wrong = in_labels + in_clusters - 2 * in_both;
  if (wrong == 0) return {0};
  if (scoring_.kind == LossKind::pair_f1) return {wrong, in_labels + in_clusters};
  const std::int64_t all = pairs_among(labelled_points_);
  return {all * wrong, in_labels * (all - in_clusters) + in_clusters * (all - in_labels)};
}

Ratio Loss::of_merges(std::span<const Pair> merges) {
  if (cut() == Cut::best) return {labelled_points_ - pruning_.most_correct(merges)};
  return of_clusters(clusters_after(static_cast<int>(scoring_.labels.size()), merges));
}

Integer Loss::as_cost(const Ratio& loss) const {
  return loss.numerator * power_of_two(scoring_.fraction_bits) / loss.denominator;
}

std::vector<int> clusters_of_nodes(int points, std::span<const Pair> merges,
                                   const std::vector<bool>& undone) {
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
  std::vector<int> clusters = clusters_of_nodes(points, merges, std::vector<bool>(merges.size()));
  clusters.resize(points);
  return clusters;
}

}  // namespace exactune::clustering

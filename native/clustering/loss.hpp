#pragma once

#include <span>
#include <vector>

#include "clustering/matching.hpp"
#include "clustering/pruning.hpp"
#include "geometry/integer.hpp"

namespace exactune::clustering {

enum class Cut { best, count, threshold };
enum class LossKind { hamming, ari, pair_f1 };

struct Scoring {
  // They run from 0 without gaps. A point with label -1 is not scored.
  std::vector<int> labels;
  Cut cut;
  LossKind kind;
  // A map's costs are the loss times 2 to this power, rounded down.
  int fraction_bits;

  // For the order of a table's slots.
  Scoring reversed() const { return {{labels.rbegin(), labels.rend()}, cut, kind, fraction_bits}; }
};

// Hamming loss counts the labelled points that the best matching of clusters to labels leaves
// wrong. The other two are one minus the adjusted Rand index, and one minus the F1 score of pairs.
class Loss {
 public:
  explicit Loss(Scoring scoring);

  Cut cut() const { return scoring_.cut; }
  int label_count() const { return static_cast<int>(members_.size()); }

  // `clusters` starts with each point's cluster, a number below the number of points.
  Ratio of_clusters(std::span<const int> clusters);
  // Under `Cut::best` the merges make a whole tree. Otherwise they are those made before the stop.
  Ratio of_merges(std::span<const Pair> merges);

  Integer as_cost(const Ratio& loss) const;

 private:
  void count_overlaps(std::span<const int> clusters);

  Scoring scoring_;
  BestPruning pruning_;
  int labelled_points_ = 0;
  // Both by label.
  std::vector<std::vector<int>> members_;
  std::vector<std::vector<Overlap>> overlaps_;
  std::vector<int> sizes_;
};

// Each node's cluster if only the merges not marked as undone are made, numbered from 0 in no
// particular order. The undone merges include their ancestors, and their own nodes get -1.
std::vector<int> clusters_of_nodes(int points, std::span<const Pair> merges,
                                   const std::vector<bool>& undone);

// Each point's cluster after these merges.
std::vector<int> clusters_after(int points, std::span<const Pair> merges);

}  // namespace exactune::clustering

// The losses that compare a clustering with the true labels.
//
// A true pair is two points with the same label, and a clustering joins the pairs that share a
// cluster. It errs by missing a true pair, or by joining a false one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "clustering/matching.hpp"
#include "clustering/model.hpp"
#include "clustering/pruning.hpp"
#include "geometry/integer.hpp"

namespace exactune::clustering {

// Where the merging stops: at the best pruning, at a number of clusters or at a height.
enum class Cut { best, count, threshold };
// How clusters are compared with labels; `Loss` describes each.
enum class LossKind { hamming, ari, pair_f1, pooled_pair_f1 };

// The counts of errors: `wrong` is missed plus false pairs, and `missed` is the missed ones alone.
// Under Hamming loss, `wrong` counts points and `missed` is 0.
struct Errors {
  // The pooled F1 loss needs both counts summed over all examples, so a map of it holds them packed
  // into one number, with `missed` in these low bits.
  static constexpr int kMissedBits = 32;

  std::int64_t wrong = 0;
  std::int64_t missed = 0;

  // An example that is too large for a table has no map, and may miss more pairs than those hold.
  static int missed_bits(std::size_t points) { return points > kMaxPoints ? 64 : kMissedBits; }

  bool operator==(const Errors&) const = default;
  static Errors unpacked(std::int64_t cost) {
    return {cost >> kMissedBits, cost & ((std::int64_t{1} << kMissedBits) - 1)};
  }
  void operator+=(Errors other) {
    wrong += other.wrong;
    missed += other.missed;
  }
};

// A loss as a fraction of two counts.
struct Share {
  std::int64_t part = 0;
  std::int64_t whole = 1;

  bool operator==(const Share&) const = default;
};

// One minus the adjusted Rand index, or one minus the F1 score of pairs, as a numerator and a
// denominator. `all_pairs` and `true_pairs` count among the labelled points. `Count` must hold the
// square of `all_pairs`.
template <class Count>
std::pair<Count, Count> pair_loss(LossKind kind, Count all_pairs, Count true_pairs, Errors errors) {
  if (errors.wrong == 0) return {0, 1};
  // The pairs joined are (true - missed) + false, where false = wrong - missed.
  const Count joined = true_pairs + errors.wrong - 2 * errors.missed;
  if (kind != LossKind::ari) return {errors.wrong, true_pairs + joined};
  return {all_pairs * errors.wrong,
          true_pairs * (all_pairs - joined) + joined * (all_pairs - true_pairs)};
}

// How one example's clusters are scored.
struct Scoring {
  // Each point's label, from 0 without gaps. A point with label -1 is not scored.
  std::vector<int> labels;
  Cut cut;
  LossKind kind;
  // A map over the parameters stores whole numbers: the loss times 2 to this power, rounded down.
  int fraction_bits;

  // The same scoring with the points reversed, which is the order of a `LinkageTable`'s slots.
  Scoring reversed() const { return {{labels.rbegin(), labels.rend()}, cut, kind, fraction_bits}; }
};

// Scores clusterings of one example against its labels. By kind, the loss is:
//   hamming          the labelled points that the best matching of clusters to labels leaves wrong
//   ari, pair_f1     one minus the adjusted Rand index, or one minus the F1 score of pairs
//   pooled_pair_f1   the packed `Errors`, which become a loss only with those of other examples
class Loss {
 public:
  explicit Loss(Scoring scoring);

  Cut cut() const { return scoring_.cut; }
  int label_count() const { return static_cast<int>(members_.size()); }

  // The loss of a flat clustering. `clusters` starts with each point's cluster, a number below the
  // number of points.
  Ratio of_clusters(std::span<const int> clusters);
  // The loss after some merges. Under `Cut::best` they make a whole tree.
  Ratio of_merges(std::span<const Pair> merges);

  Ratio of_errors(Errors errors) const;
  // The numbers that are added up over the examples, in floats: the pooled loss's numerator and
  // denominator, given the true pairs that lead out of the example, or else the loss as a share.
  std::array<double, 2> statistics(Errors errors, std::int64_t pairs_across) const;

  // What `at_least` needs to know of a clustering.
  struct Summary {
    Errors pairs;
    // Under Hamming loss, the points that are right if each cluster takes its commonest label, and
    // if each label takes its commonest cluster.
    int right_by_cluster = 0;
    int right_by_label = 0;
  };
  Summary summarise(std::span<const int> clusters);

  // A lower bound for the clusterings that keep the clusters of `finest` whole and lie within those
  // of `coarsest`: each has loss >= min(bound, 1) if the loss is a fraction, and loss >= bound
  // otherwise. Without `coarsest`, all points may be one cluster.
  Ratio at_least(const Summary& finest, const std::optional<Summary>& coarsest) const;
  // Whether the loss counts pairs. `at_least` is then the loss itself where `finest` and `coarsest`
  // are the same.
  bool counts_pairs() const { return scoring_.kind != LossKind::hamming; }

  // The loss as a map stores it; see `Scoring::fraction_bits`.
  Integer as_cost(const Ratio& loss) const;

 private:
  void count_overlaps(std::span<const int> clusters);
  Errors pair_errors(std::span<const int> clusters);

  Scoring scoring_;
  BestPruning pruning_;
  int labelled_points_ = 0;
  std::int64_t true_pairs_ = 0;
  // Each label's points, and its overlaps with the clusters.
  std::vector<std::vector<int>> members_;
  std::vector<std::vector<Overlap>> overlaps_;
  // Scratch: a counter for each cluster. Each function that uses it names what it counts.
  std::vector<int> counters_;
};

// A flag for each merge. Bytes are much quicker here than the bits of a vector of bool.
using MergeFlags = std::vector<char>;

// Each node's cluster if only the merges not marked as undone are made, numbered from 0 in no
// particular order. The nodes are the points and then the merges. Every merge above an undone one
// must be undone too, and the node of an undone merge gets -1.
std::vector<int> clusters_of_nodes(int points, std::span<const Pair> merges,
                                   const MergeFlags& undone);

// Each point's cluster after these merges.
std::vector<int> clusters_after(int points, std::span<const Pair> merges);

}  // namespace exactune::clustering

#include "clustering/count_cut.hpp"

#include <algorithm>
#include <optional>

#include "clustering/loss.hpp"
#include "clustering/witness_order.hpp"

namespace exactune::clustering {
namespace {

// Finds the last merges at the cell's centre, and then checks that they are the last throughout.
//
// A merge's height is its pair's value, and a subtree's peak is its highest merge. Heights need not
// rise toward the root. But of two disjoint subtrees, the one with the higher peak is finished
// last.
template <class Ordering>
class CountCut {
 public:
  CountCut(const Tree& tree, const Ordering& order)
      : tree_(tree), order_(order), points_(static_cast<int>(tree.size()) + 1) {
    heights_.reserve(tree.size());
    peaks_.reserve(tree.size());
    for (int merge = 0; merge < points_ - 1; ++merge) {
      heights_.push_back(order.at_centre(tree[merge]));
      int peak = merge;
      for (const int child : child_merges(merge)) {
        if (child >= 0 && is_lower(peak, peaks_[child])) peak = peaks_[child];
      }
      peaks_.push_back(peak);
    }
  }

  std::variant<std::vector<int>, Dispute> cut(int count) {
    const MergeFlags undone = last_merges_at_centre(count - 1);
    if (dispute_) return *dispute_;
    std::vector<int> clusters = clusters_of_nodes(points_, tree_, undone);
    for (int merge = 0; merge < points_ - 1; ++merge) {
      // Only the lowest undone merges, which join two final clusters, need the check.
      const auto is_undone = [&](int child) { return child >= 0 && undone[child]; };
      if (!undone[merge] || std::ranges::any_of(child_merges(merge), is_undone)) continue;
      if (const auto dispute = check_comes_late(merge, clusters)) return *dispute;
    }
    return clusters;
  }

 private:
  // The merges that made a merge's two clusters. The index is negative for a cluster that is one
  // point.
  std::array<int, 2> child_merges(int merge) const {
    return {tree_[merge].a - points_, tree_[merge].b - points_};
  }

  // Whether merge p is lower than q at the cell's centre. If floats cannot tell and the order
  // varies over the cell, records a dispute.
  bool is_lower(int p, int q) {
    if (std::abs(heights_[p] - heights_[q]) > 2 * order_.error()) return heights_[p] < heights_[q];
    const Order relation = order_.order(tree_[p], tree_[q]);
    if (relation == Order::varies) dispute_ = {tree_[p], tree_[q]};
    return relation == Order::before;
  }

  // Flags the last `wanted` merges, from the root down: each time the root with the highest peak.
  MergeFlags last_merges_at_centre(int wanted) {
    MergeFlags undone(tree_.size());
    // The merges at the top of what is not yet undone. At first that is the tree's last merge.
    std::vector<int> roots{points_ - 2};
    for (; wanted > 0; --wanted) {
      const auto last = std::ranges::max_element(
          roots, [&](int p, int q) { return is_lower(peaks_[p], peaks_[q]); });
      const int merge = *last;
      roots.erase(last);
      undone[merge] = true;
      for (const int child : child_merges(merge)) {
        if (child >= 0) roots.push_back(child);
      }
    }
    return undone;
  }

  // The peak of an undone merge of two final clusters must come after every merge inside the other
  // clusters. If that varies over the cell, returns the dispute whose boundary is nearest the
  // centre.
  std::optional<Dispute> check_comes_late(int merge, const std::vector<int>& clusters) const {
    const Pair peak = tree_[peaks_[merge]];
    const Pair own_clusters{clusters[tree_[merge].a], clusters[tree_[merge].b]};
    const double lowest = order_.lower_bound(peak);
    std::optional<Dispute> nearest;
    for (int other = 0; other < points_ - 1; ++other) {
      if (order_.upper_bound_from_centre(heights_[other]) < lowest) continue;
      const int cluster = clusters[points_ + other];
      if (cluster < 0 || own_clusters.holds(cluster)) continue;
      if (order_.order(tree_[other], peak) != Order::varies) continue;
      if (!nearest || order_.overtaking_distance(peak, tree_[other]) <
                          order_.overtaking_distance(peak, nearest->q)) {
        nearest = {peak, tree_[other]};
      }
    }
    return nearest;
  }

  const Tree& tree_;
  const Ordering& order_;
  int points_;
  // For each merge, its height at the centre, and the index of its subtree's peak.
  std::vector<double> heights_;
  std::vector<int> peaks_;
  std::optional<Dispute> dispute_;
};

}  // namespace

template <class Ordering>
std::variant<std::vector<int>, Dispute> cut_by_count(const Tree& tree, int count,
                                                     const Ordering& order) {
  return CountCut(tree, order).cut(count);
}

template std::variant<std::vector<int>, Dispute> cut_by_count(const Tree&, int, const CellOrder&);
template std::variant<std::vector<int>, Dispute> cut_by_count(const Tree&, int,
                                                              const WitnessOrder&);

}  // namespace exactune::clustering

// Lower bounds on the counts of errors in any region of a finished map.
//
// A map is a tree of cuts through the parameters' space, with a cost in each leaf. Here the costs
// are `Errors`: the pairs or points that are wrong, and the true pairs among them that were missed.
// A node's two children are `first_child` and the node after it. A leaf has a negative
// `first_child`, and its cost in `least`.
#pragma once

#include <memory>
#include <vector>

#include "clustering/loss.hpp"
#include "search/cost_map.hpp"

namespace exactune::clustering {

// A finished map of errors, with the least of each count below every node.
class ErrorMap {
 public:
  // The tree's costs are packed `Errors` or, with `counts_points`, numbers of misplaced points.
  // `pool` is the group of examples to whose counts these errors are added.
  ErrorMap(std::shared_ptr<const CostMap> tree, bool counts_points, int pool)
      : tree_(std::move(tree)), least_(tree_->size()), optimism_(tree_->size()), pool_(pool) {
    // Children come after their parent, so going backward visits them first.
    for (int node = tree_->size() - 1; node >= 0; --node) {
      const int child = (*tree_)[node].first_child;
      if (child < 0) {
        const std::int64_t cost = (*tree_)[node].least.to_int64();
        least_[node] = counts_points ? Errors{cost, 0} : Errors::unpacked(cost);
        continue;
      }
      least_[node] = lesser(least_[child], least_[child + 1]);
      for (const int part : {child, child + 1}) {
        optimism_[node] +=
            (optimism_[part] + static_cast<float>(least_[part].wrong - least_[node].wrong)) / 2;
      }
    }
  }

  const CostMap& tree() const { return *tree_; }
  int pool() const { return pool_; }
  // How far the node's least `wrong` lies below the mean at the end of a random descent from it. A
  // high value marks a loose bound, which is worth a cut.
  float optimism(int node) const { return optimism_[node]; }

  // A lower bound on the errors in a region that lies within the node. The search skips the
  // subtrees that the region misses, and looks to both sides of up to `lookahead` nested cuts that
  // cross it.
  Errors least(int node, const SideFinder& region, int lookahead) const {
    const int child = (*tree_)[node].first_child;
    if (child < 0 || lookahead == 0) return least_[node];
    const auto below = [&](int part) {
      return least(tree_->descend(part, region), region, lookahead - 1);
    };
    const int cheaper = child + (least_[child + 1].wrong < least_[child].wrong);
    const int dearer = 2 * child + 1 - cheaper;
    const Errors found = below(cheaper);
    // The dearer side gets a closer look only if it could lower `wrong`.
    return lesser(found, least_[dearer].wrong < found.wrong ? below(dearer) : least_[dearer]);
  }

 private:
  static Errors lesser(Errors a, Errors b) {
    return {std::min(a.wrong, b.wrong), std::min(a.missed, b.missed)};
  }

  std::shared_ptr<const CostMap> tree_;
  std::vector<Errors> least_;
  std::vector<float> optimism_;
  int pool_;
};

}  // namespace exactune::clustering

#include "clustering/execution_tree.hpp"

#include <optional>

#include "clustering/forest.hpp"
#include "clustering/linkage_table.hpp"

namespace exactune::clustering {
namespace {

// All pairs of the present clusters, in the order of the tie rule.
std::vector<Pair> all_pairs(const Forest& forest, const LinkageTable& table) {
  std::vector<int> clusters = forest.clusters();
  std::ranges::sort(clusters, {}, [&](int cluster) { return table.first_point(cluster); });
  std::vector<Pair> pairs;
  for (auto a = clusters.begin(); a != clusters.end(); ++a) {
    for (auto b = a + 1; b != clusters.end(); ++b) pairs.push_back({*a, *b});
  }
  return pairs;
}

}  // namespace

void run_execution_tree(const Example& example, const Mix& mix, const Scoring& scoring,
                        CellList& cells, Interrupts& interrupts) {
  Loss loss(scoring.reversed());
  LinkageTable table(example, 2 * example.points);
  Tree merges(example.points - 1);

  // A cell, and the merge that is made next throughout it: none at the root, and `kThreshold` where
  // the run stops. Depth first, the table still holds the clusters of a node's forest when its turn
  // comes.
  struct Node {
    WalkedCell cell;
    Forest forest;
    std::optional<Pair> merge;
  };
  // A `WalkedCell` is a label, the cell's facets and a point inside it. The root is the whole
  // space.
  std::vector<Node> pending{{{0, cells.walls(), cells.inside()}, Forest(example.points), {}}};
  std::vector<int> others;
  while (!pending.empty()) {
    Node node = std::move(pending.back());
    pending.pop_back();
    auto& [cell, forest, merge] = node;
    const bool has_stopped = merge == kThreshold;
    if (merge && !has_stopped) {
      forest.list_others(*merge, others);
      table.merge(*merge, forest.next_slot(), others);
      merges[forest.next_slot() - example.points] = *merge;
      forest.merge(*merge, others);
    }
    if (has_stopped || forest.clusters().size() == 1) {
      // Stopping at k clusters leaves out the last k - 1 merges.
      const int undone = scoring.cut == Cut::count ? loss.label_count() - 1 : 0;
      const auto made = std::span(merges).first(forest.next_slot() - example.points - undone);
      cells.add({cells.size(), cell.facets, cell.inside}, loss.as_cost(loss.of_merges(made)));
      continue;
    }
    std::vector<Pair> pairs = all_pairs(forest, table);
    if (scoring.cut == Cut::threshold) pairs.push_back(kThreshold);
    // The candidates are compared by the affine form of p's value less q's. `walk` then lists the
    // parts of the cell in which each is the least, labelled with its index.
    LeastForm next_merge(static_cast<int>(pairs.size()), [&](int p, int q) {
      interrupts.poll();
      if (p == q) return Row(cells.inside().size());
      if (pairs[p] == kThreshold) return negated(mix.excess(table, pairs[q], pairs[p]));
      return mix.excess(table, pairs[p], pairs[q]);
    });
    for (WalkedCell& child :
         walk(next_merge, cell.facets, cell.inside, cells.max_cells(), interrupts)) {
      const Pair pair = pairs[child.label];
      pending.push_back({std::move(child), forest, pair});
    }
  }
}

}  // namespace exactune::clustering

#include "clustering/execution_tree.hpp"

#include <optional>

#include "clustering/forest.hpp"
#include "clustering/linkage_table.hpp"

namespace exactune::clustering {
namespace {

// In the order of the tie rule.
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

void run_execution_tree(const Example& example, const std::vector<Row>& weights,
                        std::vector<int> labels, Cut cut, CellList& cells, Watch& watch) {
  std::ranges::reverse(labels);  // The order of the table's slots.
  HammingLoss loss(std::move(labels));
  LinkageTable table(example, 2 * example.points);
  Tree merges(example.points - 1);

  // A cell, and the merge that is made next throughout it. Depth first, the table still holds the
  // clusters of a node's forest when its turn comes.
  struct Node {
    WalkedCell cell;
    Forest forest;
    std::optional<Pair> merge;
  };
  std::vector<Node> pending{{{0, cells.walls(), cells.inside()}, Forest(example.points), {}}};
  std::vector<int> others;
  while (!pending.empty()) {
    auto [cell, forest, merge] = std::move(pending.back());
    pending.pop_back();
    if (merge) {
      forest.list_others(*merge, others);
      table.merge(*merge, forest.next_slot(), others);
      merges[forest.next_slot() - example.points] = *merge;
      forest.merge(*merge);
    }
    const std::vector<Pair> pairs = all_pairs(forest, table);
    if (pairs.empty()) {
      cells.add({cells.size(), cell.facets, cell.inside}, loss.errors(merges, cut));
      continue;
    }
    LeastForm next_merge(static_cast<int>(pairs.size()), [&](int p, int q) {
      watch.tick();
      const LinkageTable::Differences differences = table.differences(pairs[p], pairs[q]);
      Row form(weights.front().size());
      for (int j = 0; j < table.width(); ++j)
        form = combination(1, form, differences[j], weights[j]);
      return form;
    });
    for (WalkedCell& child : walk(next_merge, cell.facets, cell.inside, cells.max_cells(), watch)) {
      const Pair pair = pairs[child.label];
      pending.push_back({std::move(child), forest, pair});
    }
  }
}

}  // namespace exactune::clustering

#include "clustering/loss_map.hpp"

#include <algorithm>
#include <optional>

#include "clustering/closure.hpp"
#include "clustering/count_cut.hpp"
#include "clustering/low_pairs.hpp"
#include "clustering/neighbours.hpp"

namespace exactune::clustering {
namespace {

// Runs the algorithm for all parameters of a cell at once, depth first. It makes every merge that
// leaves the final tree the same throughout the cell, and cuts the cell when it finds none.
class Explorer {
 public:
  Explorer(const Example& example, const std::vector<Row>& weights, HammingLoss loss, Cut cut,
           Watch& watch)
      : table_(example, 2 * example.points + Closure::kMaxTrials),
        order_(table_, weights),
        closure_(table_, order_),
        reducible_(is_reducible(example.components)),
        tree_(example.points - 1),
        loss_(std::move(loss)),
        cut_(cut),
        watch_(watch) {}

  void fill(CostMap& map) {
    const int points = table_.points();
    std::vector<Branch> pending;
    pending.push_back({CostMap::kRoot, map.space(), Forest(points), LowPairs(2 * points),
                       Neighbours(reducible_ ? 2 * points : 0)});
    merge_duplicates(pending.back().forest);
    while (!pending.empty()) {
      watch_.tick();
      Branch& branch = pending.back();
      const std::variant<int, Dispute> outcome = advance(branch);
      if (const int* errors = std::get_if<int>(&outcome)) {
        map.finish(branch.node, *errors);
        pending.pop_back();
        continue;
      }
      const auto [p, q] = std::get<Dispute>(outcome);
      const auto plane = std::make_shared<const Hyperplane>(order_.boundary(p, q));
      auto [negative, positive] = branch.cell.cut(plane);
      branch.node = map.split(branch.node, plane);
      branch.cell = std::move(negative);
      pending.push_back({branch.node + 1, std::move(positive), branch.forest, branch.low_pairs,
                         branch.neighbours});
    }
  }

 private:
  struct Branch {
    int node;
    Polytope cell;
    Forest forest;
    LowPairs low_pairs;
    Neighbours neighbours;
  };

  // The cell's number of errors, or where to cut it.
  std::variant<int, Dispute> advance(Branch& branch) {
    order_.focus(branch.cell);
    if (reducible_) branch.neighbours.review(branch.forest, order_);
    while (true) {
      if (reducible_) merge_mutual_neighbours(branch);
      if (branch.forest.clusters().size() == 1) return score();
      if (const std::optional<Dispute> dispute = merge_leader(branch)) return *dispute;
    }
  }

  std::variant<int, Dispute> score() {
    if (cut_ == Cut::best) return loss_.errors_of_best_pruning(tree_);
    const auto clusters = cut_by_count(tree_, loss_.label_count(), order_);
    if (const Dispute* dispute = std::get_if<Dispute>(&clusters)) return *dispute;
    return loss_.errors(std::get<std::vector<int>>(clusters));
  }

  // Pairs at distance zero go first for all weights, in the order of the tie rule. Left to the
  // general step, they would all be compared again at each merge.
  void merge_duplicates(Forest& forest) {
    for (int start = table_.points() - 1; start >= 0; --start) {
      for (int cluster = start; forest.has(cluster);) {
        std::optional<Pair> first;
        for (const int other : forest.clusters()) {
          const Pair pair{cluster, other};
          if (other == cluster || !table_.is_all_zero(pair)) continue;
          if (!first || table_.wins_tie(pair, *first)) first = pair;
        }
        if (!first) break;
        cluster = form_union(forest, *first);
        commit(forest, *first);
      }
    }
  }

  void merge_mutual_neighbours(Branch& branch) {
    for (bool merged = true; std::exchange(merged, false);) {
      starts_ = branch.forest.clusters();
      for (const int start : starts_) {
        if (branch.forest.has(start)) merged |= merge_along_chain(branch, start);
      }
    }
  }

  // Walks from nearest neighbour to nearest neighbour, and on from each union that it makes.
  bool merge_along_chain(Branch& branch, int cluster) {
    const auto nearest = [&](int to) {
      return branch.neighbours.nearest(to, branch.forest, order_);
    };
    bool merged = false;
    while (branch.forest.clusters().size() > 1) {
      const int next = nearest(cluster);
      if (next == Neighbours::kNone) break;
      if (nearest(next) == cluster) {
        const Pair pair{cluster, next};
        cluster = form_union(branch.forest, pair);
        commit(branch.forest, pair);
        merged = true;
      } else {
        cluster = next;
      }
    }
    return merged;
  }

  std::optional<Dispute> merge_leader(Branch& branch) {
    const Pair leader = branch.low_pairs.leader(branch.forest, order_, challengers_);
    const auto rivals =
        std::ranges::partition(challengers_, [&](Pair pair) { return !pair.touches(leader); });
    if (!rivals.empty()) {
      const auto distance = [&](Pair pair) { return order_.overtaking_distance(pair, leader); };
      return Dispute{leader, std::ranges::min(rivals, {}, distance)};
    }
    const int merged = form_union(branch.forest, leader);
    if (!challengers_.empty()) {
      const auto obstacle = closure_.find_obstacle(leader, merged, others_, challengers_);
      if (obstacle) return Dispute{leader, *obstacle};
    }
    commit(branch.forest, leader);
    return std::nullopt;
  }

  int form_union(const Forest& forest, Pair pair) {
    watch_.tick();
    forest.list_others(pair, others_);
    table_.merge(pair, forest.next_slot(), others_);
    return forest.next_slot();
  }

  void commit(Forest& forest, Pair pair) {
    tree_[forest.next_slot() - table_.points()] = pair;
    forest.merge(pair);
  }

  LinkageTable table_;
  CellOrder order_;
  Closure closure_;
  bool reducible_;
  Tree tree_;
  HammingLoss loss_;
  Cut cut_;
  Watch& watch_;
  // Scratch, kept to spare allocations.
  std::vector<int> starts_;
  std::vector<int> others_;
  std::vector<Pair> challengers_;
};

}  // namespace

void map_errors(const Example& example, const std::vector<Row>& weights, std::vector<int> labels,
                Cut cut, CostMap& map, Watch& watch) {
  std::ranges::reverse(labels);  // The order of the table's slots.
  Explorer(example, weights, HammingLoss(std::move(labels)), cut, watch).fill(map);
}

}  // namespace exactune::clustering

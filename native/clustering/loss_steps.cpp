#include "clustering/loss_steps.hpp"

#include <cmath>
#include <map>
#include <queue>

namespace exactune::clustering {
namespace {

// The plain run takes integers, so rough weights are scaled until the largest has this many bits.
constexpr int kWeightBits = 40;

// The points that clusters share with labels, and the errors that follow, as the clusters merge.
// The vertices of this graph are first the clusters, each named by one point, and then the labels.
//
// Under Hamming loss it keeps the heaviest matching, by the Hungarian method. Each vertex has a
// price. No overlap exceeds the prices of its ends, a matched one equals them, and an unmatched
// vertex has the price 0. The prices then add up to the matching's weight.
class Contingency {
 public:
  explicit Contingency(const Scoring& scoring)
      : has_matching_(scoring.kind == LossKind::hamming),
        sizes_(scoring.labels.size() + std::ranges::max(scoring.labels) + 1),
        overlaps_(sizes_.size()),
        prices_(sizes_.size()),
        mates_(sizes_.size(), -1) {
    const int points = static_cast<int>(scoring.labels.size());
    for (int point = 0; point < points; ++point) {
      if (scoring.labels[point] < 0) continue;
      const int label = points + scoring.labels[point];
      sizes_[point] = overlaps_[point][label] = 1;
      const int earlier = sizes_[label]++;
      if (!has_matching_) {
        errors_ += {earlier, earlier};
        continue;
      }
      overlaps_[label][point] = 1;
      ++errors_.wrong;
      if (earlier > 0) continue;
      set_price(label, 1);
      mates_[label] = point;
      mates_[point] = label;
    }
  }

  Errors errors() const { return errors_; }

  // Returns the union's name. The smaller cluster moves, so that each point moves only a few times.
  int merge(int kept, int gone) {
    if (sizes_[kept] < sizes_[gone]) std::swap(kept, gone);
    std::int64_t right = 0;
    for (const auto& [label, size] : std::exchange(overlaps_[gone], {})) {
      int& overlap = overlaps_[kept][label];
      right += std::int64_t{overlap} * size;
      overlap += size;
      if (!has_matching_) continue;
      overlaps_[label].erase(gone);
      overlaps_[label][kept] = overlap;
      set_price(kept, std::max(prices_[kept], overlap - prices_[label]));
    }
    if (has_matching_) {
      set_price(gone, 0);
      const int mate = mates_[kept];
      const bool stays = mate >= 0 && prices_[kept] + prices_[mate] == overlaps_[kept][mate];
      for (const int vertex : {kept, unmatch(gone), stays ? -1 : unmatch(kept)}) repair(vertex);
    } else {
      errors_ += {std::int64_t{sizes_[kept]} * sizes_[gone] - 2 * right, -right};
    }
    sizes_[kept] += sizes_[gone];
    return kept;
  }

 private:
  void set_price(int vertex, int price) {
    errors_.wrong -= price - std::exchange(prices_[vertex], price);
  }

  // Returns the vertex's former mate, or -1.
  int unmatch(int vertex) {
    const int mate = std::exchange(mates_[vertex], -1);
    if (mate >= 0) mates_[mate] = -1;
    return mate;
  }

  // Matches an unmatched vertex, or lowers its price to 0. The vertex takes a mate, whose holder
  // takes another, and so on. Dijkstra's method finds the chain that needs the least change of
  // prices. It ends at an unmatched vertex, or with a holder that takes nothing, which is -1.
  void repair(int root) {
    if (root < 0 || mates_[root] >= 0 || prices_[root] == 0) return;
    // A chain's cost, the vertex that it ends by taking, and the taker.
    using Chain = std::array<int, 3>;
    std::priority_queue<Chain, std::vector<Chain>, std::greater<>> chains;
    std::map<int, Chain> settled;
    Chain best{};
    auto& [cost, taken, taker] = best;
    for (int holder = root; holder >= 0; holder = taken < 0 ? -1 : mates_[taken]) {
      if (holder != root) settled[taken] = best;
      const int given_up = cost + prices_[holder];
      chains.push({given_up, -1, holder});
      for (const auto& [other, size] : overlaps_[holder]) {
        if (size > prices_[other]) chains.push({given_up + prices_[other] - size, other, holder});
      }
      while (settled.contains(chains.top()[1])) chains.pop();
      best = chains.top();
    }
    set_price(root, prices_[root] - cost);
    for (const auto& [vertex, chain] : settled) {
      prices_[vertex] += cost - chain[0];
      prices_[mates_[vertex]] -= cost - chain[0];
    }
    for (;;) {
      const int left = std::exchange(mates_[taker], taken);
      if (taken >= 0) mates_[taken] = taker;
      if (left < 0) break;
      best = settled[left];
    }
  }

  bool has_matching_;
  // Each vertex's number of labelled points, and how many it shares with each other vertex.
  std::vector<int> sizes_;
  std::vector<std::map<int, int>> overlaps_;
  std::vector<int> prices_;
  std::vector<int> mates_;
  Errors errors_;
};

}  // namespace

std::vector<LossStep> loss_steps(const Dendrogram& tree, const Scoring& scoring,
                                 Interrupts& interrupts) {
  Contingency table(scoring);
  std::vector<LossStep> steps{{{0}, table.errors()}};
  // The name of each merge's cluster.
  std::vector<int> names;
  const auto name_of = [&](int node) {
    return node < tree.points ? node : names[node - tree.points];
  };
  Ratio highest{0};
  for (std::size_t merge = 0; merge < tree.merges.size(); ++merge) {
    interrupts.poll();
    names.push_back(table.merge(name_of(tree.merges[merge].a), name_of(tree.merges[merge].b)));
    if (!tree.heights.empty() && is_less(highest, tree.heights[merge])) {
      highest = tree.heights[merge];
    }
    if (table.errors() != steps.back().errors) steps.push_back({highest, table.errors()});
  }
  return steps;
}

void RoughExample::add_steps(std::span<const double> weights, double highest,
                             std::vector<std::array<double, 3>>& steps,
                             Interrupts& interrupts) const {
  double largest = 0;
  for (std::size_t j = 0; j < factors.size(); ++j) {
    largest = std::max(largest, weights[j] * factors[j]);
  }
  int shift;
  std::frexp(largest, &shift);
  shift = kWeightBits - shift;
  const auto whole = [&](double number) {
    return static_cast<Int128>(std::fmin(std::ldexp(number, shift), 0x1p120));
  };
  Row whole_weights;
  for (std::size_t j = 0; j < factors.size(); ++j) {
    whole_weights.push_back(std::max<Int128>(whole(weights[j] * factors[j]), weights[j] > 0));
  }

  const Loss loss(scoring);
  const Stop stop = scoring.cut == Cut::threshold
                        ? Stop{Ratio{whole(highest)}, 1, /*with_heights=*/true}
                        : Stop{std::nullopt, std::max(loss.label_count(), 1)};
  const Dendrogram tree = link(example, whole_weights, stop, interrupts);
  std::array<double, 2> before{};
  for (const auto& [threshold, errors] : loss_steps(tree, scoring, interrupts)) {
    const std::array after = loss.statistics(errors, pairs_across);
    const double height = approximate_ratio(threshold.numerator, threshold.denominator);
    steps.push_back({std::ldexp(height, -shift), after[0] - before[0], after[1] - before[1]});
    before = after;
  }
}

}  // namespace exactune::clustering

#include "clustering/blocks.hpp"

#include <map>
#include <numeric>

namespace exactune::clustering {
namespace {

// Copies one block after another out of the whole example, into the same arrays.
class BlockReader {
 public:
  explicit BlockReader(const GivenExample& whole)
      : whole_(whole), block_(whole), places_(whole.points), distances_(whole.components.size()) {}

  // The points must be in rising order, which keeps the tie rule.
  const GivenExample& read(std::span<const int> points) {
    for (int place = 0; place < std::ssize(points); ++place) places_[points[place]] = place;
    starts_.assign(1, 0);
    partners_.clear();
    for (const int point : points) {
      for (const int partner : row(whole_.partners, point)) partners_.push_back(places_[partner]);
      starts_.push_back(static_cast<int>(partners_.size()));
    }
    for (std::size_t j = 0; j < distances_.size(); ++j) {
      distances_[j].clear();
      for (const int point : points) {
        const std::span own = row(whole_.components[j].distances, point);
        distances_[j].insert(distances_[j].end(), own.begin(), own.end());
      }
      block_.components[j].distances = distances_[j];
    }
    block_.points = static_cast<int>(points.size());
    block_.starts = starts_;
    block_.partners = partners_;
    return block_;
  }

 private:
  template <class Value>
  std::span<Value> row(std::span<Value> by_pair, int point) const {
    return by_pair.first(whole_.starts[point + 1]).subspan(whole_.starts[point]);
  }

  const GivenExample& whole_;
  GivenExample block_;
  // Each point's place within its block.
  std::vector<int> places_;
  std::vector<int> starts_;
  std::vector<int> partners_;
  std::vector<std::vector<double>> distances_;
};

}  // namespace

std::vector<int> cluster_blocks(const GivenExample& whole, std::span<const int> blocks,
                                const Weigh& weigh, Interrupts& interrupts) {
  std::vector<int> order(whole.points), clusters(whole.points), shifts;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int point) { return blocks[point]; });
  BlockReader reader(whole);
  // Millions of blocks share a few shifts and sizes.
  std::map<std::pair<std::vector<int>, int>, std::pair<Row, Ratio>> weighed;
  for (auto start = order.begin(), end = start; start != order.end(); start = end) {
    interrupts.poll();
    end =
        std::find_if(start, order.end(), [&](int each) { return blocks[each] != blocks[*start]; });
    const Example block = rounded(reader.read({start, end}), shifts);
    const auto [found, is_new] = weighed.try_emplace({shifts, block.points});
    if (is_new) found->second = weigh(shifts, block.points);
    const auto& [weights, highest] = found->second;
    const std::vector<int> own = link(block, weights, {highest}, interrupts).clusters();
    // A block numbers its clusters from 0, so its n-th point serves as the n-th cluster's name.
    for (int place = 0; place < block.points; ++place) clusters[start[place]] = start[own[place]];
  }
  return numbered_in_order(std::move(clusters));
}

}  // namespace exactune::clustering

#include "clustering/ranked_mix.hpp"

#include <algorithm>

#include "geometry/hyperplane.hpp"

namespace exactune::clustering {

RankedMix::RankedMix(const Example& example, const Row& weights, Watch& watch)
    : example_(example),
      weights_(weights),
      sorted_(example.components.front().distances.size()),
      ranks_(sorted_.size()) {
  for (std::size_t j = 0; j < weights.size(); ++j) {
    const double weight = weights[j].to_double(bit_length(weights));
    for (std::size_t entry = 0; entry < sorted_.size(); ++entry) {
      sorted_[entry].first += weight * static_cast<double>(example.components[j].distances[entry]);
      sorted_[entry].second = entry;
    }
  }
  using Entry = std::pair<double, std::size_t>;
  std::ranges::sort(sorted_, {}, &Entry::first);

  // Floats decide between runs of sums that lie apart, and integers within a run.
  const auto lie_apart = [](const Entry& a, const Entry& b) {
    return b.first - a.first > 2 * kRoundoff * b.first + 0x1p40 * kUnderflow;
  };
  for (auto start = sorted_.begin(); start != sorted_.end();) {
    watch.tick();
    auto end = std::adjacent_find(start, sorted_.end(), lie_apart);
    end += end != sorted_.end();
    std::sort(start, end,
              [&](const Entry& a, const Entry& b) { return compare(a.second, b.second) < 0; });
    for (auto first_equal = start; start != end; ++start) {
      if (compare(first_equal->second, start->second) != 0) first_equal = start;
      ranks_[start->second] = first_equal - sorted_.begin();
    }
  }
}

Integer RankedMix::sum(std::size_t entry) const {
  Integer total;
  for (std::size_t j = 0; j < weights_.size(); ++j) {
    total += weights_[j] * example_.components[j].distances[entry];
  }
  return total;
}

std::strong_ordering RankedMix::compare(std::size_t a, std::size_t b) const {
  const auto is_equal = [&](const Component& each) {
    return each.distances[a] == each.distances[b];
  };
  return std::ranges::all_of(example_.components, is_equal) ? std::strong_ordering::equal
                                                            : sum(a) <=> sum(b);
}

}  // namespace exactune::clustering

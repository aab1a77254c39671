#include "clustering/rounding.hpp"

#include <cmath>

namespace exactune::clustering {
namespace {

// What an example's spans point into.
struct Arrays {
  std::vector<std::vector<std::int64_t>> distances;
  std::vector<int> starts;
  std::vector<int> partners;
};

// Returns the whole distances, with the missing one last if there are unlisted pairs.
std::vector<std::int64_t> on_grid(const GivenExample::Component& given, bool is_listed,
                                  int& shift) {
  double largest = std::max(given.least_reach, is_listed ? given.missing : 0);
  for (const double distance : given.distances) largest = std::max(largest, distance);
  std::frexp(largest, &shift);
  shift = kGridBits - shift;
  // The power of two may be too large for one double. Adding 2^52 rounds a half to even.
  const double first = std::ldexp(1, shift / 2), second = std::ldexp(1, shift - shift / 2);
  const auto whole = [&](double distance) {
    return static_cast<std::int64_t>(distance * first * second + 0x1p52 - 0x1p52);
  };
  std::vector<std::int64_t> counts(given.distances.size() + is_listed);
  std::ranges::transform(given.distances, counts.begin(), whole);
  if (is_listed) counts.back() = whole(given.missing);
  return counts;
}

}  // namespace

Example rounded(const GivenExample& given, std::vector<int>& shifts) {
  const auto arrays = std::make_shared<Arrays>();
  const bool is_listed =
      !given.starts.empty() && std::ssize(given.partners) < pairs_among(given.points);
  if (is_listed) {
    arrays->starts.assign(given.starts.begin(), given.starts.end());
    arrays->partners.assign(given.partners.begin(), given.partners.end());
  }
  Example example{given.points, {}, given.mixes_metrics, arrays->starts, arrays->partners, arrays};
  shifts.clear();
  for (const auto& own : given.components) {
    // Components of one metric share its whole distances.
    const auto is_alike = [&](const auto& other) {
      return other.distances.data() == own.distances.data() && other.missing == own.missing;
    };
    const auto first = std::ranges::find_if(given.components, is_alike) - given.components.begin();
    if (first < std::ssize(shifts)) {
      example.components.push_back({own.linkage, example.components[first].distances});
      shifts.push_back(int{shifts[first]});
    } else {
      arrays->distances.push_back(on_grid(own, is_listed, shifts.emplace_back()));
      example.components.push_back({own.linkage, arrays->distances.back()});
    }
  }
  return example;
}

Example as_table(const Example& example) {
  if (example.points > kMaxPoints) throw TooManyPoints();
  if (!example.is_listed()) return example;
  const auto arrays = std::make_shared<Arrays>();
  Example table{example.points, {}, example.mixes_metrics, {}, {}, arrays};
  for (const auto& [linkage, listed] : example.components) {
    auto& distances = arrays->distances.emplace_back(pairs_among(example.points), listed.back());
    for (int point = 0; point < example.points; ++point) {
      for (int pair = example.starts[point]; pair < example.starts[point + 1]; ++pair) {
        distances[condensed_index(example.points, point, example.partners[pair])] = listed[pair];
      }
    }
    table.components.push_back({linkage, distances});
  }
  return table;
}

}  // namespace exactune::clustering

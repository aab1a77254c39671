#include "clustering/float_run.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/vectors.hpp"

namespace exactune::clustering {
namespace {

// The values of four components for one pair of clusters.
using Pack = VectorOf<float, 2>::Type;

// Up to four components that merge alike. Single linkage is negated, which makes it a maximum as
// complete linkage is. Averages are kept as sums, so that equal ones stay equal for the tie rule.
struct Group {
  bool is_average;
  Pack signs{};
  Pack weights{};
  std::array<const std::int64_t*, 4> distances{};
  int size = 0;
};

std::vector<Group> grouped(const Example& example, std::span<const double> weights) {
  std::vector<Group> groups;
  for (const bool is_average : {false, true}) {
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const auto [linkage, distances] = example.components[j];
      if (weights[j] == 0 || (linkage == Linkage::average) != is_average) continue;
      if (groups.empty() || groups.back().is_average != is_average || groups.back().size == 4) {
        groups.emplace_back(is_average).distances.fill(distances.data());
      }
      Group& group = groups.back();
      const float sign = linkage == Linkage::single ? -1 : 1;
      group.signs[group.size] = sign;
      group.weights[group.size] = sign * static_cast<float>(weights[j]);
      group.distances[group.size++] = distances.data();
    }
  }
  return groups;
}

// The least of some heights. Floats that are not negative order as their bits do, and the compiler
// vectorises a minimum of integers.
float least_of(std::span<const float> heights) {
  auto least = std::bit_cast<std::int32_t>(INFINITY);
  for (const float height : heights) least = std::min(least, std::bit_cast<std::int32_t>(height));
  return std::bit_cast<float>(least);
}

// Written as a minimum too, since a search that stops early would not be vectorised.
int first_place(std::span<const float> heights, float height) {
  auto first = std::numeric_limits<unsigned>::max();
  for (unsigned place = 0; place < static_cast<unsigned>(heights.size()); ++place) {
    first = std::min(first, place | -unsigned{heights[place] != height});
  }
  return static_cast<int>(first);
}

// A cluster is named by its first point, and its row holds its pairs with all later clusters.
Dendrogram run(int points, const std::vector<Group>& groups, auto width, int clusters,
               Interrupts& interrupts) {
  const std::size_t pairs = pairs_among(points);
  const auto packs = std::make_unique_for_overwrite<Pack[]>(pairs * width);
  const auto heights = std::make_unique_for_overwrite<float[]>(pairs);
  const auto weigh = [&](std::size_t entry, float point_pairs) {
    Pack terms{};
    for (int g = 0; g < width; ++g) {
      const Pack own = packs[entry * width + g];
      terms += groups[g].weights * (groups[g].is_average ? own / point_pairs : own);
    }
    return heights[entry] = (terms[0] + terms[2]) + (terms[1] + terms[3]);
  };
  for (std::size_t entry = 0; entry < pairs; ++entry) {
    for (int g = 0; g < width; ++g) {
      const auto at = [&](int lane) {
        return static_cast<float>(groups[g].distances[lane][entry]);
      };
      packs[entry * width + g] = groups[g].signs * Pack{at(0), at(1), at(2), at(3)};
    }
    weigh(entry, 1);
  }
  const auto row = [&](int a) {
    return std::span(heights.get() + condensed_index(points, a, a + 1), points - a - 1);
  };

  // `floors` has a lower bound on each row, which is renewed when it is the least of all.
  std::vector<float> floors(points), sizes(points, 1);
  std::vector<int> present(points), nodes(points);
  for (int a = 0; a < points; ++a) floors[present[a] = nodes[a] = a] = least_of(row(a));
  Dendrogram tree{points};
  while (std::ssize(present) > clusters) {
    interrupts.poll();
    const float least = least_of(floors);
    const int a = first_place(floors, least);
    if ((floors[a] = least_of(row(a))) > least) continue;
    const int b = a + 1 + first_place(row(a), least);
    tree.merges.push_back({nodes[a], nodes[b]});
    nodes[a] = points + static_cast<int>(tree.merges.size()) - 1;
    sizes[a] += sizes[b];
    floors[b] = heights[condensed_index(points, a, b)] = INFINITY;
    std::erase(present, b);
    for (const int other : present) {
      if (other == a) continue;
      const std::size_t kept = condensed_index(points, a, other);
      const std::size_t gone = condensed_index(points, b, other);
      for (int g = 0; g < width; ++g) {
        const Pack p = packs[kept * width + g], q = packs[gone * width + g];
        packs[kept * width + g] = groups[g].is_average ? p + q : p > q ? p : q;
      }
      heights[gone] = INFINITY;
      const float height = weigh(kept, sizes[a] * sizes[other]);
      if (other < a) floors[other] = std::min(floors[other], height);
    }
    floors[a] = least_of(row(a));
  }
  return tree;
}

}  // namespace

Dendrogram link_in_floats(const Example& example, std::span<const double> weights, int clusters,
                          Interrupts& interrupts) {
  const std::vector<Group> groups = grouped(example, weights);
  const int width = static_cast<int>(groups.size());
  return with_lanes([&](auto) {
    // Two groups are usual, and a constant width unrolls the loops.
    return width == 2
               ? run(example.points, groups, std::integral_constant<int, 2>{}, clusters, interrupts)
               : run(example.points, groups, width, clusters, interrupts);
  });
}

}  // namespace exactune::clustering

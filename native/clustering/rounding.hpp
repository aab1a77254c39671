// Turns the user's distances into an `Example`, and an example into the forms that runs need.
#pragma once

#include <stdexcept>

#include "clustering/model.hpp"

namespace exactune::clustering {

// An example whose distances are still floats. The members are as in `Example`.
struct GivenExample {
  struct Component {
    Linkage linkage;
    // For all pairs, or for just the listed ones.
    std::span<const double> distances;
    // The distance of the pairs that are not listed.
    double missing;
    // The grid reaches at least this far, so that a part of an example can have that of the whole.
    double least_reach;
  };

  int points;
  std::vector<Component> components;
  bool mixes_metrics;
  std::span<const int> starts;
  std::span<const int> partners;
};

// Multiplies each component's distances by the power of two that brings the largest to `kGridBits`
// bits, and rounds them. The exponents go into `shifts`. If all pairs are listed, they are a table.
Example rounded(const GivenExample& given, std::vector<int>& shifts);

// Thrown where only a table of all pairs would do, and there are too many points for one.
struct TooManyPoints : std::runtime_error {
  TooManyPoints() : std::runtime_error("too many points") {}
};

// The example with a distance for every pair.
Example as_table(const Example& example);

// The example with only the components for which `is_used(j)` holds.
Example with_components(const Example& example, auto is_used) {
  Example part = example;
  part.components.clear();
  for (std::size_t j = 0; j < example.components.size(); ++j) {
    if (is_used(j)) part.components.push_back(example.components[j]);
  }
  part.mixes_metrics &= part.components.size() > 1;
  return part;
}

}  // namespace exactune::clustering

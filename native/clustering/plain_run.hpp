// The ordinary clustering algorithm at one setting, with which every answer is replayed.
#pragma once

#include "clustering/model.hpp"
#include "geometry/linear_algebra.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

// The whole tree that one plain run builds.
struct Dendrogram {
  // The merges, in the order in which they were made.
  Tree merges;
  // Each merge's height, which is its weighted sum of linkages, if that was asked for.
  std::vector<Ratio> heights;

  // The number of merges before the first that is higher than `height`.
  int merges_up_to(const Ratio& height) const;
};

// The ordinary algorithm: always merge the pair with the least weighted sum of component values.
// There is one positive weight per component.
Dendrogram link(const Example& example, const Row& weights, bool with_heights,
                Interrupts& interrupts);

}  // namespace exactune::clustering

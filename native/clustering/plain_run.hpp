#pragma once

#include "clustering/model.hpp"
#include "geometry/linear_algebra.hpp"
#include "geometry/watch.hpp"

namespace exactune::clustering {

// The ordinary algorithm: always merge the pair with the least weighted sum of component values.
// There is one positive weight per component. The merges come in the order made.
Tree link(const Example& example, const Row& weights, Watch& watch);

}  // namespace exactune::clustering

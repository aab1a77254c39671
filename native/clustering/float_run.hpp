// Single, complete and average linkage in single precision, for the search for good settings.
#pragma once

#include "clustering/plain_run.hpp"

namespace exactune::clustering {

// Merges until so many clusters are left, several times as fast as `link`. The merges are those of
// `link` unless two heights differ by less than their rounding, so no proof may rest on them. The
// example must be a table whose weights apply to the linkages' values, and no weight may exceed 1.
Dendrogram link_in_floats(const Example& example, std::span<const double> weights, int clusters,
                          Interrupts& interrupts);

}  // namespace exactune::clustering

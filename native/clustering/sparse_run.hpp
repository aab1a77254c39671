// Single, complete and average linkage on the listed pairs alone, in memory that is linear in them.
#pragma once

#include <optional>

#include "clustering/plain_run.hpp"

namespace exactune::clustering {

// Makes the merges that the full table would give, for an example with listed pairs whose linkages
// are all among those three. Returns nothing if the merging must go on at the height of the
// unlisted pairs although a listed pair is further apart, since only the table can order those.
std::optional<Dendrogram> link_sparse(const Example& example, const Row& weights, const Stop& stop,
                                      Interrupts& interrupts);

}  // namespace exactune::clustering

// Removes the redundant inequalities of a convex region, which is the set where all the forms of
// some `Planes` are positive. The planes that remain are the region's facets.
#pragma once

#include "geometry/symbolic_point.hpp"
#include "runtime/interrupts.hpp"

namespace exactune {

// A plane that is not redundant, with a witness of that.
struct Facet {
  // The plane's index in the region. Of several equal planes, the first is taken.
  int index;
  // The ray from the interior point toward this one leaves the region inside the facet.
  SymbolicPoint target;
};

// Clarkson's redundancy removal, as augmented in the paper's appendix D. No linear program has more
// constraints than the region has facets. `inside` is an interior point.
std::vector<Facet> find_facets(const Planes& region, const Row& inside, Interrupts& interrupts);

// The region's planes that `find_facets` keeps.
Planes without_redundant(const Planes& region, const Row& inside, Interrupts& interrupts);

}  // namespace exactune

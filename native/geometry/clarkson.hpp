#pragma once

#include "geometry/symbolic_point.hpp"
#include "runtime/interrupts.hpp"

namespace exactune {

// A plane that really bounds a region, with the evidence for that.
struct Facet {
  // Of several planes that make one facet, the first.
  int index;
  // The ray from the interior point toward this one leaves the region inside the facet.
  SymbolicPoint target;
};

// Clarkson's redundancy removal, as augmented in the paper's appendix D. No linear program has more
// constraints than the region has facets. `inside` is an interior point.
std::vector<Facet> find_facets(const Planes& region, const Row& inside, Interrupts& interrupts);

// The planes of those facets.
Planes without_redundant(const Planes& region, const Row& inside, Interrupts& interrupts);

}  // namespace exactune

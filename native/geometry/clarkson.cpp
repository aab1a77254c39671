#include "geometry/clarkson.hpp"

#include "geometry/seidel.hpp"

namespace exactune {
namespace {

// The candidate whose plane is met first by the ray from the interior point to the target.
// `heights` has each form's value at the interior point, so that is the candidate with the least
// value at the target / height. The target is on no hyperplane, so the ray passes no corner, and
// only equal planes tie.
int shoot_ray(const Planes& region, const std::vector<int>& candidates, const Row& heights,
              const SymbolicPoint& target) {
  const auto is_earlier = [&](int a, int b) {
    // The target is a series in an infinitesimal, so the first term that differs decides.
    for (const Row& term : target.terms) {
      const auto order =
          dot(region[a]->form(), term) * heights[b] <=> dot(region[b]->form(), term) * heights[a];
      if (order != 0) return order < 0;
    }
    return a < b;
  };
  int first = -1;
  for (const int index : candidates) {
    if (target.sign(region[index]->form()) > 0) continue;
    if (first < 0 || is_earlier(index, first)) first = index;
  }
  return first;
}

}  // namespace

// Minimises each undecided form subject to the facets known so far. If the minimum is not negative,
// the form is redundant. Otherwise the minimiser lies outside the region, and the ray toward it
// leaves the region through a new facet, which may be another form's.
std::vector<Facet> find_facets(const Planes& region, const Row& inside, Interrupts& interrupts) {
  Row heights;
  std::vector<int> undecided;
  for (const SharedPlane& plane : region) {
    undecided.push_back(static_cast<int>(heights.size()));
    heights.push_back(dot(plane->form(), inside));
  }
  std::vector<Facet> facets;
  SeidelProgram known(static_cast<int>(inside.size()) - 1);
  while (!undecided.empty()) {
    interrupts.poll();
    const Row& form = region[undecided.back()]->form();
    SymbolicPoint target = known.minimize(form).value();
    if (target.sign(form) >= 0) {
      undecided.pop_back();
      continue;
    }
    target.move_off_every_hyperplane();
    const int index = shoot_ray(region, undecided, heights, target);
    std::erase(undecided, index);
    known.require(region[index]->form());
    facets.push_back({index, std::move(target)});
  }
  return facets;
}

Planes without_redundant(const Planes& region, const Row& inside, Interrupts& interrupts) {
  Planes planes;
  for (const Facet& facet : find_facets(region, inside, interrupts))
    planes.push_back(region[facet.index]);
  return planes;
}

}  // namespace exactune

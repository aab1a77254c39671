// The ordinary clustering algorithm at one setting, with which every answer is replayed.
#pragma once

#include <optional>

#include "clustering/model.hpp"
#include "geometry/linear_algebra.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

inline bool is_less(const Ratio& a, const Ratio& b) {
  return a.numerator * b.denominator < b.numerator * a.denominator;
}

// Where a run stops: before its first merge above `highest`, or when so many clusters are left.
struct Stop {
  std::optional<Ratio> highest;
  int clusters = 1;
  // Whether the merges' heights are wanted.
  bool with_heights = false;

  bool is_below(const Ratio& height) const { return highest && is_less(*highest, height); }
};

// The merges that one plain run has made.
struct Dendrogram {
  int points;
  Tree merges{};
  // Each merge's height, which is its weighted sum of linkages, if that was asked for.
  std::vector<Ratio> heights{};

  // Each point's cluster, numbered in the order of their first points.
  std::vector<int> clusters() const;
};

// Renumbers names, each below their count, in the order in which they first appear.
std::vector<int> numbered_in_order(std::vector<int> names);

// The ordinary algorithm: always merge the pair with the least weighted sum of component values.
// There is one weight per component, and none is negative. Listed pairs become a table only if they
// nearly fill one or nothing else will do, which may throw `TooManyPoints`.
Dendrogram link(const Example& example, const Row& weights, const Stop& stop,
                Interrupts& interrupts);

}  // namespace exactune::clustering

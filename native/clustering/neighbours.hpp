// Nearest neighbours that hold throughout a cell, for the nearest-neighbour chain algorithm.
#pragma once

#include <vector>

#include "clustering/cell_order.hpp"
#include "clustering/forest.hpp"
#include "clustering/row_scan.hpp"

namespace exactune::clustering {

// Whether a union is never nearer to a third cluster than the nearer of its parts, for any weights.
// Mutual nearest neighbours then merge with each other whatever happens elsewhere.
bool is_reducible(const std::vector<Component>& components);

// Each cluster's strictly nearest neighbour throughout a cell, for a reducible mix. Once found, it
// stays the nearest as the cell shrinks and as other clusters merge.
// A cell is a region of the weights, and the `Ordering` (`CellOrder` or `WitnessOrder`) compares
// pairs of clusters on it.
template <class Ordering>
class Neighbours {
 public:
  static constexpr int kNone = -1;

  explicit Neighbours(int slots) : known_(slots) {}

  // Returns the nearest cluster, or kNone if that is tied or varies over the cell.
  int nearest(int cluster, const Forest& forest, const Ordering& order) {
    Known& known = known_[cluster];
    if (!forest.has(known.leader) || (known.rival != kNone && !forest.has(known.rival))) {
      update(cluster, known, forest, order);
    }
    return known.rival == kNone ? known.leader : kNone;
  }

  // After a cut, forgets the open comparisons that the smaller cell may have settled.
  void review(const Forest& forest, const Ordering& order);

 private:
  // What is known of one cluster's nearest neighbour.
  struct Known {
    // The nearest cluster at the cell's centre.
    int leader = kNone;
    // A cluster that may be as near as the leader somewhere in the cell, or kNone if there is none.
    int rival = kNone;
    // A lower bound on the distance to every cluster that does not hold the leader, or 0 if
    // unknown.
    double to_the_rest = 0;
  };

  // Renews `known` when it is empty, or its leader or rival has merged.
  static void update(int cluster, Known& known, const Forest& forest, const Ordering& order);
  // Finds the leader and a rival among the scanned clusters whose lower bound is at most `reach`.
  static Known closest_of(int cluster, const RowScan& scan, double reach, const Ordering& order);

  std::vector<Known> known_;
};

}  // namespace exactune::clustering

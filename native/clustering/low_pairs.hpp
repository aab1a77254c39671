#pragma once

#include <limits>
#include <vector>

#include "clustering/cell_order.hpp"
#include "clustering/forest.hpp"

namespace exactune::clustering {

// Finds the pairs of least value on a cell without reading the whole table. Each row keeps lower
// bounds, which stay true as clusters leave and as the cell shrinks, and is read only when they
// come into question.
template <class Ordering>
class LowPairs {
 public:
  explicit LowPairs(int slots) : rows_(slots) {}

  // Returns a pair, least at the centre, that no other precedes throughout the cell. Fills
  // `challengers` with every pair that precedes it in part of the cell.
  Pair leader(const Forest& forest, const Ordering& order, std::vector<Pair>& challengers);

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  struct RowBounds {
    int partner = -1;
    double with_partner = -kInfinity;
    double with_the_rest = -kInfinity;
  };

  void read_row(int cluster, const Forest& forest, const Ordering& order);
  void tighten(int cluster, const Forest& forest, const Ordering& order);
  Pair lowest_bound(const Forest& forest, const Ordering& order);
  void gather(double reach, const Forest& forest, const Ordering& order, std::vector<Pair>& pairs);

  std::vector<RowBounds> rows_;
};

}  // namespace exactune::clustering

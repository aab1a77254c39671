// Tightens a bound that assumes the best outcome of every undecided comparison.
#pragma once

#include <array>
#include <vector>

#include "search/signs.hpp"

namespace exactune {

// A lower bound on how far every point of a region falls short of that best case, since no single
// point wins all the comparisons.
//
// A comparison costs its penalty where its lead is negative. That step function is never below the
// linear function which is 0 where the lead is 0, and the whole penalty where the lead is least. A
// sum of linear functions is least at a corner, so the sums at the corners bound the loss.
//
// Where this bound nearly prunes a simplex, the relaxation halves the simplex by itself, again and
// again. Halving needs only the leads, in single precision and four at a time, so it is far quicker
// than asking the family.
class LinearRelaxation {
 public:
  void clear(const Signs& signs);
  void add(double penalty, const Signs::Lead& lead);

  // A loss that every point of the region has at least. The result is above `wanted` if that is
  // quick to show.
  double least(double wanted, Signs& signs);

 private:
  using Quad = float __attribute__((vector_size(16)));
  static constexpr int kMostCorners = 32;

  // The comparisons on a simplex. Each four of them have a `Quad` of penalties, and a `Quad` of
  // leads per corner.
  struct Comparisons {
    std::size_t first, count;
    // The penalties of the comparisons that were left out, because they are lost all over the
    // simplex.
    double lost;
  };

  // A part of a simplex, in which corner `order[0]` has moved some of the way to `order[1]`.
  struct Part {
    std::array<int, kMostCorners> order;
    float way = 0;
  };

  // A part's loss from the comparisons that are decided on it, a bound on its loss anywhere, and
  // its loss at the centre.
  struct Losses {
    double decided, least, central;
  };

  template <int Corners>
  double halve(const Comparisons& comparisons, int depth);
  template <int Corners>
  std::array<Part, 2> halves(const Comparisons& comparisons) const;
  template <int Corners>
  Losses weigh(const Comparisons& comparisons, const Part& part) const;
  template <int Corners>
  Comparisons open_on(const Comparisons& comparisons, const Part& part, double lost);

  int corners_ = 0;
  bool is_a_simplex_ = false;
  std::size_t count_ = 0;
  double penalties_ = 0;
  // A stack: the region's comparisons, then those of each part that is being halved.
  std::vector<Quad> quads_;

  double wanted_ = 0;
  std::size_t work_ = 0;
};

// The least whole number that is not below a loss.
Integer rounded_up(double loss);

}  // namespace exactune

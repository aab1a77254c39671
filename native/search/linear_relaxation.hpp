#pragma once

#include <array>
#include <vector>

#include "search/signs.hpp"

namespace exactune {

// How much of a best case is lost all over a region, since no point wins every undecided contest.
//
// A contest's stake is lost where its lead is negative. That step is never below the linear
// function which is 0 where the lead is 0 and the whole stake where the lead is least. A sum of
// linear functions is least at a corner, so the sums at the corners bound the loss.
//
// Where that nearly rules a simplex out, it is halved here, again and again. That takes only the
// leads, in single precision and four at a time, so it is far quicker than the family's narrowing.
class LinearRelaxation {
 public:
  void clear(const Signs& signs);
  void add(double penalty, const Signs::Lead& lead);

  // Every point of the region loses at least this. It is above `wanted` if that is quick to show.
  double least(double wanted, Signs& signs);

 private:
  using Quad = float __attribute__((vector_size(16)));
  static constexpr int kMostCorners = 32;

  // The contests on a simplex. Each four of them have a `Quad` of stakes, and one per corner.
  struct Comparisons {
    std::size_t first, count;
    // The stakes of the contests that were left out, because they are lost all over the simplex.
    double lost;
  };

  // A part of a simplex, in which corner `order[0]` has moved some of the way to `order[1]`.
  struct Part {
    std::array<int, kMostCorners> order;
    float way = 0;
  };

  // What a part loses: in contests that are decided on it, everywhere, and at its centre.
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
  // A stack: the region's contests, then those of each part that is being halved.
  std::vector<Quad> quads_;

  double wanted_ = 0;
  std::size_t work_ = 0;
};

// The least whole number that is not below a loss.
Integer rounded_up(double loss);

}  // namespace exactune

// Tightens a bound that assumes the best outcome of every undecided comparison.
//
// A comparison has a lead, which is the wanted winner's form less its rival's, and a penalty. Where
// the lead is negative, the comparison is lost, and the score falls short of the best case by the
// penalty. A point's loss is the sum of the penalties that it incurs.
#pragma once

#include <array>
#include <vector>

#include "search/signs.hpp"

namespace exactune {

// A lower bound on the loss at every point of a region, since no single point wins all the
// comparisons. If a comparison's least lead on the region is m < 0, then everywhere on it
//
//   (penalty if lead < 0, else 0) >= penalty * lead / m.
//
// The right side is linear, and a sum of linear functions is least at a corner. So the sums at the
// corners bound the loss.
//
// Where this bound nearly prunes a simplex, the relaxation halves the simplex by itself, again and
// again. Halving needs only the leads, in single precision and four at a time, so it is far quicker
// than asking the family.
class LinearRelaxation {
 public:
  // Forgets all comparisons, and starts on the region that `signs` is focused on.
  void clear(const Signs& signs);
  void add(double penalty, const Signs::Lead& lead);

  // A loss that every point of the region has at least. `wanted` is the loss that would prune the
  // region, and the result is above it if that is quick to show. The work is added to `signs.work`.
  double least(double wanted, Signs& signs);

 private:
  using Quad = float __attribute__((vector_size(16)));
  static constexpr int kMostCorners = 32;

  // The `count` comparisons on a simplex, which start at `quads_[first]`. Each four of them have a
  // `Quad` of penalties, followed by a `Quad` of leads per corner.
  struct Comparisons {
    std::size_t first, count;
    // The penalties of the comparisons that were left out, because they are lost all over the
    // simplex.
    double lost;
  };

  // A part of a simplex. `order` is a permutation of the simplex's corners, and the part has the
  // same ones, except that `order[0]` has moved the share `way` of the distance to `order[1]`.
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
  // Only a simplex can be halved.
  bool is_a_simplex_ = false;
  // The number of comparisons that were added, and the sum of their penalties.
  std::size_t count_ = 0;
  double total_penalty_ = 0;
  // A stack: the region's comparisons, then those of each part that is being halved.
  std::vector<Quad> quads_;

  // During `least`: the wanted loss, scaled like the stored penalties, and the work so far.
  double wanted_ = 0;
  std::size_t work_ = 0;
};

// The least whole number that is not below a loss.
Integer rounded_up(double loss);

}  // namespace exactune

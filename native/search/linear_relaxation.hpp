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
// comparisons. For any depth m < 0, and at every point,
//
//   (penalty if lead < 0, else 0) >= penalty * min(lead / m, 1).
//
// The right side is concave, and a sum of concave functions is least at a corner. So the sums at
// the corners bound the loss. A comparison that is won only near one corner gets a small depth, and
// so counts in full at the others.
//
// Where this bound nearly prunes a simplex, the relaxation halves the simplex by itself, again and
// again. Halving needs only the leads, in single precision and eight at a time, so it is far
// quicker than asking the family.
class LinearRelaxation {
 public:
  // Forgets all comparisons, and starts on the region that `signs` is focused on.
  void clear(const Signs& signs);
  void add(double penalty, const Signs::Lead& lead);

  // A loss that every point of the region has at least. `wanted` is the loss that would prune the
  // region, and the result is above it if that is quick to show. The work is added to `signs.work`.
  double least(double wanted, Signs& signs);

 private:
  static constexpr int kMostCorners = 32;

  // The `count` comparisons on a simplex, which start at the entry `first` of each stack.
  struct Comparisons {
    std::size_t first, count;
    // The penalties of the comparisons that were left out, because they are lost all over the
    // simplex.
    double lost;
  };

  // A part of a simplex. It has the same corners, except that the corner `from` has moved the share
  // `way` of the distance to the corner `to`.
  struct Part {
    int from = 0, to = 1;
    float way = 0;
  };

  // A part's loss from the comparisons that are decided on it, a bound on its loss anywhere, and
  // its least loss at some central points.
  struct Losses {
    double decided, least, central;
  };

  // The loops over the comparisons, for a number of corners and a width of the vectors.
  template <int Corners, int Lanes>
  struct Loops;

  // Makes each stack at least this long.
  void make_room(std::size_t size);

  int corners_ = 0;
  // Only a simplex can be halved.
  bool is_a_simplex_ = false;
  // The number of comparisons that were added, and the sum of their penalties.
  std::size_t count_ = 0;
  double total_penalty_ = 0;
  // Stacks of the region's comparisons, and then those of each part that is being halved. One has
  // the penalties, and one for each corner the leads there.
  std::vector<float> penalties_;
  std::array<std::vector<float>, kMostCorners> leads_;

  // During `least`: the wanted loss, scaled like the stored penalties, and the work so far.
  double wanted_ = 0;
  std::size_t work_ = 0;
};

// The least whole number that is not below a loss.
Integer rounded_up(double loss);

}  // namespace exactune

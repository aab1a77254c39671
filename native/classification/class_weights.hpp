#pragma once

#include <vector>

namespace exactune::classification {

// How much of a best case is lost under any class weights, as `LinearRelaxation` is for blends.
//
// The contests between two classes all turn on one number, the ratio of the two weights. A
// histogram of the ratios at which they turn shows the least that those contests lose together.
class RatioRelaxation {
 public:
  explicit RatioRelaxation(int classes) : classes_(classes), by_pair_(classes * classes) {}

  void clear();
  // The stake is lost where the rival's weighted score is greater than the favourite's.
  void add(double penalty, int favourite, double own_score, int rival, double rival_score);
  double least() const;

 private:
  struct Comparison {
    // The earlier class's score over the later one's. Rounding keeps a strict order true.
    double ratio;
    // Negative if the later class is the favourite.
    double penalty;
  };

  static double least_of(const std::vector<Comparison>& comparisons);

  int classes_;
  std::vector<std::vector<Comparison>> by_pair_;
};

}  // namespace exactune::classification

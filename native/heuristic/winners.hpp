// Line scorers for rules that give each example one winner: a candidate, or a class.
#pragma once

#include "heuristic/line_scorer.hpp"

namespace exactune::heuristic {

// What the examples' winners are worth.
struct Payoffs {
  // The n-th candidate or class of example i has the outcome `outcomes[firsts[i] + n]`. For a
  // classifier, that is the cell of the confusion matrix.
  std::vector<Outcome> outcomes;
  std::vector<std::int64_t> firsts;
  // The examples' weights, which add up to 1.
  std::vector<double> shares;
  // For each of the score's ratios, what its denominator has before any example is counted.
  std::vector<double> bottoms;
};

// In each list the candidate with the greatest sum wins, the first among equals. The parameters are
// the features' weights, and `tie` is a difference between sums that is too small to be real.
class FirstPlace : public LineScorer {
 public:
  // `starts` has each list's first row of `features`, and the end of the last list.
  FirstPlace(const Table& features, std::span<const std::int64_t> starts, const Payoffs& payoffs,
             double tie, Interrupts& interrupts);

 private:
  double count(const Block& block, const Line& line, Tally& tally) const override;

  std::vector<Outcome> outcomes_;
  // By candidate, its place among the outcomes.
  std::vector<std::int32_t> outcome_of_;
  std::vector<double> shares_;
};

// In each row the class with the greatest score times weight wins, the first among equals. The
// parameters are the classes' weights.
class WeightedClasses : public LineScorer {
 public:
  WeightedClasses(const Table& scores, Payoffs payoffs, double tie, Interrupts& interrupts);

 private:
  double count(const Block& block, const Line& line, Tally& tally) const override;

  struct ClassScore {
    double score;
    std::int64_t label;
  };
  // By rank and row, so that each row's highest scores, which mostly settle it, lie together.
  std::vector<std::vector<ClassScore>> ranked_;
  Payoffs payoffs_;
  double tie_;
};

// A row's class is the number of cuts that its sum has reached. The parameters are the features'
// weights, and then the cuts.
class CutSums : public LineScorer {
 public:
  CutSums(const Table& features, int cuts, Payoffs payoffs, double tie, Interrupts& interrupts);

 private:
  double count(const Block& block, const Line& line, Tally& tally) const override;

  std::size_t cuts_;
  Payoffs payoffs_;
};

}  // namespace exactune::heuristic

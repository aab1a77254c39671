// Line scorers for rules that give each example one winner: a candidate, or a class.
//
// The score is the mean of one or more ratios. Each example's winner has an `Outcome`, which names
// a ratio r and adds to it:
//
//   ratio r = (sum of share * top) / (bottoms[r] + sum of share * bottom)
//
// Accuracy has one ratio. Macro-F1 has one per class, 2 hits / (true rows + predicted rows), and
// `bottoms` holds the true rows, which no setting changes.
//
// Each scorer overrides `count`, which adds the outcomes of a block of examples to the tally at
// every point of the line, and returns the work done in rough nanoseconds. `tie` is a
// difference between sums that is too small to be real, and serves to break ties.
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
  // Each ratio's denominator before any example is counted.
  std::vector<double> bottoms;
  // Whether the score is Matthews' correlation, as `Tally` describes it.
  bool is_a_correlation;
};

// In each list the candidate with the greatest weighted sum of features wins, the first among
// equals. The parameters are the features' weights.
class FirstPlace : public LineScorer {
 public:
  // `starts` has each list's first row of `features`, and the end of the last list. `has_signs`
  // says that weights may be negative.
  FirstPlace(const Table& features, std::span<const std::int64_t> starts, const Payoffs& payoffs,
             double tie, bool has_signs, Interrupts& interrupts);

 private:
  double count(const Block& block, const Line& line, Tally& tally) const override;

  std::vector<Outcome> outcomes_;
  // For each stored candidate, its index in `outcomes_`.
  std::vector<std::int32_t> outcome_of_;
  // The weight of each stored list. Lists with a sure winner are not stored.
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
  // `ranked_[0][row]` is the row's highest score, `ranked_[1][row]` its second, and so on. The
  // first few ranks settle most rows, so the later vectors are seldom read.
  std::vector<std::vector<ClassScore>> ranked_;
  Payoffs payoffs_;
  double tie_;
};

// A row's class is the number of cuts that its sum has reached. The parameters are the features'
// weights, and then the cuts.
class CutSums : public LineScorer {
 public:
  // `offsets` are added to the rows' sums. They break ties, and hold any score that has no weight.
  CutSums(const Table& features, int cuts, Payoffs payoffs, std::vector<double> offsets,
          Interrupts& interrupts);

 private:
  double count(const Block& block, const Line& line, Tally& tally) const override;

  std::size_t cuts_;
  Payoffs payoffs_;
};

}  // namespace exactune::heuristic

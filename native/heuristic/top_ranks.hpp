// The line scorer for metrics of a ranking's first documents.
#pragma once

#include "heuristic/line_scorer.hpp"
#include "ranking/collection.hpp"

namespace exactune::heuristic {

// Each query's documents are ranked by their sums, the first among equals ahead. The parameters are
// the runs' weights, which are not negative, and a run of weight 0 brings no documents.
class TopRanks : public LineScorer {
 public:
  // `scores` has a row per document, with NaN for a run that lacks it, and `starts` each query's
  // first row and the end of the last query. A hit at the first rank adds its entry of `gains` to
  // the score. `tie` is a difference between sums that is too small to be real.
  TopRanks(const Table& scores, std::span<const std::int64_t> starts, std::span<const double> gains,
           Counting counting, std::vector<double> discounts, double tie, Interrupts& interrupts);

 private:
  // A number that changes along the line at a steady rate.
  struct Linear {
    double at_origin, slope;

    double at(double distance) const { return at_origin + distance * slope; }
  };

  // A document that may be among the first somewhere on the line.
  struct Contender {
    Linear sum;
    // The weight of the runs that bring the document, or a constant 1 if it is always there.
    Linear presence;
    double gain;
  };

  // The working space of one call of `count`.
  struct Scratch {
    std::vector<double> lows, highest_lows;
    std::vector<Contender> hits, others;
    std::vector<const Contender*> undecided;
    double work = 0;
  };

  double count(const Block& block, const Line& line, Tally& tally) const override;
  void select_contenders(const Block& block, std::size_t query, const Line& line,
                         Scratch& scratch) const;
  Linear presence_of(std::size_t document, const Line& line) const;
  // Adds to each point the number of the rivals that rank above the hit there.
  static void count_above(const Contender& hit, const std::vector<Contender>& rivals,
                          const Points& distances, Points& counts, Scratch& scratch);

  Counting counting_;
  std::size_t depth_;
  // The discount of each rank that counts, and then 0.
  std::vector<double> discounts_;
  std::vector<double> gains_;
  // By document and run, whether the run has the document.
  std::vector<bool> is_retrieved_;
};

}  // namespace exactune::heuristic

// The line scorer for metrics of a ranking's first documents, such as nDCG@10.
//
// A run is one retrieval system, which scores some of each query's documents. A document's sum is
// its scores times the runs' weights. A hit is a relevant document, and the depth is the number of
// ranks that count.
#pragma once

#include "heuristic/line_scorer.hpp"
#include "ranking/collection.hpp"

namespace exactune::heuristic {

// Each query's documents are ranked by their sums, the first among equals ahead. The parameters are
// the runs' weights. Unless they may be negative, a document is present in the ranking only if a
// run with a positive weight has retrieved it.
class TopRanks : public LineScorer {
 public:
  // `scores` has a row per document, with NaN for a run that lacks it, and `starts` each query's
  // first row and the end of the last query. A hit at the first rank adds its entry of `gains` to
  // the score. `tie` is a difference between sums that is too small to be real. `discounts` has
  // the factor of each rank that counts, and `counting` says whether every hit counts, only the
  // first, or the n-th n times. `has_signs` says that weights may be negative.
  TopRanks(const Table& scores, std::span<const std::int64_t> starts, std::span<const double> gains,
           Counting counting, std::vector<double> discounts, double tie, bool has_signs,
           Interrupts& interrupts);

 private:
  // A number that changes along the line at a steady rate.
  struct Linear {
    double at_origin, slope;

    double at(double distance) const { return at_origin + distance * slope; }
  };

  // A document that may be among the first somewhere on the line.
  struct Contender {
    Linear sum;
    // The total weight of the runs that retrieved the document, which is present where this is
    // positive. A constant 1 if the document is present all along the line.
    Linear presence;
    double gain;
  };

  // The working space of one call of `count`.
  struct Scratch {
    // Each document's least sum on the line, and the `depth_` greatest of those.
    std::vector<double> lows, highest_lows;
    std::vector<Contender> hits, others;
    // The rivals that must be compared with a hit point by point.
    std::vector<const Contender*> undecided;
    double work = 0;
  };

  // Adds a block of queries to the tally at every point of the line, and returns the work done.
  double count(const Block& block, const Line& line, Tally& tally) const override;
  // Fills `scratch.hits` and `scratch.others` with the query's contenders.
  void select_contenders(const Block& block, std::size_t query, const Line& line,
                         Scratch& scratch) const;
  Linear presence_of(std::size_t document, const Line& line) const;
  // Adds to each point the number of the rivals that rank above the hit there.
  static void count_above(const Contender& hit, const std::vector<Contender>& rivals,
                          const Points& distances, Points& counts, Scratch& scratch);

  Counting counting_;
  bool has_signs_;
  std::size_t depth_;
  // The discount of each rank that counts, and then 0.
  std::vector<double> discounts_;
  std::vector<double> gains_;
  // Entry `document * parameters() + run` tells whether the run retrieved the document.
  std::vector<bool> is_retrieved_;
};

}  // namespace exactune::heuristic

// Queries with their judged documents, and the plain scoring of a fusion on them.
//
// A run is one retriever's results. A fusion ranks each query's documents by a weighted sum of
// their scores in the runs. A document's gain says how relevant it is, and a rank's discount how
// much that rank counts. Ranks are numbered from 0. In rescoring, a list of candidates stands in
// for a query, and a feature for a run.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geometry/linear_algebra.hpp"
#include "runtime/interrupts.hpp"

namespace exactune {

// How a metric counts its hits, which are the relevant documents. Every metric is a total over the
// hits among the first ranks, divided by a number that depends only on the query.
enum class Counting {
  // A hit adds its gain times its rank's discount.
  every_hit,
  // Only the first hit adds its discount.
  first_hit,
  // The n-th hit adds n times the discount.
  hits_so_far,
};

// The queries' documents, with their normalised scores in every run.
struct Collection {
  int runs;
  // The scores, with a row per document and a column per run. Within a query, the earlier of two
  // documents wins a tie.
  std::vector<std::int64_t> scores;
  // Each document's gain. A hit has a gain above 0, and only under `every_hit` may that be above 1.
  std::vector<std::int64_t> gains;
  // Each query's first document, and the end of the last query.
  std::vector<std::int64_t> starts;
  Counting counting;
  // The discount of each rank that counts, as exact integers. Discounts do not rise.
  Row discounts;

  int queries() const { return static_cast<int>(starts.size()) - 1; }
  // The number of ranks that count, such as 10 for nDCG@10.
  int depth() const { return static_cast<int>(discounts.size()); }
  const std::int64_t* scores_of(int document) const {
    return &scores[std::size_t(document) * runs];
  }

  // The multiple of its rank's discount that a document adds to the total, with `earlier_hits` hits
  // above it.
  std::int64_t count(std::int64_t gain, int earlier_hits) const {
    if (counting == Counting::every_hit || gain == 0) return gain;
    return counting == Counting::first_hit ? earlier_hits == 0 : earlier_hits + 1;
  }
};

// The plain run: each query's first `most` documents under whole weights, query after query.
std::vector<std::int64_t> rankings(const Collection& collection, const Row& weights, int most,
                                   Interrupts& interrupts);

// Each query's total in the plain run, exactly.
Row totals(const Collection& collection, const Row& weights, Interrupts& interrupts);

// Each query's total in floats, divided by the first discount. `weights` has a row per setting, and
// the result a row per query.
std::vector<double> rough_totals(const Collection& collection, std::span<const double> weights,
                                 Interrupts& interrupts);

}  // namespace exactune

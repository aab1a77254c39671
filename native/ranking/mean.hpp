// The mean of a ranking metric over the queries, in short numbers that can still be compared
// exactly.
#pragma once

#include <memory>

#include "ranking/collection.hpp"

namespace exactune {

// The weighted mean of the queries' metrics. A query's metric is its total over its divisor, and
// the total is a sum of terms, each a multiple of a rank's discount.
//
// The mean's common denominator can have thousands of digits. If so, the terms are rounded up to
// whole numbers of 1 / 2^118, and a ledger of them is kept. Two scores are recomputed exactly from
// their ledgers only if the rounding could change their order.
class Mean {
 public:
  // A part of one query's total: `count` times the discount of a rank.
  struct Term {
    int query;
    int rank;
    std::int64_t count;
  };

  // A linked list of the terms of a score. Each link has the terms that were decided on one region
  // of the search, and `earlier` leads to those of the regions that contain it.
  struct Ledger {
    std::shared_ptr<const Ledger> earlier;
    std::vector<Term> terms;
  };

  // A mean. Its exact value is the ledger's sum or, with no ledger, `rounded / scale_`.
  struct Score {
    Int128 rounded = 0;
    std::shared_ptr<const Ledger> ledger{};
  };

  // Each query's total is multiplied by its weight and divided by its divisor.
  Mean(const Collection& collection, Row weights, Row divisors);

  // Whether `rounded` is inexact, so that an exact score needs a ledger.
  bool is_rounded() const { return slack_ != 0; }
  // What a term adds to the mean, in units of 1 / scale_ and rounded up.
  Int128 rounded(const Term& term) const {
    return Int128{term.count} * discounts_[term.rank] * shares_[term.query];
  }

  // Roughly, by how much `rounded` falls when the term moves one rank down.
  double fall(const Term& term) const {
    const bool is_last = term.rank + 1 == std::ssize(discounts_);
    const double step = discounts_[term.rank] - (is_last ? 0 : discounts_[term.rank + 1]);
    return step * term.count * shares_[term.query];
  }

  // The sign of a minus b, exactly.
  int compare(const Score& a, const Score& b) const;
  double in_floats(const Score& score) const { return static_cast<double>(score.rounded) * unit_; }
  Ratio exact(const Score& score) const;

 private:
  bool try_without_rounding(const Collection& collection);
  void round(const Collection& collection);
  void add(const Ledger* ledger, int sign, Row& totals) const;
  Ratio mean_of(const Row& totals) const;

  // A `Row` is a vector of exact integers.
  Row exact_discounts_, weights_, divisors_;
  Integer total_weight_;

  // A number per rank and a number per query. A query's share stands for its part of the total
  // weight, over its divisor. A discount times a share is in units of 1 / scale_.
  std::vector<std::int64_t> discounts_, shares_;
  Integer scale_;
  // 1 / scale_ in floats.
  double unit_;
  // A strict bound on how far rounding raises a score, or 0 if nothing is rounded.
  Int128 slack_ = 0;
};

}  // namespace exactune

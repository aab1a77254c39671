// The mean of a ranking metric over the queries, in short numbers that can still be compared
// exactly.
#pragma once

#include <memory>

#include "ranking/collection.hpp"

namespace exactune {

// The weighted mean of the queries' metrics. Its common denominator can have thousands of digits,
// so it is added up in short numbers that are rounded up, and exactly only where that could matter.
class Mean {
 public:
  // A part of one query's total: `count` times the discount of a rank.
  struct Term {
    int query;
    int rank;
    std::int64_t count;
  };

  // A linked list of the exact terms of a score: those decided on a region, and those decided on
  // the regions around it.
  struct Ledger {
    std::shared_ptr<const Ledger> earlier;
    std::vector<Term> terms;
  };

  // A mean. Its exact value is the ledger's sum or, with no ledger, `rounded` over the scale.
  struct Score {
    Int128 rounded = 0;
    std::shared_ptr<const Ledger> ledger{};
  };

  // Each query's total is multiplied by its weight and divided by its divisor.
  Mean(const Collection& collection, Row weights, Row divisors);

  bool is_rounded() const { return slack_ != 0; }
  Int128 rounded(const Term& term) const {
    return Int128{term.count} * discounts_[term.rank] * shares_[term.query];
  }

  // Roughly, by how much `rounded` falls when the term moves one rank down.
  double fall(const Term& term) const {
    const bool is_last = term.rank + 1 == std::ssize(discounts_);
    const double step = discounts_[term.rank] - (is_last ? 0 : discounts_[term.rank + 1]);
    return step * term.count * shares_[term.query];
  }

  int compare(const Score& a, const Score& b) const;
  double in_floats(const Score& score) const { return static_cast<double>(score.rounded) * unit_; }
  Ratio exact(const Score& score) const;

 private:
  bool try_without_rounding(const Collection& collection);
  void round(const Collection& collection);
  void add(const Ledger* ledger, int sign, Row& totals) const;
  Ratio of(const Row& totals) const;

  Row exact_discounts_, weights_, divisors_;
  Integer total_weight_;

  // A discount times a share is in units of 1 / scale.
  std::vector<std::int64_t> discounts_, shares_;
  Integer scale_;
  double unit_;
  // No sum of terms is rounded up by this much.
  Int128 slack_ = 0;
};

}  // namespace exactune

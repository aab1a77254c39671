#include "ranking/mean.hpp"

#include <algorithm>
#include <map>

namespace exactune {
namespace {

// Each factor fits in 64 bits, and their product leaves an Int128 room for sums.
constexpr int kDiscountBits = 56;
constexpr int kShareBits = 62;

std::int64_t quotient_rounded_up(const Integer& numerator, const Integer& denominator) {
  return ((numerator + denominator - 1) / denominator).to_int64();
}

}  // namespace

Mean::Mean(const Collection& collection, Row weights, Row divisors)
    : exact_discounts_(collection.discounts),
      weights_(std::move(weights)),
      divisors_(std::move(divisors)) {
  for (const Integer& weight : weights_) total_weight_ += weight;
  if (!try_without_rounding(collection)) round(collection);
  unit_ = approximate_ratio(1, scale_);
}

// Takes the exact common denominator as the scale, and returns false if that is too long.
bool Mean::try_without_rounding(const Collection& collection) {
  Integer multiple = 1;
  for (const Integer& divisor : divisors_) {
    multiple = multiple / gcd(multiple, divisor) * divisor;
    if ((multiple * total_weight_).bit_length() > kDiscountBits + kShareBits) return false;
  }
  Row shares;
  for (int query = 0; query < collection.queries(); ++query) {
    shares.push_back(weights_[query] * (multiple / divisors_[query]));
  }
  if (std::max(bit_length(shares), bit_length(collection.discounts)) > kShareBits) return false;
  for (const Integer& share : shares) shares_.push_back(share.to_int64());
  for (const Integer& discount : collection.discounts) discounts_.push_back(discount.to_int64());
  scale_ = multiple * total_weight_;
  return true;
}

// Scales the first discount to 2^kDiscountBits. No divisor is below that discount, so the shares
// add up to at most 2^kShareBits before they are rounded.
void Mean::round(const Collection& collection) {
  const Integer& first = collection.discounts.front();
  for (const Integer& discount : collection.discounts) {
    discounts_.push_back(quotient_rounded_up(discount * power_of_two(kDiscountBits), first));
  }
  for (int query = 0; query < collection.queries(); ++query) {
    shares_.push_back(quotient_rounded_up(weights_[query] * first * power_of_two(kShareBits),
                                          divisors_[query] * total_weight_));
    // Rounding both factors up by less than 1 raises their product by less than their sum.
    slack_ += Int128{shares_.back()} + discounts_.front();
  }
  // The counts of one query's terms add up to at most largest_count * depth.
  std::int64_t largest_count = collection.depth();
  for (const std::int64_t gain : collection.gains) largest_count = std::max(largest_count, gain);
  slack_ *= Int128{largest_count} * collection.depth();
  scale_ = power_of_two(kDiscountBits + kShareBits);
}

int Mean::compare(const Score& a, const Score& b) const {
  const Int128 lead = a.rounded - b.rounded;
  if (lead > (a.ledger ? slack_ : 0)) return 1;
  if (-lead > (b.ledger ? slack_ : 0)) return -1;
  if (a.ledger == b.ledger) return 0;
  if (a.ledger && b.ledger) {
    Row totals(weights_.size());
    add(a.ledger.get(), 1, totals);
    add(b.ledger.get(), -1, totals);
    return mean_of(totals).numerator.sign();
  }
  const Ratio first = exact(a), second = exact(b);
  return (first.numerator * second.denominator - second.numerator * first.denominator).sign();
}

Ratio Mean::exact(const Score& score) const {
  if (!score.ledger) return {score.rounded, scale_};
  Row totals(weights_.size());
  add(score.ledger.get(), 1, totals);
  return mean_of(totals);
}

// Adds a ledger's exact terms, times `sign`, to the queries' totals.
void Mean::add(const Ledger* ledger, int sign, Row& totals) const {
  for (; ledger; ledger = ledger->earlier.get()) {
    for (const Term& term : ledger->terms) {
      totals[term.query] += exact_discounts_[term.rank] * (sign * term.count);
    }
  }
}

// The exact mean for these totals. Queries with one divisor are added first, which keeps the
// denominator short.
Ratio Mean::mean_of(const Row& totals) const {
  std::map<Integer, Integer> by_divisor;
  for (std::size_t query = 0; query < totals.size(); ++query) {
    if (totals[query].sign() != 0) by_divisor[divisors_[query]] += weights_[query] * totals[query];
  }
  Ratio sum;
  for (const auto& [divisor, total] : by_divisor) {
    sum = {sum.numerator * divisor + total * sum.denominator, sum.denominator * divisor};
  }
  return {sum.numerator, sum.denominator * total_weight_};
}

}  // namespace exactune

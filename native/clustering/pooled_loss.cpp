#include "clustering/pooled_loss.hpp"

#include <cmath>

namespace exactune::clustering {
namespace {

void add_term(Ratio& sum, const Integer& numerator, const Integer& denominator) {
  sum = {sum.numerator * denominator + numerator * sum.denominator, sum.denominator * denominator};
}

}  // namespace

PooledLoss::PooledLoss(LossKind kind, std::vector<Pool> pools)
    : kind_(kind), pools_(std::move(pools)) {
  for (const Pool& pool : pools_) total_weight_ += pool.weight;
  for (const Pool& pool : pools_) {
    float_weights_.push_back(approximate_ratio(pool.weight, total_weight_));
    floats_serve_ &= float_weights_.back() > 0x1p-800;
  }
}

Share PooledLoss::share(const Pool& pool, Errors errors, bool is_open) const {
  if (kind_ == LossKind::hamming) return {errors.wrong, pool.labelled_points};
  if (kind_ == LossKind::pooled_pair_f1) {
    // 1 - F1 = wrong / (2 * true pairs found + wrong).
    const std::int64_t wrong = errors.wrong + pool.pairs_across;
    return {wrong, 2 * (pool.true_pairs - errors.missed) + wrong};
  }
  const std::int64_t all_pairs = pairs_among(pool.labelled_points);
  // Lower bounds on the counts bound the loss, since up to 1 it grows with both. The exception is
  // the adjusted Rand index where most pairs are true. It then minds a missed pair less than a
  // false one, so the bound must take every wrong pair as missed.
  if (is_open && kind_ == LossKind::ari && 2 * pool.true_pairs > all_pairs) {
    errors.missed = errors.wrong;
  }
  const auto [part, whole] = pair_loss(kind_, all_pairs, pool.true_pairs, errors);
  return is_open && part > whole ? Share{1, 1} : Share{part, whole};
}

PooledLoss::Score PooledLoss::score(const std::vector<Errors>& errors,
                                    const std::vector<char>& is_open) const {
  Score result{std::vector<Share>(size()), 0};
  double parts = 0;
  double wholes = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const auto [part, whole] = result.by_pool[i] = share(pools_[i], errors[i], is_open[i]);
    parts += float_weights_[i] * static_cast<double>(part);
    wholes += float_weights_[i] * static_cast<double>(whole);
    if (part == 0) continue;
    result.loss += float_weights_[i] * static_cast<double>(part) / static_cast<double>(whole);
  }
  if (kind_ == LossKind::pooled_pair_f1) result.loss = parts > 0 ? parts / wholes : 0;
  return result;
}

int PooledLoss::compare(const Score& a, const Score& b) const {
  // A loss in floats sums one term per pool, none negative, so its relative error is a few
  // roundings per pool. This bound is generous.
  const double error_bound = 0x1p-48 * static_cast<double>(size() + 8) * (a.loss + b.loss);
  if (floats_serve_ && std::abs(a.loss - b.loss) > error_bound) return a.loss < b.loss ? -1 : 1;
  if (kind_ == LossKind::pooled_pair_f1) {
    const Ratio x = exact(a), y = exact(b);
    return (x.numerator * y.denominator - y.numerator * x.denominator).sign();
  }
  Ratio excess{0};
  for (std::size_t i = 0; i < size(); ++i) {
    const Share x = a.by_pool[i], y = b.by_pool[i];
    const Int128 gap = Int128{x.part} * y.whole - Int128{y.part} * x.whole;
    if (gap != 0) add_term(excess, pools_[i].weight * gap, Int128{x.whole} * y.whole);
  }
  return excess.numerator.sign();
}

Ratio PooledLoss::exact(const Score& score) const {
  const bool is_pooled = kind_ == LossKind::pooled_pair_f1;
  // The pooled F1 adds up the denominators too, so they start at 0.
  Ratio sum{0, is_pooled ? 0 : 1};
  for (std::size_t i = 0; i < size(); ++i) {
    const auto [part, whole] = score.by_pool[i];
    const Integer& weight = pools_[i].weight;
    if (is_pooled) {
      sum = {sum.numerator + weight * part, sum.denominator + weight * whole};
    } else if (part != 0) {
      add_term(sum, weight * part, whole);
    }
  }
  if (sum.numerator == 0) return {0};
  return is_pooled ? sum : Ratio{sum.numerator, sum.denominator * total_weight_};
}

}  // namespace exactune::clustering

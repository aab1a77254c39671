#include "classification/class_weights.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace exactune::classification {
namespace {

constexpr int kBinBits = 7, kBins = 1 << kBinBits;

// The bits of a positive double, which rise with it much as its logarithm does.
std::uint64_t bits_of(double ratio) { return std::bit_cast<std::uint64_t>(ratio); }

}  // namespace

void RatioRelaxation::clear() {
  for (std::vector<Comparison>& comparisons : by_pair_) comparisons.clear();
}

void RatioRelaxation::add(double penalty, int favourite, double own_score, int rival,
                          double rival_score) {
  if (!(penalty > 0 && own_score > 0 && rival_score > 0)) return;
  if (favourite < rival) {
    by_pair_[favourite * classes_ + rival].push_back({own_score / rival_score, penalty});
  } else {
    by_pair_[rival * classes_ + favourite].push_back({rival_score / own_score, -penalty});
  }
}

double RatioRelaxation::least() const {
  double loss = 0;
  for (const std::vector<Comparison>& comparisons : by_pair_) {
    if (comparisons.size() > 1) loss += least_of(comparisons);
  }
  // `kSafeShare` is just below 1, so that rounding cannot make the bound too high.
  return std::isfinite(loss) ? loss * kSafeShare : 0;
}

// Tries the threshold in each bin. The earlier class wins the rows in the bins above it, and the
// later class those below. Rows in the threshold's own bin pay nothing.
double RatioRelaxation::least_of(const std::vector<Comparison>& comparisons) {
  const auto [lowest, highest] = std::ranges::minmax(comparisons, {}, &Comparison::ratio);
  const std::uint64_t start = bits_of(lowest.ratio), width = bits_of(highest.ratio) - start;
  // The shift spreads the ratios' bits over at most `kBins` bins.
  const int shift = std::max<int>(std::bit_width(width), kBinBits) - kBinBits;
  // By bin, the penalties of the rows whose favourite is the earlier class, or the later.
  std::array<double, kBins + 1> of_the_earlier{}, of_the_later{};
  for (const auto [ratio, penalty] : comparisons) {
    (penalty > 0 ? of_the_earlier : of_the_later)[(bits_of(ratio) - start) >> shift] +=
        std::abs(penalty);
  }
  // From here on, `of_the_later` has the sums from each bin upward.
  for (int bin = kBins - 1; bin >= 0; --bin) of_the_later[bin] += of_the_later[bin + 1];
  double least = of_the_later[1], below = 0;
  for (int bin = 1; bin < kBins; ++bin) {
    below += of_the_earlier[bin - 1];
    least = std::min(least, below + of_the_later[bin + 1]);
  }
  return least;
}

}  // namespace exactune::classification

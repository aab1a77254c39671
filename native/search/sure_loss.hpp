#pragma once

#include <cmath>
#include <vector>

#include "search/signs.hpp"

namespace exactune {

// How much of a best case is lost all over a patch, since no point wins every undecided contest.
//
// A contest's stake is lost where its lead is negative. That step is never below the linear
// function which is 0 where the lead is 0 and the whole stake where the lead is least. A sum of
// linear functions is least at a corner, so the sums at the corners bound the loss.
class SureLoss {
 public:
  void clear(const Signs& signs) {
    losses_.assign(signs.pairs(), Signs::Pair{});
    stakes_ = 0;
  }

  void add(double stake, const Signs::Lead& lead) {
    Signs::Pair low = lead.values[0], total = low;
    for (std::size_t pair = 1; pair < losses_.size(); ++pair) {
      low = lead.values[pair] < low ? lead.values[pair] : low;
      total += lead.values[pair];
    }
    // The linear function of a contest that is mostly won would lower the sums.
    if (!(total[0] + total[1] < 0 && std::isfinite(lead.error))) return;
    const double depth = lead.error - std::min(low[0], low[1]);
    for (std::size_t pair = 0; pair < losses_.size(); ++pair) {
      losses_[pair] -= stake * ((lead.values[pair] + lead.error) * (1 / depth));
    }
    stakes_ += stake;
  }

  // For stakes that are whole numbers: every point of the patch loses at least this.
  Integer least() const {
    double loss = stakes_;
    for (const Signs::Pair& pair : losses_) loss = std::min({loss, pair[0], pair[1]});
    loss = std::ceil(loss - kRounding * losses_.size() * stakes_);
    if (!(stakes_ < kMostStakes) || loss <= 0) return 0;
    const int shift = std::max(std::ilogb(loss) - 52, 0);
    return Integer(static_cast<std::int64_t>(std::ldexp(loss, -shift))) * power_of_two(shift);
  }

 private:
  // A term is at most its stake times the number of corners, and there are under 2^32 terms.
  static constexpr double kRounding = 0x1p-19;
  // Past this, a sum may have overflowed.
  static constexpr double kMostStakes = 0x1p900;

  // By pair of corners.
  std::vector<Signs::Pair> losses_;
  double stakes_ = 0;
};

}  // namespace exactune

// Chooses where to halve a simplex by the examples. An edge's length is a poor guide, since
// variables differ in how much they move the forms, and may move them together.
#pragma once

#include "search/signs.hpp"

namespace exactune {

// Counts, for each edge of a simplex, the examples whose outcome differs between its two ends. An
// example's outcome is the kind of its highest form.
class EdgeVotes {
 public:
  // About this many examples are enough to choose by.
  static constexpr std::size_t kSampleSize = 32;

  // Counts the example whose forms are the first `forms` of `signs`. `kind_of(form)` is not
  // negative.
  void add(const Signs& signs, int forms, auto kind_of) {
    // By corner, the winning form and its kind. Both are -1 at a tie, which counts as no change.
    std::array<int, kMaxDimension + 1> winners, kinds;
    for (int corner = 0; corner < signs.corners(); ++corner) {
      double highest = signs.value(0, corner);
      int winner = 0;
      for (int form = 1; form < forms; ++form) {
        const double value = signs.value(form, corner);
        if (value >= highest) winner = value > highest ? form : -1;
        highest = std::max(highest, value);
      }
      winners[corner] = winner;
      kinds[corner] = winner < 0 ? -1 : kind_of(winner);
      for (int other = 0; other < corner && winner >= 0; ++other) {
        if (kinds[other] < 0 || kinds[other] == kinds[corner]) continue;
        const double lead_here = highest - signs.value(winners[other], corner);
        const double lead_there = signs.value(winners[other], other) - signs.value(winner, other);
        ++changes_[other][corner];
        // The two winners' forms cross at distances from the corners in proportion to the leads.
        tilts_[other][corner] += std::ilogb(lead_here) - std::ilogb(lead_there);
      }
    }
  }

  // The edge along which most examples change, and where on it they do, unless none does.
  std::optional<Region::Edge> best() const {
    int from = 0, to = 1;
    for (int a = 0; a <= kMaxDimension; ++a) {
      for (int b = a + 1; b <= kMaxDimension; ++b) {
        if (changes_[a][b] > changes_[from][to]) from = a, to = b;
      }
    }
    if (changes_[from][to] == 0) return std::nullopt;
    const int tilt = std::clamp(tilts_[from][to] / changes_[from][to], -kMostTilt, kMostTilt);
    return Region::Edge{from, to, tilt};
  }

 private:
  // An edge is split at most 2^kMostTilt times nearer one end than the other.
  static constexpr int kMostTilt = 16;

  // For each pair of corners: how many examples change between them, and the sum of their tilts. A
  // tilt t says that an example changes about 2^t times nearer the first corner than the second.
  std::array<std::array<int, kMaxDimension + 1>, kMaxDimension + 1> changes_{}, tilts_{};
};

}  // namespace exactune

#include "search/linear_relaxation.hpp"

#include <cmath>
#include <numeric>

namespace exactune {
namespace {

using Quad = float __attribute__((vector_size(16)));
// The result of comparing two `Quad`s: -1 in each lane where the comparison holds, and otherwise 0.
using Mask = int __attribute__((vector_size(16)));

// Leads are scaled to a size of 1, and raised by more than the deepest halvings can round them.
constexpr double kLeadMargin = 0x1p-16;
constexpr int kMostHalvings = 40;
// Penalties range from one row's weight to 118-bit terms, and are scaled so that single precision
// holds their sums. Smaller penalties than the least are ignored, and a greater sum than the most
// gives no bound.
constexpr double kPenaltyScale = 0x1p-40, kLeastPenalty = 0x1p-30, kMostPenalties = 0x1p150;
// `halves` reads a sample of at most this many groups of four comparisons.
constexpr std::size_t kQuadsToChooseAnEdge = 16;
// Halving is tried if about this many parts should do, and given up after this much work, in
// units of about 10 ns.
constexpr double kMostParts = 200;
constexpr std::size_t kMostWork = 4'000'000;
// What `halve` returns when it cannot show the wanted loss. No real loss is negative.
constexpr double kFailed = -1;

Quad lesser(Quad a, Quad b) { return a < b ? a : b; }
Quad greater(Quad a, Quad b) { return a > b ? a : b; }
Quad only(Mask mask, Quad values) { return mask ? values : Quad{}; }
double sum_of(Quad quad) { return double{quad[0]} + quad[1] + quad[2] + quad[3]; }
std::size_t quads_for(std::size_t count) { return (count + 3) / 4; }

// The leads of four comparisons at the corners of a part, with their sum, least and greatest.
// `outer` points to the four's penalties, which their leads at the whole simplex's corners follow.
template <int Corners, int Capacity = Corners>
struct Leads {
  Leads(const Quad* outer, const auto& part, int corners = Corners) {
    const Quad second = outer[1 + part.order[1]];
    total = low = high = at[0] = outer[1 + part.order[0]] * (1 - part.way) + second * part.way;
#pragma GCC unroll 8
    for (int i = 1; i < corners; ++i) {
      total += at[i] = outer[1 + part.order[i]];
      low = lesser(low, at[i]);
      high = greater(high, at[i]);
    }
  }

  Quad at[Capacity], total, low, high;
};

}  // namespace

void LinearRelaxation::clear(const Signs& signs) {
  // `signs.corners()` is 0 for a polytope. Its vertices come in pairs, with an odd last one
  // repeated.
  is_a_simplex_ = signs.corners() > 0;
  corners_ = is_a_simplex_ ? signs.corners() : 2 * signs.pairs();
  count_ = 0;
  total_penalty_ = 0;
}

void LinearRelaxation::add(double penalty, const Signs::Lead& lead) {
  double size = lead.error;
  for (const Signs::Pair& pair : lead.values) {
    size = std::max({size, std::abs(pair[0]), std::abs(pair[1])});
  }
  if (!(penalty > kLeastPenalty && std::isnormal(size)) || corners_ > kMostCorners) return;
  // The comparison takes the next lane of the last group of four.
  const std::size_t first = count_ / 4 * (corners_ + 1), lane = count_++ % 4;
  if (lane == 0) {
    if (quads_.size() <= first + corners_) quads_.resize(2 * (first + corners_));
    std::fill_n(&quads_[first], corners_ + 1, Quad{});
  }
  quads_[first][lane] = std::min(penalty, kMostPenalties) * kPenaltyScale;
  const double scale = 1 / size, margin = lead.error * scale + kLeadMargin;
  for (int i = 0; i < corners_; ++i) {
    quads_[first + 1 + i][lane] = lead.values[i / 2][i % 2] * scale + margin;
  }
  total_penalty_ += penalty;
}

double LinearRelaxation::least(double wanted, Signs& signs) {
  if (count_ == 0 || corners_ < 2 || wanted < 0 || !(total_penalty_ < kMostPenalties)) return 0;
  // A bound on the error of the sums in single precision. A term is at most its penalty times the
  // number of corners. Each addition loses a relative 2^-23 at most, and 16 covers the other steps.
  const double rounding = 0x1p-23 * (quads_for(count_) + 16) * corners_ * total_penalty_;
  const Comparisons all{/*first=*/0, count_, /*lost=*/0};
  Part whole;
  std::iota(whole.order.begin(), whole.order.end(), 0);
  const Losses losses = weigh<0>(all, whole);
  wanted_ = (wanted + 2 * rounding) * kPenaltyScale;
  work_ = count_;
  double loss = losses.least;
  // Halving can succeed only if the centre, like every other point, loses more than is wanted.
  if (is_a_simplex_ && loss <= wanted_ && wanted_ < losses.central) {
    // The bound's distance from the truth shrinks with the width of a part. So parts must be
    // narrower by about this factor, and their number is the factor to the power of the dimension.
    const double shrinking = (losses.central - loss) / (losses.central - wanted_);
    constexpr std::array kHalves{&LinearRelaxation::halve<2>, &LinearRelaxation::halve<3>,
                                 &LinearRelaxation::halve<4>, &LinearRelaxation::halve<5>,
                                 &LinearRelaxation::halve<6>, &LinearRelaxation::halve<7>};
    static_assert(kHalves.size() == kMaxDimension);
    if (std::pow(shrinking, corners_ - 1) < kMostParts) {
      loss = std::max(loss, (this->*kHalves[corners_ - 2])(all, /*depth=*/0));
    }
  }
  signs.work += work_;
  return std::max(loss / kPenaltyScale - rounding, 0.0);
}

// Returns a loss above the wanted one that holds all over a simplex, or `kFailed`.
template <int Corners>
double LinearRelaxation::halve(const Comparisons& comparisons, int depth) {
  // A halving takes about one unit of work per comparison, and 30 besides.
  work_ += comparisons.count + 30;
  if (depth == kMostHalvings || work_ > kMostWork) return kFailed;
  const std::array parts = halves<Corners>(comparisons);
  const std::array losses{weigh<Corners>(comparisons, parts[0]),
                          weigh<Corners>(comparisons, parts[1])};
  // The half that loses less goes first, so that a failure comes early.
  const int first = losses[1].central < losses[0].central;
  if (losses[first].central <= wanted_) return kFailed;
  double least = losses[first].central;
  for (const int half : {first, 1 - first}) {
    double loss = losses[half].least;
    if (loss <= wanted_) {
      loss = halve<Corners>(open_on<Corners>(comparisons, parts[half], losses[half].decided),
                            depth + 1);
    }
    if (loss == kFailed) return kFailed;
    least = std::min(least, loss);
  }
  return least;
}

// Splits the edge along which the greatest sum of penalties changes sides, about where the changes
// happen.
template <int Corners>
auto LinearRelaxation::halves(const Comparisons& comparisons) const -> std::array<Part, 2> {
  const std::size_t count = quads_for(comparisons.count);
  const std::size_t stride = (count / kQuadsToChooseAnEdge + 1) * (Corners + 1);
  const std::size_t end = comparisons.first + count * (Corners + 1);
  const auto changing = [&](std::size_t at, int a, int b) {
    return quads_[at + 1 + a] * quads_[at + 1 + b] < 0;
  };
  int from = 0, to = 1;
  double most = 0;
  for (int a = 0; a < Corners; ++a) {
    for (int b = a + 1; b < Corners; ++b) {
      Quad penalties{};
      for (std::size_t at = comparisons.first; at < end; at += stride) {
        penalties += only(changing(at, a, b), quads_[at]);
      }
      if (const double total = sum_of(penalties); total > most) most = total, from = a, to = b;
    }
  }
  // A lead changes sign at here / (here - there) of the edge. The split is at the mean of those
  // places, weighted by the penalties.
  Quad moments{};
  for (std::size_t at = comparisons.first; at < end; at += stride) {
    const Quad here = quads_[at + 1 + from], there = quads_[at + 1 + to];
    moments += only(changing(at, from, to), quads_[at] * (here / (here - there)));
  }
  // The place is in 256ths, and keeps off the ends. With so few bits, 1 - way is exact, and both
  // halves have the same new corner.
  const int share = most > 0 ? std::clamp<int>(256 * sum_of(moments) / most, 16, 240) : 128;
  std::array<Part, 2> parts;
  for (int corner = 0, place = 2; corner < Corners; ++corner) {
    if (corner == from || corner == to) continue;
    parts[0].order[place] = parts[1].order[place] = corner;
    ++place;
  }
  parts[0].order[0] = parts[1].order[1] = from;
  parts[0].order[1] = parts[1].order[0] = to;
  parts[0].way = share / 256.0f;
  parts[1].way = 1 - parts[0].way;
  return parts;
}

// Adds up a part's losses. `Corners` may be 0, which stands for any number.
template <int Corners>
auto LinearRelaxation::weigh(const Comparisons& comparisons, const Part& part) const -> Losses {
  constexpr int kCapacity = Corners > 0 ? Corners : kMostCorners;
  const int corners = Corners > 0 ? Corners : corners_;
  Quad decided{}, central{}, linear[kCapacity]{};
  const Quad* four = &quads_[comparisons.first];
  for (std::size_t left = quads_for(comparisons.count); left > 0; --left, four += corners + 1) {
    const Leads<Corners, kCapacity> leads(four, part, corners);
    const Mask is_lost = leads.high < 0, is_mostly_lost = leads.total < 0;
    decided += only(is_lost, four[0]);
    central += only(is_mostly_lost, four[0]);
    // `depth` is the m of the header's inequality, kept away from 0. Only the undecided comparisons
    // that are lost at the centre get a linear function, since the others' would lower the sums.
    const Quad depth = lesser(leads.low, Quad{} - float{kLeadMargin});
    const Quad slope = only(is_mostly_lost & ~is_lost, four[0] / depth);
#pragma GCC unroll 8
    for (int i = 0; i < corners; ++i) linear[i] += slope * leads.at[i];
  }
  double least = sum_of(linear[0]);
  for (int i = 1; i < corners; ++i) least = std::min(least, sum_of(linear[i]));
  const double lost = comparisons.lost + sum_of(decided);
  return {lost, lost + std::max(least, 0.0), comparisons.lost + sum_of(central)};
}

// Puts the comparisons that are undecided on a part on top of the stack.
template <int Corners>
auto LinearRelaxation::open_on(const Comparisons& comparisons, const Part& part, double lost)
    -> Comparisons {
  constexpr int kWidth = Corners + 1;
  const std::size_t first = comparisons.first + quads_for(comparisons.count) * kWidth;
  const std::size_t needed = first + (quads_for(comparisons.count) + 1) * kWidth;
  if (quads_.size() < needed) quads_.resize(2 * needed);
  Quad* const open = &quads_[first];
  std::size_t count = 0;
  for (const Quad* four = &quads_[comparisons.first]; four < open; four += kWidth) {
    const Leads<Corners> leads(four, part);
    const Mask is_open = (leads.low < 0) & (leads.high >= 0);
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; ++lane) {
      // Every comparison is written, and a decided one overwritten: a branch would be
      // unpredictable.
      float* into = reinterpret_cast<float*>(open + count / 4 * kWidth) + count % 4;
      into[0] = four[0][lane];
#pragma GCC unroll 8
      for (int i = 0; i < Corners; ++i) into[4 * (i + 1)] = leads.at[i][lane];
      // The mask is -1 for an undecided comparison.
      count -= is_open[lane];
    }
  }
  // Clear the unused lanes of the last group.
  for (std::size_t spare = count; spare % 4 != 0; ++spare) {
    for (int i = 0; i < kWidth; ++i) open[spare / 4 * kWidth + i][spare % 4] = 0;
  }
  return {first, count, lost};
}

Integer rounded_up(double loss) {
  const double whole = std::ceil(loss);
  if (whole <= 0) return 0;
  // A double has 53 significant bits, so the shift loses nothing.
  const int shift = std::max(std::ilogb(whole) - 52, 0);
  return Integer(static_cast<std::int64_t>(std::ldexp(whole, -shift))) * power_of_two(shift);
}

}  // namespace exactune

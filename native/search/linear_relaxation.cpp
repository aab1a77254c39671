#include "search/linear_relaxation.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/vectors.hpp"

namespace exactune {
namespace {

// Comparisons go in groups of this many, whose sums are added up in the same order on any
// processor. One with shorter vectors takes the groups' first halves, and then their second halves.
constexpr int kGroup = 8;
// Leads are scaled to a size of 1, and raised by more than the deepest halvings can round them.
constexpr double kLeadMargin = 0x1p-16;
constexpr int kMostHalvings = 40;
// A comparison's depth is its least lead or, if that is less deep, these shares of its least and
// its greatest lead in size. Any depth gives a true bound, and these were found by trial.
constexpr float kDepthPerLeast = 0.5f, kDepthPerGreatest = 0.7f;
// `weigh` tries at most this many reference points.
constexpr int kMostPoints = 3;
// Penalties range from one row's weight to 118-bit terms, and are scaled so that single precision
// holds their sums. Smaller penalties than the least are ignored, and a greater sum than the most
// gives no bound.
constexpr double kPenaltyScale = 0x1p-40, kLeastPenalty = 0x1p-30, kMostPenalties = 0x1p150;
// `halves` reads a sample of at most this many groups.
constexpr std::size_t kGroupsToChooseAnEdge = 16;
// Halving is tried if about this many parts should do, and given up after this much work, in
// units of about 10 ns.
constexpr double kMostParts = 200;
constexpr std::size_t kMostWork = 4'000'000;
// Halving never parts boundaries that meet, so fewer comparisons than this are left to exact cuts.
constexpr std::size_t kLeastToHalve = 6;
// What `halve` returns when it cannot show the wanted loss. No real loss is negative.
constexpr double kFailed = -1;

std::size_t in_whole_groups(std::size_t count) { return (count + kGroup - 1) / kGroup * kGroup; }

// For each set of lanes, given as the bits of a number: those lanes in order, and their count.
struct Packing {
  int lanes[kGroup], count;
};
constexpr auto kPackings = [] {
  std::array<Packing, 1 << kGroup> packings{};
  for (int set = 0; set < 1 << kGroup; ++set) {
    for (int lane = 0; lane < kGroup; ++lane) {
      if (set >> lane & 1) packings[set].lanes[packings[set].count++] = lane;
    }
  }
  return packings;
}();

}  // namespace

// `Corners` may be 0, which stands for any number. `Lanes` counts 64-bit words, as in
// `vectors.hpp`.
template <int Corners, int Lanes>
struct LinearRelaxation::Loops {
  using Floats = VectorOf<float, Lanes>::Type;
  // The result of comparing `Floats`: -1 in each lane where the comparison holds, and otherwise 0.
  using Mask = VectorOf<int, Lanes>::Type;
  static constexpr int kWidth = 2 * Lanes, kCapacity = Corners > 0 ? Corners : kMostCorners;

  static Floats lesser(Floats a, Floats b) { return a < b ? a : b; }
  static Floats greater(Floats a, Floats b) { return a > b ? a : b; }
  static Floats only(Mask mask, Floats values) { return mask ? values : Floats{}; }
  static Floats load(const float* from) {
    Floats values;
    std::memcpy(&values, from, sizeof values);
    return values;
  }

  // Returns the lanes of `values` that `order` lists.
  static Floats picked(Floats values, Mask order) {
#if defined(__clang__)
    Floats picks;
    for (int lane = 0; lane < kWidth; ++lane) picks[lane] = values[order[lane]];
    return picks;
#else
    return __builtin_shuffle(values, order);
#endif
  }

  // A running sum for each comparison of a group.
  struct Sum {
    Floats parts[kGroup / kWidth]{};

    float total() const {
      VectorOf<float, 2>::Type halves[2];
      std::memcpy(halves, parts, sizeof halves);
      const auto four = halves[0] + halves[1];
      return (four[0] + four[2]) + (four[1] + four[3]);
    }
  };

  // One vector of comparisons on a part: their penalties, their leads at the corners, and the least
  // and the greatest of those.
  struct Leads {
    Floats penalties, at[kCapacity], low, high;
  };

  // Reads the comparisons on a part. The moved corner becomes the first.
  struct Reader {
    Reader(const LinearRelaxation& owner, const Comparisons& comparisons, const Part& part)
        : corners(owner.corners_),
          way(part.way),
          penalties(&owner.penalties_[comparisons.first]),
          target(&owner.leads_[part.to][comparisons.first]) {
      for (int i = 0; i < count(); ++i) {
        leads[i] = &owner.leads_[i == 0 ? part.from : i - (i <= part.from)][comparisons.first];
      }
    }

    int count() const { return Corners > 0 ? Corners : corners; }
    void read(std::size_t at, Leads& own) const {
      own.penalties = load(penalties + at);
      own.low = own.high = own.at[0] = load(leads[0] + at) * (1 - way) + load(target + at) * way;
      for (int i = 1; i < count(); ++i) {
        own.at[i] = load(leads[i] + at);
        own.low = lesser(own.low, own.at[i]);
        own.high = greater(own.high, own.at[i]);
      }
    }

    int corners;
    float way;
    const float *penalties, *target, *leads[kCapacity];
  };

  // The penalties of the comparisons that are lost all over a part, and of those that are lost at a
  // reference point. `at_corners` has the header's sums for the undecided ones among the latter.
  struct Totals {
    float decided, at_the_point, at_corners[kCapacity];
  };

  LinearRelaxation& owner;

  // `halve` on all comparisons, as a plain function so that `least` can choose one at run time.
  static double halve_all(LinearRelaxation& relaxation) {
    return Loops{relaxation}.halve({/*first=*/0, relaxation.count_, /*lost=*/0}, /*depth=*/0);
  }

  // Returns a loss above the wanted one that holds all over a simplex, or `kFailed`.
  double halve(const Comparisons& comparisons, int depth) {
    // A halving takes about two units of work per three comparisons, and 40 besides.
    owner.work_ += 2 * comparisons.count / 3 + 40;
    if (comparisons.count < kLeastToHalve) return kFailed;
    if (depth == kMostHalvings || owner.work_ > kMostWork) return kFailed;
    std::array<Part, 2> parts;
    std::array<Losses, 2> losses;
    Target<Lanes>::run([&] {
      parts = halves(comparisons);
      for (int half = 0; half < 2; ++half) losses[half] = weigh(comparisons, parts[half]);
    });
    // The half that loses less goes first, so that a failure comes early.
    const int first = losses[1].central < losses[0].central;
    if (losses[first].central <= owner.wanted_) return kFailed;
    double least = losses[first].central;
    for (const int half : {first, 1 - first}) {
      double loss = losses[half].least;
      if (loss <= owner.wanted_) {
        owner.make_room(comparisons.first + 2 * in_whole_groups(comparisons.count) + kGroup);
        const auto open = [&] { return open_on(comparisons, parts[half], losses[half].decided); };
        loss = halve(Target<Lanes>::run(open), depth + 1);
      }
      if (loss == kFailed) return kFailed;
      least = std::min(least, loss);
    }
    return least;
  }

  // Splits the edge along which the greatest sum of penalties changes sides, about where the
  // changes happen.
  std::array<Part, 2> halves(const Comparisons& comparisons) const {
    const std::size_t stride = (comparisons.count / kGroup / kGroupsToChooseAnEdge + 1) * kGroup;
    // Adds up `worth(here, there)` times the penalty, for the sampled comparisons whose leads at
    // the two ends of an edge differ in sign.
    const auto along = [&](int a, int b, auto worth) {
      Sum sum;
      for (int part = 0; part < kGroup / kWidth; ++part) {
        for (std::size_t group = 0; group < comparisons.count; group += stride) {
          const std::size_t at = comparisons.first + group + part * kWidth;
          const Floats here = load(&owner.leads_[a][at]), there = load(&owner.leads_[b][at]);
          sum.parts[part] +=
              only(here * there < 0, load(&owner.penalties_[at]) * worth(here, there));
        }
      }
      return sum.total();
    };
    const auto once = [](Floats, Floats) { return 1.0f; };
    int from = 0, to = 1;
    float most = 0;
    for (int a = 0; a < Corners; ++a) {
      for (int b = a + 1; b < Corners; ++b) {
        const float total = along(a, b, once);
        if (total > most) most = total, from = a, to = b;
      }
    }
    // A lead changes sign at here / (here - there) of the edge. The split is at the mean of those
    // places, weighted by the penalties.
    const float moment =
        along(from, to, [](Floats here, Floats there) { return here / (here - there); });
    // The place is in 256ths, and keeps off the ends. With so few bits, 1 - way is exact, and both
    // halves have the same new corner.
    const float way = (most > 0 ? std::clamp<int>(256 * (moment / most), 16, 240) : 128) / 256.0f;
    return {{{from, to, way}, {to, from, 1 - way}}};
  }

  // Bounds a part's loss. The first reference point is the centre. Where the corners' sums are
  // enough on average but not each, the point moves toward the low ones, which evens them out.
  Losses weigh(const Comparisons& comparisons, const Part& part) const {
    const Reader reader(owner, comparisons, part);
    const int corners = reader.count();
    float point[kCapacity], blended[kCapacity];
    std::fill_n(point, corners, 1);
    Losses losses{0, 0, std::numeric_limits<double>::infinity()};
    for (int tried = 0; tried < kMostPoints; ++tried) {
      const Totals totals = add_up(reader, comparisons.count, point);
      // A mean of bounds is a bound too, and may be more even than either.
      float least = totals.at_corners[0], least_blended = std::numeric_limits<float>::max(),
            mean = 0;
      for (int i = 0; i < corners; ++i) {
        const float sum = totals.at_corners[i];
        blended[i] = tried > 0 ? (blended[i] + sum) / 2 : sum;
        least = std::min(least, sum);
        least_blended = std::min(least_blended, blended[i]);
        mean += sum / corners;
      }
      losses.decided = comparisons.lost + totals.decided;
      losses.least =
          std::max(losses.least, losses.decided + std::max({least, least_blended, 0.0f}));
      losses.central = std::min(losses.central, comparisons.lost + totals.at_the_point);
      const double hoped = std::min(losses.decided + mean, losses.central);
      if (losses.least > owner.wanted_ || hoped <= owner.wanted_) break;
      for (int i = 0; i < corners; ++i) {
        point[i] *= std::clamp(2 - totals.at_corners[i] / mean, 0.3f, 3.0f);
      }
    }
    return losses;
  }

  // `point` has a positive weight for each corner. Only the comparisons that are lost there count,
  // since the others would lower the bound there.
  static Totals add_up(const Reader& reader, std::size_t count, const float* point) {
    const int corners = reader.count();
    Sum decided, at_the_point, at_corners[kCapacity];
    for (int part = 0; part < kGroup / kWidth; ++part) {
      for (std::size_t group = 0; group < count; group += kGroup) {
        Leads leads;
        reader.read(group + part * kWidth, leads);
        Floats lead{};
        for (int i = 0; i < corners; ++i) lead += leads.at[i] * point[i];
        const Floats lost = only(leads.high < 0, leads.penalties);
        const Floats open = only(lead < 0, leads.penalties - lost);
        decided.parts[part] += lost;
        at_the_point.parts[part] += lost + open;
        // `depth` is the m of the header's inequality, kept away from 0.
        const Floats shallow = leads.low * kDepthPerLeast - leads.high * kDepthPerGreatest;
        const Floats depth = lesser(greater(leads.low, shallow), Floats{} - float{kLeadMargin});
        const Floats slope = open / depth;
        for (int i = 0; i < corners; ++i) {
          at_corners[i].parts[part] += slope * greater(leads.at[i], depth);
        }
      }
    }
    Totals totals{decided.total(), at_the_point.total(), {}};
    for (int i = 0; i < corners; ++i) totals.at_corners[i] = at_corners[i].total();
    return totals;
  }

  // Puts the comparisons that are undecided on a part on top of the stacks.
  Comparisons open_on(const Comparisons& comparisons, const Part& part, double lost) {
    const Reader reader(owner, comparisons, part);
    const std::size_t first = comparisons.first + in_whole_groups(comparisons.count);
    float* tops[Corners + 1];
    for (int i = 0; i < Corners; ++i) tops[i] = owner.leads_[i].data() + first;
    tops[Corners] = owner.penalties_.data() + first;
    std::size_t count = 0;
    for (std::size_t at = 0; at < comparisons.count; at += kWidth) {
      Leads leads;
      reader.read(at, leads);
      const Mask is_open = (leads.low < 0) & (leads.high >= 0);
      Mask bits, order;
      for (int lane = 0; lane < kWidth; ++lane) bits[lane] = 1 << lane;
      bits &= is_open;
      int set = 0;
      for (int lane = 0; lane < kWidth; ++lane) set |= bits[lane];
      std::memcpy(&order, kPackings[set].lanes, sizeof order);
      // The undecided comparisons move to the first lanes. The next vector overwrites the others.
#pragma GCC unroll 8
      for (int i = 0; i <= Corners; ++i) {
        const Floats packed = picked(i < Corners ? leads.at[i] : leads.penalties, order);
        std::memcpy(tops[i] + count, &packed, sizeof packed);
      }
      count += kPackings[set].count;
    }
    for (float* top : tops) std::fill_n(top + count, kGroup, 0);
    return {first, count, lost};
  }
};

void LinearRelaxation::clear(const Signs& signs) {
  // `signs.corners()` is 0 for a polytope. Its vertices come in pairs, with an odd last one
  // repeated.
  is_a_simplex_ = signs.corners() > 0;
  corners_ = is_a_simplex_ ? signs.corners() : 2 * signs.pairs();
  count_ = 0;
  total_penalty_ = 0;
  for (int i = 0; i < std::min(corners_, kMostCorners); ++i) leads_[i].resize(penalties_.size());
}

void LinearRelaxation::make_room(std::size_t size) {
  if (size <= penalties_.size()) return;
  penalties_.resize(2 * size);
  for (int i = 0; i < corners_; ++i) leads_[i].resize(2 * size);
}

void LinearRelaxation::add(double penalty, const Signs::Lead& lead) {
  double size = lead.error;
  for (const Signs::Pair& pair : lead.values) {
    size = std::max({size, std::abs(pair[0]), std::abs(pair[1])});
  }
  if (!(penalty > kLeastPenalty && std::isnormal(size)) || corners_ > kMostCorners) return;
  make_room(count_ + 1 + kGroup);
  penalties_[count_] = std::min(penalty, kMostPenalties) * kPenaltyScale;
  const double scale = 1 / size, margin = lead.error * scale + kLeadMargin;
  for (int i = 0; i < corners_; ++i) leads_[i][count_] = lead.values[i / 2][i % 2] * scale + margin;
  ++count_;
  total_penalty_ += penalty;
}

double LinearRelaxation::least(double wanted, Signs& signs) {
  if (count_ == 0 || corners_ < 2 || wanted < 0 || !(total_penalty_ < kMostPenalties)) return 0;
  // A bound on the error of the sums in single precision. The positive terms add up to at most the
  // penalties, and so do the negative ones of a sum that is above 0. Each addition loses a relative
  // 2^-23 at most, and 24 covers the other steps.
  const double rounding = 0x1p-22 * (count_ / kGroup + 24) * total_penalty_;
  wanted_ = (wanted + 2 * rounding) * kPenaltyScale;
  const Comparisons all{/*first=*/0, count_, /*lost=*/0};
  // Zeros fill the last group.
  std::fill_n(&penalties_[count_], kGroup, 0);
  for (int i = 0; i < corners_; ++i) std::fill_n(&leads_[i][count_], kGroup, 0);
  const Losses losses =
      with_lanes([&](auto lanes) { return Loops<0, lanes>{*this}.weigh(all, Part{}); });
  work_ = count_;
  double loss = losses.least;
  // Halving can succeed only if the centre, like every other point, loses more than is wanted.
  if (is_a_simplex_ && loss <= wanted_ && wanted_ < losses.central) {
    // The bound's distance from the truth shrinks with the width of a part. So parts must be
    // narrower by about this factor, and their number is the factor to the power of the dimension.
    const double shrinking = (losses.central - loss) / (losses.central - wanted_);
    if (std::pow(shrinking, corners_ - 1) < kMostParts) {
      with_count(corners_, [&](auto corners) {
        if constexpr (corners >= 2) {
          const auto halve = with_lanes(
              [](auto lanes) { return &Loops<decltype(corners)::value, lanes>::halve_all; });
          loss = std::max(loss, halve(*this));
        }
      });
    }
  }
  signs.work += work_;
  return std::max(loss / kPenaltyScale - rounding, 0.0);
}

Integer rounded_up(double loss) {
  const double whole = std::ceil(loss);
  if (whole <= 0) return 0;
  // A double has 53 significant bits, so the shift loses nothing.
  const int shift = std::max(std::ilogb(whole) - 52, 0);
  return Integer(static_cast<std::int64_t>(std::ldexp(whole, -shift))) * power_of_two(shift);
}

}  // namespace exactune

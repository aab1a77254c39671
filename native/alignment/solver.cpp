#include "alignment/solver.hpp"

#include <algorithm>
#include <ranges>

#include "alignment/narrowing.hpp"
#include "alignment/sweep.hpp"

namespace exactune::alignment {
namespace {

// Bands are narrowed once this many pieces are known. More would have more corners to sweep, and
// narrow the bands little further.
constexpr int kPiecesToLearnFrom = 20;
// In a large table even the first bands are thin, so sweeps of all of it take most of the time.
constexpr int kPiecesIfLarge = 10;
// A table is large above this many cells.
constexpr int kLargeTable = 1'000'000;
// The size of a batch once there are bands. A larger batch groups better by bands, but more of its
// points are solved in vain, cut off by another's solution.
constexpr int kPointsToSort = 32;
// A smaller table is always swept whole.
constexpr int kLeastCellsToNarrow = 10'000;

Integer floor_divide(const Integer& value, const Integer& positive) {
  return (value.sign() < 0 ? value - positive + 1 : value) / positive;
}

}  // namespace

Solver::Solver(const Task& task, std::vector<Row> forms, bool with_slopes, int lanes,
               double most_neighbours)
    : task_(task),
      forms_(std::move(forms)),
      lanes_(lanes),
      neighbours_left_(most_neighbours),
      bands_{whole_table(task)},
      band_sizes_{count_cells(bands_.front())},
      tie_keys_(forms_.size()) {
  const int scored = task.scored_pairs();
  // The lowest digit is the pairs recovered, negated if ties go to the most.
  digits_.push_back({task.ties_help ? -scored : 0, scored + 1});
  split_place_ = objective_place_ = digits_.back().radix;
  low_keys_ = tie_keys_;
  for (std::size_t i = 1; with_slopes && i < forms_.front().size(); ++i) add_slope_digit(i);
}

void Solver::add_slope_digit(std::size_t coordinate) {
  const auto slope = [&](std::size_t step) -> const Integer& { return forms_[step][coordinate]; };
  // The range of a total over up to `count` steps of the given kinds.
  Integer least;
  Integer most;
  const auto allow = [&](int count, auto steps) {
    least += std::min(Integer(0), slope(std::ranges::min(steps, {}, slope))) * count;
    most += std::max(Integer(0), slope(std::ranges::max(steps, {}, slope))) * count;
  };
  // No path has more spaces than letters, and the dynamic program tries a little beyond a path.
  const int spaces = static_cast<int>(task_.a.size() + task_.b.size()) + 2;
  allow(spaces, std::array{kOpen, kOpen2});
  // A path opens at most two end gaps, and the program tries a third. But reopening an end gap at
  // each space can pay if opening has a negative slope, or if there is a second piece.
  const bool falls = std::ranges::min(forms_[kEndOpen] | std::views::drop(1)).sign() < 0;
  allow(falls || task_.has_two_pieces ? spaces : 3, std::array{kEndOpen, kEndOpen2});
  allow(spaces, std::array{kExtend, kEndExtend, kExtend2, kEndExtend2});
  allow(task_.most_pairs(), std::views::iota(std::size_t{kFirstSubstitution}, forms_.size()));
  digits_.push_back({least, most - least + 1});

  for (std::size_t step = 0; step < forms_.size(); ++step) {
    tie_keys_[step] += slope(step) * objective_place_;
  }
  objective_place_ = objective_place_ * digits_.back().radix;
  // The low word of a two-word key takes as many digits as fit in it.
  if (objective_place_.bit_length() < kWordBits) {
    split_place_ = objective_place_;
    low_keys_ = tie_keys_;
  }
}

int Solver::batch_size() const { return early_envelope_ ? kPointsToSort : lanes_; }

// The lanes of a sweep share one band, so points go together whose bands are about as large.
std::vector<LinearSolver::Solution> Solver::solve(std::span<const Row> points,
                                                  Interrupts& interrupts) {
  std::vector<std::pair<int, const Row*>> by_piece;
  for (const Row& point : points)
    by_piece.emplace_back(early_envelope_ ? early_envelope_->locate(point) : 0, &point);
  std::ranges::sort(by_piece, {},
                    [&](const auto& each) { return std::pair(band_sizes_[each.first], each); });

  std::vector<Solution> solutions(points.size());
  Band band;
  std::vector<const Row*> together;
  for (const auto& [piece, point] : by_piece) {
    cover(band, bands_[piece]);
    together.push_back(point);
    if (std::ssize(together) < lanes_ && point != by_piece.back().second) continue;
    std::vector<Solution> found = solve_in(band, together, interrupts);
    for (std::size_t i = 0; i < found.size(); ++i)
      solutions[together[i] - points.data()] = std::move(found[i]);
    band.clear();
    together.clear();
  }
  return solutions;
}

std::vector<LinearSolver::Solution> Solver::solve_in(const Band& band,
                                                     std::span<const Row* const> points,
                                                     Interrupts& interrupts) {
  while (keys_.size() < points.size()) keys_.emplace_back(forms_.size());
  const std::span<Row> keys = std::span(keys_).first(points.size());
  int bits = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    Row& own = keys[i];
    for (std::size_t step = 0; step < own.size(); ++step) own[step] = dot(forms_[step], *points[i]);
    bits = std::max(bits, ((band_cost_bound(task_, own) + 1) * objective_place_).bit_length());
    for (std::size_t step = 0; step < own.size(); ++step) {
      own[step] = own[step] * objective_place_ + tie_keys_[step];
    }
  }
  std::vector<Integer> sums = least_keys(band, keys, bits, interrupts);
  std::vector<Solution> solutions;
  solutions.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) solutions.push_back(decode(sums[i], *points[i]));
  return solutions;
}

// A corner's neighbours are the corners of its pieces, which the envelope visits to cut it off.
// From five parameters on a piece can have thousands, so the pieces alone say little of the work.
void Solver::count_neighbours(const LowerEnvelope& envelope) {
  for (; corners_counted_ < envelope.corners().size(); ++corners_counted_) {
    for (const int piece : envelope.corners()[corners_counted_].pieces) {
      neighbours_left_ -= static_cast<double>(envelope.pieces()[piece].corners.size());
    }
  }
  if (neighbours_left_ < 0) throw TooManyCells();
}

void Solver::learn_from(const LowerEnvelope& envelope, Interrupts& interrupts) {
  count_neighbours(envelope);
  const std::ptrdiff_t cells = std::ssize(task_.a) * std::ssize(task_.b);
  if (early_envelope_ || task_.is_local() || cells < kLeastCellsToNarrow) return;
  const int wanted = cells > kLargeTable ? kPiecesIfLarge : kPiecesToLearnFrom;
  if (std::ssize(envelope.pieces()) < wanted) return;
  bands_ = bands_by_piece(task_, forms_, envelope, lanes_, interrupts);
  band_sizes_.clear();
  std::ranges::transform(bands_, std::back_inserter(band_sizes_), count_cells);
  early_envelope_ = envelope;
}

// Uses the narrowest arithmetic that holds sums of this many bits.
std::vector<Integer> Solver::least_keys(const Band& band, std::span<const Row> keys, int bits,
                                        Interrupts& interrupts) const {
  std::vector<Integer> sums;
  sums.reserve(keys.size());
  if (bits <= kWordBits) {
    std::vector<std::vector<std::int64_t>> sets(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      sets[i].reserve(forms_.size());
      for (const Integer& key : keys[i]) sets[i].push_back(key.to_int64());
    }
    for (const std::int64_t sum : least_sums(task_, band, sets, lanes_, interrupts))
      sums.push_back(sum);
  } else if (bits - split_place_.bit_length() < kWordBits) {
    std::vector<std::vector<WideKey>> sets(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      for (std::size_t step = 0; step < forms_.size(); ++step) {
        const Integer& low = low_keys_[step];
        sets[i].push_back({((keys[i][step] - low) / split_place_).to_int64(), low.to_int64()});
      }
    }
    for (const auto [high, low] : least_sums(task_, band, sets, lanes_, interrupts)) {
      sums.push_back(split_place_ * high + low);
    }
  } else {
    for (const Row& set : keys) sums.push_back(least_sum(task_, band, set, interrupts));
  }
  return sums;
}

LinearSolver::Solution Solver::decode(Integer key, const Row& point) const {
  Row totals;
  totals.reserve(digits_.size());
  for (const Digit& digit : digits_) {
    Integer rest = floor_divide(key - digit.least, digit.radix);
    totals.push_back(key - rest * digit.radix);
    key = std::move(rest);
  }
  // The lowest digit gives the loss. Its entry then serves as the form's offset, before the slopes,
  // and what is left of `key` is the objective at the point.
  Solution solution{{}, -abs(std::exchange(totals[0], 0))};
  // Without slopes there is only the one digit, and the solution gets no form.
  if (totals.size() == point.size()) {
    // The slopes and the objective at one point determine the offset.
    totals[0] = (key - dot(totals, point)) / point[0];
    solution.form = std::move(totals);
  }
  return solution;
}

}  // namespace exactune::alignment

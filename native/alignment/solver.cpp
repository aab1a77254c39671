#include "alignment/solver.hpp"

#include <algorithm>
#include <ranges>

#include "alignment/narrowing.hpp"
#include "alignment/sweep.hpp"

namespace exactune::alignment {
namespace {

// More pieces have more corners to sweep, and narrow the band little further.
constexpr int kPiecesToLearnFrom = 10;
constexpr int kLeastCellsToNarrow = 10'000;

Integer floor_divide(const Integer& value, const Integer& positive) {
  return (value.sign() < 0 ? value - positive + 1 : value) / positive;
}

}  // namespace

Solver::Solver(const Task& task, std::vector<Row> forms, bool with_slopes, int lanes)
    : task_(task),
      forms_(std::move(forms)),
      lanes_(lanes),
      band_(whole_table(task)),
      tie_keys_(forms_.size()) {
  const int scored = task.scored_pairs();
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
  const int spaces = static_cast<int>(task_.a.size() + task_.b.size()) + 2;
  allow(spaces, std::array{kOpen, kOpen2});
  // Two end gaps and one that is tried, unless a falling slope or another piece reopens them.
  const bool falls = std::ranges::min(forms_[kEndOpen] | std::views::drop(1)).sign() < 0;
  allow(falls || task_.has_two_pieces ? spaces : 3, std::array{kEndOpen, kEndOpen2});
  allow(spaces, std::array{kExtend, kEndExtend, kExtend2, kEndExtend2});
  allow(task_.most_pairs(), std::views::iota(std::size_t{kFirstSubstitution}, forms_.size()));
  digits_.push_back({least, most - least + 1});

  for (std::size_t step = 0; step < forms_.size(); ++step) {
    tie_keys_[step] += slope(step) * objective_place_;
  }
  objective_place_ = objective_place_ * digits_.back().radix;
  if (objective_place_.bit_length() < kWordBits) {
    split_place_ = objective_place_;
    low_keys_ = tie_keys_;
  }
}

std::vector<LinearSolver::Solution> Solver::solve(std::span<const Row> points, Watch& watch) {
  while (keys_.size() < points.size()) keys_.emplace_back(forms_.size());
  const std::span<Row> keys = std::span(keys_).first(points.size());
  int bits = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    Row& own = keys[i];
    for (std::size_t step = 0; step < own.size(); ++step) own[step] = dot(forms_[step], points[i]);
    bits = std::max(bits, ((band_cost_bound(task_, own) + 1) * objective_place_).bit_length());
    for (std::size_t step = 0; step < own.size(); ++step) {
      own[step] = own[step] * objective_place_ + tie_keys_[step];
    }
  }
  std::vector<Integer> sums = least_keys(keys, bits, watch);
  std::vector<Solution> solutions;
  solutions.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) solutions.push_back(decode(sums[i], points[i]));
  return solutions;
}

void Solver::learn_from(const LowerEnvelope& envelope, Watch& watch) {
  if (has_learnt_ || std::ssize(envelope.pieces()) < kPiecesToLearnFrom) return;
  has_learnt_ = true;
  if (task_.is_local() || std::ssize(task_.a) * std::ssize(task_.b) < kLeastCellsToNarrow) return;
  band_ = narrowed_table(task_, forms_, envelope, lanes_, watch);
}

// Uses the narrowest arithmetic that holds sums of this many bits.
std::vector<Integer> Solver::least_keys(std::span<const Row> keys, int bits, Watch& watch) const {
  std::vector<Integer> sums;
  sums.reserve(keys.size());
  if (bits <= kWordBits) {
    std::vector<std::vector<std::int64_t>> sets(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      sets[i].reserve(forms_.size());
      for (const Integer& key : keys[i]) sets[i].push_back(key.to_int64());
    }
    for (const std::int64_t sum : least_sums(task_, band_, sets, lanes_, watch))
      sums.push_back(sum);
  } else if (bits - split_place_.bit_length() < kWordBits) {
    std::vector<std::vector<WideKey>> sets(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      for (std::size_t step = 0; step < forms_.size(); ++step) {
        const Integer& low = low_keys_[step];
        sets[i].push_back({((keys[i][step] - low) / split_place_).to_int64(), low.to_int64()});
      }
    }
    for (const auto [high, low] : least_sums(task_, band_, sets, lanes_, watch)) {
      sums.push_back(split_place_ * high + low);
    }
  } else {
    for (const Row& set : keys) sums.push_back(least_sum(task_, band_, set, watch));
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
  Solution solution{{}, -abs(std::exchange(totals[0], 0))};
  if (totals.size() == point.size()) {
    // The slopes and the objective at one point determine the offset.
    totals[0] = (key - dot(totals, point)) / point[0];
    solution.form = std::move(totals);
  }
  return solution;
}

}  // namespace exactune::alignment

#include "heuristic/line_scorer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/threads.hpp"

namespace exactune::heuristic {
namespace {

// The sums and slopes of this many candidates stay in the processor's cache.
constexpr std::size_t kCandidatesPerBlock = 1 << 14;
// Fewer blocks would not repay starting a thread.
constexpr std::size_t kBlocksPerThread = 8;
// `store` transposes this many rows at a time, which stay in the processor's cache.
constexpr std::size_t kRowsPerTile = 256;
// Rounding may leave this much of a denominator that is 0.
constexpr double kEmptyBottom = 1e-13;

// Takes, for each of two predicted classes, the weight of its right rows and of all its rows.
double correlation(TwoNumbers negative, TwoNumbers positive) {
  const double fn = negative[1] - negative[0], fp = positive[1] - positive[0];
  const double tn = negative[0], tp = positive[0];
  if (std::min({tp + fp, tp + fn, tn + fp, tn + fn}) <= kEmptyBottom) return 0;
  return (tp * tn - fp * fn) / std::sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn));
}

}  // namespace

void Tally::add(const Tally& other) {
  for (std::size_t i = 0; i < changes_.size(); ++i) changes_[i] += other.changes_[i];
}

Points Tally::scores() const {
  Points scores;
  std::vector<TwoNumbers> sums(ratios_);
  for (int point = 0; point < kPoints; ++point) {
    double total = 0;
    int counted = 0;
    for (int ratio = 0; ratio < ratios_; ++ratio) {
      // Entry 0 is the ratio's numerator at this point, and entry 1 its denominator.
      const TwoNumbers sum = sums[ratio] += changes_[point * ratios_ + ratio];
      if (sum[1] <= kEmptyBottom) continue;
      total += sum[0] / sum[1];
      ++counted;
    }
    scores[point] =
        is_a_correlation_ ? correlation(sums[0], sums[1]) : total / std::max(counted, 1);
  }
  return scores;
}

void LineScorer::store(const Table& features, const std::vector<std::size_t>& rows,
                       Interrupts& interrupts) {
  features_.resize(features.columns);
  for (std::vector<double>& feature : features_) feature.reserve(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += kRowsPerTile) {
    interrupts.poll();
    const std::size_t end = std::min(first + kRowsPerTile, rows.size());
    for (std::size_t column = 0; column < features.columns; ++column) {
      features_[column].resize(end);
      for (std::size_t candidate = first; candidate < end; ++candidate) {
        const double entry = features.row(rows[candidate])[column];
        features_[column][candidate] = std::isnan(entry) ? 0 : entry;
      }
    }
  }
  // Group the lists into blocks.
  for (std::size_t list = 1; list < starts_.size(); ++list) {
    const bool is_full = starts_[list] - starts_[blocks_.back()] >= kCandidatesPerBlock;
    if (is_full || list + 1 == starts_.size()) blocks_.push_back(list);
  }
}

double LineScorer::add_features(const std::vector<double>& factors, std::size_t first,
                                std::span<double> numbers) const {
  double work = 0;
  for (std::size_t column = 0; column < features_.size(); ++column) {
    const double factor = factors[column], *feature = features_[column].data() + first;
    if (factor == 0) continue;
    // `with_lanes` runs the body once, compiled for AVX2 if the processor has it.
    with_lanes([=](auto) {
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += factor * feature[i];
    });
    work += 0.2 * numbers.size();
  }
  return work;
}

Points LineScorer::scores(const Line& line, Cache& cache, int threads) const {
  // The first line starts from the origin 0, where a sum is only its tie break.
  if (cache.origin.empty()) {
    cache.origin.resize(parameters_);
    cache.sums = tie_breaks_;
    cache.of_requirements.assign(requirements_.size(), {});
  }
  // The cached sums are updated by the change of origin, which is 0 for most parameters.
  std::vector<double> shift(parameters_);
  std::ranges::transform(line.origin, cache.origin, shift.begin(), std::minus());
  cache.origin = line.origin;

  const std::size_t blocks = blocks_.size() - 1;
  threads = std::clamp<int>(blocks / kBlocksPerThread, 1, threads);
  cache.slopes.resize(threads);
  std::vector<Tally> tallies(blocks, Tally(settled_.ratios()));
  std::vector<double> work(blocks);
  Interrupts never([] {});
  share_tasks(blocks, threads, never, [&](std::size_t number, int thread, Interrupts&) {
    const std::size_t first = starts_[blocks_[number]], end = starts_[blocks_[number + 1]];
    const std::span sums(cache.sums.data() + first, end - first);
    std::vector<double>& slopes = cache.slopes[thread];
    slopes.assign(sums.size(), 0);
    work[number] = add_features(shift, first, sums) + add_features(line.direction, first, slopes);
    const Block block{blocks_[number], blocks_[number + 1], sums.data(), slopes.data()};
    work[number] += count(block, line, tallies[number]);
  });

  Tally whole = settled_;
  for (const Tally& tally : tallies) whole.add(tally);
  // The blocks' work, and about 50 ns for each ratio's scores.
  cache.work += std::accumulate(work.begin(), work.end(), 50.0 * whole.ratios());
  Points found = whole.scores();
  for (std::size_t number = 0; number < requirements_.size(); ++number) {
    const auto& [outcome, least, rate] = requirements_[number];
    const Points values = outcome->scores(line, cache.of_requirements[number], threads);
    cache.work += std::exchange(cache.of_requirements[number].work, 0);
    for (int point = 0; point < kPoints; ++point) {
      found[point] -= rate * std::max(least - values[point], 0.0);
    }
  }
  return found;
}

}  // namespace exactune::heuristic

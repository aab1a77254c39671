#include "classification/macro_f1_search.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace exactune::classification {
namespace {

// Far more than the rounding in one class's share of a sum, which is at most 1.
constexpr double kRoundingPerClass = 0x1p-42;

}  // namespace

MacroF1Search::MacroF1Search(const Metric& metric, const Statistics& settled,
                             const PrefixSums& surely, const PrefixSums& possibly,
                             const std::vector<Span>& spans)
    : metric_(metric), settled_(settled), surely_(surely), possibly_(possibly) {
  blocks_.push_back({{0, 0}});
  for (const Span& span : spans) blocks_.push_back({span});
  blocks_.push_back({{surely.last_place(), surely.last_place()}});
  for (const auto& own : blocks_) guess_.push_back(own.front().first);
}

bool MacroF1Search::halve() {
  bool has_halved = false;
  for (std::vector<Span>& own : blocks_) {
    std::vector<Span> halves;
    for (const auto& [first, last] : own) {
      const std::size_t middle = (first + last) / 2;
      halves.push_back({first, middle});
      if (middle < last) halves.push_back({middle + 1, last});
    }
    has_halved |= halves.size() > own.size();
    own = std::move(halves);
  }
  return has_halved;
}

std::size_t MacroF1Search::most_blocks() const {
  return std::ranges::max_element(blocks_, {}, &std::vector<Span>::size)->size();
}

std::pair<Count, Count> MacroF1Search::at_best(int label, const Span& lower,
                                               const Span& upper) const {
  const Count hits = possibly_.own(upper.last, label) - surely_.own(lower.first, label);
  const Count false_positives =
      std::max<Count>(surely_.others(upper.first, label) - possibly_.others(lower.last, label), 0);
  return {settled_.hits[label] + hits,
          settled_.positives[label] - settled_.hits[label] + false_positives};
}

// A bound on the excess of a class between cuts in two blocks. A class with no rows counts only if
// it is predicted.
double MacroF1Search::excess(int label, const Span& lower, const Span& upper, double level) const {
  if (lower.first > upper.last) return kNever;
  const auto [hits, false_positives] = at_best(label, lower, upper);
  const Count size = metric_.total(label) + hits + false_positives;
  return size == 0 ? 0 : 2 * static_cast<double>(hits) / static_cast<double>(size) - level;
}

double MacroF1Search::prune(double level, Interrupts& interrupts) {
  const int classes = metric_.classes();
  // For each cut and block, the greatest excess of the classes before it, and of those after it.
  std::vector<std::vector<double>> before, after;
  for (const auto& own : blocks_) before.emplace_back(own.size(), kNever);
  after = before;
  before.front()[0] = after.back()[0] = 0;
  const auto each_pair = [&](int label, auto relax) {
    for (std::size_t a = 0; a < blocks_[label].size(); ++a) {
      interrupts.poll();
      for (std::size_t b = 0; b < blocks_[label + 1].size(); ++b) {
        relax(a, b, excess(label, blocks_[label][a], blocks_[label + 1][b], level));
      }
    }
  };
  for (int label = 0; label < classes; ++label) {
    each_pair(label, [&](std::size_t a, std::size_t b, double own) {
      before[label + 1][b] = std::max(before[label + 1][b], before[label][a] + own);
    });
  }
  const double rounding = kRoundingPerClass * classes, most = before.back()[0] + rounding;
  for (int label = classes; label-- > 0;) {
    each_pair(label, [&](std::size_t a, std::size_t b, double own) {
      after[label][a] = std::max(after[label][a], after[label + 1][b] + own);
    });
  }
  for (int cut = 1; cut < classes; ++cut) {
    std::vector<Span> kept;
    double best = kNever;
    for (std::size_t block = 0; block < blocks_[cut].size(); ++block) {
      // The greatest sum of excesses with this cut in this block.
      const double through = before[cut][block] + after[cut][block];
      if (through + 2 * rounding >= 0) kept.push_back(blocks_[cut][block]);
      if (through > best) {
        best = through;
        guess_[cut] = (blocks_[cut][block].first + blocks_[cut][block].last) / 2;
      }
    }
    blocks_[cut] = std::move(kept);
  }
  // Put the guesses in rising order. The cuts' spans rise too, so each guess stays within its span.
  for (int cut = 1; cut < classes; ++cut) guess_[cut] = std::max(guess_[cut], guess_[cut - 1]);
  // The merit is the level plus the mean excess, and at least the present classes share that mean.
  return level + std::max(most, rounding) / metric_.present();
}

double MacroF1Search::merit_of_a_guess() const {
  Statistics statistics = settled_;
  for (int label = 0; label < metric_.classes(); ++label) {
    const std::size_t lower = guess_[label], upper = guess_[label + 1];
    const Count hits = std::max<Count>(surely_.own(upper, label) - possibly_.own(lower, label), 0);
    statistics.hits[label] += hits;
    statistics.positives[label] +=
        hits + possibly_.others(upper, label) - surely_.others(lower, label);
  }
  return as_double(metric_.merit(statistics));
}

std::vector<std::size_t> MacroF1Search::best_places(const Ratio& level,
                                                    Interrupts& interrupts) const {
  // By cut and block: the best sum over the classes below, and the previous cut's block in it.
  struct Step {
    Ratio sum;
    std::size_t from;
  };
  std::vector<std::vector<std::optional<Step>>> steps{{Step{}}};
  for (int label = 0; label < metric_.classes(); ++label) {
    auto& next = steps.emplace_back(blocks_[label + 1].size());
    for (std::size_t a = 0; a < blocks_[label].size(); ++a) {
      for (std::size_t b = 0; b < next.size() && steps[label][a]; ++b) {
        interrupts.poll();
        const Span &lower = blocks_[label][a], &upper = blocks_[label + 1][b];
        if (lower.first > upper.first) continue;
        const auto [hits, false_positives] = at_best(label, lower, upper);
        // The level of a class that has rows is the same for all cuts, and is left out.
        Ratio own{2 * hits, metric_.total(label) + hits + false_positives};
        if (metric_.total(label) == 0 && false_positives > 0) {
          own = {-level.numerator, level.denominator};
        }
        Ratio sum = sum_of(steps[label][a]->sum, own);
        if (!next[b] || order_of(sum, next[b]->sum) > 0) next[b] = Step{std::move(sum), a};
      }
    }
  }
  std::vector<std::size_t> places(metric_.classes() - 1);
  for (std::size_t cut = places.size(), block = 0; cut > 0; --cut) {
    block = steps[cut + 1][block]->from;
    places[cut - 1] = blocks_[cut][block].first;
  }
  return places;
}

}  // namespace exactune::classification

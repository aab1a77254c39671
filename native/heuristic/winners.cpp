#include "heuristic/winners.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <ranges>

namespace exactune::heuristic {
namespace {

// The fixed work of finding an example's winners at two points, in rough nanoseconds. Each
// candidate adds to it.
constexpr double kWorkPerCall = 2.5;

Tally tally_before_examples(const Payoffs& payoffs) {
  Tally tally(payoffs.bottoms.size(), payoffs.is_a_correlation);
  for (int ratio = 0; ratio < tally.ratios(); ++ratio) {
    tally.add(/*point=*/0, {ratio, /*top=*/0, payoffs.bottoms[ratio]}, /*weight=*/1);
  }
  return tally;
}

// The numbers from 0 up to `count`.
std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// A running argmax at two points at once: the greatest value so far, and the candidate that has it.
struct Leaders {
  static constexpr double kNone = -std::numeric_limits<double>::infinity();

  void offer(TwoNumbers values, std::int64_t candidate) {
    const TwoIndices is_ahead = values > greatest;
    greatest = is_ahead ? values : greatest;
    winners = is_ahead ? TwoIndices{candidate, candidate} : winners;
  }

  TwoNumbers greatest{kNone, kNone};
  TwoIndices winners{};
};

// Finds the few candidates of a long list that may win somewhere on a line: those whose highest sum
// there reaches the greatest of all lowest sums. Unlike a running argmax, this fills wide vectors.
class Shortlist {
 public:
  static constexpr std::size_t kLeastLength = 12;

  template <int Lanes>
  std::span<const std::uint32_t> of(const double* sums, const double* slopes, std::size_t first,
                                    std::size_t end, const Line& line) {
    using Numbers = VectorOf<double, Lanes>::Type;
    if (kept_.size() < end - first) kept_.resize(end - first), highs_.resize(end - first);
    Numbers floors = Numbers{} + Leaders::kNone;
    for (std::size_t next = first; next < end; next += Lanes) {
      // The last vector overlaps the one before it.
      const std::size_t at = std::min(next, end - Lanes);
      Numbers sum, slope;
      std::memcpy(&sum, sums + at, sizeof sum);
      std::memcpy(&slope, slopes + at, sizeof slope);
      const Numbers back = sum + line.distances.front() * slope;
      const Numbers forth = sum + line.distances.back() * slope;
      const Numbers low = back < forth ? back : forth, high = back > forth ? back : forth;
      floors = low > floors ? low : floors;
      std::memcpy(&highs_[at - first], &high, sizeof high);
    }
    double floor = floors[0];
    for (int lane = 1; lane < Lanes; ++lane) floor = std::max(floor, floors[lane]);
    std::size_t count = 0;
    for (std::size_t i = 0; i < end - first; ++i) {
      // Every candidate is written, and a hopeless one overwritten, which avoids a branch.
      kept_[count] = first + i;
      count += !(highs_[i] < floor);
    }
    return std::span(kept_).first(count);
  }

 private:
  std::vector<double> highs_;
  std::vector<std::uint32_t> kept_;
};

// Lists the rows from `first` up to `end` that may win. The leader is the row with the greatest
// total, and a row that loses to it in every feature is left out. That holds only if no
// weight is negative.
void find_contenders(const Table& features, std::size_t first, std::size_t end, bool has_signs,
                     std::vector<std::size_t>& contenders) {
  std::size_t leader = first;
  double greatest = Leaders::kNone;
  for (std::size_t row = first; row < end; ++row) {
    const double total = std::accumulate(features.row(row).begin(), features.row(row).end(), 0.0);
    if (total > greatest) std::tie(greatest, leader) = std::pair(total, row);
  }
  contenders.clear();
  for (std::size_t row = first; row < end; ++row) {
    // Ties go to the earlier row.
    const auto loses = [&](double own, double other) {
      return row > leader ? own <= other : own < other;
    };
    if (has_signs || !std::ranges::equal(features.row(row), features.row(leader), loses)) {
      contenders.push_back(row);
    }
  }
}

}  // namespace

FirstPlace::FirstPlace(const Table& features, std::span<const std::int64_t> starts,
                       const Payoffs& payoffs, double tie, bool has_signs, Interrupts& interrupts)
    : LineScorer(features.columns, tally_before_examples(payoffs)), outcomes_(payoffs.outcomes) {
  // Lists of one length are kept together, so that the processor foresees where each loop ends.
  struct Group {
    std::vector<std::size_t> lists, rows;
  };
  std::vector<Group> by_length;
  std::vector<std::size_t> contenders, rows;
  for (std::size_t list = 0; list + 1 < starts.size(); ++list) {
    interrupts.poll();
    find_contenders(features, starts[list], starts[list + 1], has_signs, contenders);
    if (contenders.size() == 1) {
      const std::size_t outcome = payoffs.firsts[list] + contenders.front() - starts[list];
      // The winner is the same in every setting, so the list is counted once and not stored.
      settled_.add(/*point=*/0, outcomes_[outcome], payoffs.shares[list]);
      continue;
    }
    by_length.resize(std::max(by_length.size(), contenders.size() + 1));
    Group& group = by_length[contenders.size()];
    group.lists.push_back(list);
    group.rows.insert(group.rows.end(), contenders.begin(), contenders.end());
  }
  for (std::size_t length = 0; length < by_length.size(); ++length) {
    auto row = by_length[length].rows.begin();
    for (const std::size_t list : by_length[length].lists) {
      for (std::size_t place = 0; place < length; ++place, ++row) {
        rows.push_back(*row);
        outcome_of_.push_back(payoffs.firsts[list] + *row - starts[list]);
        tie_breaks_.push_back(-tie * place);
      }
      starts_.push_back(rows.size());
      shares_.push_back(payoffs.shares[list]);
    }
  }
  store(features, rows, interrupts);
}

double FirstPlace::count(const Block& block, const Line& line, Tally& tally) const {
  // `with_lanes` runs the body once, compiled for AVX2 if the processor has it. `add_winners` calls
  // `winners_at` at the line's ends, and then bisects for the points at which the winner changes.
  return with_lanes([&](auto lanes) {
    const std::size_t base = starts_[block.first];
    const auto outcome_of = [&](std::int64_t i) { return outcomes_[outcome_of_[base + i]]; };
    double work = 0;
    const auto add_list = [&](std::size_t list, auto candidates) {
      const auto winners_at = [&](int one, int other) {
        const TwoNumbers distances{line.distances[one], line.distances[other]};
        Leaders leaders;
        for (const std::size_t i : candidates) {
          leaders.offer(block.sums[i] + distances * block.slopes[i], i);
        }
        return leaders.winners;
      };
      const int calls = tally.add_winners(shares_[list], winners_at, outcome_of);
      work += calls * (kWorkPerCall + 0.6 * candidates.size());
    };
    Shortlist shortlist;
    for (std::size_t list = block.first; list < block.end; ++list) {
      const std::size_t first = starts_[list] - base, end = starts_[list + 1] - base;
      if (end - first < Shortlist::kLeastLength) {
        add_list(list, std::views::iota(first, end));
      } else {
        add_list(list, shortlist.of<lanes>(block.sums, block.slopes, first, end, line));
        work += 15 + 0.6 * (end - first);
      }
    }
    return work;
  });
}

WeightedClasses::WeightedClasses(const Table& scores, Payoffs payoffs, double tie,
                                 Interrupts& interrupts)
    : LineScorer(scores.columns, tally_before_examples(payoffs)),
      ranked_(scores.columns),
      payoffs_(std::move(payoffs)),
      tie_(tie) {
  for (std::vector<ClassScore>& of_rank : ranked_) of_rank.reserve(scores.rows);
  std::vector<ClassScore> own(scores.columns);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    interrupts.poll();
    for (std::int64_t label = 0; label < std::ssize(own); ++label) {
      own[label] = {scores.row(row)[label], label};
    }
    std::ranges::sort(own, [](const ClassScore& a, const ClassScore& b) {
      return a.score != b.score ? a.score > b.score : a.label < b.label;
    });
    for (std::size_t rank = 0; rank < own.size(); ++rank) ranked_[rank].push_back(own[rank]);
  }
  // One product per class is quicker to work out than to keep. So the base class gets no features,
  // and one dummy candidate per row, from which it forms the blocks.
  starts_ = numbers_below(scores.rows + 1);
  tie_breaks_.resize(scores.rows);
  store({}, {}, interrupts);
}

double WeightedClasses::count(const Block& block, const Line& line, Tally& tally) const {
  // The greatest weight of any class anywhere on the line.
  double heaviest = 0;
  for (std::size_t label = 0; label < ranked_.size(); ++label) {
    for (const double distance : {line.distances.front(), line.distances.back()}) {
      heaviest = std::max(heaviest, line.origin[label] + distance * line.direction[label]);
    }
  }
  return with_lanes([&](auto) {
    std::size_t calls = 0, offers = 0;
    for (std::size_t row = block.first; row < block.end; ++row) {
      const auto winners_at = [&](int one, int other) {
        const TwoNumbers distances{line.distances[one], line.distances[other]};
        Leaders leaders;
        for (const std::vector<ClassScore>& of_rank : ranked_) {
          const auto [score, label] = of_rank[row];
          const double to_beat = std::min(leaders.greatest[0], leaders.greatest[1]);
          // The later classes have lower scores, so none can win even with the greatest weight.
          if (to_beat > 0 && score * heaviest < to_beat) break;
          const TwoNumbers weights = line.origin[label] + distances * line.direction[label];
          leaders.offer(score * weights - tie_ * label, label);
          ++offers;
        }
        return leaders.winners;
      };
      calls += tally.add_winners(payoffs_.shares[row], winners_at, [&](std::int64_t label) {
        return payoffs_.outcomes[payoffs_.firsts[row] + label];
      });
    }
    // Each rank is an array of its own, and reading dozens of arrays at once is slower.
    const double work_per_offer = ranked_.size() > 16 ? 5 : 1.5;
    return 2 * kWorkPerCall * calls + work_per_offer * offers;
  });
}

CutSums::CutSums(const Table& features, int cuts, Payoffs payoffs, std::vector<double> offsets,
                 Interrupts& interrupts)
    : LineScorer(features.columns + cuts, tally_before_examples(payoffs)),
      cuts_(cuts),
      payoffs_(std::move(payoffs)) {
  starts_ = numbers_below(features.rows + 1);
  tie_breaks_ = std::move(offsets);
  store(features, numbers_below(features.rows), interrupts);
}

double CutSums::count(const Block& block, const Line& line, Tally& tally) const {
  // Each cut's value at each point of the line.
  std::vector<Points> cuts;
  for (std::size_t parameter = parameters() - cuts_; parameter < parameters(); ++parameter) {
    std::ranges::transform(line.distances, cuts.emplace_back().begin(), [&](double distance) {
      return line.origin[parameter] + distance * line.direction[parameter];
    });
  }
  return with_lanes([&](auto) {
    std::size_t calls = 0;
    for (std::size_t row = block.first, i = 0; row < block.end; ++row, ++i) {
      const auto classes_at = [&](int one, int other) {
        const TwoNumbers distances{line.distances[one], line.distances[other]};
        const TwoNumbers sums = block.sums[i] + distances * block.slopes[i];
        TwoIndices reached{};
        // A SIMD comparison that holds gives -1.
        for (const Points& cut : cuts) reached -= sums >= TwoNumbers{cut[one], cut[other]};
        return reached;
      };
      calls += tally.add_winners(payoffs_.shares[row], classes_at, [&](std::int64_t label) {
        return payoffs_.outcomes[payoffs_.firsts[row] + label];
      });
    }
    return calls * (kWorkPerCall + 0.3 * cuts_);
  });
}

}  // namespace exactune::heuristic

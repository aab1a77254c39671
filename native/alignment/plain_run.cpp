#include "alignment/plain_run.hpp"

#include <algorithm>
#include <memory>

namespace exactune::alignment {
namespace {

// What a cell of the table remembers: its best last column, and whether its gaps go on further
// back.
enum Trace : std::uint8_t {
  kStart,
  kBoth,
  kOnlyA,
  kOnlyB,
  kLastMask = 3,
  kAGoesOn = 4,
  kBGoesOn = 8
};

// A key is the cost times `scale`, plus or minus the pairs recovered.
template <class Key>
class Table {
 public:
  Table(const Task& task, std::vector<Key> costs)
      : task_(task),
        costs_(std::move(costs)),
        rows_(static_cast<int>(task.a.size())),
        columns_(static_cast<int>(task.b.size())),
        traces_(std::make_unique_for_overwrite<std::uint8_t[]>(index(rows_ + 1, 0))),
        best_(columns_ + 1),
        only_a_(columns_ + 1) {}

  Alignment solve(Watch& watch) {
    for (int i = 0; i <= rows_; ++i) {
      watch.tick();
      fill_row(i);
    }
    return task_.is_local ? trace_back(local_end_a_, local_end_b_) : trace_back(rows_, columns_);
  }

 private:
  std::size_t index(int i, int j) const { return std::size_t(i) * (columns_ + 1) + j; }

  // Moves `gap` on by one space, from a cell whose best key is `before`. Says if the gap goes on.
  bool advance(Key& gap, bool exists, const Key& before, bool at_end) const {
    const Key opened = before + costs_[at_end ? kEndOpen : kOpen];
    const bool goes_on = exists && gap <= opened;
    gap = (goes_on ? gap : opened) + costs_[at_end ? kEndExtend : kExtend];
    return goes_on;
  }

  void fill_row(int i) {
    std::uint8_t* traces = &traces_[index(i, 0)];
    Key diagonal{};
    Key only_b{};
    for (int j = 0; j <= columns_; ++j) {
      Key best{};
      int last = kStart;
      int flags = 0;
      const auto consider = [&](const Key& key, Trace column) {
        const bool wins = key < best || (last == kStart && !task_.is_local);
        best = wins ? key : best;
        last = wins ? int{column} : last;
      };
      if (i > 0 && j > 0) {
        const int recovered = task_.partners[i - 1] == j - 1 ? task_.recovery_sign() : 0;
        const int step = task_.substitutions[task_.a[i - 1]][task_.b[j - 1]];
        consider(diagonal + costs_[step] + recovered, kBoth);
      }
      if (i > 0) {
        flags |= advance(only_a_[j], i > 1, best_[j], j == 0 || j == columns_) * kAGoesOn;
        consider(only_a_[j], kOnlyA);
      }
      if (j > 0) {
        flags |= advance(only_b, j > 1, best_[j - 1], i == 0 || i == rows_) * kBGoesOn;
        consider(only_b, kOnlyB);
      }
      if (task_.is_local && best < local_best_) {
        local_best_ = best;
        local_end_a_ = i;
        local_end_b_ = j;
      }
      traces[j] = static_cast<std::uint8_t>(last | flags);
      diagonal = std::exchange(best_[j], best);
    }
  }

  Alignment trace_back(int i, int j) const {
    Alignment alignment;
    for (int last = traces_[index(i, j)] & kLastMask; last != kStart;) {
      const int trace = traces_[index(i, j)];
      alignment.columns += " MAB"[last];
      i -= last != kOnlyB;
      j -= last != kOnlyA;
      alignment.recovered += last == kBoth && task_.partners[i] == j;
      const bool goes_on = last != kBoth && trace & (last == kOnlyA ? kAGoesOn : kBGoesOn);
      if (!goes_on) last = traces_[index(i, j)] & kLastMask;
    }
    std::ranges::reverse(alignment.columns);
    alignment.start_a = i;
    alignment.start_b = j;
    return alignment;
  }

  const Task& task_;
  std::vector<Key> costs_;
  int rows_;
  int columns_;
  std::unique_ptr<std::uint8_t[]> traces_;
  std::vector<Key> best_;
  std::vector<Key> only_a_;
  Key local_best_{};
  int local_end_a_ = 0;
  int local_end_b_ = 0;
};

template <class Key>
Alignment align_narrow(const Task& task, const Row& keys, Watch& watch) {
  std::vector<Key> narrow;
  for (const Integer& key : keys) narrow.push_back(static_cast<Key>(key.to_int128()));
  return Table<Key>(task, std::move(narrow)).solve(watch);
}

}  // namespace

Alignment align(const Task& task, const Row& costs, Watch& watch) {
  const Integer scale = task.most_pairs() + 1;
  Row keys;
  for (const Integer& cost : costs) keys.push_back(cost * scale);
  const int bits = (cost_bound(task, keys) + scale).bit_length();
  if (bits < 63) return align_narrow<std::int64_t>(task, keys, watch);
  if (bits < 127) return align_narrow<Int128>(task, keys, watch);
  return Table<Integer>(task, std::move(keys)).solve(watch);
}

}  // namespace exactune::alignment

#include "alignment/plain_run.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

namespace exactune::alignment {
namespace {

// The byte that each cell (i, j) of the table keeps for the traceback:
//   bits 0-1   the last column of the best alignment that ends here: none (kStart), a letter of
//              both sequences, or a letter of one alone
//   bit 2      whether that column's gap is paid by the second piece of the gap cost
//   bits 3-4   for each piece, whether the best run of letters of a alone goes on further back
//   bits 5-6   the same for b
enum Trace : std::uint8_t {
  kStart,
  kBoth,
  kOnlyA,
  kOnlyB,
  kColumnMask = 3,
  kSecondPiece = 4,
  kLastMask = 7,
  kAGoesOn = 8,
  kBGoesOn = 32
};

// Gotoh's dynamic program, row by row. Cell (i, j) aligns i letters of a with j letters of b. It
// minimises a key, which is cost * (most_pairs + 1), plus or minus the pairs recovered. A gap pays
// the least of `kPieces` affine pieces.
template <class Key, int kPieces, bool kTraces>
class Table {
 public:
  Table(const Task& task, std::vector<Key> costs)
      : task_(task),
        costs_(std::move(costs)),
        rows_(static_cast<int>(task.a.size())),
        columns_(static_cast<int>(task.b.size())),
        traces_(std::make_unique_for_overwrite<std::uint8_t[]>(index(kTraces ? rows_ + 1 : 1, 0))),
        best_(columns_ + 1),
        only_a_(columns_ + 1) {}

  // Returns the alignment or, without traces, the pairs that it recovers.
  auto solve(Interrupts& interrupts) {
    fill_first_row();
    for (int i = 1; i <= rows_; ++i) {
      interrupts.poll();
      task_.is_local() ? fill_row<true>(i) : fill_row<false>(i);
    }
    if constexpr (kTraces) {
      return task_.is_local() ? trace_back(local_end_a_, local_end_b_)
                              : trace_back(rows_, columns_);
    } else {
      return recovered_in(task_.is_local() ? local_best_ : best_.back());
    }
  }

 private:
  using ByPiece = std::array<Key, kPieces>;

  std::size_t index(int i, int j) const { return std::size_t(i) * (columns_ + 1) + j; }

  // The keys of opening a gap and of each of its spaces.
  struct Gap {
    ByPiece open;
    ByPiece extend;

    // Keys that stand for no gap at a cell whose best key is `best`. They are dearer than opening a
    // new gap, so `advance` never extends them.
    ByPiece none_after(const Key& best) const {
      ByPiece keys;
      for (int piece = 0; piece < kPieces; ++piece) keys[piece] = best + open[piece] + 1;
      return keys;
    }

    // Moves the keys on by one space, from a cell whose best key is `before`. Returns a bit for
    // each piece in which the gap goes on.
    int advance(ByPiece& keys, const Key& before) const {
      const auto goes_on = [&](int piece) {
        const Key opened = before + open[piece];
        const bool is_cheaper = keys[piece] <= opened;
        keys[piece] = std::min(keys[piece], opened) + extend[piece];
        return int{is_cheaper};
      };
      if constexpr (kPieces == 1) return goes_on(0);
      return goes_on(0) | (goes_on(kPieces - 1) << 1);
    }
  };

  static const Key& best_of(const ByPiece& keys) { return std::min(keys.front(), keys.back()); }
  // The trace's bit for the cheaper piece.
  static int piece_of(const ByPiece& keys) { return (keys.back() < keys.front()) * kSecondPiece; }

  // The keys of an inner gap, or of an end gap, which lies before or after all letters of its row.
  Gap gap(bool at_end) const {
    Gap made;
    for (int piece = 0; piece < kPieces; ++piece) {
      made.open[piece] = costs_[opening(piece, at_end)];
      made.extend[piece] = costs_[opening(piece, at_end) + 1];
    }
    return made;
  }

  // The gap costs for the letters of b that follow `i` letters of a.
  Gap across_in(int i) const {
    const bool at_end = i == 0 || i == rows_;
    return at_end && task_.mode == Mode::kGlocal ? Gap{} : gap(at_end);
  }

  // A local alignment starts anywhere on the edges, since a gap would only add to its cost.
  void fill_first_row() {
    const Gap across = across_in(0);
    traces_[0] = kStart;
    only_a_[0] = gap(true).none_after(best_[0]);
    ByPiece only_b = across.none_after(best_[0]);
    for (int j = 1; j <= columns_; ++j) {
      const int goes_on = across.advance(only_b, best_[j - 1]);
      if (!task_.is_local()) best_[j] = best_of(only_b);
      traces_[j] = task_.is_local() ? kStart : kOnlyB | piece_of(only_b) | goes_on * kBGoesOn;
      only_a_[j] = gap(j == columns_).none_after(best_[j]);
    }
  }

  // Members are copied to locals, since the compiler must assume that writing a trace overwrites
  // any member.
  template <bool kLocal>
  void fill_row(int i) {
    std::uint8_t* const traces = &traces_[index(kTraces ? i : 0, 0)];
    Key* const above = best_.data();
    ByPiece* const only_a = only_a_.data();
    const Key* const costs = costs_.data();
    const std::uint16_t* const steps = task_.substitutions[task_.a[i - 1]].data();
    const std::uint8_t* const letters = task_.b.data();
    const int partner = task_.partners[i - 1];
    const int recovery = task_.recovery_sign();
    const Gap across = across_in(i);

    Key diagonal = above[0];
    const int goes_on = gap(true).advance(only_a[0], above[0]);
    Key best = above[0] = kLocal ? Key{} : best_of(only_a[0]);
    traces[0] = kLocal ? kStart : kOnlyA | piece_of(only_a[0]) | goes_on * kAGoesOn;
    ByPiece only_b = across.none_after(best);

    // `above` holds this row left of column j, and the row before from j on. `best` enters as the
    // key of the cell to the left.
    const auto fill_cell = [&](int j, const Gap downward) {
      const int a_goes_on = downward.advance(only_a[j], above[j]);
      const int b_goes_on = across.advance(only_b, best);
      best = diagonal + costs[steps[letters[j - 1]]] + (partner == j - 1) * recovery;
      // A tie goes to kBoth, then to kOnlyA. Arithmetic chooses, since branches would be
      // mispredicted: kOnlyA is kBoth + 1, and kOnlyB has the bits of both.
      int last = kBoth + (best_of(only_a[j]) < best);
      best = std::min(best, best_of(only_a[j]));
      last |= (best_of(only_b) < best) * kOnlyB;
      best = std::min(best, best_of(only_b));
      if constexpr (kPieces == 2) {
        last |= (last == kOnlyA) * piece_of(only_a[j]) | (last == kOnlyB) * piece_of(only_b);
      }
      if (kLocal) {
        // A local alignment starts afresh (kStart is 0) unless the key is negative.
        last *= best < Key{};
        best = std::min(best, Key{});
        if (best < local_best_) {
          local_best_ = best;
          local_end_a_ = i;
          local_end_b_ = j;
        }
      }
      if (kTraces)
        traces[j] = static_cast<std::uint8_t>(last | a_goes_on * kAGoesOn | b_goes_on * kBGoesOn);
      diagonal = std::exchange(above[j], best);
    };
    const Gap inner = gap(false);
    for (int j = 1, last = columns_; j < last; ++j) fill_cell(j, inner);
    if (columns_ > 0) fill_cell(columns_, gap(true));
  }

  // The pairs recovered are (key * recovery sign) modulo the scale.
  int recovered_in(const Integer& key) const {
    const Integer scale = task_.most_pairs() + 1;
    const Integer plus_recovered = key * task_.recovery_sign();
    const Integer rest = plus_recovered - plus_recovered / scale * scale;
    return static_cast<int>((rest.sign() < 0 ? rest + scale : rest).to_int64());
  }

  // Follows the traces back from cell (i, j). `last` is bits 0-2 of a trace, and stays the same for
  // the length of a gap.
  Alignment trace_back(int i, int j) const {
    Alignment alignment;
    for (int last = traces_[index(i, j)] & kLastMask; last != kStart;) {
      const int trace = traces_[index(i, j)];
      const int column = last & kColumnMask;
      alignment.columns += " MAB"[column];
      i -= column != kOnlyB;
      j -= column != kOnlyA;
      // The bit that says whether this gap goes on further back. The second piece has the higher
      // bit.
      const int goes_on = (column == kOnlyA ? kAGoesOn : kBGoesOn) << (last / kSecondPiece);
      if (column == kBoth || !(trace & goes_on)) last = traces_[index(i, j)] & kLastMask;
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
  // For each column of the latest row: the best key, and the best that ends in a letter of a alone.
  std::vector<Key> best_;
  std::vector<ByPiece> only_a_;
  // The best key in any cell so far, and that cell, where a local alignment ends.
  Key local_best_{};
  int local_end_a_ = 0;
  int local_end_b_ = 0;
};

template <bool kTraces, class Key>
auto fill(const Task& task, std::vector<Key> keys, Interrupts& interrupts) {
  return task.has_two_pieces ? Table<Key, 2, kTraces>(task, std::move(keys)).solve(interrupts)
                             : Table<Key, 1, kTraces>(task, std::move(keys)).solve(interrupts);
}

template <class Key>
std::vector<Key> narrowed(const Row& keys) {
  std::vector<Key> narrow;
  for (const Integer& key : keys) narrow.push_back(static_cast<Key>(key.to_int128()));
  return narrow;
}

// Turns the costs into keys, and fills the table in the narrowest type that holds their sums.
template <bool kTraces>
auto solve(const Task& task, const Row& costs, Interrupts& interrupts) {
  const Integer scale = task.most_pairs() + 1;
  Row keys;
  for (const Integer& cost : costs) keys.push_back(cost * scale);
  const int bits = (cost_bound(task, keys) + scale).bit_length();
  if (bits < 63) return fill<kTraces>(task, narrowed<std::int64_t>(keys), interrupts);
  if (bits < 127) return fill<kTraces>(task, narrowed<Int128>(keys), interrupts);
  return fill<kTraces>(task, std::move(keys), interrupts);
}

}  // namespace

Alignment align(const Task& task, const Row& costs, Interrupts& interrupts) {
  return solve<true>(task, costs, interrupts);
}

int recovered(const Task& task, const Row& costs, Interrupts& interrupts) {
  return solve<false>(task, costs, interrupts);
}

}  // namespace exactune::alignment

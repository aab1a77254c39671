#include "alignment/sweep.hpp"

#include <array>
#include <stdexcept>

#include "alignment/lanes.hpp"

namespace exactune::alignment {
namespace {

// Gotoh's dynamic program without traceback, which keeps one row of the table. Rows follow the
// letters of a, and columns those of b. `Keys` holds a key in each lane, and `origin` is the empty
// sum. A gap costs the least of `kPieces` affine pieces.
template <class Keys, bool kLocal, int kPieces>
class Sweep {
 public:
  Sweep(const Task& task, std::vector<Keys> keys, const Keys& origin)
      : task_(task),
        keys_(std::move(keys)),
        inner_(gap(false)),
        end_(gap(true)),
        overhang_(task.mode == Mode::kGlocal ? Gap{} : end_),
        origin_(origin),
        overall_(origin),
        row_(task.b.size() + 1, {origin, opened(origin, end_)}) {}

  // Computes the next block of rows.
  void advance(const Block& block) {
    widen(block.last_column);
    first_column_ = block.first_column;
    // Several rows go at once, since within one row each cell must wait for the gap from its left.
    int rows = block.rows;
    for (; kRegistersHoldFourRows && rows >= 4; rows -= 4) {
      const std::array at{start_row(), start_row(), start_row(), start_row()};
      run_rows(at[0], at[1], at[2], at[3]);
    }
    for (int pair = 0; pair < rows / 2; ++pair) {
      Cursor upper = start_row();
      Cursor lower = start_row();
      run_rows(upper, lower);
    }
    if (block.rows % 2 == 1) run_rows(start_row());
  }

  // The least sum at a column of the latest row.
  const Keys& best(int column) const { return row_[column].best; }
  const Keys& result() const { return kLocal ? overall_ : row_.back().best; }

 private:
  using ByPiece = std::array<Keys, kPieces>;

  // Keys of this kind are one AVX-512 register, of which there are 32.
  static constexpr bool kRegistersHoldFourRows =
      alignof(Keys) == 64 && sizeof(Keys) == 64 && kPieces == 1;

  // The keys of a gap's first space and of each further one.
  struct Gap {
    ByPiece first;
    ByPiece next;
  };

  struct Cell {
    Keys best;
    // The best ways to reach the cell below by a gap.
    ByPiece down;
  };

  // The state of one row as it moves through the columns.
  struct Cursor {
    // The kind of step that pairs the row's letter with each letter.
    const std::uint16_t* steps;
    // The position in b of the letter's true partner, or -1.
    std::ptrdiff_t partner;
    // The keys of a gap along this row.
    Gap across;
    // The best sum above and left of the next cell, and the best ways to reach that cell by a gap.
    Keys diagonal;
    ByPiece right;
  };

  // No loop, so that the pieces stay in registers at any level of optimisation.
  static ByPiece by_piece(auto key_of) {
    if constexpr (kPieces == 1) {
      return {key_of(0)};
    } else {
      return {key_of(0), key_of(1)};
    }
  }

  static Keys best_of(const ByPiece& keys) {
    return kPieces == 1 ? keys.front() : least(keys.front(), keys.back());
  }

  static ByPiece opened(const Keys& before, const Gap& gap) {
    return by_piece([&](int piece) { return before + gap.first[piece]; });
  }

  static ByPiece extended(const ByPiece& keys, const Gap& gap) {
    return by_piece([&](int piece) { return keys[piece] + gap.next[piece]; });
  }

  static ByPiece extended_or_opened(const ByPiece& keys, const Keys& before, const Gap& gap) {
    return by_piece(
        [&](int piece) { return least(keys[piece] + gap.next[piece], before + gap.first[piece]); });
  }

  Gap gap(bool at_end) const {
    const auto next = by_piece([&](int piece) { return keys_[opening(piece, at_end) + 1]; });
    return {by_piece([&](int piece) { return keys_[opening(piece, at_end)] + next[piece]; }), next};
  }

  // The keys of a gap that runs down a column. In the outer two columns it is an end gap.
  const Gap& downward_in(int column) const {
    return column == 0 || column == std::ssize(task_.b) ? end_ : inner_;
  }

  // Extends the latest row to a block's last column. Only a gap along the row reaches the new
  // cells.
  void widen(int last_column) {
    const Gap& across = rows_done_ == 0 ? overhang_ : inner_;
    ByPiece right = opened(row_[last_column_].best, across);
    for (int j = last_column_ + 1; j <= last_column; ++j) {
      if (!kLocal) row_[j].best = best_of(right);
      row_[j].down = opened(row_[j].best, downward_in(j));
      right = extended(right, across);
    }
    last_column_ = last_column;
  }

  // Computes the next row's first cell, which is entered only from above.
  Cursor start_row() {
    const std::size_t i = rows_done_++;
    const Gap& across = rows_done_ == task_.a.size() ? overhang_ : inner_;
    Cell& cell = row_[first_column_];
    const Keys diagonal = cell.best;
    cell.best = kLocal ? origin_ : best_of(cell.down);
    cell.down = extended(cell.down, downward_in(first_column_));
    const std::uint16_t* steps = task_.substitutions[task_.a[i]].data();
    return {steps, task_.partners[i], across, diagonal, opened(cell.best, across)};
  }

  // Moves consecutive rows through the block's columns together, the upper one first in each
  // column.
  void run_rows(std::same_as<Cursor> auto... cursors) {
    const Keys* keys = keys_.data();
    const std::uint8_t* letters = task_.b.data();
    Cell* cells = row_.data() + 1;
    const Keys origin = origin_;
    Keys overall = overall_;

    const auto step = [&](Cursor& at, Cell& cell, std::uint8_t letter, const Gap& downward) {
      // The best way into the cell other than from the left.
      Keys other = least(at.diagonal + keys[at.steps[letter]], best_of(cell.down));
      if (kLocal) other = least(other, origin);
      const Keys best = least(other, best_of(at.right));
      if (kLocal) overall = least(overall, best);
      // Reopening a gap never pays, so `right` need not wait for `best`.
      at.right = extended_or_opened(at.right, other, at.across);
      at.diagonal = cell.best;
      cell.best = best;
      cell.down = extended_or_opened(cell.down, best, downward);
    };
    // The columns go in stretches, so that the inner loop tests nothing. A new stretch starts at
    // each row's true partner, where the diagonal step recovers a pair, and at the last column,
    // whose gaps are end gaps. Here j is a position in b, and `cells[j]` is column j + 1.
    const std::ptrdiff_t last = std::ssize(task_.b) - 1;
    const std::ptrdiff_t stop = last_column_;
    for (std::ptrdiff_t j = first_column_; j < stop;) {
      ((cursors.diagonal = cursors.diagonal + task_.recovery_sign() * (cursors.partner == j)), ...);
      const Gap downward = j == last ? end_ : inner_;
      const std::ptrdiff_t end =
          j == last ? j + 1
                    : std::min({last, stop, (cursors.partner > j ? cursors.partner : last)...});
      for (; j < end; ++j) {
        Cell cell = cells[j];
        (step(cursors, cell, letters[j], downward), ...);
        cells[j] = cell;
      }
    }
    overall_ = overall;
  }

  const Task& task_;
  // The keys by kind of step, and those of inner gaps and end gaps.
  std::vector<Keys> keys_;
  Gap inner_;
  Gap end_;
  // The gap costs for the letters of b before the first and after the last letter of a.
  Gap overhang_;
  Keys origin_;
  // The least sum in any cell so far, which is the result of a local alignment.
  Keys overall_;
  std::vector<Cell> row_;
  std::size_t rows_done_ = 0;
  // The columns of the present block, with both ends included.
  int first_column_ = 0;
  int last_column_ = 0;
};

// Under the address sanitizer, inlining each sweep whole would take minutes to compile. Such a
// build runs the same lanes with the plain instruction set.
#if defined(__SANITIZE_ADDRESS__)
template <int kLanes>
using SweepTarget = Target<1>;
#else
template <int kLanes>
using SweepTarget = Target<kLanes>;
#endif

// One step of a sweep. A lambda's type would depend on its caller, and be compiled once for each.
template <class AnySweep>
struct NextBlock {
  AnySweep& sweep;
  const Block& block;

  void operator()() const { sweep.advance(block); }
};

// Runs a sweep over the band, and calls `after_block` with it after each block.
template <int kLanes, class Keys>
Keys run(const Task& task, const Band& band, std::vector<Keys> keys, const Keys& origin,
         Interrupts& interrupts, auto after_block) {
  const auto finish = [&](auto sweep) {
    for (std::size_t i = 0; i < band.size(); ++i) {
      if (kLanes == 1 || i % 4 == 0) interrupts.poll();
      // `Target` compiles the step for the instruction set that has `kLanes` lanes.
      SweepTarget<kLanes>::run(NextBlock<decltype(sweep)>{sweep, band[i]});
      after_block(sweep, band[i]);
    }
    return sweep.result();
  };
  if (task.has_two_pieces) {
    return task.is_local() ? finish(Sweep<Keys, true, 2>(task, std::move(keys), origin))
                           : finish(Sweep<Keys, false, 2>(task, std::move(keys), origin));
  }
  return task.is_local() ? finish(Sweep<Keys, true, 1>(task, std::move(keys), origin))
                         : finish(Sweep<Keys, false, 1>(task, std::move(keys), origin));
}

constexpr auto kDoNothing = [](const auto&, const Block&) {};

// Puts each set of keys into a lane, sweeps, and returns each lane's least sum.
template <int kLanes, class Key>
std::vector<Key> run_in_lanes(const Task& task, const Band& band,
                              std::span<const std::vector<Key>> sets, Interrupts& interrupts,
                              auto after_block) {
  std::vector<Lanes<Key, kLanes>> keys(sets.front().size());
  for (int lane = 0; lane < std::ssize(sets); ++lane) {
    for (std::size_t step = 0; step < keys.size(); ++step) keys[step].set(lane, sets[lane][step]);
  }
  const auto sums = run<kLanes>(task, band, std::move(keys), Lanes<Key, kLanes>::origin(),
                                interrupts, after_block);
  std::vector<Key> results;
  results.reserve(sets.size());
  for (int lane = 0; lane < std::ssize(sets); ++lane) results.push_back(sums.sum(lane));
  return results;
}

// Turns `lanes` into a compile-time constant.
template <class Key>
std::vector<Key> dispatch(const Task& task, const Band& band,
                          std::span<const std::vector<Key>> sets, int lanes, Interrupts& interrupts,
                          auto after_block) {
  if (std::ssize(sets) > keys_in<Key>(lanes))
    throw std::logic_error("more sets of keys than lanes");
  if (lanes == 8) return run_in_lanes<8>(task, band, sets, interrupts, after_block);
  if (lanes == 4) return run_in_lanes<4>(task, band, sets, interrupts, after_block);
  return run_in_lanes<2>(task, band, sets, interrupts, after_block);
}

}  // namespace

std::vector<std::int32_t> least_sums(const Task& task, const Band& band,
                                     std::span<const std::vector<std::int32_t>> sets, int lanes,
                                     Interrupts& interrupts) {
  return dispatch(task, band, sets, lanes, interrupts, kDoNothing);
}

std::vector<std::int64_t> least_sums(const Task& task, const Band& band,
                                     std::span<const std::vector<std::int64_t>> sets, int lanes,
                                     Interrupts& interrupts) {
  return dispatch(task, band, sets, lanes, interrupts, kDoNothing);
}

std::vector<WideKey> least_sums(const Task& task, const Band& band,
                                std::span<const std::vector<WideKey>> sets, int lanes,
                                Interrupts& interrupts) {
  return dispatch(task, band, sets, lanes, interrupts, kDoNothing);
}

Integer least_sum(const Task& task, const Band& band, const Row& keys, Interrupts& interrupts) {
  return run<1>(task, band, keys, Integer(0), interrupts, kDoNothing);
}

std::vector<std::vector<std::int64_t>> sums_after_blocks(
    const Task& task, const Band& band, std::span<const std::vector<std::int64_t>> sets, int lanes,
    Interrupts& interrupts) {
  std::vector<std::vector<std::int64_t>> rows;
  dispatch(task, band, sets, lanes, interrupts, [&](const auto& sweep, const Block& block) {
    std::int64_t* sums =
        rows.emplace_back((block.last_column - block.first_column + 1) * lanes).data();
    for (int column = block.first_column; column <= block.last_column; ++column) {
      sums = sweep.best(column).store_sums(sums);
    }
  });
  return rows;
}

}  // namespace exactune::alignment

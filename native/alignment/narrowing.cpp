#include "alignment/narrowing.hpp"

#include <algorithm>

#include "alignment/sweep.hpp"

namespace exactune::alignment {
namespace {

// A `Band` is a part of the dynamic program's table, as a list of blocks from the top down. A block
// is a run of rows, with the first and the last column that are kept in them.
//
// Finds bands as Hirschberg's algorithm finds a midpoint. A forward sweep gives the least cost up
// to each cell, and a sweep of the reversed sequences the least cost from there on. A cell on the
// row between two blocks is kept if the two together are cheap enough.
class BandFinder {
 public:
  BandFinder(const Task& task, int lanes)
      : whole_(whole_table(task)),
        mirrored_(whole_.rbegin(), whole_.rend()),
        forward_(task),
        lanes_(lanes) {
    // `partners` holds the true pairs: the letters that the reference alignment pairs. To break
    // ties, a sweep adds 1 or -1 for each that it recovers. With none, the sums are costs alone.
    std::ranges::fill(forward_.partners, -1);
    backward_ = forward_;
    std::ranges::reverse(backward_.a);
    std::ranges::reverse(backward_.b);
  }

  // Finds the cost of both halves at each cell, for up to one set of costs per lane.
  void sweep(std::span<const std::vector<std::int64_t>> sets, Interrupts& interrupts) {
    before_ = sums_after_blocks(forward_, whole_, sets, lanes_, interrupts);
    after_ = sums_after_blocks(backward_, mirrored_, sets, lanes_, interrupts);
  }

  // The band of the alignments whose halves together cost at most the ceiling, under one set of
  // costs of the last sweep.
  Band band(int set, std::int64_t ceiling) const {
    Band kept = whole_;
    const int columns = whole_.back().last_column;
    // Tests one column of the row just above the block with index `below`.
    const auto is_admitted = [&](std::size_t below, int column) {
      const std::int64_t first = before_[below - 1][column * lanes_ + set];
      const std::int64_t second =
          after_[kept.size() - 1 - below][(columns - column) * lanes_ + set];
      return first + second <= ceiling;
    };
    // An alignment never moves to the left, so the band's edges need not either.
    int left = 0;
    for (std::size_t below = 1; below < kept.size(); ++below) {
      while (left < columns && !is_admitted(below, left)) ++left;
      kept[below].first_column = left;
    }
    int right = columns;
    for (std::size_t below = kept.size() - 1; below > 0; --below) {
      while (right > 0 && !is_admitted(below, right)) --right;
      kept[below - 1].last_column = right;
    }
    return kept;
  }

 private:
  Band whole_;
  Band mirrored_;
  Task forward_;
  Task backward_;
  int lanes_;
  // The least costs of the first and of the second halves, indexed [block][column * lanes + set].
  // `after_` counts blocks and columns from the end.
  std::vector<std::vector<std::int64_t>> before_;
  std::vector<std::vector<std::int64_t>> after_;
};

}  // namespace

std::vector<Band> bands_by_piece(const Task& task, const std::vector<Row>& forms,
                                 const LowerEnvelope& envelope, int lanes, Interrupts& interrupts) {
  std::vector<Band> bands(envelope.pieces().size());
  // For each corner of the envelope: the steps' costs there, and the most that the two halves of an
  // alignment may cost. `corner.height` is the envelope's value at the corner.
  std::vector<const LowerEnvelope::Corner*> corners;
  std::vector<std::vector<std::int64_t>> sets;
  std::vector<std::int64_t> ceilings;
  for (const LowerEnvelope::Corner& corner : envelope.corners()) {
    if (corner.is_gone) continue;
    const Row costs = values_at(forms, corner.point);
    // A gap that runs through the cell is opened in both halves, so one more opening is allowed.
    const Integer ceiling = corner.height + dearest_opening(costs);
    // If the sums may not fit in one word, nothing is narrowed.
    if ((band_cost_bound(task, costs) + abs(ceiling)).bit_length() > kWordBits) {
      return std::vector(bands.size(), whole_table(task));
    }
    corners.push_back(&corner);
    ceilings.push_back(ceiling.to_int64());
    std::ranges::transform(costs, std::back_inserter(sets.emplace_back()), &Integer::to_int64);
  }
  BandFinder finder(task, lanes);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const int lane = static_cast<int>(i % lanes);
    if (lane == 0) {
      finder.sweep(std::span(sets).subspan(i, std::min<std::size_t>(lanes, sets.size() - i)),
                   interrupts);
    }
    const Band band = finder.band(lane, ceilings[i]);
    for (const int piece : corners[i]->pieces) cover(bands[piece], band);
  }
  return bands;
}

}  // namespace exactune::alignment

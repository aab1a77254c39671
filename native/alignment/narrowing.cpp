#include "alignment/narrowing.hpp"

#include <algorithm>

#include "alignment/sweep.hpp"

namespace exactune::alignment {
namespace {

// Keeps the cells between two blocks if the halves of an alignment can meet in them.
class Narrower {
 public:
  Narrower(const Task& task, int lanes)
      : whole_(whole_table(task)),
        mirrored_(whole_.rbegin(), whole_.rend()),
        kept_(whole_),
        forward_(task),
        lanes_(lanes) {
    std::ranges::fill(forward_.partners, -1);
    backward_ = forward_;
    std::ranges::reverse(backward_.a);
    std::ranges::reverse(backward_.b);
    for (std::size_t below = 1; below < kept_.size(); ++below) {
      std::swap(kept_[below - 1].last_column, kept_[below].first_column);
    }
  }

  // For each set of costs, admits the halves that together cost at most its ceiling.
  void admit(std::span<const std::vector<std::int64_t>> sets,
             std::span<const std::int64_t> ceilings, Watch& watch) {
    const auto before = sums_after_blocks(forward_, whole_, sets, lanes_, watch);
    const auto after = sums_after_blocks(backward_, mirrored_, sets, lanes_, watch);
    const int columns = whole_.back().last_column;
    for (std::size_t below = 1; below < kept_.size(); ++below) {
      const auto is_admitted = [&](int column) {
        const std::int64_t* first = &before[below - 1][column * lanes_];
        const std::int64_t* second = &after[kept_.size() - 1 - below][(columns - column) * lanes_];
        bool any = false;
        for (std::size_t set = 0; set < sets.size(); ++set)
          any |= first[set] + second[set] <= ceilings[set];
        return any;
      };
      int left = 0;
      while (left < kept_[below].first_column && !is_admitted(left)) ++left;
      kept_[below].first_column = left;
      int right = columns;
      while (right > kept_[below - 1].last_column && !is_admitted(right)) --right;
      kept_[below - 1].last_column = right;
    }
  }

  // An alignment never moves to the left, so neither need an edge.
  Band band() {
    for (std::size_t i = 1; i < kept_.size(); ++i) {
      kept_[i].first_column = std::max(kept_[i].first_column, kept_[i - 1].first_column);
    }
    for (std::size_t i = kept_.size() - 1; i > 0; --i) {
      kept_[i - 1].last_column = std::min(kept_[i - 1].last_column, kept_[i].last_column);
    }
    return kept_;
  }

 private:
  Band whole_;
  Band mirrored_;
  Band kept_;
  Task forward_;
  Task backward_;
  int lanes_;
};

}  // namespace

Band narrowed_table(const Task& task, const std::vector<Row>& forms, const LowerEnvelope& envelope,
                    int lanes, Watch& watch) {
  std::vector<std::vector<std::int64_t>> sets;
  std::vector<std::int64_t> ceilings;
  for (const LowerEnvelope::Corner& corner : envelope.corners()) {
    if (corner.is_gone) continue;
    const Row costs = values_at(forms, corner.point);
    // A gap that runs through the cell is opened in both halves.
    const Integer ceiling = corner.height + dearest_opening(costs);
    if ((band_cost_bound(task, costs) + abs(ceiling)).bit_length() > kWordBits) {
      return whole_table(task);
    }
    ceilings.push_back(ceiling.to_int64());
    std::ranges::transform(costs, std::back_inserter(sets.emplace_back()), &Integer::to_int64);
  }
  Narrower narrower(task, lanes);
  for (std::size_t start = 0; start < sets.size(); start += lanes) {
    const std::size_t count = std::min<std::size_t>(lanes, sets.size() - start);
    narrower.admit(std::span(sets).subspan(start, count), std::span(ceilings).subspan(start, count),
                   watch);
  }
  return narrower.band();
}

}  // namespace exactune::alignment

// Finds the cut points with the best macro-F1, or bounds that score.
//
// A place is a gap between the sorted rows in which a cut may fall, and a block is a `Span` of
// places. The merit is macro-F1, and a hit is a true positive. A level is a merit to compare with,
// and a class's excess is its F1 minus the level. So cuts reach the level just when their classes'
// excesses add up to at least 0.
#pragma once

#include "classification/sorted_rows.hpp"

namespace exactune::classification {

// For each place, the weight of the rows below it, by class and in all. No row is below the first
// place, and all are below the last.
class PrefixSums {
 public:
  PrefixSums(int classes, std::size_t places) : width_(classes + 1) {
    sums_.reserve(places * width_);
  }

  // Starts the next place, with the rows of the previous one. `add` then adds the rows between the
  // two.
  void begin_place() {
    for (std::size_t entry = 0; entry < width_; ++entry) {
      sums_.push_back(sums_.size() < width_ ? 0 : sums_[sums_.size() - width_]);
    }
  }
  void add(const Labelled& row) {
    sums_[sums_.size() - width_ + row.label] += row.weight;
    sums_.back() += row.weight;
  }

  std::size_t last_place() const { return sums_.size() / width_ - 1; }
  // The weight below a place of the rows of one class, and of the rows of all other classes.
  Count own(std::size_t place, int label) const { return sums_[place * width_ + label]; }
  Count others(std::size_t place, int label) const {
    return own(place, width_ - 1) - own(place, label);
  }

 private:
  // Each place has `width_` sums: one per class, and then their total.
  std::size_t width_;
  std::vector<Count> sums_;
};

// The search for cuts under macro-F1. A class's F1 depends on the two cuts around it, so a dynamic
// program would take the square of the number of places. This search runs on blocks of places, with
// bounds, drops the hopeless blocks and halves the others.
//
// Where the rows' values are only known within ranges, `surely` has the rows that must be below
// each place and `possibly` those that may be.
class MacroF1Search {
 public:
  // Each cut starts with one block, which is its span. `settled` has further rows, whose classes no
  // choice of the cuts changes.
  MacroF1Search(const Metric& metric, const Statistics& settled, const PrefixSums& surely,
                const PrefixSums& possibly, const std::vector<Span>& spans);

  // Halves every block. Returns false if every block is one place already.
  bool halve();
  // The greatest number of blocks that any cut has.
  std::size_t most_blocks() const;
  // Drops the blocks where no cuts reach the level, and returns a merit that none exceed. Some cuts
  // must reach the level.
  double prune(double level, Interrupts& interrupts);
  // For each cut, the blocks that are left.
  std::vector<std::vector<Span>> blocks() const { return {blocks_.begin() + 1, blocks_.end() - 1}; }
  // A merit that the cuts of `guess_` reach, wherever the rows lie in their ranges.
  double merit_of_a_guess() const;

  // The cuts with the greatest sum of excesses, in exact arithmetic. Every block must be one place,
  // and `surely` and `possibly` the same.
  std::vector<std::size_t> best_places(const Ratio& level, Interrupts& interrupts) const;

 private:
  // The most hits and the fewest false positives of a class between cuts in two blocks.
  std::pair<Count, Count> at_best(int label, const Span& lower, const Span& upper) const;
  double excess(int label, const Span& lower, const Span& upper, double level) const;

  const Metric& metric_;
  const Statistics& settled_;
  const PrefixSums& surely_;
  const PrefixSums& possibly_;
  // Each cut's blocks, with a fixed cut added at either end. Class c lies between cuts c and c + 1.
  std::vector<std::vector<Span>> blocks_;
  // A place for each cut: the middle of the block that looked best at the last pruning.
  std::vector<std::size_t> guess_;
};

}  // namespace exactune::classification

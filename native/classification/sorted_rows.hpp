// Finds the best cut points on rows that are sorted by one value.
//
// Cut c separates class c, below it, from class c + 1. A place is a numbered gap between the sorted
// rows in which a cut may fall. Several cuts may share a place, which leaves a class empty.
//
// The merit is the metric's value, signed so that higher is better. A metric is macro-F1 or a
// ratio: the rows' sum of gains over their sum of sizes. A row's excess over a level, which is a
// merit to compare with, is its gain - level * size.
#pragma once

#include "classification/metric.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::classification {

// The places from `first` to `last`, both included.
struct Span {
  std::size_t first, last;
};

// Rows in the order of their values, and the places between them where cuts may fall.
struct SortedRows {
  std::vector<Labelled> rows;
  // For each place, how many rows are below it. These counts rise from none to all.
  std::vector<std::size_t> places;
  // The places that each cut may take. Neither end of a span comes before that of the previous
  // span.
  std::vector<Span> spans;
  // Further rows, whose classes no choice of the cuts changes.
  Statistics settled;
};

// The place of each cut, and the merit of the classes that the cuts make.
struct Cuts {
  std::vector<std::size_t> places;
  Ratio merit;
};

// The best place for each cut, exactly. `guess` is a merit near the best, which saves time.
Cuts best_cuts(const Metric& metric, const SortedRows& sorted, Ratio guess, Interrupts& interrupts);

}  // namespace exactune::classification

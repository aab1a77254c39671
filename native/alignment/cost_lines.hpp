// Scores one pair of sequences on a whole lattice of integer costs, from alignments at a few of the
// points.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "alignment/model.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::alignment {

// Many settings, arranged as evenly spaced points on parallel lines. Each has a whole cost for
// every kind of step. The points are numbered line after line.
struct CostLines {
  // `all_firsts` has the costs at each line's first point, line after line.
  CostLines(std::vector<std::int64_t> all_firsts, std::vector<std::int64_t> each_stride,
            std::vector<std::int64_t> each_length);

  std::span<const std::int64_t> first(std::size_t line) const {
    return {&firsts[line * stride.size()], stride.size()};
  }

  std::vector<std::int64_t> firsts;
  // What the costs gain from one point to the next.
  std::vector<std::int64_t> stride;
  // Each line's number of points.
  std::vector<std::int64_t> lengths;
  // For each kind of step, the greatest absolute value of its cost at any point.
  Row largest;
};

// A task's cost at every point, as stretches of equal values. The cost is minus the pairs
// recovered. A stretch starts at a point's number, and lasts until the next one starts.
struct Runs {
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> costs;
};

// The task's cost at every point, ties included, from sweeps at a few of them.
//
// Along a line, the price of the cheapest alignment is concave. Where three points' prices are
// collinear it is therefore linear between the outer two, and the same alignments are the cheapest
// at all points strictly between those. If no step gets cheaper along the line, then a price that
// has stopped rising stays linear to the end.
Runs runs_on_lines(const Task& task, const CostLines& lines, int lanes, Interrupts& interrupts);

}  // namespace exactune::alignment

// Scores one pair of sequences on a whole lattice of integer costs, from alignments at a few of the
// points.
//
//   setting   an integer cost for each kind of step, such as opening a gap
//   line      the settings first + place * stride, for place = 0, 1, 2...
//   total     the sum of the steps' costs in the cheapest alignment at a setting
//   loss      minus the true pairs of letters that this alignment recovers
//   sweep     one pass of the alignment's dynamic program, which finds a total and a loss
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "alignment/model.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::alignment {

// Many settings, arranged as the points of parallel lines. The points are numbered line after line.
struct CostLines {
  // `all_firsts` has the costs at each line's first point, line after line.
  CostLines(std::vector<std::int64_t> all_firsts, std::vector<std::int64_t> each_stride,
            std::vector<std::int64_t> each_length);

  // The costs at a line's first point, by kind of step.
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

// The loss at every point, run-length encoded.
struct Runs {
  // The number of each run's first point. A run lasts until the next one starts.
  std::vector<std::int64_t> starts;
  // Each run's loss, which the shared search calls a cost.
  std::vector<std::int64_t> costs;
  // The work that finding them took: the points that needed a sweep, and those sweeps' cells.
  std::int64_t settings_swept = 0;
  std::int64_t cells_swept = 0;
};

// The loss of a task, which is one pair of sequences, at every point, ties included. `lanes` is the
// width of the SIMD vectors in 64-bit words, and a sweep solves a setting in each lane.
//
// Only a few points need a sweep. Along a line the total is a minimum of linear functions, and so
// is concave. Where three points' totals are collinear it is therefore linear between the outer
// two, and the same alignments are the cheapest at all points strictly between those. If no step
// gets cheaper along the line, then a total that has stopped rising stays level to the end.
Runs runs_on_lines(const Task& task, const CostLines& lines, int lanes, Interrupts& interrupts);

}  // namespace exactune::alignment

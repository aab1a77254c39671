// A Markov chain that anneals on a grid of settings, one scored line at a time.
#pragma once

#include <limits>
#include <memory>
#include <random>

#include "heuristic/line_scorer.hpp"

namespace exactune::heuristic {

// The settings that a chain may visit. A point of the grid has whole coordinates.
struct Grid {
  // Affine forms in the coordinates, one per column. Row 0 has their constants, and each further
  // row their slopes along one coordinate. The first forms are the scorer's parameters.
  std::vector<std::vector<double>> forms;
  // So many forms follow that must not be negative. All the rest must be whole numbers.
  std::size_t walls;
  // The first coordinates are weights, and a last weight follows from them. For each, this has what
  // one of its units takes from the last weight, in a common unit.
  std::vector<std::int64_t> weights;
  // The length of each coordinate's range.
  std::vector<double> extents;
};

// The course of one anneal. Its temperature falls by a steady factor per line.
struct Schedule {
  std::size_t lines;
  // The first temperature, in units of the score, and the natural logarithm of its whole fall.
  double temperature, cooling;
  // About what the score changes by when one example's outcome changes.
  double grain;
};

// The chain scores a line through its point, and moves to one of the line's points with a
// probability in proportion to exp(score / temperature). Its path is the same on every machine.
class Chain {
 public:
  Chain(std::shared_ptr<const LineScorer> scorer, std::shared_ptr<const Grid> grid,
        std::uint64_t seed);

  // Begins an anneal. From a point that is not allowed, the chain first looks for one that is.
  void restart(std::vector<double> point, const Schedule& schedule);
  // Goes on until the anneal ends or this much more work is done.
  void advance(double work, int threads);

  bool has_ended() const { return lines_ >= schedule_.lines; }
  double work() const { return cache_.work; }
  // The best point of this anneal, and its score, which is minus infinity until there is one.
  const std::vector<double>& best_point() const { return best_point_; }
  double best_score() const { return best_score_; }

 private:
  // A direction in which one coordinate rises and another falls.
  struct Move {
    std::size_t rising, falling;
    // Their whole changes per unit of distance.
    double rise, fall;
    // The slope of each form.
    std::vector<double> slopes;
    // The least and the greatest distance at which no wall is passed.
    double least, most;
  };

  std::size_t coordinates() const { return grid_->extents.size(); }
  double uniform() { return (random_() >> 11) * 0x1p-53; }
  Move move_between(std::size_t rising, std::size_t falling) const;
  Move next_move();
  void shift(std::vector<double>& point, const Move& move, double distance) const;
  void go(const Move& move, double distance);
  double miss(std::size_t form, double value) const;
  // How far the forms from `first` on are from what they must be, after a move.
  double violation(const Move& move, double distance, std::size_t first) const;
  void repair();
  Points distances_along(const Move& move);
  void sample_a_line(int threads);

  std::shared_ptr<const LineScorer> scorer_;
  std::shared_ptr<const Grid> grid_;
  std::mt19937_64 random_;
  LineScorer::Cache cache_;
  // For each coordinate and for the last weight, the usual distance between its lines' points.
  std::vector<double> spacings_;
  std::size_t turn_ = 0;

  Schedule schedule_{};
  std::size_t lines_ = 0, repairs_ = 0;
  // The present point, and the forms' values there.
  std::vector<double> point_, values_;
  bool is_allowed_ = false;
  // By form, what its violation counts for.
  std::vector<double> penalties_;
  std::vector<double> best_point_;
  double best_score_ = -std::numeric_limits<double>::infinity();
};

}  // namespace exactune::heuristic

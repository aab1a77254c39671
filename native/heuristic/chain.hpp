// Simulated annealing on a grid of settings.
//
// A point is a vector of whole coordinates, held in doubles. A form is an affine function of them,
// and a wall is a form that must not be negative. A line is 32 points in one direction, which a
// `LineScorer` scores together. One anneal is a series of lines at a falling temperature.
//
// The first coordinates may be weights with a fixed sum. One further weight, the last weight, has
// no coordinate: it is whatever the others leave. Its index is `coordinates()`.
//
// In a box, the weights have no fixed sum, and only their direction matters. A point's size is then
// the length of its weights times their features' spreads.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <random>

#include "heuristic/line_scorer.hpp"

namespace exactune::heuristic {

// The settings that a chain may visit. A point of the grid has whole coordinates.
struct Grid {
  // One form per column: form f is forms[0][f] + the sum over c of point[c] * forms[c + 1][f]. The
  // columns come in three groups:
  //   1. the scorer's `parameter_count` parameters,
  //   2. `wall_count` walls,
  //   3. forms that must be whole numbers, such as the last weight over its step.
  std::vector<std::vector<double>> forms;
  std::size_t parameter_count, wall_count;
  // For each coordinate that is a weight, how much the last weight falls when the coordinate rises
  // by 1, or in a box about how much the sums move. Only the ratios of these numbers matter.
  std::vector<std::int64_t> exchange_rates;
  // The length of each coordinate's range.
  std::vector<double> extents;
  // For a box, the spread of each parameter's feature. Otherwise there are none.
  std::vector<double> spreads;
};

// The course of one anneal. Its temperature falls by a steady factor per line.
struct Schedule {
  // The number of lines to score.
  std::size_t lines;
  // The temperature falls from `temperature`, in units of the score, to that times exp(-cooling).
  double temperature, cooling;
  // About what the score changes by when one example's outcome changes.
  double grain;
};

// The chain scores a line through its point, and moves to one of the line's points with a
// probability in proportion to exp(score / temperature) times a prior. The prior is uniform over
// the grid or, in a box, over the directions. The chain's path is the same on every machine.
class Chain {
 public:
  Chain(std::shared_ptr<const LineScorer> scorer, std::shared_ptr<const Grid> grid,
        std::uint64_t seed);

  // Returns an allowed point close to the given one, unless the search for one fails.
  static std::optional<std::vector<double>> allowed_near(std::shared_ptr<const Grid> grid,
                                                         std::vector<double> point);

  // Begins an anneal. A point is allowed if it is within the walls and its third group of forms is
  // whole. From any other point, the chain first looks for an allowed one.
  void restart(std::vector<double> point, const Schedule& schedule);
  // Goes on until the anneal ends or this much more work is done. Work is in rough nanoseconds,
  // counted from the operations and not by the clock.
  void advance(double work, int threads);

  bool has_ended() const { return lines_done_ >= schedule_.lines; }
  double work() const { return cache_.work; }
  // The best point of this anneal, and its score, which is minus infinity until there is one.
  const std::vector<double>& best_point() const { return best_point_; }
  double best_score() const { return best_score_; }
  const std::vector<double>& point() const { return point_; }
  // The scorer's parameters, averaged over this anneal's points once those are scaled to one size.
  // The numbers are not finite until a line has been scored.
  std::vector<double> mean() const;

 private:
  // A direction in which one coordinate rises and another falls. Either may be the last weight.
  struct Move {
    std::size_t rising, falling;
    // The whole amounts by which the two change per unit of distance.
    double rise, fall;
    // Each form's change per unit of distance.
    std::vector<double> slopes;
    // The least and the greatest distance at which no wall is passed.
    double least, most;
  };

  std::size_t coordinates() const { return grid_->extents.size(); }
  // A random number in [0, 1), from the generator's top 53 bits.
  double uniform() { return (random_() >> 11) * 0x1p-53; }
  void narrow_the_first_lines();
  Move move_between(std::size_t rising, std::size_t falling) const;
  Move next_move();
  // Changes a point's coordinates by `distance` units of the move.
  void displace(std::vector<double>& point, const Move& move, double distance) const;
  // Moves the chain itself: its present point, and the forms' values.
  void move_chain(const Move& move, double distance);
  // How far a wall is below 0, or a form that must be whole is from a whole number.
  double violation_of(std::size_t form, double value) const;
  // The sum of penalty * violation^2 over the forms from `first` on, `distance` along the move.
  double total_violation(const Move& move, double distance, std::size_t first) const;
  // Makes one move toward the allowed points, without scoring anything.
  void repair();
  // Chooses the points of the next line, as distances from the present point.
  Points distances_along(const Move& move);
  // The size of each point of a line, which is 1 unless the grid is a box.
  Points sizes_along(const Line& line) const;
  // One step of the anneal: scores a line, and moves to one of its points.
  void sample_a_line(int threads);

  std::shared_ptr<const LineScorer> scorer_;
  std::shared_ptr<const Grid> grid_;
  std::mt19937_64 random_;
  LineScorer::Cache cache_;
  // For each coordinate and for the last weight, the usual distance between its lines' points.
  std::vector<double> spacings_;
  // The number of calls of `next_move`, which tells whose turn it is to rise.
  std::size_t turns_taken_ = 0;

  Schedule schedule_{};
  // The lines scored in this anneal, and its calls of `repair`.
  std::size_t lines_done_ = 0, repairs_done_ = 0;
  // The present point, and the forms' values there.
  std::vector<double> point_, values_;
  bool is_allowed_ = false;
  // Each form's factor in `total_violation`.
  std::vector<double> penalties_;
  // Over this anneal's points, the sums of the parameters over the size, and of 1 over the size.
  std::vector<double> sums_;
  double sum_of_factors_ = 0;
  std::vector<double> best_point_;
  double best_score_ = -std::numeric_limits<double>::infinity();
};

}  // namespace exactune::heuristic

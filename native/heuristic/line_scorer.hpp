// Scores many settings on one line in a single pass over the examples, in floats.
//
// Each example is a list of candidates, such as a row's classes or a query's documents. A
// candidate's sum is its features times the parameters. Along a line, that is `sum + t * slope`, so
// two numbers per candidate serve all of the line's points.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/interrupts.hpp"
#include "runtime/vectors.hpp"

namespace exactune::heuristic {

// The number of settings that are scored on each line.
inline constexpr int kPoints = 32;
// A number for each point of a line.
using Points = std::array<double, kPoints>;
// A number, or an index, for each of two points.
using TwoNumbers = VectorOf<double, 2>::Type;
using TwoIndices = VectorOf<std::int64_t, 2>::Type;

// The settings `origin + t * direction`, for each t among the `distances`, which are sorted.
struct Line {
  std::vector<double> origin, direction;
  Points distances;
};

// What an example adds to one of the ratios of a `Tally`: `top` to the numerator of the ratio with
// the index `ratio`, and `bottom` to its denominator. For accuracy, a right answer is {0, 1, 1} and
// a wrong one {0, 0, 1}.
struct Outcome {
  int ratio;
  double top, bottom;
};

// The sums behind the score at each point of a line.
//
// A score is the mean of some ratios, without those whose denominator is 0. That covers a mean over
// the examples, pooled metrics such as kappa, and macro-F1, which has a ratio for each class.
// Matthews' correlation has instead two ratios, each the precision of one of its two classes.
class Tally {
 public:
  explicit Tally(int ratios, bool is_a_correlation = false)
      : ratios_(ratios), is_a_correlation_(is_a_correlation), changes_(kPoints * ratios) {}

  int ratios() const { return ratios_; }

  // Counts an outcome at this point and at all later ones.
  void add(int point, const Outcome& outcome, double weight) {
    changes_[point * ratios_ + outcome.ratio] += TwoNumbers{outcome.top, outcome.bottom} * weight;
  }
  void add(const Tally& other);

  // Counts an example whose outcome depends only on which candidate wins. `winners_at(p, q)` gives
  // the winners at two points, with one SIMD pass, and `outcome_of(winner)` gives the `Outcome`.
  //
  // A winner holds one unbroken stretch of the line. So the two ends settle most examples, and
  // bisection finds the changes in the others. Returns the number of calls of `winners_at`.
  int add_winners(double weight, auto winners_at, auto outcome_of) {
    const TwoIndices at_ends = winners_at(0, kPoints - 1);
    std::int64_t winner = at_ends[0];
    add(0, outcome_of(winner), weight);
    int calls = 1;
    for (int last_won = 0; winner != at_ends[1];) {
      int first_lost = kPoints - 1;
      std::int64_t next = at_ends[1];
      for (; first_lost - last_won > 1; ++calls) {
        const int middle = (last_won + first_lost) / 2;
        const std::int64_t found = winners_at(middle, middle)[0];
        const bool still_wins = found == winner;
        last_won = still_wins ? middle : last_won;
        first_lost = still_wins ? first_lost : middle;
        next = still_wins ? next : found;
      }
      add(first_lost, outcome_of(winner), -weight);
      add(first_lost, outcome_of(next), weight);
      winner = next;
      last_won = first_lost;
    }
    return calls;
  }

  Points scores() const;

 private:
  int ratios_;
  bool is_a_correlation_;
  // Entry `point * ratios_ + ratio` is the change in that ratio's numerator and denominator since
  // the point before.
  std::vector<TwoNumbers> changes_;
};

// A table that belongs to the caller, stored row by row.
struct Table {
  const double* entries;
  std::size_t rows, columns;

  std::span<const double> row(std::size_t index) const {
    return {entries + index * columns, columns};
  }
};

// The base of the scorers, which keeps the candidates' sums and slopes. A subclass fills the
// protected fields, calls `store`, and implements `count`. A higher score is always better.
//
// Work is counted in rough nanoseconds, from the operations done and never from the clock.
class LineScorer {
 public:
  // What one caller keeps from line to line. Only the parameters that have moved since the last
  // line cost time, so a line takes no longer with more of them.
  struct Cache {
    // The last line's origin, and each candidate's sum there. An empty origin means no line yet.
    std::vector<double> origin, sums;
    // Scratch space for each thread.
    std::vector<std::vector<double>> slopes;
    double work = 0;
    // One for each requirement.
    std::vector<Cache> of_requirements;
  };

  virtual ~LineScorer() = default;

  std::size_t parameters() const { return parameters_; }
  std::size_t candidates() const { return starts_.back(); }

  // Lowers the score by `rate` for each unit by which another scorer's is below `least`.
  void require(std::shared_ptr<const LineScorer> outcome, double least, double rate) {
    requirements_.push_back({std::move(outcome), least, rate});
  }

  // The score at each point of the line. Threads share the examples in fixed blocks, so the number
  // of threads changes no result.
  Points scores(const Line& line, Cache& cache, int threads) const;

 protected:
  // One thread's task: the lists from `first` up to `end`. `sums` has their candidates' sums at the
  // line's origin, and `slopes` the rise per unit of distance. Index 0 of both arrays is the
  // block's first candidate.
  struct Block {
    std::size_t first, end;
    const double *sums, *slopes;
  };

  LineScorer(std::size_t parameters, Tally settled)
      : settled_(std::move(settled)), parameters_(parameters) {}

  // Adds a block's lists to the tally, and returns the work done.
  virtual double count(const Block& block, const Line& line, Tally& tally) const = 0;

  // Ends a constructor. Copies the candidates' features from these rows, with 0 in place of NaN.
  void store(const Table& features, const std::vector<std::size_t>& rows, Interrupts& interrupts);

  // The outcomes that are the same in every setting.
  Tally settled_;
  // Each list's first candidate, and the end of the last list.
  std::vector<std::size_t> starts_{0};
  // A tiny number that is added to each candidate's sum, so that ties go as in the plain run.
  std::vector<double> tie_breaks_;

 private:
  // Adds to `numbers[i]` the features of candidate `first + i` times the factors. Returns the work.
  double add_features(const std::vector<double>& factors, std::size_t first,
                      std::span<double> numbers) const;

  struct Requirement {
    std::shared_ptr<const LineScorer> outcome;
    double least, rate;
  };
  std::vector<Requirement> requirements_;
  std::size_t parameters_;
  // Indexed as [feature][candidate].
  std::vector<std::vector<double>> features_;
  // Each block's first list, and the end of the last block.
  std::vector<std::size_t> blocks_{0};
};

}  // namespace exactune::heuristic

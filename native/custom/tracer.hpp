// Finds the cells of a user's function by symbolic execution.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "search/cost_map.hpp"

namespace exactune::custom {

// Adds a word to a multiplicative hash, by 2^64 over the golden ratio. Its high bits are the best.
inline std::uint64_t hashed(std::uint64_t digest, std::uint64_t word) {
  digest += word;
  return (digest ^ (digest >> 32)) * 0x9e3779b97f4a7c15;
}

// Thrown when a function compares a number that it kept from an earlier run.
struct StaleExpression : std::runtime_error {
  StaleExpression() : std::runtime_error("a number from an earlier run") {}
};

// Fills a map with the cells of a function: the parts of the space on which all its comparisons
// come out the same way. The caller repeats `start`, a run of the function, and `finish`.
//
// The function's comparisons call `sign`. When an outcome varies over the present cell, the cell is
// cut. The run goes on with one side, and the other waits for a run of its own.
class Tracer {
 public:
  // More than `max_paths` cells, or `max_depth` cuts on the way to one, throw `TooManyCells`.
  Tracer(std::shared_ptr<CostMap> map, int max_paths, int max_depth);

  // Moves on to the next cell, if there is one.
  bool start();
  const Polytope& cell() const { return present_.value().cell; }
  // The sign, -1 or 1, of a form that is not constant. If it varies over the cell, the cell shrinks
  // to the negative side. `digest` is a hash of the form.
  int sign(const SharedPlane& plane, std::uint64_t digest);
  // Whether this run began with the same comparisons as the run that split off its cell. If not,
  // the function is not deterministic.
  bool has_repeated_itself() const { return has_reached_expected_ && !has_diverged_; }
  // The comparisons that this run has made so far.
  std::uint64_t comparisons() const { return history_.length; }
  // Prepares another run on the same cell, which must make the very same comparisons.
  void rewind();
  // Records the run's result as the cost of the present cell.
  void finish(Integer cost);

 private:
  // The number and a hash of a run's comparisons so far.
  struct History {
    std::uint64_t length = 0;
    std::uint64_t digest = 0;
  };

  // A cell to run the function on, with its node in the map.
  struct Branch {
    int node;
    Polytope cell;
    // The comparisons that a run on this cell must begin with.
    History expected;
    // The number of cuts that led to the cell.
    int depth;
  };

  std::shared_ptr<CostMap> map_;
  // The cuts that are still allowed, each of which adds a cell. Below 0 once a limit is passed.
  int paths_left_;
  // Ends a loop that cuts the cell for ever, before its ever longer numbers fill the memory.
  int max_depth_;
  std::vector<Branch> waiting_;
  std::optional<Branch> present_;
  // The present run's comparisons so far.
  History history_;
  // Whether this run has made as many comparisons as expected, and whether any run made other ones.
  bool has_reached_expected_ = false;
  bool has_diverged_ = false;
};

}  // namespace exactune::custom

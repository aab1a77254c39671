// Finds the cells of a user's function by symbolic execution.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "search/cost_map.hpp"

namespace exactune::custom {

// Thrown when a function compares a number that it kept from an earlier run.
struct StaleExpression : std::runtime_error {
  StaleExpression() : std::runtime_error("a number from an earlier run") {}
};

// Fills a map with the paths of a function, which is run once for each. When a comparison's outcome
// varies over the present cell, the run keeps one side, and the other waits for a run of its own.
class Tracer {
 public:
  Tracer(std::shared_ptr<CostMap> map, int max_paths, int max_depth);

  // Moves on to the next cell, if there is one.
  bool start();
  const Polytope& cell() const { return present_.value().cell; }
  int sign(const Row& form);
  // Whether this run began with the same comparisons as the run that split off its cell.
  bool has_repeated_itself() const { return has_met_history_ && !is_astray_; }
  // The comparisons that this run has made so far.
  std::uint64_t comparisons() const { return history_.length; }
  // Prepares another run on the same cell, which must make the very same comparisons.
  void rewind();
  void finish(Integer cost);

 private:
  // The number and a hash of a run's comparisons so far.
  struct History {
    std::uint64_t length = 0;
    std::uint64_t digest = 0;

    void add(const Row& form);
  };

  struct Branch {
    int node;
    Polytope cell;
    History history;
    int depth;
  };

  std::shared_ptr<CostMap> map_;
  int paths_left_;
  // Ends a loop that cuts the cell for ever, before its ever longer numbers fill the memory.
  int max_depth_;
  std::vector<Branch> waiting_;
  std::optional<Branch> present_;
  History history_;
  bool has_met_history_ = false;
  bool is_astray_ = false;
};

}  // namespace exactune::custom

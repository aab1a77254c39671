// Exact linear programming in few dimensions, over regions that may be unbounded.
#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "geometry/symbolic_point.hpp"

namespace exactune {

// Seidel's linear programming, in expected time linear in the constraints and factorial in the
// dimension. All points lie in a box whose size is larger than any number.
class SeidelProgram {
 public:
  explicit SeidelProgram(int dimension);

  // Adds the constraint that the form is not negative.
  void require(Row form);

  // A point at which the objective is least, or nothing if the constraints are infeasible.
  std::optional<SymbolicPoint> minimize(const Row& objective);

  // The subproblem at one depth of the recursion. Entry 0 of a form multiplies the box's size, and
  // entry 1 is the constant.
  template <class Number>
  struct Level {
    // The objective, then the constraints, one after the other.
    std::vector<Number> forms;
    // The best point so far: the part that grows with the box, and the rest.
    std::array<std::vector<Number>, 2> point;
  };

 private:
  std::vector<Row> constraints_;
  std::minstd_rand shuffler_;
  std::vector<Level<std::int64_t>> narrow_;
  std::vector<Level<Integer>> wide_;
};

// A point at which all the planes' forms are positive, if there is one. If `flat` is given, the
// point also lies on that plane.
std::optional<SymbolicPoint> find_inside(const Planes& region, int dimension,
                                         const Row* flat = nullptr);

}  // namespace exactune

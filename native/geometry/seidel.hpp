// Exact linear programming in few dimensions, over regions that may be unbounded.
#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "geometry/symbolic_point.hpp"

namespace exactune {

// Seidel's linear programming, in expected time linear in the constraints and factorial in the
// dimension. Every coordinate is kept within [-M, M], for a symbolic M that is larger than any
// number. So an unbounded program has an optimum too, which is a `SymbolicPoint` at infinity.
class SeidelProgram {
 public:
  explicit SeidelProgram(int dimension);

  // Adds the constraint that the form is not negative.
  void require(Row form);

  // A point at which the objective is least, or nothing if the constraints are infeasible.
  std::optional<SymbolicPoint> minimize(const Row& objective);

  // The subproblem at one depth of the recursion. A form here is [m, b, a1, a2, ...], meaning m M +
  // b + a.x.
  template <class Number>
  struct Level {
    // The objective, then the constraints, one after the other.
    std::vector<Number> forms;
    // The best point so far, (M u + v) / s, as [s, 0, u1, u2, ...] and [0, s, v1, v2, ...]. A
    // form's dot products with the two give the multiple of M in its value, and the rest.
    std::array<std::vector<Number>, 2> point;
  };

 private:
  std::vector<Row> constraints_;
  std::minstd_rand shuffler_;
  // Working space by dimension: in 64 bits for the first try, and in `Integer`s after an overflow.
  std::vector<Level<std::int64_t>> narrow_;
  std::vector<Level<Integer>> wide_;
};

// A point at which all the planes' forms are positive, if there is one. If the form `flat` is
// given, it is also 0 at the point.
std::optional<SymbolicPoint> find_inside(const Planes& region, int dimension,
                                         const Row* flat = nullptr);

}  // namespace exactune

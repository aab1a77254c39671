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

  // The form must not be negative.
  void require(Row form);

  // A point at which the form is least, unless the constraints leave none.
  std::optional<SymbolicPoint> minimize(const Row& objective);

  // The work in one dimension. Entry 0 of a form counts the box's size, and entry 1 is constant.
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

// A point at which all the planes' forms are positive, if there is one. It lies on `flat`, if
// given.
std::optional<SymbolicPoint> find_inside(const Planes& region, int dimension,
                                         const Row* flat = nullptr);

}  // namespace exactune

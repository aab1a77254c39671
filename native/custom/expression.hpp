// The numbers that a user's traced function computes with, in place of floats.
#pragma once

#include <memory>

#include "geometry/hyperplane.hpp"

namespace exactune::custom {

class Tracer;

// An exact number that may depend on the parameters: form * 2^exponent / denominator.
//
// The form [b, a1, ..., ad] means b + a.x, and a constant has only [b]. The power of two stands
// apart so that sums of floats need no common divisors. Any expression but a constant has a
// `Tracer`, which knows the cell of parameters that the function is being run on.
class Expression {
 public:
  Expression(Row form, Integer denominator = 1, std::shared_ptr<Tracer> tracer = {},
             int exponent = 0);
  // The exact value of a float, which must be finite.
  static Expression from_double(double value);

  // Null for a constant.
  Tracer* tracer() const { return tracer_.get(); }
  bool is_constant() const { return form_.size() == 1; }
  bool is_zero() const { return is_constant() && form_[0].sign() == 0; }
  // The sign throughout the cell that is being traced. If the sign varies, the tracer cuts the cell
  // first.
  int sign() const;

  // [q, b, a1, ..., ad], meaning (b + a.x) / q.
  Row as_fraction() const;

  // This number plus the other if `sign` is 1, or minus the other if it is -1.
  Expression add(const Expression& other, int sign) const;
  // `times` needs a constant argument, and `inverse` needs this number to be a constant other than
  // 0.
  Expression times(const Expression& constant) const;
  Expression inverse() const;

 private:
  Row form_;
  Integer denominator_;
  std::shared_ptr<Tracer> tracer_;
  int exponent_;
  // The form as a plane and as a hash, once `sign` has needed them.
  mutable SharedPlane plane_;
  mutable std::uint64_t digest_ = 0;
};

}  // namespace exactune::custom

#pragma once

#include <memory>

#include "geometry/linear_algebra.hpp"

namespace exactune::custom {

class Tracer;

// An exact number that may depend on the parameters: form * 2^exponent / denominator. The power of
// two stands apart so that sums of floats need no common divisors.
class Expression {
 public:
  Expression(Row form, Integer denominator = 1, std::shared_ptr<Tracer> tracer = {},
             int exponent = 0);
  // The float must be finite.
  static Expression from_double(double value);

  bool is_constant() const { return form_.size() == 1; }
  bool is_zero() const { return is_constant() && form_[0].sign() == 0; }
  // Throughout the cell that is being traced, which may have to be cut for that.
  int sign() const;

  // The denominator, then the form above it.
  Row as_fraction() const;

  // This plus or minus the other.
  Expression add(const Expression& other, int sign) const;
  // These two need a constant, the second one that is not zero.
  Expression times(const Expression& constant) const;
  Expression inverse() const;

 private:
  Row form_;
  Integer denominator_;
  std::shared_ptr<Tracer> tracer_;
  int exponent_;
};

}  // namespace exactune::custom

// Hyperplanes with exact signs. Floats with an error bound decide most signs, and integers decide
// the rest.
//
// A form is a `Row` [b, a1, ..., ad], meaning b + a.x. An exact point is a `Row` [q, p1, ..., pd],
// meaning p / q.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "geometry/linear_algebra.hpp"
#include "geometry/point_table.hpp"

namespace exactune {

inline constexpr int kMaxDimension = 6;

// A relative error that covers the conversions to double and the roundings in one dot product.
inline constexpr double kRoundoff = 0x1p-48;
// An absolute error that covers what underflow loses.
inline constexpr double kUnderflow = 0x1p-1000;

// A point in floats, with a bound on its error.
struct FloatPoint {
  std::array<double, kMaxDimension> x{};
  // No coordinate is further than this from the truth. The bound includes kRoundoff times the
  // largest coordinate.
  double error = 0;

  static FloatPoint from_exact(const Row& point);
  // The greatest absolute value among the coordinates.
  double largest() const;
};

// A float and a bound on its error. After an overflow, the sign is never certain.
struct Estimate {
  double value;
  double error;

  bool has_certain_sign() const { return std::abs(value) > error; }
  int sign() const { return value > 0 ? 1 : -1; }
};

// The zero set of an affine form, whose sign tells the two sides apart.
class Hyperplane {
 public:
  // Float estimates are of the form divided by 2^shift, which keeps them in range. The default
  // shift is the form's own bit length. Estimates of two forms are comparable only under the same
  // shift.
  Hyperplane(Row form, int shift);
  explicit Hyperplane(Row form);

  const Row& form() const { return form_; }

  // The form's value at the point. An error of e in each coordinate moves it by at most e * sum
  // |a|.
  Estimate estimate(const FloatPoint& point) const {
    // Unused coordinates are zero, and a loop of fixed length is faster.
    const double value =
        std::inner_product(normal_.begin(), normal_.end(), point.x.begin(), offset_);
    return {value, offset_error_ + normal_size_ * point.error};
  }

  // Estimates the form's least and greatest value at points whose coordinates are within `error` of
  // the truth.
  std::pair<Estimate, Estimate> estimate(const PointTable& points, double error) const {
    const auto [least, most] = points.range(normal_.data());
    const double error_bound = offset_error_ + normal_size_ * error;
    return {{offset_ + least, error_bound}, {offset_ + most, error_bound}};
  }

  // The form's exact sign at a point that is given both in floats and in integers.
  int sign(const FloatPoint& position, const Row& point) const {
    const Estimate value = estimate(position);
    return value.has_certain_sign() ? value.sign() : dot(form_, point).sign();
  }

  // True only if the forms are equal or opposite: a cheap way to know that a sign is zero.
  bool repeats(const Hyperplane& other) const;

 private:
  void approximate(int shift);

  Row form_;
  // The scaled form in floats: b, a bound on its error, sum |a|, and a.
  double offset_ = 0;
  double offset_error_ = 0;
  double normal_size_ = kUnderflow;
  std::array<double, kMaxDimension> normal_{};
};

using SharedPlane = std::shared_ptr<const Hyperplane>;
// A list of planes, which also stands for the region where all their forms are positive.
using Planes = std::vector<SharedPlane>;

inline SharedPlane share(Row form) { return std::make_shared<const Hyperplane>(std::move(form)); }

// The forms' planes, leaving out any form that is zero everywhere.
Planes as_planes(std::vector<Row> forms);

}  // namespace exactune

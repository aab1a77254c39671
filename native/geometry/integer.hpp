#pragma once

#include <compare>

#include "geometry/limbs.hpp"

namespace exactune {

using Int128 = __int128;
using UInt128 = unsigned __int128;

// The one exact number type: a signed integer that widens as needed.
class Integer {
 public:
  Integer() = default;
  Integer(Int128 value);
  Integer(Limbs magnitude, bool negative);

  const Limbs& magnitude() const { return magnitude_; }
  int sign() const { return magnitude_.size() == 0 ? 0 : negative_ ? -1 : 1; }
  int bit_length() const;

  // Whether hundreds of products of such numbers add up within an Int128.
  bool is_small() const { return magnitude_.size() <= 1 && magnitude_.at_or_zero(0) >> 58 == 0; }

  // The number must fit.
  Int128 to_int128() const {
    const auto size =
        static_cast<Int128>(UInt128{magnitude_.at_or_zero(1)} << 64 | magnitude_.at_or_zero(0));
    return negative_ ? -size : size;
  }

  // This number over 2^shift, within a relative 2^-52 unless it under- or overflows.
  double to_double(int shift = 0) const;

  Integer operator-() const { return {magnitude_, !negative_}; }
  Integer& operator+=(const Integer& other) { return *this = *this + other; }

  friend Integer operator+(const Integer& a, const Integer& b);
  friend Integer operator-(const Integer& a, const Integer& b);
  friend Integer operator*(const Integer& a, const Integer& b);
  // Rounds toward zero.
  friend Integer operator/(const Integer& a, const Integer& b);
  friend std::strong_ordering operator<=>(const Integer& a, const Integer& b);
  friend bool operator==(const Integer& a, const Integer& b) { return (a <=> b) == 0; }

 private:
  Limbs magnitude_;
  bool negative_ = false;
};

// Not in lowest terms. The denominator is positive.
struct Ratio {
  Integer numerator;
  Integer denominator = 1;
};

Integer abs(const Integer& value);
Integer power_of_two(int exponent);
Integer gcd(const Integer& a, const Integer& b);

// Within a relative 2^-50, however wide the two are.
double approximate_ratio(const Integer& numerator, const Integer& denominator);

}  // namespace exactune

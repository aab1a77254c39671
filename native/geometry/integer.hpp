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

Integer abs(const Integer& value);
Integer gcd(const Integer& a, const Integer& b);

// Within a relative 2^-50, however wide the two are.
double approximate_ratio(const Integer& numerator, const Integer& denominator);

}  // namespace exactune

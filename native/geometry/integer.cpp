#include "geometry/integer.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <stdexcept>

namespace exactune {
namespace {

constexpr int kLimbBits = 64;

Limb low(UInt128 value) { return static_cast<Limb>(value); }
Limb high(UInt128 value) { return static_cast<Limb>(value >> kLimbBits); }
UInt128 join(Limb upper, Limb lower) { return UInt128{upper} << kLimbBits | lower; }

std::strong_ordering compare(const Limbs& a, const Limbs& b) {
  if (a.size() != b.size()) return a.size() <=> b.size();
  for (std::size_t i = a.size(); i-- > 0;) {
    if (a[i] != b[i]) return a[i] <=> b[i];
  }
  return std::strong_ordering::equal;
}

Limbs add(const Limbs& a, const Limbs& b) {
  Limbs sum(std::max(a.size(), b.size()) + 1);
  UInt128 column = 0;
  for (std::size_t i = 0; i < sum.size(); ++i) {
    column = UInt128{high(column)} + a.at_or_zero(i) + b.at_or_zero(i);
    sum[i] = low(column);
  }
  return sum;
}

// A column that goes below zero wraps around, so a bit of its high half is the borrow.
Limbs subtract(const Limbs& larger, const Limbs& smaller) {
  Limbs difference(larger.size());
  UInt128 column = 0;
  for (std::size_t i = 0; i < larger.size(); ++i) {
    column = UInt128{larger[i]} - smaller.at_or_zero(i) - (high(column) & 1);
    difference[i] = low(column);
  }
  return difference;
}

Limbs multiply(const Limbs& a, const Limbs& b) {
  Limbs product(a.size() + b.size());
  Limb* digits = product.data();
  const std::span<const Limb> factor(b.data(), b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    UInt128 column = 0;
    const Limb digit = a[i];
    for (std::size_t j = 0; j < factor.size(); ++j) {
      column = UInt128{digit} * factor[j] + digits[i + j] + high(column);
      digits[i + j] = low(column);
    }
    digits[i + factor.size()] = high(column);
  }
  return product;
}

// The result is one limb longer than `value`, even if that limb is zero.
Limbs shifted_left(const Limbs& value, int bits) {
  Limbs result(value.size() + 1);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = high(join(value.at_or_zero(i), i > 0 ? value[i - 1] : 0) << bits);
  }
  return result;
}

// Subtracts factor * divisor from the digits that start at `window`. Returns whether the result is
// negative, in which case it has wrapped around.
bool subtract_multiple(Limb* window, const Limbs& divisor, Limb factor) {
  UInt128 product = 0;
  UInt128 column = 0;
  for (std::size_t i = 0; i < divisor.size(); ++i) {
    product = UInt128{factor} * divisor[i] + high(product);
    column = UInt128{window[i]} - low(product) - (high(column) & 1);
    window[i] = low(column);
  }
  return high(column) != 0;
}

// Adds the divisor to a negative window, and returns whether that has come back to zero or above.
bool add_back(Limb* window, const Limbs& divisor) {
  UInt128 column = 0;
  for (std::size_t i = 0; i < divisor.size(); ++i) {
    column = UInt128{high(column)} + window[i] + divisor[i];
    window[i] = low(column);
  }
  return high(column) != 0;
}

// Long division, as in Knuth's Algorithm D. Both numbers are shifted until the divisor's top bit is
// set. A digit that is guessed from the leading limbs is then at most 2 too large.
Limbs divide(const Limbs& a, const Limbs& b) {
  if (b.size() == 0) throw std::domain_error("division by zero");
  if (a.size() < b.size()) return {};
  const std::size_t length = b.size();
  const int shift = std::countl_zero(b[length - 1]);
  const Limbs divisor = shifted_left(b, shift);
  Limbs remainder = shifted_left(a, shift);
  Limbs quotient(a.size() - length + 1);
  for (std::size_t i = quotient.size(); i-- > 0;) {
    Limb* window = remainder.data() + i;
    const UInt128 guess = join(window[length], window[length - 1]) / divisor[length - 1];
    quotient[i] = high(guess) ? ~Limb{0} : low(guess);
    bool negative = subtract_multiple(window, divisor, quotient[i]);
    for (; negative; --quotient[i]) negative = !add_back(window, divisor);
  }
  return quotient;
}

// The value times 2^exponent. `std::ldexp` is slow, so it gets only the exponents that are out of a
// double's range.
double times_power_of_two(double value, int exponent) {
  constexpr int kBias = 1023, kFractionBits = 52;
  if (std::abs(exponent) >= kBias) return std::ldexp(value, exponent);
  // An IEEE double with these exponent bits and no fraction is 2^exponent.
  return value * std::bit_cast<double>(static_cast<Limb>(exponent + kBias) << kFractionBits);
}

}  // namespace

Integer::Integer(Limbs magnitude, bool negative) : magnitude_(std::move(magnitude)) {
  magnitude_.drop_leading_zeros();
  negative_ = negative && magnitude_.size() > 0;
}

int Integer::bit_length() const {
  const int size = static_cast<int>(magnitude_.size());
  return size == 0 ? 0 : size * kLimbBits - std::countl_zero(magnitude_[size - 1]);
}

double Integer::to_double(int shift) const {
  const std::size_t size = magnitude_.size();
  if (size == 0) return 0;
  // The 64 leading bits are more than a double holds.
  const UInt128 top = join(magnitude_[size - 1], size > 1 ? magnitude_[size - 2] : 0);
  const Limb leading = high(top << std::countl_zero(magnitude_[size - 1]));
  return sign() *
         times_power_of_two(static_cast<double>(leading), bit_length() - kLimbBits - shift);
}

Integer Integer::long_sum(const Integer& a, const Limbs& b, bool b_negative) {
  if (a.negative_ == b_negative) return {add(a.magnitude_, b), b_negative};
  if (compare(a.magnitude_, b) >= 0) return {subtract(a.magnitude_, b), a.negative_};
  return {subtract(b, a.magnitude_), b_negative};
}

Integer Integer::long_product(const Integer& a, const Integer& b) {
  return {multiply(a.magnitude_, b.magnitude_), a.negative_ != b.negative_};
}

Integer operator/(const Integer& a, const Integer& b) {
  const bool negative = a.negative_ != b.negative_;
  if (a.magnitude_.size() > 2 || b.magnitude_.size() != 1) {
    return {divide(a.magnitude_, b.magnitude_), negative};
  }
  return {join(a.magnitude_.high(), a.magnitude_.low()) / b.magnitude_.low(), negative};
}

std::strong_ordering Integer::long_order(const Integer& a, const Integer& b) {
  if (a.negative_ != b.negative_) return b.negative_ <=> a.negative_;
  return a.negative_ ? compare(b.magnitude_, a.magnitude_) : compare(a.magnitude_, b.magnitude_);
}

Integer abs(const Integer& value) { return {value.magnitude(), false}; }

Integer power_of_two(int exponent) {
  Limbs magnitude(exponent / kLimbBits + 1);
  magnitude[exponent / kLimbBits] = Limb{1} << (exponent % kLimbBits);
  return {std::move(magnitude), false};
}

Integer gcd(const Integer& a, const Integer& b) {
  if (a.is_small() && b.is_small()) {
    return std::gcd(a.magnitude().low(), b.magnitude().low());
  }
  Integer dividend = abs(a);
  Integer divisor = abs(b);
  while (divisor.sign() != 0) {
    Integer remainder = dividend - dividend / divisor * divisor;
    dividend = std::exchange(divisor, std::move(remainder));
  }
  return dividend;
}

double approximate_ratio(const Integer& numerator, const Integer& denominator) {
  const int shift = denominator.bit_length();
  return numerator.to_double(shift) / denominator.to_double(shift);
}

}  // namespace exactune

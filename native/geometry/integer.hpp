// Integers of any size, and fractions of them. All exact arithmetic rests on these.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace exactune {

// One digit, in base 2^64.
using Limb = std::uint64_t;

// The digits of a magnitude, least significant first. Short ones need no allocation.
class Limbs {
 public:
  Limbs() = default;

  // `size` digits, all zero.
  explicit Limbs(std::size_t size) : size_(size) {
    if (size > kInline) heap_ = std::make_unique<Limb[]>(size);
  }

  // Two digits, of which leading zeros are dropped.
  Limbs(Limb low, Limb high) : inline_{low, high}, size_(high != 0 ? 2 : low != 0) {}

  Limbs(const Limbs& other) : inline_(other.inline_), size_(other.size_) {
    if (other.heap_) {
      heap_ = std::make_unique_for_overwrite<Limb[]>(size_);
      std::copy_n(other.data(), size_, data());
    }
  }
  Limbs(Limbs&& other) noexcept { *this = std::move(other); }
  Limbs& operator=(const Limbs& other) { return *this = Limbs(other); }

  Limbs& operator=(Limbs&& other) noexcept {
    inline_ = other.inline_;
    // The moved-from object must not claim the digits on the heap.
    size_ = other.heap_ ? std::exchange(other.size_, 0) : other.size_;
    heap_ = std::move(other.heap_);
    return *this;
  }

  std::size_t size() const { return size_; }
  Limb* data() { return heap_ ? heap_.get() : inline_.data(); }
  const Limb* data() const { return heap_ ? heap_.get() : inline_.data(); }
  Limb& operator[](std::size_t index) { return data()[index]; }
  Limb operator[](std::size_t index) const { return data()[index]; }
  Limb at_or_zero(std::size_t index) const { return index < size_ ? data()[index] : 0; }

  // The first two digits, if there are no more and leading zeros have been dropped.
  Limb low() const { return inline_[0]; }
  Limb high() const { return inline_[1]; }

  void drop_leading_zeros() {
    const Limb* digits = data();
    while (size_ > 0 && digits[size_ - 1] == 0) --size_;
    if (heap_ && size_ <= kInline) {
      std::copy_n(digits, size_, inline_.begin());
      heap_.reset();
    }
  }

 private:
  static constexpr std::size_t kInline = 4;

  std::array<Limb, kInline> inline_{};
  std::unique_ptr<Limb[]> heap_;
  std::size_t size_ = 0;
};

using Int128 = __int128;
using UInt128 = unsigned __int128;

// The one exact number type: a signed integer that widens as needed.
class Integer {
 public:
  Integer() = default;
  Integer(Int128 value) : Integer(value < 0 ? -UInt128(value) : UInt128(value), value < 0) {}
  Integer(Limbs magnitude, bool negative);

  const Limbs& magnitude() const { return magnitude_; }
  int sign() const { return magnitude_.size() == 0 ? 0 : negative_ ? -1 : 1; }
  int bit_length() const;

  // Whether the size is below 2^58, so that hundreds of products of such numbers add up within an
  // Int128.
  bool is_small() const { return is_one_limb() && magnitude_.low() >> 58 == 0; }

  // These two conversions need a number that fits the type.
  Int128 to_int128() const {
    const auto size = static_cast<Int128>(UInt128{magnitude_.high()} << 64 | magnitude_.low());
    return negative_ ? -size : size;
  }
  std::int64_t to_int64() const {
    const auto size = static_cast<std::int64_t>(magnitude_.low());
    return negative_ ? -size : size;
  }

  // This number over 2^shift, within a relative 2^-52 unless it under- or overflows.
  double to_double(int shift = 0) const;

  Integer operator-() const { return {magnitude_, !negative_}; }
  Integer& operator+=(const Integer& other) { return *this = *this + other; }

  // Most numbers are short, and take the inlined paths.
  friend Integer operator+(const Integer& a, const Integer& b) {
    if (a.is_short() && b.is_short()) return a.to_int128() + b.to_int128();
    return long_sum(a, b.magnitude_, b.negative_);
  }
  friend Integer operator-(const Integer& a, const Integer& b) {
    if (a.is_short() && b.is_short()) return a.to_int128() - b.to_int128();
    return long_sum(a, b.magnitude_, !b.negative_);
  }
  friend Integer operator*(const Integer& a, const Integer& b) {
    if (!a.is_one_limb() || !b.is_one_limb()) return long_product(a, b);
    return {UInt128{a.magnitude_.low()} * b.magnitude_.low(), a.negative_ != b.negative_};
  }
  // Division rounds toward zero.
  friend Integer operator/(const Integer& a, const Integer& b);
  friend std::strong_ordering operator<=>(const Integer& a, const Integer& b) {
    return a.is_short() && b.is_short() ? a.to_int128() <=> b.to_int128() : long_order(a, b);
  }
  friend bool operator==(const Integer& a, const Integer& b) { return (a <=> b) == 0; }

 private:
  Integer(UInt128 size, bool negative)
      : magnitude_(static_cast<Limb>(size), static_cast<Limb>(size >> 64)),
        negative_(negative && size != 0) {}

  bool is_one_limb() const { return magnitude_.size() <= 1; }
  // Whether the size is below 2^126, so that a sum or difference of two such numbers fits an
  // Int128.
  bool is_short() const { return magnitude_.size() <= 2 && magnitude_.high() >> 62 == 0; }

  // The general paths, digit by digit.
  static Integer long_sum(const Integer& a, const Limbs& b, bool b_negative);
  static Integer long_product(const Integer& a, const Integer& b);
  static std::strong_ordering long_order(const Integer& a, const Integer& b);

  Limbs magnitude_;
  bool negative_ = false;
};

// A fraction, not necessarily in lowest terms. The denominator is positive.
struct Ratio {
  Integer numerator;
  Integer denominator = 1;
};

Integer abs(const Integer& value);
Integer power_of_two(int exponent);
Integer gcd(const Integer& a, const Integer& b);

// The quotient within a relative 2^-50, however many digits the two numbers have.
double approximate_ratio(const Integer& numerator, const Integer& denominator);

}  // namespace exactune

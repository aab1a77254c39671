#include "ranking/decimals.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

namespace exactune {
namespace {

// A unit of the highest part is well above a float's own rounding. So the search takes a cell that
// only this rounding has opened, as between 1/3 and half of 2/3, for a boundary.
constexpr int kPartDigits = 14;
// The most digits that a float prints with.
constexpr int kFloatDigits = 17;
// Greater powers of ten are no floats.
constexpr int kMostExactPower = 22;

constexpr auto kPowersOfTen = [] {
  std::array<std::int64_t, kFloatDigits + 1> powers{1};
  for (int i = 1; i <= kFloatDigits; ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// The number digits * 10^exponent, where `digits` is 0 or has exactly `kFloatDigits` of them.
struct Decimal {
  std::int64_t digits;
  int exponent;
};

Decimal printed(double value) {
  // The text is such as "1.25e-07".
  char text[32];
  const char* end =
      std::to_chars(text, std::end(text), std::abs(value), std::chars_format::scientific).ptr;
  std::int64_t digits = 0;
  int count = 0, exponent = 0;
  const char* at = text;
  for (; *at != 'e'; ++at) {
    if (*at != '.') digits = 10 * digits + (*at - '0'), ++count;
  }
  std::from_chars(at + 1 + (at[1] == '+'), end, exponent);
  digits *= kPowersOfTen[kFloatDigits - count];
  return {value < 0 ? -digits : digits, exponent + 1 - kFloatDigits};
}

// The values as one part with the fewest decimals, if there is such a part. That needs no printing:
// a short decimal is the one that a float prints as if dividing it out gives the float back.
std::optional<DecimalParts> in_one_part(std::span<const double> values, double largest) {
  int decimals = 0;
  double scale = 1;
  const auto whole = [&](double value) {
    return static_cast<std::int64_t>(value * scale + std::copysign(0.5, value));
  };
  for (std::size_t i = 0; i < values.size();) {
    if (decimals > kMostExactPower || largest * scale > kPowersOfTen[kPartDigits]) return {};
    if (whole(values[i]) / scale == values[i]) {
      ++i;
    } else {
      ++decimals;
      scale *= 10;
    }
  }
  DecimalParts parts;
  parts[-decimals].resize(values.size());
  std::ranges::transform(values, parts[-decimals].begin(), whole);
  return parts;
}

}  // namespace

DecimalParts decimal_parts(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  if (std::optional<DecimalParts> parts = in_one_part(values, largest)) return std::move(*parts);
  DecimalParts parts;
  const int highest = printed(largest).exponent + kFloatDigits - kPartDigits;
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto [rest, exponent] = printed(values[i]);
    for (int unit = highest; rest != 0; unit -= kPartDigits) {
      if (unit - exponent > kFloatDigits) continue;
      // Each part is rounded to the nearest, so that 0.3 and the float below it share the first.
      const std::int64_t size = kPowersOfTen[std::max(unit - exponent, 0)];
      const std::int64_t count = (rest + (rest < 0 ? -size : size) / 2) / size;
      if (count == 0) continue;
      rest -= count * size;
      std::vector<std::int64_t>& part = parts[unit];
      part.resize(values.size());
      part[i] = count * kPowersOfTen[std::max(exponent - unit, 0)];
    }
  }
  return parts;
}

}  // namespace exactune

// Floats as the decimals that they print as, in whole numbers that the exact comparisons can take.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace exactune {

// For each of some powers of ten, by its exponent, a whole number per value. A value is exactly the
// sum of its parts times their powers.
using DecimalParts = std::map<int, std::vector<std::int64_t>>;

// Splits finite values into parts of at most 14 digits. Numbers that people have rounded need one
// part, and most others two.
DecimalParts decimal_parts(std::span<const double> values);

}  // namespace exactune

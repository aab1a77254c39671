#pragma once

#include "geometry/integer.hpp"

namespace exactune {

// A cost may be a fraction times 2^bits, rounded down. Its denominator is then at most
// 2^(bits / 2 - 1), which leaves just one such fraction. This gives it, times 2^bits.
Ratio unrounded(const Integer& cost, int bits);

}  // namespace exactune

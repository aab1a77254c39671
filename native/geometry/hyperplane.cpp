#include "geometry/hyperplane.hpp"

#include <algorithm>
#include <stdexcept>

namespace exactune {

FloatPoint FloatPoint::from_exact(const Row& point) {
  FloatPoint result;
  for (std::size_t i = 1; i < point.size(); ++i) {
    result.x.at(i - 1) = approximate_ratio(point[i], point[0]);
  }
  result.error = 2 * kRoundoff * result.largest() + kUnderflow;
  return result;
}

double FloatPoint::largest() const {
  double size = 0;
  for (double coordinate : x) size = std::max(size, std::abs(coordinate));
  return size;
}

Hyperplane::Hyperplane(Row form, int shift) : form_(std::move(form)) { approximate(shift); }

Hyperplane::Hyperplane(Row form) : form_(std::move(form)) { approximate(bit_length(form_)); }

void Hyperplane::approximate(int shift) {
  offset_ = form_.at(0).to_double(shift);
  offset_error_ = kRoundoff * std::abs(offset_) + kUnderflow;
  for (std::size_t i = 1; i < form_.size(); ++i) {
    normal_.at(i - 1) = form_[i].to_double(shift);
    normal_size_ += std::abs(normal_[i - 1]);
  }
}

Planes as_planes(std::vector<Row> forms) {
  Planes planes;
  for (Row& form : forms) {
    if (!is_zero(form)) planes.push_back(share(std::move(form)));
  }
  return planes;
}

bool Hyperplane::repeats(const Hyperplane& other) const {
  if (this == &other) return true;
  if (std::abs(offset_) != std::abs(other.offset_) || normal_size_ != other.normal_size_)
    return false;
  const auto opposite = [](const Integer& a, const Integer& b) { return a == -b; };
  return form_ == other.form_ || std::ranges::equal(form_, other.form_, opposite);
}

}  // namespace exactune

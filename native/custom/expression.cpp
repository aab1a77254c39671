#include "custom/expression.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "custom/tracer.hpp"

namespace exactune::custom {
namespace {

// A fraction is reduced only once its denominator is longer than this, since reducing costs more
// than a few spare digits do.
constexpr int kUnreducedBits = 192;

}  // namespace

Expression::Expression(Row form, Integer denominator, std::shared_ptr<Tracer> tracer, int exponent)
    : form_(std::move(form)),
      denominator_(std::move(denominator)),
      tracer_(std::move(tracer)),
      exponent_(exponent) {
  // A form with no slopes becomes a constant.
  if (std::all_of(form_.begin() + 1, form_.end(), [](const Integer& a) { return a.sign() == 0; })) {
    form_.resize(1);
    tracer_.reset();
  }
  if (denominator_.bit_length() > kUnreducedBits) {
    form_.push_back(denominator_);
    form_ = in_lowest_terms(std::move(form_));
    denominator_ = form_.back();
    form_.pop_back();
  }
}

Expression Expression::from_double(double value) {
  int exponent = 0;
  // A double is a whole number of 53 bits times a power of two.
  const auto digits = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
  if (digits == 0) return Expression(Row(1));
  const int zeros = std::countr_zero(static_cast<std::uint64_t>(digits));
  return {Row{digits >> zeros}, /*denominator=*/1, /*tracer=*/{}, exponent - 53 + zeros};
}

int Expression::sign() const {
  if (is_constant()) return form_[0].sign();
  if (!plane_) {
    plane_ = share(form_);
    for (const Integer& entry : form_) {
      digest_ = hashed(digest_, entry.magnitude().at_or_zero(0)) + entry.sign();
    }
  }
  return tracer_->sign(plane_, digest_);
}

Row Expression::as_fraction() const {
  Row fraction{denominator_ * power_of_two(std::max(-exponent_, 0))};
  for (const Integer& entry : form_)
    fraction.push_back(entry * power_of_two(std::max(exponent_, 0)));
  return fraction;
}

Expression Expression::add(const Expression& other, int sign) const {
  if (tracer_ && other.tracer_ && tracer_ != other.tracer_) throw StaleExpression();
  // Bring both numbers to the lesser exponent and to a common denominator.
  const int exponent = std::min(exponent_, other.exponent_);
  Integer own_factor = power_of_two(exponent_ - exponent);
  Integer other_factor = power_of_two(other.exponent_ - exponent);
  Integer denominator = denominator_;
  if (denominator_ != other.denominator_) {
    own_factor = own_factor * other.denominator_;
    other_factor = other_factor * denominator_;
    denominator = denominator_ * other.denominator_;
  }
  Row form(std::max(form_.size(), other.form_.size()));
  const bool is_unscaled = own_factor == 1;
  for (std::size_t i = 0; i < form_.size(); ++i) {
    form[i] = is_unscaled ? form_[i] : form_[i] * own_factor;
  }
  if (sign < 0) other_factor = -other_factor;
  for (std::size_t i = 0; i < other.form_.size(); ++i) {
    if (other.form_[i].sign() != 0) form[i] += other.form_[i] * other_factor;
  }
  return {std::move(form), std::move(denominator), tracer_ ? tracer_ : other.tracer_, exponent};
}

Expression Expression::times(const Expression& constant) const {
  Row form(form_.size());
  for (std::size_t i = 0; i < form.size(); ++i) {
    if (form_[i].sign() != 0) form[i] = form_[i] * constant.form_[0];
  }
  return {std::move(form), denominator_ * constant.denominator_, tracer_,
          exponent_ + constant.exponent_};
}

Expression Expression::inverse() const {
  return {Row{denominator_ * form_[0].sign()}, abs(form_[0]), {}, -exponent_};
}

}  // namespace exactune::custom

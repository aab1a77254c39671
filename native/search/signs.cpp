#include "search/signs.hpp"

#include <span>

namespace exactune {

Signs::Signs(const Variables& variables)
    : variables_(&variables),
      variable_count_(static_cast<int>(variables.size())),
      coefficients_(variable_count_) {
  const int shift = shift_of(variables);
  for (const Row& variable : variables) estimates_.emplace_back(variable, shift);
}

void Signs::focus(const Region& region) {
  region_ = &region;
  const std::optional<Polytope>& polytope = region.polytope();
  const int corners = polytope ? polytope->vertices().size() : region.corners().size();
  pairs_ = (corners + 1) / 2;
  corners_.resize(pairs_ * variable_count_);
  lead_.values.resize(pairs_);
  double largest = 0, worst_error = 0;
  for (int lane = 0; lane < 2 * pairs_; ++lane) {
    const int corner = std::min(lane, corners - 1);
    for (int i = 0; i < variable_count_; ++i) {
      const auto [value, error] =
          polytope ? estimates_[i].estimate(polytope->vertices()[corner]->position())
                   : Estimate{region.corners()[corner]->values[i], kUnderflow};
      corners_[lane / 2 * variable_count_ + i][lane % 2] = value;
      largest = std::max(largest, std::abs(value));
      worst_error = std::max(worst_error, error);
    }
  }
  // A dot product inherits the variables' errors, and rounds once per term. The 16 covers the
  // conversions to floats and the subtraction of two forms.
  error_ = 2 * worst_error + (variable_count_ + 16) * 0x1p-52 * largest;
  least_error_ = kUnderflow;
  doubts_rounding_ = false;
  clear();
}

void Signs::level_corners() {
  // A corner at or near 0 is scaled by no more than the most, and a nearly level region not at all.
  constexpr double kLeastScale = 1.01, kMostScale = 1e4;
  std::vector<Pair>& sizes = lead_.values;
  double least = INFINITY, greatest = 0;
  for (int pair = 0; pair < pairs_; ++pair) {
    sizes[pair] = Pair{};
    for (const Pair values : std::span(&corners_[pair * variable_count_], variable_count_)) {
      sizes[pair] += values < 0 ? -values : values;
    }
    least = std::min({least, sizes[pair][0], sizes[pair][1]});
    greatest = std::max({greatest, sizes[pair][0], sizes[pair][1]});
  }
  least = std::max(least, greatest / kMostScale);
  if (!std::isnormal(least) || greatest < kLeastScale * least) return;
  for (int pair = 0; pair < pairs_; ++pair) {
    const Pair scale = greatest / (sizes[pair] < least ? Pair{least, least} : sizes[pair]);
    for (Pair& values : std::span(&corners_[pair * variable_count_], variable_count_))
      values *= scale;
  }
  // The 2 covers the rounding of those products.
  error_ *= 2 * greatest / least;
}

// Rounding moves each coefficient by less than 1, and so a form by less than the sum of the
// variables' sizes. A wider error than that sends every such close call to `compare_exactly`.
void Signs::doubt_rounding() {
  doubts_rounding_ = true;
  for (const double value : region_->corners().front()->values) least_error_ += 2 * std::abs(value);
}

std::pair<double, double> Signs::range(int form) const {
  double least = values_[form * pairs_][0], most = least;
  for (int pair = 0; pair < pairs_; ++pair) {
    const Pair values = values_[form * pairs_ + pair];
    least = std::min({least, values[0], values[1]});
    most = std::max({most, values[0], values[1]});
  }
  return {least - 2 * items_[form].error, most + 2 * items_[form].error};
}

std::pair<Row, Integer> Signs::at_the_centre() const {
  Corner centre(region_->centre(), *variables_);
  return {std::move(centre.exact), centre.point[0] * power_of_two(shift_of(*variables_))};
}

Row Signs::boundary(int a, int b) const {
  Row form(variables_->front().size());
  for (int i = 0; i < variable_count_; ++i) {
    const Integer factor = items_[a].form[i] - items_[b].form[i];
    if (factor.sign() == 0) continue;
    for (std::size_t j = 0; j < form.size(); ++j) form[j] += factor * (*variables_)[i][j];
  }
  return form;
}

Side Signs::compare_exactly(int a, int b) {
  const Form first = items_[a].form, second = items_[b].form;
  if (std::equal(first, first + variable_count_, second)) return Side::zero;
  if (doubts_rounding_ && may_tie_unrounded(a, b)) return Side::both;
  if (region_->polytope()) {
    work += 150;
    return region_->polytope()->side(Hyperplane(boundary(a, b)));
  }
  work += 4;
  const double error = items_[a].error + items_[b].error;
  bool negative = false, positive = false;
  for (std::size_t i = 0; i < region_->corners().size(); ++i) {
    const double value = values_[a * pairs_ + i / 2][i % 2] - values_[b * pairs_ + i / 2][i % 2];
    const Estimate estimate{value, error};
    const int sign = estimate.has_certain_sign() ? estimate.sign()
                                                 : sign_at(*region_->corners()[i], first, second);
    negative |= sign < 0;
    positive |= sign > 0;
  }
  if (negative) return positive ? Side::both : Side::negative;
  if (positive) return Side::positive;
  return region_->is_a_point() && !is_zero(boundary(a, b)) ? Side::both : Side::zero;
}

// Whether two forms might tie at the point, had their coefficients not been rounded: the lead is no
// more than a change of 1 in each differing coefficient could make up. Forms that hardly differ are
// that close everywhere, so the terms must also cancel to within a thousandth of their sizes.
bool Signs::may_tie_unrounded(int a, int b) const {
  const Row& values = region_->corners().front()->exact;
  Integer lead, terms, rounding;
  for (int i = 0; i < variable_count_; ++i) {
    if (items_[a].form[i] == items_[b].form[i]) continue;
    const Integer term = Integer(items_[a].form[i] - items_[b].form[i]) * values[i];
    lead += term;
    terms += abs(term);
    rounding += abs(values[i]);
  }
  return abs(lead) <= rounding && abs(lead) * 1000 < terms && !is_zero(boundary(a, b));
}

int Signs::sign_at(const Corner& corner, Form a, Form b) const {
  // `small` has the corner's exact values if they are below 2^58, and is otherwise empty. Up to 256
  // products of such numbers add up within an Int128.
  if (corner.small.empty() || variable_count_ > 256) {
    Integer sum;
    for (int i = 0; i < variable_count_; ++i) sum += Integer(a[i] - b[i]) * corner.exact[i];
    return sum.sign();
  }
  Int128 sum = 0;
  for (int i = 0; i < variable_count_; ++i) sum += Int128{a[i] - b[i]} * corner.small[i];
  return (sum > 0) - (sum < 0);
}

}  // namespace exactune

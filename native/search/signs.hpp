// Exact comparisons of linear forms over a region, which is all the geometry that a family needs
// for `UndecidedObjective`.
//
// A form here is linear in the family's variables, such as a document's scores times the runs'
// weights. A family calls `add` for each form, and then `compare` on the numbers that it returned.
// The corners are handled in pairs, one in each lane of a SIMD vector.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "search/region.hpp"

namespace exactune {

// Calls `work` with a number of variables as a compile-time constant, or with 0 if it is above
// `Most`. Loops of a known length are much quicker.
template <int Most = kMaxDimension + 1>
void with_count(int count, auto work) {
  if constexpr (Most > 0) {
    if (count != Most) return with_count<Most - 1>(count, work);
  }
  work(std::integral_constant<int, Most>{});
}

// Tells the exact signs of a family's forms on a region, from their values at its corners. Floats
// decide what their error bound allows, and integers decide the rest.
//
// A form has one coefficient per variable, each below 2^57 in size. A comparison gives `Side::zero`
// only if the forms are equal all over the space, and `Side::both` if their order is undecided. At
// a region that is a point, a tie counts as undecided.
class Signs {
 public:
  using Form = const std::int64_t*;
  // The values at two corners.
  using Pair = double __attribute__((vector_size(16)));

  // The lead of one form over another: their difference at each pair of corners, within `error`.
  struct Lead {
    std::vector<Pair> values;
    double error = 0;
  };

  explicit Signs(const Variables& variables);

  // Chooses the region that all answers refer to, which must outlive its use here.
  void focus(const Region& region);
  // Scales the variables at each corner to one size, before any form is added. That changes no
  // sign, but a relaxation no longer neglects the corners near 0. `range` then has no common scale.
  void level_corners();
  // Makes a sign count as undecided if rounding the coefficients to whole numbers may have decided
  // it. The region in focus must be a point.
  void doubt_rounding();
  // Forgets the forms that were added.
  void clear() { items_.clear(); }
  // Forgets the forms too, and makes room for exactly this many new ones. Growing step by step
  // would take three times the memory.
  void clear_for(std::size_t forms) {
    items_.clear();
    items_.reserve(forms);
    if (values_.size() >= forms * pairs_) return;
    values_ = std::vector<Pair>();
    values_.resize(forms * pairs_);
  }

  // Evaluates a form at the corners, and returns its number: 0, 1 and so on since `clear`. The
  // coefficients must stay where they are. `Count` is the number of variables, or 0 for any number.
  template <int Count = 0>
  int add(Form form) {
    const int count = Count > 0 ? Count : variable_count_;
    const std::size_t first = items_.size() * pairs_;
    if (values_.size() < first + pairs_) values_.resize(2 * (first + pairs_));
    double fixed[std::max(Count, 1)], size = 0;
    double* coefficients = Count > 0 ? fixed : coefficients_.data();
    for (int i = 0; i < count; ++i) {
      coefficients[i] = static_cast<double>(form[i]);
      size += std::abs(coefficients[i]);
    }
    Pair total{};
    for (int pair = 0; pair < pairs_; ++pair) {
      const Pair* at = &corners_[pair * count];
      Pair sum{};
      for (int i = 0; i < count; ++i) sum += coefficients[i] * at[i];
      total += values_[first + pair] = sum;
    }
    items_.push_back({form, size * error_ + least_error_, total[0] + total[1]});
    work += 3;
    return static_cast<int>(items_.size()) - 1;
  }

  // A number that ranks the forms roughly by their values in the middle of the region.
  double middle(int form) const { return items_[form].middle; }

  // Strict bounds on a form's values in the region. The bounds are scaled by a positive factor,
  // which is the same for every region.
  std::pair<double, double> range(int form) const;
  // The variables at the region's centre, exactly and in the scale of `range`: numerators and a
  // denominator.
  std::pair<Row, Integer> at_the_centre() const;

  // The number of a simplex's corners, or 0 for a polytope.
  int corners() const { return static_cast<int>(region_->corners().size()); }
  // Roughly a form's value at one corner.
  double value(int form, int corner) const {
    return values_[form * pairs_ + corner / 2][corner % 2];
  }

  // The number of pairs of corners, for any kind of region.
  int pairs() const { return pairs_; }
  // The lead of form a over form b, valid until the next call of `lead` or `compare_in_floats`.
  const Lead& lead(int a, int b) {
    for (int pair = 0; pair < pairs_; ++pair) {
      lead_.values[pair] = values_[a * pairs_ + pair] - values_[b * pairs_ + pair];
    }
    lead_.error = items_[a].error + items_[b].error;
    return lead_;
  }
  // The lead that `lead` or `compare_in_floats` last worked out.
  const Lead& last_lead() const { return lead_; }

  // The sign of form a minus form b.
  Side compare(int a, int b) {
    const Pair *first = &values_[a * pairs_], *second = &values_[b * pairs_];
    Pair low = first[0] - second[0], high = low;
    for (int pair = 1; pair < pairs_; ++pair) {
      const Pair difference = first[pair] - second[pair];
      low = difference < low ? difference : low;
      high = difference > high ? difference : high;
    }
    const double least = std::min(low[0], low[1]), most = std::max(high[0], high[1]);
    const double error = items_[a].error + items_[b].error;
    ++work;
    // The answers are too random to predict, so the only branch is on the rare doubt.
    const bool is_certain = std::min(std::abs(least), std::abs(most)) > error;
    if (!is_certain) return compare_exactly(a, b);
    // Add 1 if some value is negative, and 2 if some value is positive.
    static_assert(int(Side::negative) == 1 && int(Side::positive) == 2 && int(Side::both) == 3);
    return Side(std::signbit(least) + 2 * !std::signbit(most));
  }

  // The sign of one form minus another, neither of which is added, where floats alone tell it.
  // Where they do not, the result is `Side::zero`. `Count` is as in `add`.
  template <int Count>
  Side compare_in_floats(Form a, Form b) {
    const int count = Count > 0 ? Count : variable_count_;
    double fixed[std::max(Count, 1)], size = 0;
    double* coefficients = Count > 0 ? fixed : coefficients_.data();
#pragma GCC unroll 8
    for (int i = 0; i < count; ++i) {
      coefficients[i] = static_cast<double>(a[i] - b[i]);
      size += std::abs(coefficients[i]);
    }
    const auto at_pair = [&](int pair) {
      Pair sum{};
#pragma GCC unroll 8
      for (int i = 0; i < count; ++i) sum += coefficients[i] * corners_[pair * count + i];
      return lead_.values[pair] = sum;
    };
    Pair low = at_pair(0), high = low;
    for (int pair = 1; pair < pairs_; ++pair) {
      const Pair values = at_pair(pair);
      low = values < low ? values : low;
      high = values > high ? values : high;
    }
    const double least = std::min(low[0], low[1]), most = std::max(high[0], high[1]);
    const double error = lead_.error = size * error_ + least_error_;
    work += 2;
    if (least < -error && most > error) return Side::both;
    return least > error ? Side::positive : most < -error ? Side::negative : Side::zero;
  }

  // Form a minus form b, in the space's coordinates.
  Row boundary(int a, int b) const;

  // The work done here, in units of about 10 ns, as in `NodePool::work`.
  std::size_t work = 0;

 private:
  // A form that was added, with the error of its values in floats, and their sum over the corners.
  struct Item {
    Form form;
    double error;
    double middle;
  };

  Side compare_exactly(int a, int b);
  bool may_tie_unrounded(int a, int b) const;
  // The sign of form a minus form b at a corner, in integers.
  int sign_at(const Corner& corner, Form a, Form b) const;

  const Variables* variables_;
  // The number of variables.
  int variable_count_;
  // The variables in floats, for a polytope's vertices.
  std::vector<Hyperplane> estimates_;

  const Region* region_ = nullptr;
  // The number of pairs of corners, counting an odd last corner as a pair.
  int pairs_ = 0;
  // The variables' values, by pair of corners and then by variable. An odd last corner fills both
  // lanes.
  std::vector<Pair> corners_;
  // The error of a form's value, per unit of the sum of its coefficients' sizes.
  double error_ = 0;
  // The error that any form's value has besides.
  double least_error_ = kUnderflow;
  bool doubts_rounding_ = false;

  std::vector<Item> items_;
  // Entry `form * pairs_ + pair` holds a form's values at a pair of corners.
  std::vector<Pair> values_;
  // Scratch space for one form in floats, where `Count` is 0.
  std::vector<double> coefficients_;
  Lead lead_;
};

}  // namespace exactune

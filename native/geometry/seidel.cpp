#include "geometry/seidel.hpp"

#include <algorithm>
#include <span>

namespace exactune {
namespace {

// The index of a form's first slope, after the multiple of M and the constant.
constexpr int kFirstAxis = 2;
// 64-bit numbers must stay within 2^58 in size, so that sums of their products fit an Int128.
constexpr int kNarrowBits = 58;

// Seidel's algorithm in one number type. Sums of products are formed in `Wide`. Once a result
// outgrows `Number`, the answer is void and `has_overflowed` says so.
template <class Number, class Wide>
class Seidel {
 public:
  using Level = SeidelProgram::Level<Number>;
  using Form = std::span<const Number>;

  explicit Seidel(std::vector<Level>& levels) : levels_(levels) {}

  bool has_overflowed() const { return has_overflowed_; }

  std::optional<SymbolicPoint> minimize(const Row& objective, const std::vector<Row>& constraints) {
    Level& top = levels_.back();
    top.forms.clear();
    load(objective, top.forms);
    for (const Row& form : constraints) load(form, top.forms);
    if (!solve(static_cast<int>(levels_.size()) - 1, /*scale=*/1)) return std::nullopt;
    // Dropping entry 0 of each half of the point leaves the direction [0, u], which M multiplies,
    // and the ordinary point [s, v].
    SymbolicPoint best;
    for (const std::vector<Number>& part : top.point) {
      Row& term = best.terms.emplace_back(objective.size());
      for (std::size_t i = 0; i < term.size(); ++i) term[i] = part[i + 1];
    }
    return best;
  }

 private:
  static constexpr bool kIsNarrow = std::is_integral_v<Number>;

  // Appends a form, with 0 in front as its multiple of M.
  void load(const Row& form, std::vector<Number>& forms) {
    forms.push_back(0);
    for (const Integer& entry : form) {
      if constexpr (kIsNarrow) {
        has_overflowed_ |= !entry.is_small();
        forms.push_back(static_cast<Number>(entry.to_int128()));
      } else {
        forms.push_back(entry);
      }
    }
  }

  // As in Bareiss's elimination, the division is exact and keeps the numbers short.
  Number quotient(const Wide& value, const Number& divisor) {
    if constexpr (kIsNarrow) {
      // Dividing in 128 bits is slow, so it is the last resort.
      const auto word = static_cast<Number>(value);
      const Wide result = divisor == 1                   ? value
                          : word == value && divisor > 0 ? word / divisor
                                                         : value / divisor;
      has_overflowed_ |= (result >> kNarrowBits) != 0 && (result >> kNarrowBits) != -1;
      return has_overflowed_ ? 0 : static_cast<Number>(result);
    } else {
      return value / divisor;
    }
  }

  static Wide value(Form form, const std::vector<Number>& point) {
    Wide sum = 0;
    for (std::size_t i = 0; i < form.size(); ++i) sum += Wide(form[i]) * point[i];
    return sum;
  }

  static bool is_violated(Form form, const Level& level) {
    const Wide far = value(form, level.point[0]);
    return far < 0 || (far == 0 && value(form, level.point[1]) < 0);
  }

  // Solves `levels_[dimension]`, and returns whether it is feasible. The constraints are taken one
  // by one. If the best point so far breaks the next, then a new best point lies on that one's
  // plane, which is a problem with one dimension fewer. `scale` is the size of the last pivot, the
  // coefficient by which the level above eliminated its axis.
  bool solve(int dimension, const Number& scale) {
    Level& level = levels_[dimension];
    const std::size_t width = kFirstAxis + dimension;
    start_at_best_corner(level, width, scale);
    for (std::size_t start = width; start < level.forms.size(); start += width) {
      if (has_overflowed_) return false;
      const Form plane = Form(level.forms).subspan(start, width);
      if (!is_violated(plane, level)) continue;
      std::size_t axis = width - 1;
      while (axis >= kFirstAxis && plane[axis] == 0) --axis;
      if (axis < kFirstAxis) return false;

      Level& lower = levels_[dimension - 1];
      restrict(Form(level.forms).first(start), plane, axis, scale, lower.forms);
      if (!solve(dimension - 1, plane[axis] < 0 ? -plane[axis] : plane[axis])) return false;
      // Put the eliminated coordinate back, by solving the plane's equation for it.
      for (int part = 0; part < 2; ++part) {
        std::vector<Number>& point = level.point[part] = lower.point[part];
        point.insert(point.begin() + axis, 0);
        point[axis] = quotient(-value(plane, point), plane[axis]);
      }
    }
    return true;
  }

  // The optimum under no constraint but the box: each coordinate is M or -M against the objective's
  // slope, or 0 if there is no slope.
  static void start_at_best_corner(Level& level, std::size_t width, const Number& scale) {
    for (int part = 0; part < 2; ++part) {
      level.point[part].assign(width, 0);
      level.point[part][part] = scale;
    }
    for (std::size_t axis = kFirstAxis; axis < width; ++axis) {
      if (level.forms[axis] != 0) level.point[0][axis] = level.forms[axis] < 0 ? scale : -scale;
    }
  }

  // Eliminates the axis from the forms, by the plane's equation. The box's limits on that axis, -M
  // <= x <= M, become two more constraints.
  void restrict(Form forms, Form plane, std::size_t axis, const Number& scale,
                std::vector<Number>& into) {
    const std::size_t width = plane.size();
    const Number sign = plane[axis] < 0 ? -1 : 1;
    const Number pivot = sign * plane[axis];
    into.clear();
    for (std::size_t start = 0; start < forms.size(); start += width) {
      const Number factor = sign * forms[start + axis];
      for (std::size_t i = 0; i < width; ++i) {
        if (i == axis) continue;
        into.push_back(quotient(Wide(forms[start + i]) * pivot - Wide(factor) * plane[i], scale));
      }
    }
    // On the plane, pivot * x is plus or minus the plane's other terms. With r for those terms,
    // the limits are pivot * M - r >= 0 and pivot * M + r >= 0.
    for (const int side : {-1, 1}) {
      for (std::size_t i = 0; i < width; ++i) {
        if (i != axis) into.push_back(plane[i] * side + (i == 0 ? pivot : 0));
      }
    }
  }

  std::vector<Level>& levels_;
  bool has_overflowed_ = false;
};

}  // namespace

SeidelProgram::SeidelProgram(int dimension) : narrow_(dimension + 1), wide_(dimension + 1) {}

void SeidelProgram::require(Row form) {
  constraints_.push_back(std::move(form));
  std::swap(constraints_.back(), constraints_[shuffler_() % constraints_.size()]);
}

std::optional<SymbolicPoint> SeidelProgram::minimize(const Row& objective) {
  Seidel<std::int64_t, Int128> narrow(narrow_);
  std::optional<SymbolicPoint> best = narrow.minimize(objective, constraints_);
  if (!narrow.has_overflowed()) return best;
  return Seidel<Integer, Integer>(wide_).minimize(objective, constraints_);
}

// Maximises one more coordinate, a margin t, subject to t <= 1 and form >= t for every form. The
// region has an interior if t can be positive.
std::optional<SymbolicPoint> find_inside(const Planes& region, int dimension, const Row* flat) {
  SeidelProgram program(dimension + 1);
  const auto with_margin = [](Row form, int factor) {
    form.push_back(factor);
    return form;
  };
  Row one(dimension + 1);
  one[0] = 1;
  program.require(with_margin(one, -1));
  for (const SharedPlane& plane : region) program.require(with_margin(plane->form(), -1));
  if (flat) {
    program.require(with_margin(*flat, 0));
    program.require(with_margin(negated(*flat), 0));
  }
  const Row less_margin = with_margin(Row(dimension + 1), -1);
  std::optional<SymbolicPoint> best = program.minimize(less_margin);
  if (!best || best->sign(less_margin) >= 0) return std::nullopt;
  for (Row& term : best->terms) term.pop_back();
  return best;
}

}  // namespace exactune

// Evaluates linear forms on a small set of points, two points at a time with SIMD.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace exactune {

// Calls `work` with the width, which is a number of coordinates. A usual width is passed as a
// compile-time constant, so that loops over it unroll.
[[gnu::always_inline]] inline auto with_width(int width, auto work) {
  if (width == 2) return work(std::integral_constant<int, 2>{});
  if (width == 3) return work(std::integral_constant<int, 3>{});
  if (width == 4) return work(std::integral_constant<int, 4>{});
  return work(width);
}

// The least and the greatest of some values.
struct Range {
  double least;
  double most;
};

// Points in floats, laid out to evaluate many linear forms on all of them.
class PointTable {
 public:
  // Removes all points, and sets their number of coordinates, which is at least 1.
  void clear(int width) {
    width_ = width;
    count_ = 0;
    pairs_.clear();
  }

  void add(const double* coordinates) {
    // A point fills both lanes of its pair until the next point takes the second.
    if (count_++ % 2 == 0) {
      for (int i = 0; i < width_; ++i) pairs_.push_back(Two{coordinates[i], coordinates[i]});
    } else {
      for (int i = 0; i < width_; ++i) pairs_.end()[i - width_][1] = coordinates[i];
    }
  }

  // The range of the dot products of `form`, which has no constant term, with the points. The table
  // must not be empty.
  Range range(const double* form) const {
    return with_width(width_, [&](auto width) { return range(form, width); });
  }

  // The same, for a caller that already has the width from `with_width`.
  [[gnu::always_inline]] Range range(const double* form, auto width) const {
    const auto value = [&](const Two* pair) {
      Two sum = form[0] * pair[0];
      for (int i = 1; i < width; ++i) sum += form[i] * pair[i];
      return sum;
    };
    const Two* pair = pairs_.data();
    const Two* const end = pair + pairs_.size();
    Two least = value(pair);
    Two most = least;
    while ((pair += width) != end) {
      const Two next = value(pair);
      least = next < least ? next : least;
      most = next > most ? next : most;
    }
    return {std::min(least[0], least[1]), std::max(most[0], most[1])};
  }

 private:
  using Two [[gnu::vector_size(16)]] = double;

  int width_ = 1;
  int count_ = 0;
  // Entry `k * width_ + i` holds coordinate i of the points 2k and 2k + 1, one in each SIMD lane.
  std::vector<Two> pairs_;
};

}  // namespace exactune

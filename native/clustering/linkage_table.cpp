#include "clustering/linkage_table.hpp"

#include <cmath>

#include "geometry/point_table.hpp"

namespace exactune::clustering {
namespace {

// Distances are whole numbers from 0 to this.
constexpr std::int64_t kGridSize = std::int64_t{1} << kGridBits;

// Ward's expression is a difference. Floats may serve while it keeps this share of its first term.
constexpr double kWorstCancellation = 0x1p-10;

std::int64_t integer_sqrt(UInt128 value) {
  auto root = static_cast<UInt128>(std::sqrt(static_cast<double>(value)));
  while (root * root > value) --root;
  while ((root + 1) * (root + 1) <= value) ++root;
  return static_cast<std::int64_t>(root);
}

// The lesser value if the sign is 1, and the greater if it is -1.
double extreme(double sign, double a, double b) { return sign * std::min(sign * a, sign * b); }

}  // namespace

LinkageTable::LinkageTable(const Example& example, int slots, Storage storage)
    : example_(example),
      width_(static_cast<int>(example.components.size())),
      // Rows of odd length do not compete for the same lines of the cache.
      square_side_(storage == Storage::square ? slots | 1 : 0),
      clusters_(slots),
      heights_(slots),
      divisors_(slots),
      update_room_(slots) {
  for (int component = 0; component < width_; ++component) {
    const Linkage linkage = example.components[component].linkage;
    extreme_signs_[component] = (linkage == Linkage::single) - (linkage == Linkage::complete);
    has_only_extremes_ &= extreme_signs_[component] != 0;
    has_average_ |= linkage == Linkage::average;
    if (linkage == Linkage::median_low) members_.resize(slots);
    sums_offset_[component] = sums_width_;
    sums_width_ += uses_centroids(linkage) ? 2 : linkage == Linkage::average ? 1 : 0;
    if (uses_centroids(linkage)) scatter_[component].resize(slots);
  }
  // The pair (slots, 0) would come just after the last one, so its index is the number of entries.
  const std::size_t entries = in_triangle({slots, 0});
  values_ = std::make_unique_for_overwrite<double[]>(
      (is_square() ? in_square({slots, 0}) : entries) * width_);
  sums_ = std::make_unique_for_overwrite<std::int64_t[]>(entries * sums_width_);
  for (int slot = 0; is_square() && slot < slots; ++slot)
    std::fill_n(&value(in_square({slot, slot}), 0), width_, 0);
  for (int point = 0; point < points(); ++point) {
    clusters_[points() - 1 - point].first_point = point;
    if (!members_.empty()) members_[points() - 1 - point] = {point};
  }
  for (int component = 0; component < width_; ++component) fill(component);
}

void LinkageTable::fill(int component) {
  const auto [linkage, distances] = example_.components[component];
  // The condensed order walks the triangle backward from its last entry.
  auto entry = static_cast<Entry>(distances.size());
  Pair pair{points() - 1, points() - 1};
  for (const std::int64_t distance : distances) {
    pair = pair.b > 0 ? Pair{pair.a, pair.b - 1} : Pair{pair.a - 1, pair.a - 2};
    set_value(pair, --entry, component, static_cast<double>(distance));
    if (linkage == Linkage::average) *sums(entry, component) = distance;
    if (uses_centroids(linkage)) {
      const Int128 square = Int128{distance} * distance;
      sums(entry, component)[0] = static_cast<std::int64_t>(square >> kGridBits);
      sums(entry, component)[1] = static_cast<std::int64_t>(square & (kGridSize - 1));
    }
  }
}

// One pass serves all components. Those of other linkages get 0, and are filled in afterwards.
void LinkageTable::merge_extremes_in_square(Pair pair, int into, std::span<const int> others,
                                            auto width) {
  const std::array signs = extreme_signs_;
  const std::size_t row_length = std::size_t{square_side_} * width;
  const double* const a = &values_[pair.a * row_length];
  const double* const b = &values_[pair.b * row_length];
  double* const row = &values_[into * row_length];
  double* const column = &values_[into * width];
  for (const std::size_t other : others) {
    double merged[kMaxComponents];
    for (int j = 0; j < width; ++j)
      merged[j] = extreme(signs[j], a[other * width + j], b[other * width + j]);
    for (int j = 0; j < width; ++j) row[other * width + j] = merged[j];
    for (int j = 0; j < width; ++j) column[other * row_length + j] = merged[j];
  }
}

void LinkageTable::merge_extremes_in_triangle(int component) {
  const double sign = extreme_signs_[component];
  for (const Update& at : updates_) {
    value(at.to, component) =
        extreme(sign, value(at.from_a, component), value(at.from_b, component));
  }
}

void LinkageTable::merge(Pair pair, int into, std::span<const int> others) {
  const Cluster a = clusters_[pair.a];
  const Cluster b = clusters_[pair.b];
  clusters_[into] = {a.size + b.size, std::min(a.first_point, b.first_point)};
  if (!members_.empty()) {
    std::vector<int> members = members_[pair.a];
    members.insert(members.end(), members_[pair.b].begin(), members_[pair.b].end());
    members_[into] = std::move(members);
  }

  if (is_square()) {
    with_width(width_, [&](auto width) { merge_extremes_in_square(pair, into, others, width); });
    if (has_only_extremes_) return;
  }
  updates_ = std::span(update_room_).first(others.size());
  std::ranges::transform(others, updates_.begin(), [&](int other) {
    return Update{in_triangle({pair.a, other}), in_triangle({pair.b, other}),
                  in_triangle({into, other}), other};
  });
  for (int j = 0; j < width_; ++j) {
    switch (example_.components[j].linkage) {
      case Linkage::single:
      case Linkage::complete:
        if (!is_square()) merge_extremes_in_triangle(j);
        break;
      case Linkage::average:
        merge_average(j, into);
        break;
      case Linkage::median_low:
        merge_median(j, pair, into);
        break;
      case Linkage::ward:
      case Linkage::centroid:
        merge_centroids(j, pair, into);
        break;
    }
  }
}

void LinkageTable::merge_average(int component, int into) {
  for (const Update& at : updates_) {
    const std::int64_t sum = *sums(at.from_a, component) + *sums(at.from_b, component);
    *sums(at.to, component) = sum;
    const Pair pair{into, at.other};
    set_value(pair, at.to, component,
              static_cast<double>(sum) / static_cast<double>(pair_count(pair)));
  }
}

// The union's median lies between those of its parts, so only distances in between need sorting.
void LinkageTable::merge_median(int component, Pair pair, int into) {
  const std::span<const std::int64_t> distances = example_.components[component].distances;
  for (const Update& at : updates_) {
    const auto [low, high] =
        std::minmax({static_cast<std::int64_t>(values({pair.a, at.other})[component]),
                     static_cast<std::int64_t>(values({pair.b, at.other})[component])});
    std::int64_t rank = (pair_count({into, at.other}) - 1) / 2;
    median_scratch_.clear();
    for (const int a : members_[into]) {
      for (const int b : members_[at.other]) {
        const std::int64_t distance = distances[condensed_index(points(), a, b)];
        rank -= distance < low;
        if (low <= distance && distance <= high) median_scratch_.push_back(distance);
      }
    }
    std::ranges::nth_element(median_scratch_, median_scratch_.begin() + rank);
    set_value({into, at.other}, at.to, component, static_cast<double>(median_scratch_[rank]));
  }
}

// Take clusters of a and b points, with the sums of squared distances Sa and Sb inside them and B
// between them. The distance d between their centroids then has
//   a * b * d^2 = B - a * b * (Sa / a^2 + Sb / b^2),
// which is `excess` below. The value, or height, is d for centroid linkage, and for Ward it is
// d * sqrt(2ab / (a + b)). Both are sqrt(excess / divisor).
void LinkageTable::merge_centroids(int component, Pair pair, int into) {
  std::vector<Scatter>& scatter = scatter_[component];
  const double size = clusters_[into].size;
  const Int128 inside =
      scatter[pair.a].sum + scatter[pair.b].sum + squares_between(component, pair);
  const double own_scatter = static_cast<double>(inside) / (size * size);
  scatter[into] = {inside, own_scatter};

  // The roots get a loop of their own, which the compiler turns into vector code.
  double* const heights = heights_.data();
  double* const divisors = divisors_.data();
  const bool is_ward = example_.components[component].linkage == Linkage::ward;
  const std::size_t count = updates_.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Update at = updates_[i];
    const std::int64_t* with_a = sums(at.from_a, component);
    const std::int64_t* with_b = sums(at.from_b, component);
    const std::int64_t high = with_a[0] + with_b[0];
    const std::int64_t low = with_a[1] + with_b[1];
    sums(at.to, component)[0] = high;
    sums(at.to, component)[1] = low;
    const double between = static_cast<double>(high) * kGridSize + static_cast<double>(low);
    const double other_size = clusters_[at.other].size;
    const double excess =
        between - size * other_size * (own_scatter + scatter[at.other].over_squared_size);
    divisors[i] = is_ward ? (size + other_size) / 2 : size * other_size;
    // Floats serve unless the subtraction cancels too much, or the height is near zero, where a
    // float of 0 must mean exactly 0. Otherwise a 0 here asks the last loop for the exact height.
    const bool floats_serve = excess >= kWorstCancellation * between + 2 * divisors[i];
    heights[i] = floats_serve ? excess : 0;
  }
  for (std::size_t i = 0; i < count; ++i) heights[i] = std::sqrt(heights[i] / divisors[i]);
  for (std::size_t i = 0; i < count; ++i) {
    const Pair linked{into, updates_[i].other};
    set_value(linked, updates_[i].to, component,
              heights[i] > 0 ? heights[i] : static_cast<double>(exact_height(component, linked)));
  }
}

Int128 LinkageTable::squares_between(int component, Pair pair) const {
  const std::int64_t* parts = sums(in_triangle(pair), component);
  return Int128{parts[0]} * kGridSize + parts[1];
}

// The height h of `merge_centroids` in integers, rounded to the nearest whole number. Here `excess`
// is (a * b * d)^2, and 8 * excess / divisor is (2h)^2.
std::int64_t LinkageTable::exact_height(int component, Pair pair) const {
  const std::int64_t a = clusters_[pair.a].size;
  const std::int64_t b = clusters_[pair.b].size;
  const Int128 excess = squares_between(component, pair) * (a * b) -
                        scatter_[component][pair.a].sum * (b * b) -
                        scatter_[component][pair.b].sum * (a * a);
  if (excess <= 0) return 0;
  const bool is_ward = example_.components[component].linkage == Linkage::ward;
  const std::int64_t divisor = a * b * (is_ward ? a + b : 2 * a * b);
  return (integer_sqrt(8 * static_cast<UInt128>(excess) / divisor) + 1) / 2;
}

double LinkageTable::largest_value(int component) const {
  const bool is_ward = example_.components[component].linkage == Linkage::ward;
  return kGridSize * (is_ward ? std::sqrt(points()) : 1.0);
}

// A height from centroids skips the rounding to the grid, and cancellation costs it up to 2^-40 of
// its size. The other linkages are closer.
double LinkageTable::value_error(int component) const {
  return 0.5 + 0x1p-39 * largest_value(component);
}

std::pair<LinkageTable::Differences, std::int64_t> LinkageTable::exact_values(Pair pair) const {
  const std::int64_t denominator = has_average_ ? pair_count(pair) : 1;
  Differences result;
  for (int j = 0; j < width_; ++j) {
    const Linkage linkage = example_.components[j].linkage;
    const auto whole = uses_centroids(linkage) ? exact_height(j, pair)
                                               : static_cast<std::int64_t>(values(pair)[j]);
    result[j] =
        linkage == Linkage::average ? *sums(in_triangle(pair), j) : Int128{whole} * denominator;
  }
  return {result, denominator};
}

LinkageTable::Differences LinkageTable::differences(Pair p, Pair q) const {
  const std::int64_t denominator = has_average_ ? pair_count(p) * pair_count(q) : 1;
  Differences result;
  for (int j = 0; j < width_; ++j) {
    switch (example_.components[j].linkage) {
      case Linkage::average:
        result[j] = Int128{*sums(in_triangle(p), j)} * pair_count(q) -
                    Int128{*sums(in_triangle(q), j)} * pair_count(p);
        break;
      case Linkage::ward:
      case Linkage::centroid:
        result[j] = Int128{exact_height(j, p) - exact_height(j, q)} * denominator;
        break;
      default:
        result[j] = Int128{static_cast<std::int64_t>(values(p)[j] - values(q)[j])} * denominator;
    }
  }
  return result;
}

}  // namespace exactune::clustering

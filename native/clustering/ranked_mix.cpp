#include "clustering/ranked_mix.hpp"

#include <algorithm>

#include "geometry/hyperplane.hpp"

namespace exactune::clustering {
namespace {

// A key has the entry in its low bits, and above them the digits that the radix sort uses.
constexpr int kEntryBits = 28;
constexpr int kDigitBits = 11;
constexpr int kDigits = 3;
static_assert(std::int64_t{kMaxPoints} * kMaxPoints / 2 < 1 << kEntryBits);
static_assert(kMaxListedPairs < 1 << kEntryBits);

std::size_t entry_of(std::uint64_t key) { return key & ((1 << kEntryBits) - 1); }

// A radix sort, which is several times as fast as std::sort here.
void sort_by_leading_bits(std::vector<std::uint64_t>& keys, Interrupts& interrupts) {
  std::vector<std::uint64_t> sorted(keys.size());
  for (int shift = kEntryBits; shift < kEntryBits + kDigits * kDigitBits; shift += kDigitBits) {
    interrupts.poll();
    const auto digit = [&](std::uint64_t key) { return (key >> shift) & ((1 << kDigitBits) - 1); };
    std::vector<std::size_t> starts(1 << kDigitBits);
    for (const std::uint64_t key : keys) ++starts[digit(key)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const std::uint64_t key : keys) sorted[starts[digit(key)]++] = key;
    keys.swap(sorted);
  }
}

}  // namespace

RankedMix::RankedMix(const Example& example, const Row& weights, Interrupts& interrupts)
    : example_(example), weights_(weights), keys_(example.components.front().distances.size()) {
  // The largest possible sum in floats, since no distance exceeds 2^kGridBits.
  double largest = 0;
  for (const Integer& weight : weights) {
    largest +=
        std::ldexp(float_weights_.emplace_back(weight.to_double(bit_length(weights))), kGridBits);
  }
  // The largest possible sum just fits the digits, with 1% to spare for rounding.
  const double scale = std::ldexp(0.99 / largest, kDigits * kDigitBits);
  for (std::size_t entry = 0; entry < keys_.size(); ++entry) {
    keys_[entry] = (static_cast<std::uint64_t>(estimate(entry) * scale) << kEntryBits) | entry;
  }
  sort_by_leading_bits(keys_, interrupts);

  // Leading bits that differ by more than 1 are beyond doubt. The runs between are sorted exactly.
  const auto lie_apart = [](auto a, auto b) { return (b >> kEntryBits) - (a >> kEntryBits) > 1; };
  const auto order = [&](auto a, auto b) { return compare(entry_of(a), entry_of(b)); };
  ranks_.resize(keys_.size());
  for (auto start = keys_.begin(); start != keys_.end();) {
    auto end = std::adjacent_find(start, keys_.end(), lie_apart);
    end += end != keys_.end();
    if (end - start > 1) interrupts.poll();
    std::sort(start, end, [&](auto a, auto b) { return order(a, b) < 0; });
    for (auto first_equal = start; start != end; ++start) {
      if (start != first_equal && order(*first_equal, *start) != 0) first_equal = start;
      ranks_[entry_of(*start)] = first_equal - keys_.begin();
    }
  }
}

Integer RankedMix::distance(std::size_t rank) const { return sum(entry_of(keys_[rank])); }

std::int64_t RankedMix::count_up_to(const Ratio& height) const {
  const auto is_low = [&](std::uint64_t key) {
    return sum(entry_of(key)) * height.denominator <= height.numerator;
  };
  return std::ranges::partition_point(keys_, is_low) - keys_.begin();
}

double RankedMix::estimate(std::size_t entry) const {
  double total = 0;
  for (std::size_t j = 0; j < weights_.size(); ++j) {
    total += float_weights_[j] * static_cast<double>(example_.components[j].distances[entry]);
  }
  return total;
}

Integer RankedMix::sum(std::size_t entry) const {
  Integer total;
  for (std::size_t j = 0; j < weights_.size(); ++j) {
    total += weights_[j] * example_.components[j].distances[entry];
  }
  return total;
}

std::strong_ordering RankedMix::compare(std::size_t a, std::size_t b) const {
  const double x = estimate(a);
  const double y = estimate(b);
  if (std::abs(x - y) > kRoundoff * (x + y) + std::ldexp(kUnderflow, kGridBits)) {
    return x < y ? std::strong_ordering::less : std::strong_ordering::greater;
  }
  const auto is_equal = [&](const Component& each) {
    return each.distances[a] == each.distances[b];
  };
  return std::ranges::all_of(example_.components, is_equal) ? std::strong_ordering::equal
                                                            : sum(a) <=> sum(b);
}

}  // namespace exactune::clustering

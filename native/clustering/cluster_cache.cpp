#include "clustering/cluster_cache.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <utility>

namespace exactune::clustering {
namespace {

// The most places beyond the slots. More would give few more hits, and spread the table over more
// memory.
constexpr int kMostSparePlaces = 128;

// Calls `visit` with the column of each bit that is set in the word at this index of a row.
void for_each_bit(std::uint64_t word, std::size_t index, auto visit) {
  for (; word != 0; word &= word - 1) visit(static_cast<int>(64 * index) + std::countr_zero(word));
}

}  // namespace

ClusterCache::ClusterCache(int points, int slots, bool remembers)
    : points_(points),
      remembers_(remembers),
      places_(remembers ? slots + std::min(points, kMostSparePlaces) : slots),
      place_of_(slots),
      members_(remembers ? places_ : 0, points),
      links_(remembers ? places_ : 0, places_),
      partners_(remembers ? slots : 0, places_),
      next_to_evict_(points) {
  std::iota(place_of_.begin(), place_of_.end(), 0);
  if (!remembers) return;
  known_.resize(places_);
  // At least eight buckets per place make clashes rare. A power of two lets a mask pick the bucket.
  by_hash_.assign(std::bit_ceil(8u * places_), kNowhere);
  unlinked_.resize(slots);
  for (int slot = 0; slot < slots; ++slot) known_[slot].users = 1;
  std::minstd_rand hashes;
  for (int point = 0; point < points; ++point) {
    known_[point].hash = hashes();
    members_.flip(point, point);
  }
}

void ClusterCache::list_partners(Pair pair, int into, std::span<const int> others,
                                 Merging merging) {
  if (merging == Merging::in_turn && into > points_) {
    // The partners are those of the previous merge, plus its union, less the two that merge now.
    std::ranges::copy(partners_.row(into - 1), partners_.row(into).begin());
    for (const int changed : {into - 1, pair.a, pair.b}) partners_.flip(into, place_of_[changed]);
  } else {
    std::ranges::fill(partners_.row(into), 0);
    for (const int other : others) partners_.flip(into, place_of_[other]);
  }
}

auto ClusterCache::recall(Pair pair, int into) -> Placement {
  const Pair parts = placed(pair);
  const Word hash = known_[parts.a].hash ^ known_[parts.b].hash;
  int& place = by_hash_[hash & (by_hash_.size() - 1)];
  --known_[place_of_[into]].users;
  const bool is_new = place == kNowhere || !holds_union(place, parts);
  if (is_new) {
    place = evict();
    std::ranges::transform(members_.row(parts.a), members_.row(parts.b),
                           members_.row(place).begin(), std::bit_or{});
  }
  known_[place] = {hash, known_[place].users + 1, /*was_used_lately=*/true};
  place_of_[into] = place;

  std::size_t count = 0;
  const std::span<const Word> partners = partners_.row(into);
  const std::span<const Word> links = links_.row(place);
  for (std::size_t i = 0; i < links.size(); ++i) {
    for_each_bit(partners[i] & ~links[i], i, [&](int other) { unlinked_[count++] = other; });
  }
  const std::span<const int> unlinked = std::span(unlinked_).first(count);
  for (const int other : unlinked) {
    links_.flip(place, other);
    links_.flip(other, place);
  }
  return {place, is_new, unlinked};
}

bool ClusterCache::holds_union(int place, Pair parts) {
  const std::span<const Word> own = members_.row(place);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] != (members_.row(parts.a)[i] | members_.row(parts.b)[i])) return false;
  }
  return true;
}

// The clock algorithm: goes round the places, and takes the first free one that was not used since
// its last turn.
int ClusterCache::evict() {
  int place;
  do {
    place = next_to_evict_;
    next_to_evict_ = place + 1 < places_ ? place + 1 : points_;
  } while (known_[place].users > 0 || std::exchange(known_[place].was_used_lately, false));
  const std::span<Word> links = links_.row(place);
  for (std::size_t i = 0; i < links.size(); ++i) {
    for_each_bit(std::exchange(links[i], 0), i, [&](int other) { links_.flip(other, place); });
  }
  return place;
}

}  // namespace exactune::clustering

// A cache that lets neighbouring cells reuse the linkage values of the clusters that they share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "clustering/model.hpp"

namespace exactune::clustering {

// Whether a union is the next merge of a run, or is formed only to see what it would lead to.
enum class Merging { in_turn, on_trial };

// Remembers which clusters a `LinkageTable` holds already, and which of their pairs it has values
// for. Neighbouring cells form nearly the same clusters, so few values need to be computed again.
//
//   slot     the search's name for a cluster: n + i for the union made by merge i of n points
//   place    the cluster's row in the table, found again by a hash of its set of points
//   linked   said of two places whose pair has its values in the table
//
// A place that no slot refers to keeps its cluster until the room is needed.
class ClusterCache {
 public:
  // Where a union lies, and the places to which the table must still link it.
  struct Placement {
    int place;
    bool is_new;
    std::span<const int> unlinked;
  };

  // Without `remembers`, nothing is cached and each slot is its own place.
  ClusterCache(int points, int slots, bool remembers);

  bool remembers() const { return remembers_; }
  int places() const { return places_; }
  const int* places_by_slot() const { return place_of_.data(); }
  Pair placed(Pair slots) const { return {place_of_[slots.a], place_of_[slots.b]}; }

  // Lets the slot `into` refer to the pair's union, which will be compared with the slots `others`.
  // For a merge in turn, the previous merge must have gone into slot `into - 1`, and `others` must
  // be all the remaining clusters.
  Placement unite(Pair pair, int into, std::span<const int> others, Merging merging) {
    if (!remembers_) return {into, true, others};
    list_partners(pair, into, others, merging);
    return recall(pair, into);
  }

 private:
  using Word = std::uint64_t;
  static constexpr int kNowhere = -1;

  struct Place {
    // The XOR of a random number for each of the cluster's points.
    Word hash = 0;
    // The number of slots that refer to the place.
    int users = 0;
    bool was_used_lately = false;
  };

  // A table of bits.
  class BitRows {
   public:
    BitRows(int rows, int columns) : words_((columns + 63) / 64), bits_(rows * words_) {}
    std::span<Word> row(int index) { return {&bits_[index * words_], words_}; }
    void flip(int index, unsigned column) {
      bits_[index * words_ + column / 64] ^= Word{1} << column % 64;
    }

   private:
    std::size_t words_;
    std::vector<Word> bits_;
  };

  // Sets row `into` of `partners_` to the places of `others`.
  void list_partners(Pair pair, int into, std::span<const int> others, Merging merging);
  // Finds the union's place or gives it a new one, and marks it as linked to all its partners.
  Placement recall(Pair pair, int into);
  // Whether a place has exactly the points of the two places `parts`.
  bool holds_union(int place, Pair parts);
  // Frees a place, forgets its links, and returns it.
  int evict();

  int points_;
  bool remembers_;
  int places_;
  std::vector<int> place_of_;
  std::vector<Place> known_;
  // For each place, its points, and the places with which it has values.
  BitRows members_;
  BitRows links_;
  // For each slot, the places that its cluster was to be compared with when it was formed.
  BitRows partners_;
  // The last place with each hash. A clash only costs computing the values again.
  std::vector<int> by_hash_;
  int next_to_evict_;
  std::vector<int> unlinked_;
};

}  // namespace exactune::clustering

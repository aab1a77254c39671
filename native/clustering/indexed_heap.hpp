// A binary heap from which any entry can be removed.
#pragma once

#include <cstdint>
#include <vector>

namespace exactune::clustering {

// The place of an item that is in no heap.
inline constexpr std::uint32_t kNowhere = -1;

// Keeps a vector in heap order, with the first entry in front. `Before` orders two entries, and
// `Place` returns a reference to where an entry's position is noted. The view holds no state, so a
// million small heaps take no more room than their vectors.
template <class Entry, class Before, class Place>
struct IndexedHeap {
  std::vector<Entry>& entries;
  Before before;
  Place place;

  void push(Entry entry) {
    entries.emplace_back();
    settle(entries.size() - 1, entry);
  }

  void erase(std::size_t position) {
    place(entries[position]) = kNowhere;
    const Entry last = entries.back();
    entries.pop_back();
    if (position < entries.size()) settle(position, last);
  }

 private:
  // Moves a hole up or down to where the entry belongs, and puts the entry there.
  void settle(std::size_t hole, Entry entry) {
    const auto fill_from = [&](std::size_t from) {
      place(entries[hole] = entries[from]) = static_cast<std::uint32_t>(hole);
      hole = from;
    };
    while (hole > 0 && before(entry, entries[(hole - 1) / 2])) fill_from((hole - 1) / 2);
    for (std::size_t child; (child = 2 * hole + 1) < entries.size(); fill_from(child)) {
      child += child + 1 < entries.size() && before(entries[child + 1], entries[child]);
      if (!before(entries[child], entry)) break;
    }
    place(entries[hole] = entry) = static_cast<std::uint32_t>(hole);
  }
};

template <class Entry, class Before, class Place>
IndexedHeap(std::vector<Entry>&, Before, Place) -> IndexedHeap<Entry, Before, Place>;

}  // namespace exactune::clustering

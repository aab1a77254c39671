#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "alignment/sweep.hpp"

namespace exactune::alignment {

// What the cheapest alignments cost, and the pairs recovered by the one that counts.
struct Optimum {
  std::int64_t price;
  int recovered;
};

// Finds one task's optimum at many whole costs, a batch at a time. The sums must fit in a `Key`.
//
// A global alignment that strays far from the table's diagonal needs two long gaps. So a sweep
// keeps to a band that the batch before suggests, and is repeated in a wider one unless any
// alignment that leaves the band is dearer than the one found.
template <class Key>
class BandedSweeps {
 public:
  BandedSweeps(const Task& task, std::size_t kinds_of_step, int lanes, Interrupts& interrupts)
      : task_(task),
        lanes_(lanes),
        interrupts_(interrupts),
        radix_(task.scored_pairs() + 1),
        reach_(task.mode == Mode::kGlobal ? 0 : task.most_pairs()),
        sets_(keys_in<Key>(lanes), std::vector<Key>(kinds_of_step)) {}

  std::size_t batch_size() const { return sets_.size(); }

  // The optimum under each of `count` sets of costs, of which `cost_of(i, step)` gives the i-th.
  // The result is valid until the next call.
  std::span<const Optimum> solve(std::size_t count, auto cost_of) {
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t step = 0; step < sets_[i].size(); ++step) {
        sets_[i][step] = static_cast<Key>(cost_of(i, step) * radix_);
      }
    }
    sweep(count);
    if (task_.mode != Mode::kGlobal) return optima_;
    const int needed = reach_needed();
    if (std::exchange(reach_, needed) < needed) sweep(count);
    // Batches that follow each other are alike, and a little room spares most second sweeps.
    reach_ = std::min(needed + 1 + needed / 8, task_.most_pairs());
    return optima_;
  }

 private:
  void sweep(std::size_t count) {
    if (std::ssize(bands_) <= reach_) bands_.resize(reach_ + 1);
    Band& band = bands_[reach_];
    if (band.empty()) {
      band = reach_ == task_.most_pairs() ? whole_table(task_) : diagonal_band(task_, reach_);
    }
    optima_.clear();
    const std::span<const std::vector<Key>> sets(sets_.data(), count);
    for (const Key key : least_sums(task_, band, sets, lanes_, interrupts_)) {
      const Key recovered = (key % radix_ * task_.recovery_sign() + radix_) % radix_;
      optima_.push_back(
          {(key - recovered * task_.recovery_sign()) / radix_, static_cast<int>(recovered)});
    }
  }

  // The least reach that is sure to hold the cheapest alignments, given the prices found.
  int reach_needed() const {
    int reach = 0;
    for (std::size_t i = 0; i < optima_.size(); ++i) {
      const std::int64_t key = optima_[i].price * radix_;
      while (reach < task_.most_pairs() && least_key_beyond(reach, sets_[i]) <= key) ++reach;
    }
    return reach;
  }

  // A lower bound on the key of any alignment that leaves the band of this reach. Such an alignment
  // has spaces in both rows. A gap's cost is concave, so one gap in each row is the cheapest way.
  std::int64_t least_key_beyond(int reach, const std::vector<Key>& keys) const {
    const auto gap = [&](std::int64_t length) {
      const auto piece = [&](Step open) { return keys[open] + length * keys[open + 1]; };
      return std::min({piece(kOpen), piece(kEndOpen), piece(kOpen2), piece(kEndOpen2)});
    };
    const std::int64_t best_substitution =
        std::min(Key{0}, *std::min_element(keys.begin() + kFirstSubstitution, keys.end()));
    const std::int64_t pairs = task_.most_pairs() - reach - 1;
    return pairs * best_substitution + gap(std::ssize(task_.a) - pairs) +
           gap(std::ssize(task_.b) - pairs);
  }

  const Task& task_;
  int lanes_;
  Interrupts& interrupts_;
  // A key is the cost times this, plus or minus the pairs recovered.
  Key radix_;
  int reach_;
  // By reach, once it has been used.
  std::vector<Band> bands_;
  std::vector<std::vector<Key>> sets_;
  std::vector<Optimum> optima_;
};

}  // namespace exactune::alignment

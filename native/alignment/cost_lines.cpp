#include "alignment/cost_lines.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "alignment/sweep.hpp"

namespace exactune::alignment {
namespace {

// The result of a sweep at one setting: the total, and the true pairs recovered under the tie rule.
struct Optimum {
  std::int64_t total;
  int recovered;
};

// Finds one task's optimum at many settings, a batch at a time. The sums must fit in a `Key`.
//
// A global alignment that strays far from the table's diagonal needs two long gaps. So a sweep
// keeps to a band, whose reach is the number of extra diagonals on either side. The batch before
// suggests the reach. The sweep is repeated in a wider band unless any alignment that leaves the
// band is dearer than the one found.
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
  // The cells of the table that have been computed so far, for each setting that needed them.
  std::int64_t cells_swept() const { return cells_swept_; }

  // The optimum at each of `count` settings, where `cost_of(i, step)` is a step's cost in the i-th.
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
    if (reach_ < needed) {
      reach_ = needed;
      sweep(count);
    }
    // Batches that follow each other are alike, and a little room spares most second sweeps.
    reach_ = std::min(needed + 1 + needed / 8, task_.most_pairs());
    return optima_;
  }

 private:
  // Fills `optima_` for the first `count` settings, within the band of `reach_`.
  void sweep(std::size_t count) {
    if (std::ssize(bands_) <= reach_) bands_.resize(reach_ + 1);
    Band& band = bands_[reach_];
    if (band.empty()) {
      band = reach_ == task_.most_pairs() ? whole_table(task_) : diagonal_band(task_, reach_);
    }
    cells_swept_ += count_cells(band) * static_cast<std::int64_t>(count);
    optima_.clear();
    const std::span<const std::vector<Key>> sets(sets_.data(), count);
    for (const Key key : least_sums(task_, band, sets, lanes_, interrupts_)) {
      // The key is total * radix + sign * recovered, with 0 <= recovered < radix.
      const Key recovered = (key % radix_ * task_.recovery_sign() + radix_) % radix_;
      optima_.push_back(
          {(key - recovered * task_.recovery_sign()) / radix_, static_cast<int>(recovered)});
    }
  }

  // The least reach that is sure to hold the cheapest alignments, given the totals found.
  int reach_needed() const {
    int reach = 0;
    for (std::size_t i = 0; i < optima_.size(); ++i) {
      const std::int64_t key = optima_[i].total * radix_;
      while (reach < task_.most_pairs() && least_key_beyond(reach, sets_[i]) <= key) ++reach;
    }
    return reach;
  }

  // A lower bound on the key of any alignment that leaves the band of this reach. Such an alignment
  // has spaces in both rows. A gap's cost is concave, so one gap in each row is the cheapest way.
  std::int64_t least_key_beyond(int reach, const std::vector<Key>& keys) const {
    // The cheapest gap of a length, over inner and end gaps and both affine pieces of their cost.
    // The step that extends a gap comes right after the one that opens it.
    const auto gap = [&](std::int64_t length) {
      const auto piece = [&](Step open) { return keys[open] + length * keys[open + 1]; };
      return std::min({piece(kOpen), piece(kEndOpen), piece(kOpen2), piece(kEndOpen2)});
    };
    const std::int64_t best_substitution =
        std::min(Key{0}, *std::min_element(keys.begin() + kFirstSubstitution, keys.end()));
    // The most substitutions outside the band. All other letters face spaces.
    const std::int64_t pairs = task_.most_pairs() - reach - 1;
    return pairs * best_substitution + gap(std::ssize(task_.a) - pairs) +
           gap(std::ssize(task_.b) - pairs);
  }

  const Task& task_;
  int lanes_;
  Interrupts& interrupts_;
  // A key is a cost times this, plus or minus the pairs recovered.
  Key radix_;
  // The reach of the next sweep. At `most_pairs` the band is the whole table.
  int reach_;
  // The band of each reach that has been used.
  std::vector<Band> bands_;
  // The batch: for each setting, the key of each kind of step.
  std::vector<std::vector<Key>> sets_;
  std::vector<Optimum> optima_;
  std::int64_t cells_swept_ = 0;
};

// The number of lines that are sampled together: enough to fill the lanes, and few enough for their
// samples to stay in the processor's cache.
constexpr std::size_t kLinesAtOnce = 512;

// What a sweep has found at one point of a line.
struct Sample {
  std::int64_t place;
  Optimum optimum;
};

bool are_collinear(const Sample& a, const Sample& b, const Sample& c) {
  return Int128{b.optimum.total - a.optimum.total} * (c.place - b.place) ==
         Int128{c.optimum.total - b.optimum.total} * (b.place - a.place);
}

// The samples of one line, in their order along it.
class Samples {
 public:
  void clear() { samples_.clear(); }

  void add(const Sample& sample) {
    samples_.insert(std::ranges::upper_bound(samples_, sample.place, {}, &Sample::place), sample);
  }

  // Calls `sweep_at` with each place that needs a sweep next. There are none once the loss is known
  // on all `length` points. `never_falls` says that no step gets cheaper along the line.
  void request(std::int64_t length, bool never_falls, auto sweep_at) const {
    if (samples_.empty()) {
      for (std::int64_t place = 0; place < std::min<std::int64_t>(length, 2); ++place) {
        sweep_at(place);
      }
      return;
    }
    // Bisects each stretch between two samples that is not yet known to be linear.
    for (std::size_t i = 0; i + 1 < samples_.size(); ++i) {
      if (has_unsampled_after(i) && !representative_after(i)) {
        sweep_at((samples_[i].place + samples_[i + 1].place) / 2);
      }
    }
    // Samples further out. Most changes lie near the start, where costs are low, so the leaps grow.
    const std::int64_t last = samples_.back().place;
    if (last + 1 < length && !(never_falls && has_levelled_off())) {
      sweep_at(std::min(last + 1 + last / 3, length - 1));
    }
  }

  // Appends the line's losses, where `first_number` is the number of its first point. The last
  // sample holds for the rest of the line.
  void append_to(Runs& runs, std::int64_t first_number) const {
    const auto start_run = [&](std::int64_t place, const Sample& sample) {
      if (!runs.costs.empty() && runs.costs.back() == -sample.optimum.recovered) return;
      runs.starts.push_back(first_number + place);
      runs.costs.push_back(-sample.optimum.recovered);
    };
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      start_run(samples_[i].place, samples_[i]);
      if (i + 1 < samples_.size() && has_unsampled_after(i)) {
        start_run(samples_[i].place + 1, *representative_after(i));
      }
    }
  }

 private:
  // Whether any point lies between sample i and the next.
  bool has_unsampled_after(std::size_t i) const {
    return samples_[i + 1].place - samples_[i].place > 1;
  }

  bool has_levelled_off() const {
    return samples_.back().optimum.total == samples_[samples_.size() - 2].optimum.total;
  }

  // A sample with the same cheapest alignments as the points between sample i and the next, if any.
  const Sample* representative_after(std::size_t i) const {
    for (const std::size_t middle : {i, i + 1}) {
      if (middle == 0 || middle + 1 == samples_.size()) continue;
      if (are_collinear(samples_[middle - 1], samples_[middle], samples_[middle + 1])) {
        return &samples_[middle];
      }
    }
    return nullptr;
  }

  std::vector<Sample> samples_;
};

// Samples all the lines, in batches whose requests share sweeps.
template <class Key>
class LineSampler {
 public:
  LineSampler(const Task& task, const CostLines& lines, int lanes, Interrupts& interrupts)
      : lines_(lines),
        sweeps_(task, lines.stride.size(), lanes, interrupts),
        never_falls_(std::ranges::min(lines.stride) >= 0),
        samples_(std::min(kLinesAtOnce, lines.lengths.size())) {}

  Runs run() {
    Runs runs;
    std::int64_t number = 0;
    for (first_line_ = 0; first_line_ < lines_.lengths.size(); first_line_ += kLinesAtOnce) {
      const std::size_t count = std::min(kLinesAtOnce, lines_.lengths.size() - first_line_);
      sample(count);
      for (std::size_t line = 0; line < count; ++line) {
        samples_[line].append_to(runs, number);
        samples_[line].clear();
        number += lines_.lengths[first_line_ + line];
      }
    }
    runs.settings_swept = settings_swept_;
    runs.cells_swept = sweeps_.cells_swept();
    return runs;
  }

 private:
  struct Request {
    std::size_t line;
    std::int64_t place;
  };

  // Samples a batch of lines in rounds. Each round asks only the lines that the previous one
  // sampled.
  void sample(std::size_t count) {
    std::vector<Request> requests;
    const auto ask = [&](std::size_t line) {
      samples_[line].request(lines_.lengths[first_line_ + line], never_falls_,
                             [&](std::int64_t place) { requests.push_back({line, place}); });
    };
    for (std::size_t line = 0; line < count; ++line) ask(line);
    while (!requests.empty()) {
      const std::vector<Request> round = std::exchange(requests, {});
      for (std::size_t done = 0; done < round.size(); done += sweeps_.batch_size()) {
        sweep(std::span(round).subspan(done, std::min(sweeps_.batch_size(), round.size() - done)));
      }
      for (std::size_t i = 0; i < round.size(); ++i) {
        if (i == 0 || round[i].line != round[i - 1].line) ask(round[i].line);
      }
    }
  }

  void sweep(std::span<const Request> batch) {
    settings_swept_ += std::ssize(batch);
    const auto optima = sweeps_.solve(batch.size(), [&](std::size_t i, std::size_t step) {
      return lines_.first(first_line_ + batch[i].line)[step] + batch[i].place * lines_.stride[step];
    });
    for (std::size_t i = 0; i < batch.size(); ++i) {
      samples_[batch[i].line].add({batch[i].place, optima[i]});
    }
  }

  const CostLines& lines_;
  BandedSweeps<Key> sweeps_;
  // Whether no step gets cheaper along a line.
  bool never_falls_;
  // The first of the lines that are being sampled. `samples_` and requests count lines from it.
  std::size_t first_line_ = 0;
  std::vector<Samples> samples_;
  std::int64_t settings_swept_ = 0;
};

}  // namespace

CostLines::CostLines(std::vector<std::int64_t> all_firsts, std::vector<std::int64_t> each_stride,
                     std::vector<std::int64_t> each_length)
    : firsts(std::move(all_firsts)),
      stride(std::move(each_stride)),
      lengths(std::move(each_length)) {
  for (std::size_t step = 0; step < stride.size(); ++step) {
    std::int64_t size = 0;
    for (std::size_t line = 0; line < lengths.size(); ++line) {
      const std::int64_t cost = first(line)[step];
      size = std::max({size, std::abs(cost), std::abs(cost + (lengths[line] - 1) * stride[step])});
    }
    largest.push_back(size);
  }
}

Runs runs_on_lines(const Task& task, const CostLines& lines, int lanes, Interrupts& interrupts) {
  // The bits of the largest sum of keys, which decide between keys of 32 and of 64 bits.
  const int bits =
      ((band_cost_bound(task, lines.largest) + 1) * (task.scored_pairs() + 1)).bit_length();
  if (bits <= kHalfWordBits) return LineSampler<std::int32_t>(task, lines, lanes, interrupts).run();
  if (bits <= kWordBits) return LineSampler<std::int64_t>(task, lines, lanes, interrupts).run();
  throw std::logic_error("the costs on the lines are too large");
}

}  // namespace exactune::alignment

// Bounds the score of cut points on a weighted mean of models, over a region of the weights.
#pragma once

#include <cstdint>
#include <optional>

#include "classification/threshold.hpp"
#include "search/signs.hpp"

namespace exactune::classification {

// The merit of the best cuts on a weighted mean of models, as a function of the weights alone. This
// is a family for `UndecidedObjective`, whose header lists what the public members must do. The
// merit is the metric's value, signed so that higher is better.
//
// Rows with the same scores make one group. A group's value is a linear form in the weights, so on
// a region it has a range. From those ranges `CutBounds` finds bounds on the best merit, and an
// interval in which each best cut lies. A group that is clear of all the intervals has a known
// class, and is folded: added to the statistics and forgotten. The merit is constant on the region
// once no group that a best cut may pass through swaps places with another.
class MixedCuts : public ScoredByMerit {
 public:
  // A range of values, in the units of `Signs::range`.
  struct Interval {
    double low, high;
  };

  struct State {
    // The statistics of the folded groups.
    Statistics settled;
    // The groups that are not folded yet.
    std::vector<std::uint32_t> groups;
    // For each cut, the interval in which it may lie.
    std::vector<Interval> intervals;
    // A merit that is reached all over the region.
    double floor;
    // Some pairs of groups that swap places near a best cut. With none, `bound` is the exact merit.
    std::vector<std::array<std::uint32_t, 2>> swaps;
    Ratio bound;
    // About how many swaps may still matter.
    std::size_t boundaries = 0;
  };

  class Narrower {
   public:
    explicit Narrower(const MixedCuts& family);
    // The state on the part of the outer region on which `signs` is focused.
    State narrow(const State& outer, Signs& signs, double goal);
    // The plane on which one of the state's swaps happens.
    Row boundary(const State& state, Signs& signs, std::uint64_t choice) const;

   private:
    std::vector<Span> sort_ends(const State& outer, Signs& signs);
    void fold_clear_groups(const State& outer, State& state);
    void find_swaps(const State& outer, const CutLimits& limits, Signs& signs, State& state);
    Ratio merit_at_the_centre(const State& state, const Signs& signs) const;

    const MixedCuts& family_;
    // Two classes have a threshold, which takes the place of the bounds.
    std::optional<Threshold> threshold_;
    CutBounds bounds_;
    Confusion confusion_;
    // The sorted ends of the groups' ranges, and scratch for sorting them. A place is a gap between
    // two ends: place p comes just before end p.
    std::vector<RangeEnd> ends_, spare_ends_;
    // For each form, the indices of its two ends in `ends_`. Form i is that of the outer state's
    // i-th group.
    std::vector<std::array<std::size_t, 2>> ends_of_;
  };

  // `scores` are indexed by row and then by model.
  MixedCuts(Metric metric, const std::vector<Labelled>& rows,
            const std::vector<std::int64_t>& scores, int models);

  int variables() const { return models_; }
  State everything() const;
  std::size_t bytes(const State& state) const;
  Narrower narrower() const { return Narrower(*this); }

 private:
  Signs::Form form_of(std::size_t group) const { return &forms_[group * models_]; }
  std::span<const Labelled> rows_of(std::size_t group) const {
    return {rows_.data() + starts_[group], rows_.data() + starts_[group + 1]};
  }
  // An exact upper bound for a merit that is at most `ceiling`, a float. It is never above the
  // ideal merit.
  Ratio bound_from(double ceiling) const;

  Metric metric_;
  Ratio ideal_;
  int models_;
  // The rows by group, where each group starts among them, and each group's score in every model.
  std::vector<Labelled> rows_;
  std::vector<std::size_t> starts_;
  std::vector<std::int64_t> forms_;
};

}  // namespace exactune::classification

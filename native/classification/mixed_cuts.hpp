// Bounds the score of cut points on a weighted mean of models, over a region of the weights.
#pragma once

#include <cstdint>

#include "classification/cut_bounds.hpp"
#include "search/signs.hpp"

namespace exactune::classification {

// The best cuts on a weighted mean of models, as a function of the weights alone. This is a family
// for `UndecidedObjective`.
//
// On a region each row's value has a range. From those come bounds on the best merit, and the
// positions where a best cut may lie. Rows that are clear of all those positions have a known
// class, and are folded into the statistics. The merit is constant once no row that such a cut may
// pass through changes places with another.
class MixedCuts : public ScoredByMerit {
 public:
  // A range of values, in the units of `Signs::range`.
  struct Interval {
    double low, high;
  };

  struct State {
    Statistics settled;
    // The groups that are not folded yet. Rows with the same scores make one group.
    std::vector<std::uint32_t> groups;
    // For each cut, the interval in which it may lie.
    std::vector<Interval> intervals;
    // A merit that is reached all over the region.
    double floor;
    // Some pairs of groups that change places.
    std::vector<std::array<std::uint32_t, 2>> swaps;
    Ratio bound;
    std::size_t boundaries = 0;
  };

  class Narrower {
   public:
    explicit Narrower(const MixedCuts& family);
    State narrow(const State& outer, Signs& signs, double goal);
    Row boundary(const State& state, Signs& signs, std::uint64_t choice) const;

   private:
    std::vector<Span> sort_ends(const State& outer, Signs& signs);
    void fold_clear_groups(const State& outer, State& state);
    void find_swaps(const State& outer, const CutLimits& limits, Signs& signs, State& state);
    Ratio merit_at_the_centre(const State& state, const Signs& signs) const;

    const MixedCuts& family_;
    CutBounds bounds_;
    Confusion confusion_;
    std::vector<RangeEnd> ends_, spare_ends_;
    // For each form, the indices of its two ends in `ends_`.
    std::vector<std::array<std::size_t, 2>> places_;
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
  // Turns a bound in floats into an exact one.
  Ratio bound_from(double ceiling) const;

  Metric metric_;
  Ratio ideal_;
  int models_;
  std::vector<Labelled> rows_;
  std::vector<std::size_t> starts_;
  std::vector<std::int64_t> forms_;
};

}  // namespace exactune::classification

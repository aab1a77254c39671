// Bounds the score of a blend of models, or of class weights, over a region of the weights.
#pragma once

#include <cstdint>

#include "classification/class_weights.hpp"
#include "classification/flip_penalties.hpp"
#include "classification/metric.hpp"
#include "search/linear_relaxation.hpp"

namespace exactune::classification {

// Each row gets the class whose weighted score is greatest, the first among equals. A blend has a
// weight per model, and class weights have one per class. This is the family of both for
// `UndecidedObjective`, whose header lists what the public members must do.
//
// A class's weighted score is a linear form in the weights, and `Signs` compares two forms over a
// region. A row's options are the classes that may still win there. Once the metric counts them all
// alike, the row is folded: added to the statistics and forgotten. The bound gives each other row
// its best option, less what a relaxation shows that every point of the region loses.
//
// The merit is the metric's value, signed so that higher is better. A metric is macro-F1 or a ratio
// of the rows' summed gains to their summed sizes. A mean, such as accuracy, is a ratio whose
// denominator does not depend on the predictions. A comparison gives `Side::both` if the order is
// undecided on the region, and `Side::zero` if the two forms are equal.
class ArgmaxRule : public ScoredByMerit {
 public:
  struct State {
    // The statistics of the folded rows.
    Statistics settled;
    // The rows whose class is undecided.
    std::vector<std::uint32_t> rows;
    // For each of those rows in turn, the number of its options and then the options. Under a mean
    // the option with the greatest gain comes first. Otherwise the true class does, if it is one.
    std::vector<std::uint8_t> options;
    Ratio bound;
    // The number of undecided rows.
    std::size_t boundaries = 0;
    // Under macro-F1, for each class, the weight of the undecided rows that may get it.
    std::vector<double> open_positives{};
  };

  class Narrower {
   public:
    explicit Narrower(const ArgmaxRule& rule);
    // The state on the part of the outer region on which `signs` is focused.
    State narrow(const State& outer, Signs& signs, double goal);
    // A plane on which two options of an undecided row tie.
    Row boundary(const State& state, Signs& signs, std::uint64_t choice);
    // The edge of a simplex along which most rows change, and where on it they do. Length is a poor
    // guide, since models differ in how confident their scores are.
    std::optional<Region::Edge> edge(const State& state, Signs& signs);

   private:
    using Options = const std::uint8_t*;

    Signs::Form form_of(std::size_t row, int predicted);
    template <int Variables>
    void sift(const State& outer, Signs& signs);
    void keep_unbeaten(std::size_t row, Options options, int count, Signs& signs);
    Side weighted_side(std::size_t row, int a, int b, Signs& signs);
    void add_penalties(std::size_t row, FlipPenalties::Options unbeaten, Signs& signs);
    Row median_boundary(const State& state, Signs& signs);
    Ratio best_ratio(const State& state, Ratio level);
    Ratio best_sum(State& state, Signs& signs, double goal);

    const ArgmaxRule& rule_;
    Confusion confusion_;
    FlipPenalties penalties_;
    LinearRelaxation relaxation_;
    RatioRelaxation ratio_relaxation_;
    // Under class weights, a square matrix in which `form_of` builds the forms. Class c's form is
    // line c, which has the score on the diagonal and zeros elsewhere.
    std::vector<std::int64_t> diagonal_;
    // Under class weights, a memo for each pair of classes.
    std::vector<RatioMemo> memos_;
    // Scratch: the result of `keep_unbeaten`, and the next state's `rows` and `options`.
    std::vector<int> unbeaten_;
    std::vector<std::uint32_t> rows_;
    std::vector<std::uint8_t> options_;
  };

  // For a blend, `scores` are indexed by row, class and model. For class weights `models` is 0, and
  // there is one score per row and class.
  ArgmaxRule(Metric metric, std::vector<Labelled> rows, std::vector<std::int64_t> scores,
             int models);

  int variables() const { return models_ > 0 ? models_ : metric_.classes(); }
  State everything() const;
  std::size_t bytes(const State& state) const;
  // Class weights are cut along their boundaries from the start. Those are planes of one ratio of
  // two weights, which simplices follow badly where weights vanish.
  bool suits_halving() const { return models_ > 0; }
  Narrower narrower() const { return Narrower(*this); }

 private:
  int kind(int label, int predicted) const { return kinds_[label * metric_.classes() + predicted]; }
  bool count_alike(int label, int a, int b) const { return kind(label, a) == kind(label, b); }

  Metric metric_;
  std::vector<Labelled> rows_;
  std::vector<std::int64_t> scores_;
  int models_;
  // For each true and predicted class, the first prediction that counts alike: with the same gain
  // and size. Under accuracy, all wrong classes are one kind. Under macro-F1 each class is its own.
  std::vector<int> kinds_;
};

}  // namespace exactune::classification

// Bounds the score of a blend of models, or of class weights, over a region of the weights.
#pragma once

#include <cstdint>

#include "classification/class_weights.hpp"
#include "classification/flip_penalties.hpp"
#include "classification/metric.hpp"
#include "search/linear_relaxation.hpp"

namespace exactune::classification {

// Each row gets the class whose weighted score is greatest, the first among equals. This is the
// family of blends and of class weights for `UndecidedObjective`.
//
// A region keeps for each row the classes that may still win. Once they all count alike, the row is
// folded into the statistics. The bound gives each other row the best of its classes, less what a
// relaxation shows that every point loses.
class ArgmaxRule : public ScoredByMerit {
 public:
  struct State {
    Statistics settled;
    // The rows whose class is undecided.
    std::vector<std::uint32_t> rows;
    // For each of those rows in turn, the number of its classes and then the classes. The best
    // for the row comes first, or the true one where that depends on the other rows.
    std::vector<std::uint8_t> options;
    Ratio bound;
    std::size_t boundaries = 0;
    // Under macro-F1, for each class, the weight of the undecided rows that may get it.
    std::vector<double> open_positives{};
  };

  class Narrower {
   public:
    explicit Narrower(const ArgmaxRule& rule);
    State narrow(const State& outer, Signs& signs, double goal);
    Row boundary(const State& state, Signs& signs, std::uint64_t choice);
    // The edge along which most rows change, and where they do. Length is a poor guide, since
    // models differ in their sharpness.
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
    // Under class weights, each class's form: its score on the diagonal, and zeros.
    std::vector<std::int64_t> diagonal_;
    // Under class weights, a memo for each pair of classes.
    std::vector<RatioMemo> memos_;
    std::vector<int> unbeaten_;
    std::vector<std::uint32_t> rows_;
    std::vector<std::uint8_t> options_;
  };

  // `scores` are indexed by row, class and model. If `models` is 0, there is one score per row and
  // class, and a weight per class.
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
  // For each true and predicted class, the first prediction that the metric cannot tell from this
  // one.
  std::vector<int> kinds_;
};

}  // namespace exactune::classification

// Bounds the mean gain of each list's first candidate over a region of weights, for the proof of
// the best weights.
#pragma once

#include <optional>

#include "ranking/collection.hpp"
#include "search/linear_relaxation.hpp"

namespace exactune {

// A number for each candidate, such as its gain or its cost.
struct Quantity {
  // The numbers in floats, which have the same order and the same ties as the exact ones.
  std::vector<double> values;
  // The numbers exactly, as whole multiples of one unit. A candidate's is the sum of its row of
  // `parts` times the `factors`.
  std::vector<std::int64_t> parts;
  Row factors;
  // The weighted total over the first candidates must reach this, if it is given.
  std::optional<Integer> floor;
};

// Which candidates may still come first in their lists on a region of weights. This is a family for
// `UndecidedObjective`, whose header lists what the public members must do.
//
// The lists are a collection's queries, and the candidates its documents. A candidate's form is its
// weighted sum, and `Signs` compares two forms over the region. A list's contenders are the
// candidates that have not been found to be beaten all over the region. Once they are alike in
// every quantity, the list is folded: added to the totals and forgotten. The bound gives each open
// list its best contender, less what `LinearRelaxation` shows that every point of the region loses.
//
// The first quantity is the gain, and each other has a floor. A region in which one cannot reach
// its floor has no score.
class OpenLists {
 public:
  // The weighted total of the gains. No score is lower than any.
  using Score = std::optional<Integer>;

  struct State {
    Score bound;
    // The number of open lists.
    std::size_t boundaries = 0;
    // For each quantity, the total of the folded lists.
    Row folded;
    // For each open list in turn: its number, the number of its contenders, and then those, from
    // the highest gain down.
    std::vector<int> lists;
  };

  class Narrower {
   public:
    explicit Narrower(const OpenLists& family) : family_(family) {}

    // The state on the part of the region on which `signs` is focused.
    State narrow(const State& state, Signs& signs, double goal);
    // A plane on which two contenders of one list tie.
    Row boundary(const State& state, Signs& signs, std::size_t choice);
    // The edge of a simplex along which most first candidates change, and where on it they do.
    std::optional<Region::Edge> edge(const State& state, Signs& signs);

   private:
    // A contender, with the number of its form in `Signs`, and what it adds to the sum in question.
    struct Contender {
      int form;
      int candidate;
      double worth;
    };

    template <int Count>
    void keep_contenders(std::span<const int> candidates, Signs& signs);
    template <int Count>
    double sift(const State& state, Signs& signs);
    bool are_alike(int candidate, int other) const;
    void fold(int list, int candidate);
    double add_best_case(Signs& signs);
    bool can_reach_the_floors(const State& state) const;

    const OpenLists& family_;
    // The present list's contenders, and the form that is highest in the middle of the region.
    std::vector<Contender> kept_;
    int leader_ = 0;
    // For each of `kept_`, the form that is highest in the middle among it and the later ones.
    std::vector<int> rivals_;
    Signs::Lead upper_, lead_;
    LinearRelaxation relaxation_;
    // The next state's open lists, and for each quantity the newly folded total of each part.
    std::vector<int> lists_;
    std::size_t open_ = 0;
    std::vector<Row> part_totals_;
  };

  // `weights` go by list. A total of 1 in the gains is a score of `unit`.
  OpenLists(std::shared_ptr<const Collection> collection, Row weights,
            std::vector<Quantity> quantities, Ratio unit);

  int variables() const { return collection_->runs; }
  const State& everything() const { return everything_; }
  Narrower narrower() const { return Narrower(*this); }
  int compare(const Score& a, const Score& b) const { return (a > b) - (a < b); }
  double in_floats(const Score& score) const;
  Ratio exact(const Score& score) const;
  std::size_t bytes(const State& state) const {
    return state.lists.size() * sizeof(int) + state.folded.size() * sizeof(Integer);
  }

 private:
  // What a candidate adds to a quantity's total, in floats, on a scale that ends at `kFullWorth`.
  double worth(int quantity, int list, int candidate) const {
    return quantities_[quantity].values[candidate] / sizes_[quantity] * shares_[list];
  }
  Integer at_most(int quantity, double worth, std::size_t terms) const;

  std::shared_ptr<const Collection> collection_;
  Row weights_;
  std::vector<Quantity> quantities_;
  Ratio unit_;
  // Each list's part of `kFullWorth`, and the size of each quantity's largest value.
  std::vector<double> shares_, sizes_;
  // For each quantity, the exact total that a worth of `kFullWorth` stands for.
  Row full_totals_;
  State everything_;
};

}  // namespace exactune

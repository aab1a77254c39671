// Bounds a ranking metric over a region of fusion weights, for the proof of the best weights.
#pragma once

#include "ranking/mean.hpp"
#include "search/linear_relaxation.hpp"

namespace exactune {

// What is undecided in the queries' rankings on a region of weights. This is a family for
// `UndecidedObjective`, whose header lists what the public members must do.
//
// A document's form is its fused score as a linear function of the weights, and `Signs` compares
// two forms over the region. A hit is a document with a gain above 0. The depth is the number of
// ranks that count. A term is a part of a query's total: a count times a rank's discount.
//
// Documents of equal gain can change places without changing the score. A ranking falls into
// blocks, whose order is decided but for such changes. Once the order of a block's documents with
// different gains is decided too, the block is folded: its terms join the score, and it is
// forgotten. The bound gives each open block its best possible order, less what `LinearRelaxation`
// shows that every point of the region loses.
class OpenRanks {
 public:
  using Score = Mean::Score;

  // `size` documents of one query that fill the ranks from `rank` on, in an undecided order.
  // `earlier_hits` relevant documents rank above them.
  struct Block {
    int query;
    int rank;
    int earlier_hits;
    int size;
  };

  struct State {
    Score bound;
    // The number of pairs of documents with different gains whose order is undecided.
    std::size_t boundaries = 0;
    // The score of the folded blocks.
    Score folded;
    // The blocks that are still open.
    std::vector<Block> blocks;
    // The documents of all blocks, block after block.
    std::vector<int> documents;
  };

  class Narrower {
   public:
    explicit Narrower(const OpenRanks& family)
        : collection_(*family.collection_), mean_(family.mean_), is_a_box_(family.is_a_box_) {}

    // The state on the part of the region on which `signs` is focused.
    State narrow(const State& state, Signs& signs, double goal);
    // A plane on which two documents of one block, with different gains, change places.
    Row boundary(const State& state, Signs& signs, std::size_t choice);
    // The edge of a simplex along which most neighbours change places, and where on it they do.
    std::optional<Region::Edge> edge(const State& state, Signs& signs);

   private:
    // Two entries of `kept_` with different gains, of which the earlier is not surely above. Unless
    // their order is undecided, the later is surely above, which only ties and rounding can cause.
    struct Pair {
      int earlier, later;
      bool is_undecided;
    };

    // A document of the present block that can still count. `form` is its number in `Signs`.
    struct Kept {
      int form;
      int document;
      std::int64_t gain;
      // The end in `pairs_` of those in which this is the later document.
      std::size_t pairs_end;
    };

    // At each level of `add_best_case`, a hit is a document whose gain reaches the level, and a
    // lesser is one whose gain does not. A threat is a lesser whose order with a hit is undecided.
    struct Standing {
      // The fewest and the most lessers that may rank above the hit.
      int least, most;
      // What the hit's latest threat costs.
      double penalty;
    };

    // The step from some number of lessers above a hit to one more.
    struct Step {
      // How many hits have that number as their `least`, and as their `most`.
      int best = 0, worst = 0;
      // The least that the score loses for each hit that takes the step.
      double penalty = 0;
    };

    template <int Runs>
    void put_in_order(const Block& block, const int* documents, Signs& signs);
    void keep_contenders(const Block& block, const int* documents, Signs& signs);
    void fold_or_keep(Block block, int first, Signs& signs);
    void add_best_case(const Block& block, int first, Signs& signs);
    void add_terms(const Block& block, std::int64_t gain);
    // The pairs whose later document lies from `first` to before `end` in `kept_`.
    std::span<const Pair> pairs_of(int first, int end) const {
      return {pairs_.data() + (first ? kept_[first - 1].pairs_end : 0),
              pairs_.data() + kept_[end - 1].pairs_end};
    }

    const Collection& collection_;
    const Mean& mean_;
    bool is_a_box_;

    // Each document's negated score in the middle of the region, and its form.
    std::vector<std::pair<double, int>> order_;
    std::vector<Kept> kept_;
    // In the order of their later documents, and then of the earlier ones.
    std::vector<Pair> pairs_;
    // Scratch for the pairs of one document, which may yet be dropped.
    std::vector<Pair> new_pairs_;
    // For each of `kept_`, a score that it and all before it exceed all over the region.
    std::vector<double> floors_;
    // Where in `kept_` the new blocks end, from the last to the first.
    std::vector<int> ends_;
    // By document of the present block, and by number of lessers.
    std::vector<Standing> standings_;
    std::vector<Step> steps_;
    // Each hit with each of its threats, as indices in `kept_`.
    std::vector<std::pair<int, int>> threats_;

    // The state that is being made, the terms that it folds, and the best case of its open blocks
    // in the units of `Mean::rounded`.
    State next_;
    std::vector<Mean::Term> terms_;
    Int128 best_of_open_ = 0;
    LinearRelaxation relaxation_;
  };

  // `is_a_box` says that the runs' weights need not add up to 1.
  OpenRanks(std::shared_ptr<const Collection> collection, Row weights, Row divisors, bool is_a_box);

  int variables() const { return collection_->runs; }
  const State& everything() const { return everything_; }
  Narrower narrower() const { return Narrower(*this); }
  int compare(const Score& a, const Score& b) const { return mean_.compare(a, b); }
  double in_floats(const Score& score) const { return mean_.in_floats(score); }
  Ratio exact(const Score& score) const { return mean_.exact(score); }
  std::size_t bytes(const State& state) const;

 private:
  std::shared_ptr<const Collection> collection_;
  Mean mean_;
  bool is_a_box_;
  State everything_;
};

}  // namespace exactune

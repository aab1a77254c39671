// Bounds a ranking metric over a region of fusion weights, for the proof of the best weights.
#pragma once

#include "ranking/mean.hpp"
#include "search/linear_relaxation.hpp"

namespace exactune {

// What is undecided in the queries' rankings on a region of weights, for `UndecidedObjective`.
//
// A ranking falls into blocks, whose order among each other is decided. A block is folded into the
// score once the order of its documents with different gains is decided too.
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
    // The pairs of documents with different gains whose order is undecided.
    std::size_t boundaries = 0;
    Score folded;
    std::vector<Block> blocks;
    // The documents of all blocks, block after block.
    std::vector<int> documents;
  };

  class Narrower {
   public:
    explicit Narrower(const OpenRanks& family)
        : collection_(*family.collection_), mean_(family.mean_) {}

    State narrow(const State& state, Signs& signs, double goal);
    Row boundary(const State& state, Signs& signs, std::size_t choice);

   private:
    // Whether a document ranks above or below one that comes earlier in `kept_`. The values equal
    // the `Side` of the earlier document's lead.
    enum Standing : char { kAbove = 1, kBelow = 2, kUndecided = 3 };

    struct Kept {
      int form;
      int document;
      std::int64_t gain;
      // The document is surely below this many first entries of `kept_`.
      int below_first;
    };

    // A document that reaches a level of gain.
    struct Hit {
      // The number of documents of lower gain that surely rank above the hit.
      int lessers_above;
      int form;
      // The form of the highest document of lower gain that may rank above the hit, or -1.
      int threat;
    };

    template <int Runs>
    void put_in_order(const Block& block, const int* documents, Signs& signs);
    void keep_contenders(const Block& block, const int* documents, Signs& signs);
    void take_up(Block block, int first, Signs& signs);
    void add_best_case(const Block& block, int first, Signs& signs);
    void add_penalties(std::size_t first_term, Signs& signs);
    Standing& standing(int later, int earlier) {
      return standings_[std::size_t(later) * (later - 1) / 2 + earlier];
    }

    const Collection& collection_;
    const Mean& mean_;

    std::vector<std::pair<double, int>> order_;
    std::vector<Kept> kept_;
    std::vector<Standing> standings_;
    // Only rounding in the order of `kept_` lets a document be above an earlier one.
    bool is_misordered_ = false;
    std::vector<int> ends_, lessers_;
    std::vector<Hit> hits_;

    // The state that is being made, the terms that it folds, and the best case of its blocks.
    State next_;
    std::vector<Mean::Term> terms_;
    Int128 open_ = 0;
    LinearRelaxation relaxation_;
  };

  OpenRanks(std::shared_ptr<const Collection> collection, Row weights, Row divisors);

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
  State everything_;
};

}  // namespace exactune

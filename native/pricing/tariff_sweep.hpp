// A fast path for one two-part tariff, which needs no branch-and-bound.
#pragma once

#include <optional>
#include <span>

#include "pricing/model.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::pricing {

// The best single tariff in multiples of a step, for many buyers and modest values. A buyer of q
// units pays fee + q * unit. The fee, the unit price `unit` and the payments are counted in steps.
// Values, costs and profits are amounts of money.
//
// The best quantity for a buyer who buys depends on the unit price alone, and the fee decides only
// whether they buy. So the unit price sweeps upward, and buyers move to smaller quantities. Each
// quantity keeps a histogram of the most that its buyers would pay, so scoring every fee does not
// look at the buyers.
class TariffSweep {
 public:
  // The step, the unit cost, the tie rule, and the ranges of the fee and the unit price, which are
  // counted in steps.
  struct Terms {
    Money step;
    Money unit_cost;
    Money least_fee;
    Money most_fee;
    Money least_unit;
    Money most_unit;
    bool ties_help;
  };

  struct Tariff {
    Money fee;
    Money unit;
    Int128 profit;
  };

  // `values` has a row per buyer and a column for each of the `quantities`, which rise. No value is
  // above `top_value`. The weights times the largest quantity must add up within 63 bits, and
  // `top_value / step` times the number of columns within 31.
  TariffSweep(Terms terms, const Money* values, Vector quantities, Money top_value,
              const std::int64_t* weights, std::size_t buyers);

  // Runs the sweep. After an interrupt, `best` is the best tariff so far.
  void run(Interrupts& interrupts);
  const std::optional<Tariff>& best() const { return best_; }

 private:
  // A buyer's move between two bins of `histograms_`.
  struct Move {
    std::uint32_t from;
    std::uint32_t to;
    std::int64_t weight;
  };

  // For each unit price from the least on, the moves that happen when the sweep leaves it.
  using Moves = std::vector<std::vector<Move>>;

  // A quantity with its column, a buyer's value for it, and the highest unit price at which the
  // buyer prefers it to the smaller ones.
  struct Stage {
    Money column;
    Money quantity;
    Money value;
    Money last_unit;
  };

  void enter(const Money* values, std::int64_t weight, Moves& moves);
  Money most_steps(Money value, Money quantity, Money step) const;
  std::uint32_t bin(const Stage& stage) const;
  void add(std::uint32_t bin, std::int64_t weight);
  void price_out(Money unit);
  std::span<const std::int64_t> bins_from(Money column, Money fee) const;
  Money score_fees(Money unit);

  Terms terms_;
  const Money* values_;
  Vector quantities_;
  // By how much each quantity exceeds the one before it.
  Vector gaps_;
  Money width_;
  Money top_value_;
  const std::int64_t* weights_;
  std::size_t buyers_;

  // A histogram per column, each with 2^bin_bits_ bins. A column holds the buyers for whom its
  // quantity is now the best. Its bin s + 1 has the weight of those who would pay s steps and no
  // more, and bin 0 that of those who would not even pay 0.
  int bin_bits_;
  std::vector<std::int64_t> histograms_;
  // For each column, the first bin whose buyers buy at the least fee and the present unit price,
  // and the weight from that bin on.
  std::vector<std::uint32_t> first_paying_;
  std::vector<std::int64_t> paying_;
  // Scratch for `enter`: one buyer's stages, by rising quantity.
  std::vector<Stage> stages_;
  std::optional<Tariff> best_;
};

}  // namespace exactune::pricing

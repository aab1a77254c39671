// A fast path for one two-part tariff, which needs no branch-and-bound.
#pragma once

#include <optional>
#include <span>

#include "pricing/model.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::pricing {

// The best single tariff in multiples of a step, for many buyers and modest values.
//
// The unit price sweeps upward, and buyers move to smaller quantities. Each quantity keeps a
// histogram of what its buyers would pay, so scoring every fee does not look at the buyers.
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

  // Column q - 1 holds the values of q units. The weights times the width must add up within 63
  // bits, and `top_value / step` times the width within 31.
  TariffSweep(Terms terms, const Money* values, std::size_t width, Money top_value,
              const std::int64_t* weights, std::size_t buyers);

  // Runs the sweep. After an interrupt, `best` is the best tariff so far.
  void run(Interrupts& interrupts);
  const std::optional<Tariff>& best() const { return best_; }

 private:
  // A buyer's move between two bins. A bin is a quantity and the most steps that are paid for it,
  // as an index into `histograms_`.
  struct Move {
    std::uint32_t from;
    std::uint32_t to;
    std::int64_t weight;
  };

  // The moves that happen at each unit price.
  using Moves = std::vector<std::vector<Move>>;

  // A quantity, and the highest unit price at which a buyer prefers it to the smaller ones.
  struct Stage {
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
  Money width_;
  Money top_value_;
  const std::int64_t* weights_;
  std::size_t buyers_;

  int bin_bits_;
  std::vector<std::int64_t> histograms_;
  // For each quantity, the first bin that pays the least fee, and the weight from that bin on.
  std::vector<std::uint32_t> first_paying_;
  std::vector<std::int64_t> paying_;
  std::vector<Stage> stages_;
  std::optional<Tariff> best_;
};

}  // namespace exactune::pricing

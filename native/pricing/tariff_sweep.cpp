#include "pricing/tariff_sweep.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace exactune::pricing {
namespace {

// Fees are scored in blocks of this many, so that a hopeless block can be skipped whole.
constexpr Money kFeesAtOnce = 128;

}  // namespace

TariffSweep::TariffSweep(Terms terms, const Money* values, Vector quantities, Money top_value,
                         const std::int64_t* weights, std::size_t buyers)
    : terms_(terms),
      values_(values),
      quantities_(std::move(quantities)),
      gaps_(quantities_.size()),
      width_(std::ssize(quantities_)),
      top_value_(top_value),
      weights_(weights),
      buyers_(buyers),
      bin_bits_(std::bit_width(static_cast<std::uint64_t>(top_value / terms.step + 1))),
      histograms_(width_ << bin_bits_),
      paying_(width_),
      stages_(width_) {
  std::adjacent_difference(quantities_.begin(), quantities_.end(), gaps_.begin());
  for (Money column = 0; column < width_; ++column) {
    first_paying_.push_back(column << bin_bits_);
  }
}

void TariffSweep::run(Interrupts& interrupts) {
  Moves moves(terms_.most_unit - terms_.least_unit + 1);
  for (std::size_t buyer = 0; buyer < buyers_; ++buyer) {
    if (buyer % 1024 == 0) interrupts.poll();
    // Lists that grow by doubling touch twice the memory. So the first sixteenth of the buyers
    // foretells each list's size, and a quarter more is reserved.
    if (buyer == buyers_ / 16) {
      for (std::vector<Move>& at_unit : moves) at_unit.reserve(at_unit.size() * 20);
    }
    enter(values_ + buyer * width_, weights_[buyer], moves);
  }
  // No unit price up to this one beats `best_`.
  Money last_settled = -1;
  for (Money unit = terms_.least_unit; unit <= terms_.most_unit; ++unit) {
    if (unit > last_settled) {
      interrupts.poll();
      price_out(unit);
      last_settled = score_fees(unit);
      if (last_settled >= terms_.most_unit) return;
    }
    for (const Move& move : std::exchange(moves[unit - terms_.least_unit], {})) {
      add(move.from, -move.weight);
      add(move.to, move.weight);
    }
  }
}

// The most multiples of `step` that a buyer pays for `quantity` more units worth `value`, or -1 if
// not even 0. At a tie the buyer pays `value`, so the tie rule goes by whether that covers the
// cost.
inline Money TariffSweep::most_steps(Money value, Money quantity, Money step) const {
  const Money cost = quantity * terms_.unit_cost;
  const bool takes_a_tie = terms_.ties_help ? value > cost : value < cost;
  const Money most = value - !takes_a_tie;
  return most < 0 ? -1 : step == 1 ? most : most / step;
}

inline std::uint32_t TariffSweep::bin(const Stage& stage) const {
  const Money steps = most_steps(stage.value, stage.quantity, terms_.step);
  return static_cast<std::uint32_t>((stage.column << bin_bits_) + steps + 1);
}

// Finds the quantities that a buyer takes as the unit price rises. Puts the buyer into the bin of
// the first, which is the largest, and lists the moves to the others.
void TariffSweep::enter(const Money* values, std::int64_t weight, Moves& moves) {
  std::size_t count = 0;
  for (Money column = 0; column < width_; ++column) {
    Stage next{column, quantities_[column], values[column], terms_.most_unit};
    // Drop each smaller quantity that this one beats for as long as it would be taken.
    for (; count > 0; --count) {
      const Stage& smaller = stages_[count - 1];
      const Money more = next.quantity - smaller.quantity;
      const Money last_unit = most_steps(next.value - smaller.value, more, more * terms_.step);
      if (last_unit >= smaller.last_unit) continue;
      next.last_unit = last_unit;
      break;
    }
    if (next.last_unit >= terms_.least_unit) stages_[count++] = next;
  }
  add(bin(stages_[count - 1]), weight);
  for (std::size_t i = 1; i < count; ++i) {
    auto& at_unit = moves[stages_[i].last_unit - terms_.least_unit];
    at_unit.emplace_back() = {bin(stages_[i]), bin(stages_[i - 1]), weight};
  }
}

inline void TariffSweep::add(std::uint32_t bin, std::int64_t weight) {
  const std::size_t column = bin >> bin_bits_;
  histograms_[bin] += weight;
  paying_[column] += bin >= first_paying_[column] ? weight : 0;
}

// Takes the buyers out of `paying_` for whom this unit price is too high even at the least fee.
void TariffSweep::price_out(Money unit) {
  for (Money column = 0; column < width_; ++column) {
    const Money least_payment = terms_.least_fee + quantities_[column] * unit;
    const Money first = (column << bin_bits_) + std::min(least_payment + 1, Money{1} << bin_bits_);
    paying_[column] -=
        std::reduce(histograms_.begin() + first_paying_[column], histograms_.begin() + first);
    first_paying_[column] = static_cast<std::uint32_t>(first);
  }
}

// For each fee of the block that starts at `fee`, the weight of one column's buyers who pay that
// fee and no higher one.
std::span<const std::int64_t> TariffSweep::bins_from(Money column, Money fee) const {
  const Money end = (column + 1) << bin_bits_;
  const Money start = std::min(first_paying_[column] + fee - terms_.least_fee, end);
  return std::span(histograms_).subspan(start, std::min(kFeesAtOnce, end - start));
}

// Scores every fee at this unit price, and returns a unit price up to which nothing is better. A
// higher unit price wins no buyer and sells no more units, so the present sales at its margin bound
// its profit, if that margin is not negative.
Money TariffSweep::score_fees(Money unit) {
  // The weights of the buyers who pay the present fee, and of their units. Adding up the running
  // totals from the last column, each times its gap, counts a buyer of q units q times.
  std::int64_t buyers = 0;
  std::int64_t units = 0;
  for (Money column = width_ - 1; column >= 0; --column) {
    buyers += paying_[column];
    units += buyers * gaps_[column];
  }
  const Money margin = unit * terms_.step - terms_.unit_cost;
  // Up to this margin per unit, the present sales beat `best_` at no fee so far. -1 stands for
  // none.
  Money safe_margin = terms_.most_unit * terms_.step;

  // No buyer pays more than `top_value_`, so the fees end once too few buyers are left.
  for (Money first = terms_.least_fee;
       first <= terms_.most_fee && (!best_ || Int128{buyers} * top_value_ > best_->profit);
       first += kFeesAtOnce) {
    // The block is skipped if its highest fee cannot beat `best_` even with no buyer lost.
    const Int128 ceiling =
        Int128{buyers} * (std::min(first + kFeesAtOnce, terms_.most_fee) * terms_.step) +
        Int128{units} * std::max({margin, safe_margin, Money{0}});
    if (best_ && ceiling <= best_->profit) {
      std::int64_t lost = 0;
      for (Money column = width_ - 1; column >= 0; --column) {
        const auto leaving = bins_from(column, first);
        lost += std::reduce(leaving.begin(), leaving.end());
        units -= lost * gaps_[column];
      }
      buyers -= lost;
      continue;
    }
    // The buyers who leave after each fee, and their units.
    std::array<std::int64_t, kFeesAtOnce> lost_buyers{}, lost_units{};
    for (Money column = width_ - 1; column >= 0; --column) {
      const auto leaving = bins_from(column, first);
      for (std::size_t i = 0; i < leaving.size(); ++i) lost_buyers[i] += leaving[i];
      const Money gap = gaps_[column];
      for (Money i = 0; i < kFeesAtOnce; ++i) lost_units[i] += lost_buyers[i] * gap;
    }
    for (Money fee = first; fee < first + kFeesAtOnce && fee <= terms_.most_fee; ++fee) {
      const Int128 fees = Int128{buyers} * (fee * terms_.step);
      const Int128 profit = fees + Int128{units} * margin;
      if (!best_ || profit > best_->profit) best_ = {fee, unit, profit};
      if (safe_margin >= 0 && fees + Int128{units} * safe_margin > best_->profit) {
        const Int128 room = best_->profit - fees;
        safe_margin = room < 0 ? -1 : static_cast<Money>(room / units);
      }
      buyers -= lost_buyers[fee - first];
      units -= lost_units[fee - first];
    }
  }
  return safe_margin < 0 ? unit : (safe_margin + terms_.unit_cost) / terms_.step;
}

}  // namespace exactune::pricing

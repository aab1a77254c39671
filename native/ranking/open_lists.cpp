#include "ranking/open_lists.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "search/edge_votes.hpp"

namespace exactune {
namespace {

// The size that no sum of worths exceeds, and its exponent.
constexpr int kWorthBits = 60;
constexpr double kFullWorth = std::int64_t{1} << kWorthBits;
// No score is reported as minus 2 to this power, which Python knows as `UNMET_MERIT`.
constexpr int kUnmetBits = 400;
// Contenders are compared with the leader and, if no more than this many are left, with each other.
constexpr std::size_t kMostInPairs = 8;

// Passes each open list's number and its contenders to `take`.
void each_list(const std::vector<int>& lists, auto take) {
  for (std::size_t at = 0; at < lists.size(); at += 2 + lists[at + 1]) {
    take(lists[at], std::span(&lists[at + 2], lists[at + 1]));
  }
}

}  // namespace

OpenLists::OpenLists(std::shared_ptr<const Collection> collection, Row weights,
                     std::vector<Quantity> quantities, Ratio unit)
    : collection_(std::move(collection)),
      weights_(std::move(weights)),
      quantities_(std::move(quantities)),
      unit_(std::move(unit)) {
  const Integer total_weight = std::accumulate(weights_.begin(), weights_.end(), Integer());
  for (const Quantity& each : quantities_) {
    const auto largest =
        std::ranges::max_element(each.values, {}, [](double x) { return std::abs(x); });
    const auto parts = each.parts.begin() + (largest - each.values.begin()) * each.factors.size();
    sizes_.push_back(*largest == 0 ? 1 : std::abs(*largest));
    full_totals_.push_back(abs(dot(each.factors, Row(parts, parts + each.factors.size()))) *
                           total_weight);
  }
  everything_.folded.resize(quantities_.size());
  std::vector<int>& lists = everything_.lists;
  const std::vector<double>& gains = quantities_.front().values;
  for (int list = 0; list < collection_->queries(); ++list) {
    shares_.push_back(kFullWorth * approximate_ratio(weights_[list], total_weight));
    if (weights_[list].sign() == 0) continue;
    const int first = collection_->starts[list], size = collection_->starts[list + 1] - first;
    lists.insert(lists.end(), {list, size});
    lists.resize(lists.size() + size);
    std::iota(lists.end() - size, lists.end(), first);
    std::sort(lists.end() - size, lists.end(),
              [&](int a, int b) { return gains[a] != gains[b] ? gains[a] > gains[b] : a < b; });
  }
}

Ratio OpenLists::exact(const Score& score) const {
  if (!score) return {-power_of_two(kUnmetBits)};
  return {*score * unit_.numerator, unit_.denominator};
}

double OpenLists::in_floats(const Score& score) const {
  const Ratio ratio = exact(score);
  return approximate_ratio(ratio.numerator, ratio.denominator);
}

// The greatest exact total that a sum of so many lists' worths may stand for.
Integer OpenLists::at_most(int quantity, double worth, std::size_t terms) const {
  if (terms == 0) return 0;
  // Each addition may lose a relative 2^-53, and 64 more cover the rounding of the worths.
  const double most = std::ceil(worth + 0x1p-52 * (terms + 64) * kFullWorth);
  // Division rounds down only above 0, so the sum is raised by two full totals meanwhile.
  const Integer raised = Int128{static_cast<std::int64_t>(most)} + (Int128{2} << kWorthBits);
  const Integer& full = full_totals_[quantity];
  return raised * full / power_of_two(kWorthBits) - 2 * full;
}

OpenLists::State OpenLists::Narrower::narrow(const State& state, Signs& signs, double goal) {
  lists_.clear();
  open_ = 0;
  part_totals_.clear();
  for (const Quantity& each : family_.quantities_) part_totals_.emplace_back(each.factors.size());
  signs.level_corners();
  relaxation_.clear(signs);
  double best = 0;
  // `with_count` makes the number of variables a compile-time constant, or 0 if it is large.
  with_count(family_.variables(), [&](auto count) { best = sift<count>(state, signs); });

  State next{{}, open_, state.folded, lists_};
  for (std::size_t i = 0; i < next.folded.size(); ++i) {
    next.folded[i] += dot(family_.quantities_[i].factors, part_totals_[i]);
  }
  if (!can_reach_the_floors(next)) return {};
  next.bound = next.folded[0] + family_.at_most(0, best, open_);
  if (open_ == 0) return next;
  // The relaxation needs to find a loss of this much to bring the bound below the goal.
  const double excess = (family_.in_floats(next.bound) - goal) * kFullWorth /
                        family_.in_floats(family_.full_totals_[0]);
  next.bound = next.folded[0] + family_.at_most(0, best - relaxation_.least(excess, signs), open_);
  return next;
}

// Folds the lists that are decided, and leaves the others in `lists_`. Returns the worth of their
// best gains. `Count` is the number of variables, or 0 for any number.
template <int Count>
double OpenLists::Narrower::sift(const State& state, Signs& signs) {
  double best = 0;
  each_list(state.lists, [&](int list, std::span<const int> candidates) {
    keep_contenders<Count>(candidates, signs);
    const int first = kept_.front().candidate;
    const auto is_alike = [&](const Contender& each) { return are_alike(first, each.candidate); };
    if (std::all_of(kept_.rbegin(), kept_.rend() - 1, is_alike)) return fold(list, first);
    ++open_;
    lists_.push_back(list);
    lists_.push_back(kept_.size());
    for (Contender& each : kept_) {
      lists_.push_back(each.candidate);
      each.worth = family_.worth(0, list, each.candidate);
    }
    best += add_best_case(signs);
  });
  return best;
}

// Leaves in `kept_` the candidates that may come first, in their order, and finds the leader. The
// order of the leader and any other of them is undecided.
template <int Count>
void OpenLists::Narrower::keep_contenders(std::span<const int> candidates, Signs& signs) {
  signs.clear();
  leader_ = 0;
  for (const int candidate : candidates) {
    const int form = signs.add<Count>(family_.collection_->scores_of(candidate));
    if (signs.middle(form) > signs.middle(leader_)) leader_ = form;
  }
  // `Side::positive` if the first wins all over the region. Of two equal sums, the earlier does.
  const auto side = [&](int a, int b) {
    const Side found = signs.compare(a, b);
    if (found != Side::zero) return found;
    return candidates[a] < candidates[b] ? Side::positive : Side::negative;
  };
  kept_.clear();
  for (int form = 0; form < std::ssize(candidates); ++form) {
    const Side found = form == leader_ ? Side::both : side(leader_, form);
    if (found == Side::both) kept_.push_back({form, candidates[form], 0});
    if (found == Side::negative) {
      // A tie or rounding has hidden the true leader, so the comparisons begin again.
      leader_ = std::exchange(form, -1);
      kept_.clear();
    }
  }
  if (kept_.size() > kMostInPairs) return;
  for (std::size_t later = 1; later < kept_.size(); ++later) {
    for (std::size_t i = 0; i < later && kept_[later].form != leader_; ++i) {
      if (kept_[i].form == leader_) continue;
      const Side found = side(kept_[i].form, kept_[later].form);
      if (found == Side::both) continue;
      const bool is_later_beaten = found == Side::positive;
      kept_.erase(kept_.begin() + (is_later_beaten ? later : i--));
      --later;
      if (is_later_beaten) break;
    }
  }
}

bool OpenLists::Narrower::are_alike(int candidate, int other) const {
  return std::ranges::all_of(family_.quantities_, [&](const Quantity& each) {
    return each.values[candidate] == each.values[other];
  });
}

void OpenLists::Narrower::fold(int list, int candidate) {
  for (std::size_t i = 0; i < part_totals_.size(); ++i) {
    const std::int64_t* part = &family_.quantities_[i].parts[candidate * part_totals_[i].size()];
    for (Integer& total : part_totals_[i]) total += family_.weights_[list] * *part++;
  }
}

// Returns the worth of the first of `kept_`, whose worths must fall. Tells the relaxation of each
// step down in worth, which is lost wherever a rival below the step beats all contenders above it.
// Their lead over the rival is convex, so the relaxation's linear function overstates it, safely.
double OpenLists::Narrower::add_best_case(Signs& signs) {
  const int size = std::ssize(kept_);
  if (size == 2) {
    relaxation_.add(kept_[0].worth - kept_[1].worth, signs.lead(kept_[0].form, kept_[1].form));
    return kept_[0].worth;
  }
  rivals_.resize(size);
  for (int i = size - 1, rival = kept_.back().form; i > 0; --i) {
    if (signs.middle(kept_[i].form) > signs.middle(rival)) rival = kept_[i].form;
    rivals_[i] = rival;
  }
  // `upper_` has the highest of the contenders so far at each corner, measured from the leader.
  upper_ = signs.lead(kept_[0].form, leader_);
  for (int i = 1; i < size && kept_[i - 1].worth > kept_.back().worth; ++i) {
    if (const double step = kept_[i - 1].worth - kept_[i].worth; step > 0) {
      lead_ = signs.lead(leader_, rivals_[i]);
      lead_.error += upper_.error;
      for (int pair = 0; pair < signs.pairs(); ++pair) lead_.values[pair] += upper_.values[pair];
      relaxation_.add(step, lead_);
    }
    const Signs::Lead& own = signs.lead(kept_[i].form, leader_);
    upper_.error = std::max(upper_.error, own.error);
    for (int pair = 0; pair < signs.pairs(); ++pair) {
      Signs::Pair& highest = upper_.values[pair];
      highest = own.values[pair] > highest ? own.values[pair] : highest;
    }
  }
  signs.work += size;
  return kept_[0].worth;
}

// Whether each quantity with a floor reaches it in its own best case.
bool OpenLists::Narrower::can_reach_the_floors(const State& state) const {
  for (int i = 1; i < std::ssize(state.folded); ++i) {
    double best = 0;
    each_list(state.lists, [&](int list, std::span<const int> candidates) {
      const auto value = [&](int candidate) { return family_.quantities_[i].values[candidate]; };
      best += family_.worth(i, list, std::ranges::max(candidates, {}, value));
    });
    const Integer most = state.folded[i] + family_.at_most(i, best, state.boundaries);
    if (most < family_.quantities_[i].floor) return false;
  }
  return true;
}

std::optional<Region::Edge> OpenLists::Narrower::edge(const State& state, Signs& signs) {
  EdgeVotes votes;
  const std::size_t stride = state.boundaries / EdgeVotes::kSampleSize + 1;
  std::size_t until_next = 0;
  each_list(state.lists, [&](int, std::span<const int> candidates) {
    if (until_next-- > 0) return;
    until_next = stride - 1;
    signs.clear();
    for (const int candidate : candidates) signs.add(family_.collection_->scores_of(candidate));
    // A contender's kind is the place of the first that is like it.
    votes.add(signs, candidates.size(), [&](int form) {
      const auto is_alike = [&](int other) { return are_alike(candidates[form], other); };
      return std::ranges::find_if(candidates, is_alike) - candidates.begin();
    });
  });
  return votes.best();
}

Row OpenLists::Narrower::boundary(const State& state, Signs& signs, std::size_t choice) {
  // `choice` is a random number, which picks a list.
  std::size_t until = choice % state.boundaries;
  std::span<const int> chosen;
  each_list(state.lists, [&](int, std::span<const int> candidates) {
    if (until-- == 0) chosen = candidates;
  });
  signs.clear();
  for (int later = 0; later < std::ssize(chosen); ++later) {
    signs.add(family_.collection_->scores_of(chosen[later]));
    for (int i = 0; i < later; ++i) {
      if (!are_alike(chosen[i], chosen[later]) && signs.compare(i, later) == Side::both) {
        return signs.boundary(i, later);
      }
    }
  }
  throw std::logic_error("an open list has no boundary");
}

}  // namespace exactune

#include "ranking/open_ranks.hpp"

#include <algorithm>
#include <cmath>

#include "search/edge_votes.hpp"

namespace exactune {
namespace {

// How many documents beyond the present block are fetched into the processor's cache.
constexpr std::size_t kFetchedAhead = 24;
// Where more ranks than this count, the forms' ranges spare more comparisons than they cost.
constexpr int kFewPlaces = 32;

}  // namespace

OpenRanks::OpenRanks(std::shared_ptr<const Collection> collection, Row weights, Row divisors,
                     bool is_a_box)
    : collection_(std::move(collection)),
      mean_(*collection_, weights, std::move(divisors)),
      is_a_box_(is_a_box) {
  for (int query = 0; query < collection_->queries(); ++query) {
    const int first = collection_->starts[query], end = collection_->starts[query + 1];
    if (weights[query].sign() == 0) continue;
    // A query starts as one block of all its documents, at rank 0 and with no hits above it.
    everything_.blocks.push_back({query, 0, 0, end - first});
    for (int document = first; document < end; ++document)
      everything_.documents.push_back(document);
  }
}

std::size_t OpenRanks::bytes(const State& state) const {
  // The state's own ledger is counted twice, to stand in for its share of the earlier ledgers.
  const std::size_t terms = state.folded.ledger ? state.folded.ledger->terms.size() + 8 : 0;
  return state.blocks.size() * sizeof(Block) + state.documents.size() * sizeof(int) +
         2 * terms * sizeof(Mean::Term);
}

OpenRanks::State OpenRanks::Narrower::narrow(const State& state, Signs& signs, double goal) {
  next_.boundaries = 0;
  next_.blocks.clear();
  next_.documents.clear();
  terms_.clear();
  best_of_open_ = 0;
  if (is_a_box_) signs.level_corners();
  relaxation_.clear(signs);
  const int* documents = state.documents.data();
  std::size_t fetched = 0;
  for (const Block& block : state.blocks) {
    // Thousands of queries outgrow the cache, and the undecided documents lie far apart.
    const std::size_t wanted = documents - state.documents.data() + block.size + kFetchedAhead;
    for (; fetched < std::min(wanted, state.documents.size()); ++fetched) {
      __builtin_prefetch(collection_.scores_of(state.documents[fetched]));
      __builtin_prefetch(&collection_.gains[state.documents[fetched]]);
    }
    keep_contenders(block, documents, signs);
    documents += block.size;
    // Split the block wherever no pair spans the gap. `reach` is the earliest document in a pair
    // with any from `end` on.
    ends_.clear();
    for (int end = std::ssize(kept_), reach = end; end > 0; --end) {
      if (reach >= end) ends_.push_back(end);
      const std::span pairs = pairs_of(end - 1, end);
      if (!pairs.empty()) reach = std::min(reach, pairs.front().earlier);
    }
    int first = 0, hits = block.earlier_hits;
    for (auto end = ends_.rbegin(); end != ends_.rend(); ++end) {
      if (block.rank + first >= collection_.depth()) break;
      fold_or_keep({block.query, block.rank + first, hits, *end - first}, first, signs);
      for (; first < *end; ++first) hits += kept_[first].gain > 0;
    }
  }

  State result = next_;
  result.folded = state.folded;
  for (const Mean::Term& term : terms_) result.folded.rounded += mean_.rounded(term);
  if (mean_.is_rounded() && !terms_.empty()) {
    result.folded.ledger =
        std::make_shared<Mean::Ledger>(Mean::Ledger{state.folded.ledger, terms_});
  }
  // The relaxation needs to find a loss of this much to bring the bound below the goal. Penalties
  // are in the units of `Mean::rounded`, and `in_floats({1})` is the size of one unit.
  const double excess = mean_.in_floats({result.folded.rounded + best_of_open_}) - goal;
  best_of_open_ -= rounded_up(relaxation_.least(excess / mean_.in_floats({1}), signs)).to_int128();
  // One more unit spares the exact comparison of a rounded bound with a score that reaches it.
  const Score best_case{result.folded.rounded + best_of_open_ + mean_.is_rounded()};
  result.bound = result.boundaries == 0 ? result.folded : best_case;
  return result;
}

// Leaves in `order_` the documents' forms, from the highest score in the middle of the region down.
// `Runs` is the number of runs, or 0 for any number.
template <int Runs>
void OpenRanks::Narrower::put_in_order(const Block& block, const int* documents, Signs& signs) {
  signs.clear();
  order_.resize(block.size);
  for (int i = 0; i < block.size; ++i) {
    const int form = signs.add<Runs>(collection_.scores_of(documents[i]));
    order_[i] = {-signs.middle(form), form};
  }
  std::ranges::sort(order_);
}

// Leaves in `kept_` the documents that can still count, roughly in the order of their ranks, and
// lists their pairs. A document is dropped if others surely take all of the block's ranks
// that count.
void OpenRanks::Narrower::keep_contenders(const Block& block, const int* documents, Signs& signs) {
  // `with_count` makes the number of runs a compile-time constant, or 0 if it is large.
  with_count(collection_.runs, [&](auto runs) { put_in_order<runs>(block, documents, signs); });
  kept_.clear();
  pairs_.clear();
  floors_.clear();
  if (std::ssize(new_pairs_) < block.size) new_pairs_.resize(block.size);
  const int places = collection_.depth() - block.rank;
  const bool ends_at_a_hit = collection_.counting == Counting::first_hit;
  const bool uses_ranges = std::min(places, block.size) > kFewPlaces && !ends_at_a_hit;
  for (const auto& [middle, form] : order_) {
    const int document = documents[form], own = std::ssize(kept_);
    const std::int64_t gain = collection_.gains[document];
    int pair_count = 0;
    const auto [low, high] = uses_ranges ? signs.range(form) : std::pair(0.0, 0.0);
    int above = std::ranges::lower_bound(floors_, high, std::greater()) - floors_.begin();
    signs.work += (own - above) / 16 + 4 * uses_ranges;
    for (int i = above; i < own && above < places; ++i) {
      const bool matters = kept_[i].gain != gain;
      // Comparing documents of equal gain only helps to drop one, which the ranges do sooner.
      if (uses_ranges && !matters) continue;
      Side side = signs.compare(kept_[i].form, form);
      // Of two documents that tie everywhere, the earlier in the collection wins.
      if (side == Side::zero) side = kept_[i].document < document ? Side::positive : Side::negative;
      const bool is_below = side == Side::positive;
      // The pair is written even if it is not counted, as a branch here is too random to predict.
      new_pairs_[pair_count] = {i, own, side == Side::both};
      pair_count += matters & !is_below;
      above += is_below;
      // If only the first hit counts, one hit above a document is enough to drop it.
      if (ends_at_a_hit) above += places * (is_below & (kept_[i].gain > 0));
    }
    if (above >= places) continue;
    for (int i = 0; i < pair_count; ++i) pairs_.push_back(new_pairs_[i]);
    kept_.push_back({form, document, gain, pairs_.size()});
    if (uses_ranges) floors_.push_back(own == 0 ? low : std::min(low, floors_.back()));
  }
}

// Folds the block that starts at `first` in `kept_`, or keeps it open.
void OpenRanks::Narrower::fold_or_keep(Block block, int first, Signs& signs) {
  // If only the first hit counts, nothing below a hit does.
  if (collection_.count(1, block.earlier_hits) == 0) return;
  if (block.size == 1) {
    const std::int64_t count = collection_.count(kept_[first].gain, block.earlier_hits);
    if (count > 0) terms_.push_back({block.query, block.rank, count});
    return;
  }
  const int end = first + block.size, last_rank = block.rank + block.size - 1;
  const std::size_t undecided = std::ranges::count_if(pairs_of(first, end), &Pair::is_undecided);
  const std::size_t decided_terms = terms_.size();
  add_best_case(block, first, signs);
  // The best case is the block's true score if no open pair matters, if no hit can reach a rank
  // that counts, or if all its ranks have one discount. Its terms then stay in `terms_`, and are
  // folded.
  if (undecided == 0 || terms_.size() == decided_terms) return;
  if (last_rank < collection_.depth() &&
      collection_.discounts[block.rank] == collection_.discounts[last_rank])
    return;
  for (; terms_.size() > decided_terms; terms_.pop_back()) {
    best_of_open_ += mean_.rounded(terms_.back());
  }
  next_.boundaries += undecided;
  next_.blocks.push_back(block);
  for (int i = first; i < end; ++i) next_.documents.push_back(kept_[i].document);
}

// Adds the terms of a block's best possible order to `terms_`, and tells the relaxation what each
// hit loses by falling below a lesser. Gains are split into levels: with the gains 1 and 3, every
// hit earns 1 at the first level, and those of gain 3 earn 2 more at the second.
void OpenRanks::Narrower::add_best_case(const Block& block, int first, Signs& signs) {
  const std::span<const Kept> own = std::span(kept_).subspan(first, block.size);
  const std::span pairs = pairs_of(first, first + block.size);
  const std::int64_t highest = std::ranges::max(own, {}, &Kept::gain).gain;
  for (std::int64_t floor = 0, level = 0; floor < highest; floor = level) {
    // The level is the least gain above `floor`, which is the previous level.
    level = highest;
    int lessers = 0;
    standings_.clear();
    for (const Kept& each : own) {
      standings_.push_back({lessers, lessers, INFINITY});
      lessers += each.gain <= floor;
      level = std::min(level, each.gain > floor ? each.gain : level);
    }
    // So far each earlier lesser counts as above a hit, and only the pairs depart from that.
    threats_.clear();
    for (const Pair& pair : pairs) {
      const bool is_later = kept_[pair.later].gain > floor;
      if (is_later == (kept_[pair.earlier].gain > floor)) continue;
      const int hit = is_later ? pair.later : pair.earlier, change = is_later ? -1 : 1;
      standings_[hit - first].least += (is_later || !pair.is_undecided) ? change : 0;
      standings_[hit - first].most += (is_later && pair.is_undecided) ? 0 : change;
      if (pair.is_undecided) threats_.emplace_back(hit, pair.earlier + pair.later - hit);
    }
    steps_.assign(lessers + 1, {});
    for (int i = 0; i < block.size; ++i) {
      steps_[standings_[i].least].best += own[i].gain > floor;
      steps_[standings_[i].most].worst += own[i].gain > floor;
    }
    add_terms(block, level - floor);
    // A hit's threats come in order, the most dangerous first. As the penalties do not rise, any
    // few of them add up to no more than the hit loses by so many steps.
    for (const auto& [hit, lesser] : threats_) {
      Standing& standing = standings_[hit - first];
      standing.penalty = std::min(standing.penalty, steps_[standing.least++].penalty);
      if (standing.penalty > 0)
        relaxation_.add(standing.penalty, signs.lead(kept_[hit].form, kept_[lesser].form));
    }
  }
}

// Adds the terms of one level, and fills in the steps' penalties. The hit that ranks n-th has n - 1
// hits above it, and at least as many lessers as the n-th smallest `least`.
void OpenRanks::Narrower::add_terms(const Block& block, std::int64_t gain) {
  // The number of hits with no more than `lessers` above them, in the best and the worst case.
  int best = 0, worst = 0;
  for (int lessers = 0; lessers < std::ssize(steps_); ++lessers) {
    const auto term = [&](int n) -> Mean::Term {
      return {block.query, block.rank + n + lessers,
              collection_.count(gain, block.earlier_hits + n)};
    };
    Step& step = steps_[lessers];
    for (const int end = best + step.best; best < end; ++best) {
      if (term(best).rank >= collection_.depth()) return;
      terms_.push_back(term(best));
    }
    worst += step.worst;
    if (worst == best || term(best - 1).rank >= collection_.depth()) continue;
    // For each hit that gets more lessers above it, one of these terms moves a rank down.
    step.penalty = INFINITY;
    for (int n = worst; n < best; ++n) step.penalty = std::min(step.penalty, mean_.fall(term(n)));
  }
}

std::optional<Region::Edge> OpenRanks::Narrower::edge(const State& state, Signs& signs) {
  // On a simplex of normalised scores, the longest edge does as well.
  if (!is_a_box_) return std::nullopt;
  EdgeVotes votes;
  const std::size_t stride = state.documents.size() / (4 * EdgeVotes::kSampleSize) + 1;
  std::size_t at = 0, end = 0;
  for (const Block& block : state.blocks) {
    for (end += block.size; at < end; at += stride) {
      if (at + 1 == end) continue;
      const int first = state.documents[at], second = state.documents[at + 1];
      if (collection_.gains[first] == collection_.gains[second]) continue;
      signs.clear();
      signs.add(collection_.scores_of(first));
      signs.add(collection_.scores_of(second));
      votes.add(signs, 2, std::identity());
    }
  }
  return votes.best();
}

Row OpenRanks::Narrower::boundary(const State& state, Signs& signs, std::size_t choice) {
  const int* documents = state.documents.data();
  // `choice` is a random number, which picks a block and then an undecided pair in it.
  const std::size_t chosen = choice % state.blocks.size();
  for (std::size_t i = 0; i < chosen; ++i) documents += state.blocks[i].size;
  std::vector<std::pair<int, int>> pairs;
  signs.clear();
  for (int later = 0; later < state.blocks[chosen].size; ++later) {
    signs.add(collection_.scores_of(documents[later]));
    for (int i = 0; i < later; ++i) {
      const bool matters = collection_.gains[documents[i]] != collection_.gains[documents[later]];
      if (matters && signs.compare(i, later) == Side::both) pairs.emplace_back(i, later);
    }
  }
  const auto [a, b] =
      pairs.at(choice / state.blocks.size() % std::max<std::size_t>(pairs.size(), 1));
  return signs.boundary(a, b);
}

}  // namespace exactune

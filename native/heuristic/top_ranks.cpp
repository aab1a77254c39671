#include "heuristic/top_ranks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace exactune::heuristic {
namespace {

// Rounding may leave this much of a weight that is 0.
constexpr double kNoWeight = 1e-12;
// A document is compared with at most this many others to see whether it can be left out.
constexpr std::size_t kMostCompared = 64;

// Whether the document `rival` is ranked above `own` under all weights at which `own` is present.
bool always_outranks(const Table& scores, std::size_t rival, std::size_t own) {
  return std::ranges::equal(scores.row(rival), scores.row(own), [&](double theirs, double ours) {
    // A missing score counts as 0, and the negation lets the rival's be missing too.
    if (std::isnan(ours)) return !(theirs < 0);
    // Ties go to the earlier document.
    return rival < own ? theirs >= ours : theirs > ours;
  });
}

// A query's documents that may be among the first, with the likeliest in front.
std::vector<std::size_t> possible_leaders(const Table& scores, std::size_t first, std::size_t end,
                                          std::size_t depth) {
  std::vector<std::pair<double, std::size_t>> by_total;
  for (std::size_t document = first; document < end; ++document) {
    double total = 0;
    for (const double score : scores.row(document)) total += std::isnan(score) ? 0 : score;
    by_total.emplace_back(-total, document);
  }
  std::ranges::sort(by_total);
  std::vector<std::size_t> kept;
  for (const auto& [_, document] : by_total) {
    const std::size_t compared = std::min(kept.size(), kMostCompared);
    std::size_t above = 0;
    // Stop once `depth` documents are above this one, or too few are left to reach that number.
    for (std::size_t i = 0; above < depth && above + compared >= depth + i; ++i) {
      above += always_outranks(scores, kept[i], document);
    }
    if (above < depth) kept.push_back(document);
  }
  return kept;
}

}  // namespace

TopRanks::TopRanks(const Table& scores, std::span<const std::int64_t> starts,
                   std::span<const double> gains, Counting counting, std::vector<double> discounts,
                   double tie, bool has_signs, Interrupts& interrupts)
    : LineScorer(scores.columns, Tally(/*ratios=*/1)),
      counting_(counting),
      has_signs_(has_signs),
      depth_(discounts.size()),
      discounts_(std::move(discounts)) {
  discounts_.push_back(0);
  // The score is a plain sum, so its one ratio has the denominator 1.
  settled_.add(/*point=*/0, {/*ratio=*/0, /*top=*/0, /*bottom=*/1}, /*weight=*/1);
  std::vector<std::size_t> rows;
  for (std::size_t query = 0; query + 1 < starts.size(); ++query) {
    interrupts.poll();
    const std::size_t first = starts[query], end = starts[query + 1];
    if (std::ranges::none_of(gains.subspan(first, end - first), std::identity())) continue;
    // Under weights of either sign, any document may lead.
    const std::size_t depth = has_signs ? end - first : depth_;
    for (const std::size_t document : possible_leaders(scores, first, end, depth)) {
      rows.push_back(document);
      gains_.push_back(gains[document]);
      // No tie break is 0, so an absent document has a sum below 0, and a positive sum proves
      // presence.
      tie_breaks_.push_back(-tie * (document - first + 1));
      for (const double score : scores.row(document)) is_retrieved_.push_back(!std::isnan(score));
    }
    starts_.push_back(rows.size());
  }
  store(scores, rows, interrupts);
}

TopRanks::Linear TopRanks::presence_of(std::size_t document, const Line& line) const {
  Linear weight{0, 0};
  for (std::size_t run = 0; run < parameters(); ++run) {
    if (!is_retrieved_[document * parameters() + run]) continue;
    weight = {weight.at_origin + line.origin[run], weight.slope + line.direction[run]};
  }
  const double least =
      std::min(weight.at(line.distances.front()), weight.at(line.distances.back()));
  return least > kNoWeight ? Linear{1, 0} : weight;
}

void TopRanks::select_contenders(const Block& block, std::size_t query, const Line& line,
                                 Scratch& scratch) const {
  const std::size_t first = starts_[query], size = starts_[query + 1] - first;
  const double *sums = block.sums + (first - starts_[block.first]),
               *slopes = block.slopes + (first - starts_[block.first]);
  const double back = line.distances.front(), forth = line.distances.back();
  std::vector<double>& lows = scratch.lows;
  lows.resize(size);
  for (std::size_t i = 0; i < size; ++i) {
    lows[i] = sums[i] + std::min(back * slopes[i], forth * slopes[i]);
  }
  // At least `depth_` documents are present and stay at or above this sum all along the line.
  double floor = -std::numeric_limits<double>::infinity();
  if (size > depth_) {
    scratch.highest_lows.resize(depth_);
    std::ranges::partial_sort_copy(lows, scratch.highest_lows, std::greater());
    if (has_signs_ || scratch.highest_lows.back() > 0) floor = scratch.highest_lows.back();
  }
  scratch.hits.clear();
  scratch.others.clear();
  for (std::size_t i = 0; i < size; ++i) {
    if (sums[i] + std::max(back * slopes[i], forth * slopes[i]) < floor) continue;
    const Linear presence = has_signs_ || lows[i] > 0 ? Linear{1, 0} : presence_of(first + i, line);
    const double gain = gains_[first + i];
    (gain > 0 ? scratch.hits : scratch.others).push_back({{sums[i], slopes[i]}, presence, gain});
  }
  // Work is in rough nanoseconds: 2 for each document, and 25 more for each contender.
  scratch.work += 2 * size + 25 * (scratch.hits.size() + scratch.others.size());
}

void TopRanks::count_above(const Contender& hit, const std::vector<Contender>& rivals,
                           const Points& distances, Points& counts, Scratch& scratch) {
  const auto lead_of = [&](const Contender& rival) {
    return Linear{rival.sum.at_origin - hit.sum.at_origin, rival.sum.slope - hit.sum.slope};
  };
  // Most rivals are on the same side at both ends, and so all along the line.
  scratch.undecided.resize(std::max(scratch.undecided.size(), rivals.size()));
  std::size_t always = 0, undecided = 0;
  for (const Contender& rival : rivals) {
    const Linear lead = lead_of(rival);
    const bool leads_first = lead.at(distances.front()) > 0,
               leads_last = lead.at(distances.back()) > 0;
    const bool is_steady = (leads_first == leads_last) & (rival.presence.slope == 0);
    always += is_steady & leads_first & (rival.presence.at_origin > kNoWeight);
    // Every rival is written, and a steady one is overwritten, which avoids a branch.
    scratch.undecided[undecided] = &rival;
    undecided += !is_steady;
  }
  for (double& count : counts) count += always;
  for (const Contender* rival : std::span(scratch.undecided).first(undecided)) {
    const Linear lead = lead_of(*rival), presence = rival->presence;
    for (int point = 0; point < kPoints; ++point) {
      const bool leads = lead.at(distances[point]) > 0;
      const bool is_there = presence.at(distances[point]) > kNoWeight;
      counts[point] += (leads & is_there) ? 1.0 : 0.0;
    }
  }
  // In rough nanoseconds: 20 for the call, 1.5 for each rival, and 8 more for each undecided one.
  scratch.work += 20 + 1.5 * rivals.size() + 8 * undecided;
}

double TopRanks::count(const Block& block, const Line& line, Tally& tally) const {
  Scratch scratch;
  Points totals{};
  // `with_lanes` runs the body once, compiled for AVX2 if the processor has it, so that the loops
  // over the points can use wider vectors. Its argument, the number of doubles per vector, is
  // unused.
  with_lanes([&](auto) {
    const Points distances = line.distances;
    for (std::size_t query = block.first; query < block.end; ++query) {
      select_contenders(block, query, line, scratch);
      for (const Contender& hit : scratch.hits) {
        Points hits_above{};
        count_above(hit, scratch.hits, distances, hits_above, scratch);
        Points rank = hits_above;
        count_above(hit, scratch.others, distances, rank, scratch);
        for (int point = 0; point < kPoints; ++point) {
          // A hit counts once, or only if it is the first, or n times if it is the n-th.
          const double times = counting_ == Counting::every_hit   ? 1
                               : counting_ == Counting::first_hit ? hits_above[point] == 0
                                                                  : hits_above[point] + 1;
          const bool is_there = hit.presence.at(distances[point]) > kNoWeight;
          const int place = std::min<int>(rank[point], depth_);
          totals[point] += (is_there ? hit.gain : 0) * times * discounts_[place];
        }
      }
    }
  });
  // The tally takes the change from each point to the next.
  for (int point = 0; point < kPoints; ++point) {
    tally.add(point,
              {/*ratio=*/0, /*top=*/totals[point] - (point ? totals[point - 1] : 0), /*bottom=*/0},
              /*weight=*/1);
  }
  return scratch.work;
}

}  // namespace exactune::heuristic

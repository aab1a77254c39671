#include "classification/argmax_rule.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "search/edge_votes.hpp"

namespace exactune::classification {
namespace {

// About this many rows are sampled to choose where to cut a region.
constexpr std::size_t kRowsToChooseACut = 128;

// Passes each undecided row and its classes to `take`.
void each_row(const ArgmaxRule::State& state, auto take) {
  const std::uint8_t* next = state.options.data();
  for (const std::uint32_t row : state.rows) {
    take(row, std::span(next + 1, *next));
    next += *next + 1;
  }
}

}  // namespace

ArgmaxRule::ArgmaxRule(Metric metric, std::vector<Labelled> rows, std::vector<std::int64_t> scores,
                       int models)
    : metric_(std::move(metric)),
      rows_(std::move(rows)),
      scores_(std::move(scores)),
      models_(models) {
  for (int label = 0; label < metric_.classes(); ++label) {
    for (int predicted = 0; predicted < metric_.classes(); ++predicted) {
      int first = metric_.is_a_ratio() ? 0 : predicted;
      while (first < predicted && (metric_.gain(label, first) != metric_.gain(label, predicted) ||
                                   metric_.size(label, first) != metric_.size(label, predicted))) {
        ++first;
      }
      kinds_.push_back(first);
    }
  }
}

ArgmaxRule::State ArgmaxRule::everything() const {
  // For each true class, a row's entry in `State::options` with all classes still possible.
  std::vector<std::vector<std::uint8_t>> by_label;
  for (int label = 0; label < metric_.classes(); ++label) {
    auto& options = by_label.emplace_back(metric_.classes());
    std::iota(options.begin(), options.end(), 0);
    std::ranges::stable_sort(options, std::greater(), [&](int option) {
      return metric_.is_a_mean() ? metric_.gain(label, option) : Integer(option == label);
    });
    options.insert(options.begin(), metric_.classes());
  }
  // Nothing is folded, the bound is the ideal merit, and every row is undecided.
  State state{metric_.empty_statistics(), {}, {}, metric_.ideal_merit(), rows_.size()};
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const auto& options = by_label[rows_[row].label];
    state.rows.push_back(row);
    state.options.insert(state.options.end(), options.begin(), options.end());
  }
  return state;
}

std::size_t ArgmaxRule::bytes(const State& state) const {
  return state.rows.size() * sizeof(std::uint32_t) + state.options.size() +
         state.open_positives.size() * (2 * sizeof(Count) + sizeof(double));
}

ArgmaxRule::Narrower::Narrower(const ArgmaxRule& rule)
    : rule_(rule),
      confusion_(rule.metric_.classes()),
      penalties_(rule.metric_),
      ratio_relaxation_(rule.models_ > 0 ? 0 : rule.variables()),
      diagonal_(rule.models_ > 0 ? 0 : rule.variables() * rule.variables()) {}

// A class's weighted score on a row. Under class weights, the form lasts only until the next call
// for that class.
Signs::Form ArgmaxRule::Narrower::form_of(std::size_t row, int predicted) {
  const std::size_t classes = rule_.metric_.classes(), entry = row * classes + predicted;
  if (rule_.models_ > 0) return &rule_.scores_[entry * rule_.models_];
  diagonal_[predicted * classes + predicted] = rule_.scores_[entry];
  return &diagonal_[predicted * classes];
}

// Under class weights, the sign of class a's weighted score minus class b's.
Side ArgmaxRule::Narrower::weighted_side(std::size_t row, int a, int b, Signs& signs) {
  const int classes = rule_.metric_.classes();
  const double own = rule_.scores_[row * classes + a], other = rule_.scores_[row * classes + b];
  const auto work_out = [&] {
    // A polytope of many classes' weights has far more vertices than `Signs` allows for.
    signs.work += signs.pairs();
    signs.clear();
    const int first = signs.add(form_of(row, a));
    return signs.compare(first, signs.add(form_of(row, b)));
  };
  // The work includes what the row costs elsewhere in a narrowing.
  signs.work += 4;
  if (own == 0 && other == 0) return Side::zero;
  if (own < 0 || other < 0) return work_out();
  return memos_[a * classes + b].side(own / other, work_out);
}

// Leaves in `unbeaten_`, in rising order, the indices of the options that no other beats all over
// the region. Under a blend, option i is then form i of `signs`.
void ArgmaxRule::Narrower::keep_unbeaten(std::size_t row, Options options, int count,
                                         Signs& signs) {
  signs.clear();
  int leader = 0;
  const bool is_a_blend = rule_.models_ > 0;
  for (int option = 0; option < count && is_a_blend; ++option) {
    signs.add(form_of(row, options[option]));
    if (signs.middle(option) > signs.middle(leader)) leader = option;
  }
  // In a blend, the leader in the middle of the region goes first, since it beats most others.
  unbeaten_.assign(1, leader);
  for (int option = 0; option < count; ++option) {
    bool is_out = option == leader;
    for (std::size_t place = 0; place < unbeaten_.size() && !is_out;) {
      const int rival = unbeaten_[place];
      const Side side = is_a_blend ? signs.compare(rival, option)
                                   : weighted_side(row, options[rival], options[option], signs);
      const bool rival_wins =
          side == Side::zero ? options[rival] < options[option] : side == Side::positive;
      if (side == Side::both) {
        ++place;
      } else if (rival_wins) {
        is_out = true;
      } else {
        unbeaten_.erase(unbeaten_.begin() + place);
      }
    }
    if (!is_out) unbeaten_.push_back(option);
  }
  std::ranges::sort(unbeaten_);
}

// Tells the relaxation what a row loses if its best class is beaten, by comparing that class with
// its strongest rival.
void ArgmaxRule::Narrower::add_penalties(std::size_t row, FlipPenalties::Options unbeaten,
                                         Signs& signs) {
  const double penalty = penalties_.of(rule_.rows_[row], unbeaten);
  if (rule_.models_ > 0) {
    const auto middle = [&](int option) { return signs.middle(option); };
    const int rival = *std::ranges::max_element(unbeaten_.begin() + 1, unbeaten_.end(), {}, middle);
    return relaxation_.add(penalty, signs.lead(unbeaten_[0], rival));
  }
  const std::int64_t* scores = &rule_.scores_[row * rule_.metric_.classes()];
  const int rival = std::ranges::max(unbeaten.subspan(1), {}, [&](int own) { return scores[own]; });
  ratio_relaxation_.add(penalty, unbeaten[0], scores[unbeaten[0]], rival, scores[rival]);
}

// Drops each row's beaten options. Leaves the undecided rows in `rows_` and `options_`, with their
// penalties in the relaxations, and the others in `confusion_`. `Variables` is the number of
// weights, or 0 for any number.
template <int Variables>
void ArgmaxRule::Narrower::sift(const State& outer, Signs& signs) {
  rows_.resize(outer.rows.size());
  options_.resize(outer.options.size());
  std::uint32_t* next_row = rows_.data();
  std::uint8_t* next_option = options_.data();
  // Before the first narrowing, a row's options may all count alike, which the shortcut below would
  // miss. A folded row shows that a narrowing has happened.
  const bool was_narrowed = outer.rows.size() < rule_.rows_.size();
  each_row(outer, [&](std::uint32_t row, std::span<const std::uint8_t> options) {
    const Labelled& truth = rule_.rows_[row];
    // A shortcut for the commonest case. Here `Side::zero` means that floats cannot tell.
    if (options.size() == 2 && was_narrowed && rule_.models_ > 0) {
      const Side side =
          signs.compare_in_floats<Variables>(form_of(row, options[0]), form_of(row, options[1]));
      if (side == Side::both) {
        if (penalties_.exist()) relaxation_.add(penalties_.of(truth, options), signs.last_lead());
        *next_row++ = row;
        // The count is stored just before the two options.
        next_option = std::copy_n(options.data() - 1, 3, next_option);
        return;
      }
      if (side != Side::zero) return confusion_.add(truth, options[side == Side::negative]);
    }
    keep_unbeaten(row, options.data(), options.size(), signs);
    const int first = options[unbeaten_.front()];
    const auto is_alike = [&](int own) {
      return rule_.count_alike(truth.label, first, options[own]);
    };
    if (std::ranges::all_of(unbeaten_, is_alike)) return confusion_.add(truth, first);
    *next_row++ = row;
    *next_option++ = unbeaten_.size();
    for (const int own : unbeaten_) *next_option++ = options[own];
    if (penalties_.exist())
      add_penalties(row, {next_option - unbeaten_.size(), next_option}, signs);
  });
  rows_.resize(next_row - rows_.data());
  options_.resize(next_option - options_.data());
}

ArgmaxRule::State ArgmaxRule::Narrower::narrow(const State& outer, Signs& signs, double goal) {
  memos_.assign(diagonal_.size(), {});
  penalties_.focus(outer.settled, outer.open_positives);
  relaxation_.clear(signs);
  ratio_relaxation_.clear();
  // `with_count` makes the number of weights a compile-time constant, or 0 if it is large.
  with_count(rule_.variables(), [&](auto variables) { sift<variables>(outer, signs); });
  // The bound is filled in below.
  State state{outer.settled, rows_, options_, {}, rows_.size()};
  rule_.metric_.fold(confusion_, state.settled);
  if (rule_.metric_.is_a_correlation()) {
    // No mistake raises the correlation, so in the best case every undecided row is right.
    Statistics best = state.settled;
    for (const std::uint32_t row : rows_) confusion_.add(rule_.rows_[row], rule_.rows_[row].label);
    rule_.metric_.fold(confusion_, best);
    state.bound = rule_.metric_.merit(best);
    return state;
  }
  const bool has_a_sum = rule_.metric_.is_a_mean() || rule_.metric_.is_macro_f1();
  state.bound = has_a_sum ? best_sum(state, signs, goal) : best_ratio(state, outer.bound);
  return state;
}

// The bound for a mean or for macro-F1: the best case, less the relaxations' loss. Also fills in
// the state's `open_positives`.
Ratio ArgmaxRule::Narrower::best_sum(State& state, Signs& signs, double goal) {
  const Metric& metric = rule_.metric_;
  state.open_positives.resize(state.settled.positives.size());
  double loss = ratio_relaxation_.least();
  each_row(state, [&](std::uint32_t row, std::span<const std::uint8_t> options) {
    const Labelled& truth = rule_.rows_[row];
    if (metric.is_a_mean()) return confusion_.add(truth, options[0]);
    for (const int option : options)
      state.open_positives[option] += static_cast<double>(truth.weight);
    // Macro-F1 rises with each hit and falls with each false positive. So the best case has every
    // possible hit, and a row that cannot be one only adds to the loss.
    if (options[0] == truth.label) return confusion_.add(truth, options[0]);
    loss += penalties_.of_a_wrong(truth, options);
  });
  Statistics best = state.settled;
  metric.fold(confusion_, best);
  // The relaxation is asked for the further loss that would bring the bound below the goal.
  const double excess = as_double(metric.merit(best)) - goal;
  loss += relaxation_.least(excess * penalties_.per_merit(best) - loss, signs);
  return penalties_.merit_after(std::move(best), loss);
}

// The bound for any other ratio, by Dinkelbach's iteration from any level. Each row takes the
// option with the greatest excess over the level, and the merit of those choices is the next level.
Ratio ArgmaxRule::Narrower::best_ratio(const State& state, Ratio level) {
  const Metric& metric = rule_.metric_;
  while (!state.rows.empty()) {
    const std::vector<Row> excess = metric.excess_over(level);
    each_row(state, [&](std::uint32_t row, std::span<const std::uint8_t> options) {
      const Labelled& truth = rule_.rows_[row];
      const auto worth = [&](int option) -> const Integer& { return excess[truth.label][option]; };
      confusion_.add(truth, *std::ranges::max_element(options, {}, worth));
    });
    Statistics statistics = state.settled;
    metric.fold(confusion_, statistics);
    Ratio merit = metric.merit(statistics);
    if (order_of(merit, level) == 0) return merit;
    level = std::move(merit);
  }
  return metric.merit(state.settled);
}

std::optional<Region::Edge> ArgmaxRule::Narrower::edge(const State& state, Signs& signs) {
  EdgeVotes votes;
  const std::size_t stride = state.rows.size() / EdgeVotes::kSampleSize + 1;
  std::size_t until_next = 0;
  each_row(state, [&](std::uint32_t row, std::span<const std::uint8_t> options) {
    if (until_next-- > 0) return;
    until_next = stride - 1;
    signs.clear();
    for (const int option : options) signs.add(form_of(row, option));
    const int label = rule_.rows_[row].label;
    votes.add(signs, options.size(), [&](int form) { return rule_.kind(label, options[form]); });
  });
  return votes.best();
}

// A boundary for class weights. It lies between the two classes that are options together in the
// most rows, at the median of those rows' ratios of the two scores.
Row ArgmaxRule::Narrower::median_boundary(const State& state, Signs& signs) {
  const int classes = rule_.metric_.classes();
  std::map<std::pair<int, int>, std::vector<std::pair<double, std::uint32_t>>> by_pair;
  const std::size_t stride = state.rows.size() / kRowsToChooseACut + 1;
  std::size_t seen = 0;
  each_row(state, [&](std::uint32_t row, std::span<const std::uint8_t> options) {
    if (seen++ % stride != 0) return;
    const auto size = [&](int option) -> double {
      return std::abs(rule_.scores_[std::size_t{row} * classes + option]);
    };
    for (const int option : options) {
      if (rule_.count_alike(rule_.rows_[row].label, options[0], option)) continue;
      const int a = std::min<int>(options[0], option), b = std::max<int>(options[0], option);
      by_pair[{a, b}].emplace_back(size(a) / size(b), row);
    }
  });
  auto& [pair, rows] =
      *std::ranges::max_element(by_pair, {}, [](const auto& entry) { return entry.second.size(); });
  const auto median = rows.begin() + rows.size() / 2;
  std::ranges::nth_element(rows, median);
  signs.clear();
  signs.add(form_of(median->second, pair.first));
  signs.add(form_of(median->second, pair.second));
  return signs.boundary(0, 1);
}

Row ArgmaxRule::Narrower::boundary(const State& state, Signs& signs, std::uint64_t choice) {
  if (rule_.models_ == 0) return median_boundary(state, signs);
  const std::uint32_t chosen = state.rows[choice % state.rows.size()];
  signs.clear();
  each_row(state, [&](std::uint32_t row, std::span<const std::uint8_t> options) {
    if (row != chosen) return;
    const auto is_alike = [&](int option) {
      return rule_.count_alike(rule_.rows_[row].label, options.front(), option);
    };
    signs.add(form_of(row, options.front()));
    signs.add(form_of(row, *std::ranges::find_if_not(options, is_alike)));
  });
  return signs.boundary(0, 1);
}

}  // namespace exactune::classification

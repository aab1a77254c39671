#include "heuristic/chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace exactune::heuristic {
namespace {

// A form may miss a wall or a whole number by this much through rounding.
constexpr double kFormSlack = 1e-5;
// A slope below this is 0 but for rounding.
constexpr double kFlat = 1e-9;
// The search for an allowed point is given up after this many sweeps. A sweep has as many moves as
// there are coordinates.
constexpr std::size_t kRepairSweeps = 60;
// A score is better only by more than this share of the grain, so rounding decides nothing.
constexpr double kLeastGain = 1e-6;
// Two weights trade at their exchange rates only if that takes at most this many units of each.
constexpr int kLongestStride = 100;
// The number of random partners among which a rising weight chooses the one that falls.
constexpr int kPartnersTried = 3;
// A line's spacing is the usual one times 4 exp(-2.8 u), for a uniform u: from a quarter to 4
// times.
constexpr double kWidestFactor = 4, kLogOfSpread = 2.8;
// The usual spacing changes by this factor per line, until about `kGoodPoints` of a line's points
// score nearly as well as its best.
constexpr double kAdaptation = 1.3;
constexpr int kGoodPoints = 8;
// A point is not good if its prior is below this share of the drawn point's.
constexpr double kLeastPrior = 0.1;
// A point's squared size counts as at least this, so that nothing is divided by 0.
constexpr double kLeastSquare = 1e-200;

// Nearly exp(-x), as (1 - x / 256)^256. `std::exp` may round differently on another machine.
double decay(double x) {
  double power = std::max(1 - x / 256, 0.0);
  for (int squarings = 0; squarings < 8; ++squarings) power *= power;
  return power;
}

// A whole power, by squaring. `std::pow` may round differently on another machine.
double power(double base, std::size_t exponent) {
  double product = 1;
  for (; exponent > 0; exponent /= 2, base *= base) product *= exponent % 2 ? base : 1;
  return product;
}

}  // namespace

Chain::Chain(std::shared_ptr<const LineScorer> scorer, std::shared_ptr<const Grid> grid,
             std::uint64_t seed)
    : scorer_(std::move(scorer)), grid_(std::move(grid)), random_(seed), spacings_(grid_->extents) {
  // The last weight has no extent of its own, and takes the first coordinate's.
  spacings_.push_back(spacings_.front());
  // At first a line spans an eighth of its coordinate's range.
  for (double& spacing : spacings_) spacing /= 8 * kPoints;
}

std::optional<std::vector<double>> Chain::allowed_near(std::shared_ptr<const Grid> grid,
                                                       std::vector<double> point) {
  Chain chain(/*scorer=*/nullptr, std::move(grid), /*seed=*/0);
  chain.restart(std::move(point), {.lines = 1, .temperature = 0, .cooling = 0, .grain = 0});
  while (!chain.is_allowed_ && !chain.has_ended()) chain.repair();
  return chain.is_allowed_ ? std::optional(chain.point_) : std::nullopt;
}

std::vector<double> Chain::mean() const {
  std::vector<double> mean = sums_;
  for (double& parameter : mean) parameter /= sum_of_factors_;
  return mean;
}

void Chain::restart(std::vector<double> point, const Schedule& schedule) {
  point_ = std::move(point);
  values_ = grid_->forms.front();
  for (std::size_t coordinate = 0; coordinate < coordinates(); ++coordinate) {
    for (std::size_t form = 0; form < values_.size(); ++form) {
      values_[form] += point_[coordinate] * grid_->forms[coordinate + 1][form];
    }
  }
  if (turns_taken_ == 0) narrow_the_first_lines();
  // Working the sums out afresh keeps rounding errors from growing.
  cache_.origin.clear();
  schedule_ = schedule;
  lines_done_ = repairs_done_ = 0;
  is_allowed_ = false;
  penalties_.assign(values_.size(), 1);
  sums_.assign(grid_->parameter_count, 0);
  sum_of_factors_ = 0;
  best_score_ = -std::numeric_limits<double>::infinity();
}

// A box may be far wider than its good settings are large. So at first a line changes the point by
// no more than half of the point's size.
void Chain::narrow_the_first_lines() {
  const auto size_of = [&](const std::vector<double>& parameters) {
    double square = 0;
    for (std::size_t i = 0; i < grid_->spreads.size(); ++i) {
      square += (grid_->spreads[i] * parameters[i]) * (grid_->spreads[i] * parameters[i]);
    }
    return std::sqrt(square);
  };
  const double size = size_of(values_);
  for (std::size_t coordinate = 0; coordinate < coordinates() && size > 0; ++coordinate) {
    const double spacing = size / size_of(grid_->forms[coordinate + 1]) / (2 * kPoints);
    spacings_[coordinate] = std::min(spacings_[coordinate], std::max(spacing, 1.0));
  }
}

void Chain::advance(double work, int threads) {
  for (const double until = cache_.work + work; !has_ended() && cache_.work < until;) {
    is_allowed_ ? sample_a_line(threads) : repair();
  }
}

Chain::Move Chain::move_between(std::size_t rising, std::size_t falling) const {
  const double far = std::numeric_limits<double>::infinity();
  Move move{rising, falling, /*rise=*/1, /*fall=*/1, std::vector<double>(values_.size()),
            -far,   far};
  // Two weights leave the last weight as it is if rise * own == fall * other. Where that needs too
  // long a stride, they trade one unit for one.
  if (std::max(rising, falling) < coordinates()) {
    const std::int64_t own = grid_->exchange_rates[rising], other = grid_->exchange_rates[falling];
    const std::int64_t common = std::gcd(own, other);
    if (common > 0 && std::max(std::abs(own), std::abs(other)) / common <= kLongestStride) {
      std::tie(move.rise, move.fall) = std::pair(other / common, own / common);
    }
  }
  for (const auto& [coordinate, change] :
       {std::pair(rising, move.rise), std::pair(falling, -move.fall)}) {
    if (coordinate == coordinates()) continue;
    const std::vector<double>& slopes = grid_->forms[coordinate + 1];
    for (std::size_t form = 0; form < slopes.size(); ++form) {
      move.slopes[form] += change * slopes[form];
    }
  }
  const std::size_t first = grid_->parameter_count;
  for (std::size_t wall = first; wall < first + grid_->wall_count; ++wall) {
    const double slope = move.slopes[wall], room = std::max(values_[wall] + kFormSlack, 0.0);
    if (slope > kFlat) move.least = std::max(move.least, std::ceil(-room / slope));
    if (slope < -kFlat) move.most = std::min(move.most, std::floor(-room / slope));
  }
  return move;
}

// The coordinates and the last weight take turns to rise. A coordinate that is no weight moves
// alone. A weight draws a few partners and takes the one that allows the longest line, since most
// of many weights are near 0 and have nothing to give. In a box, half of the moves have a partner,
// which lets the weights of similar features trade.
Chain::Move Chain::next_move() {
  // `none` is the index of the last weight. As a partner, it leaves only one coordinate to move.
  const std::size_t none = coordinates(), weights = grid_->exchange_rates.size();
  const bool is_a_box = !grid_->spreads.empty();
  const std::size_t rising = turns_taken_++ % (none + (weights > 0 && !is_a_box));
  if (is_a_box) {
    const std::size_t other = random_() % (2 * none);
    return move_between(rising, other == rising ? none : std::min(other, none));
  }
  if (rising >= weights && rising != none) return move_between(rising, none);
  const auto drawn = [&] {
    const std::size_t other = random_() % weights;
    return move_between(rising, other == rising ? none : other);
  };
  Move roomiest = drawn();
  for (int tried = 1; tried < kPartnersTried; ++tried) {
    Move move = drawn();
    if (move.most - move.least > roomiest.most - roomiest.least) roomiest = std::move(move);
  }
  return roomiest;
}

void Chain::displace(std::vector<double>& point, const Move& move, double distance) const {
  if (move.rising < coordinates()) point[move.rising] += distance * move.rise;
  if (move.falling < coordinates()) point[move.falling] -= distance * move.fall;
}

void Chain::move_chain(const Move& move, double distance) {
  displace(point_, move, distance);
  for (std::size_t form = 0; form < values_.size(); ++form) {
    values_[form] += distance * move.slopes[form];
  }
}

double Chain::violation_of(std::size_t form, double value) const {
  const bool is_a_wall = form < grid_->parameter_count + grid_->wall_count;
  const double distance = is_a_wall ? -value : std::abs(value - std::round(value));
  return distance > 2 * kFormSlack ? distance : 0;
}

double Chain::total_violation(const Move& move, double distance, std::size_t first) const {
  double sum = 0;
  for (std::size_t form = first; form < values_.size(); ++form) {
    const double missed = violation_of(form, values_[form] + distance * move.slopes[form]);
    if (missed > 0) sum += penalties_[form] * missed * missed;
  }
  return sum;
}

// Tries distances of growing size along one move, and takes the shortest with the least total
// violation. The penalty of a form that stays violated doubles after each sweep, which gets the
// chain out of dead ends.
void Chain::repair() {
  // Every other sweep trades with the last weight, which passes on what many small weights give.
  const std::size_t none = coordinates(), sweep = repairs_done_ / none;
  const Move move = sweep % 2 ? move_between(repairs_done_ % none, none) : next_move();
  const std::size_t first = grid_->parameter_count;
  double least = total_violation(move, 0, first), best = 0;
  const double extent = grid_->extents[std::min(move.rising, move.falling)];
  for (double size = 1; least > 0 && size <= extent; size += 1 + std::floor(size * uniform())) {
    for (const double distance : {size, -size}) {
      const double found = total_violation(move, distance, first);
      if (found < least) std::tie(least, best) = std::pair(found, distance);
    }
    cache_.work += 2.0 * values_.size();
  }
  move_chain(move, best);
  is_allowed_ = least == 0;
  if (++repairs_done_ % none > 0) return;
  for (std::size_t form = first; form < values_.size(); ++form) {
    if (violation_of(form, values_[form]) > 0) penalties_[form] *= 2;
  }
  // Giving up ends the anneal.
  if (sweep == kRepairSweeps) lines_done_ = schedule_.lines;
}

// The points are evenly spaced, with the present point at a random place among them. A point past a
// wall is moved onto the wall.
Points Chain::distances_along(const Move& move) {
  const double widest = (move.most - move.least) / (kPoints - 1);
  const double usual = spacings_[move.rising] / std::max(std::abs(move.rise), 1.0);
  const double wanted = kWidestFactor * usual * decay(kLogOfSpread * uniform());
  const double spacing = std::max(std::ceil(std::min(wanted, widest)), 1.0);
  // The number of spacings to the wall on each side, which limits the present point's place.
  const double behind = std::ceil(-move.least / spacing), ahead = std::ceil(move.most / spacing);
  const double drawn = random_() % kPoints;
  const double present = std::min(std::max(drawn, kPoints - 1 - ahead), behind);
  Points distances;
  for (int point = 0; point < kPoints; ++point) {
    distances[point] = std::clamp((point - present) * spacing, move.least, move.most);
  }
  return distances;
}

Points Chain::sizes_along(const Line& line) const {
  // A squared size is a quadratic in the distance.
  double constant = grid_->spreads.empty() ? 1 : 0, linear = 0, quadratic = 0;
  for (std::size_t i = 0; i < grid_->spreads.size(); ++i) {
    const double at_origin = grid_->spreads[i] * line.origin[i];
    const double slope = grid_->spreads[i] * line.direction[i];
    constant += at_origin * at_origin;
    linear += 2 * at_origin * slope;
    quadratic += slope * slope;
  }
  Points sizes;
  std::ranges::transform(line.distances, sizes.begin(), [&](double distance) {
    return std::sqrt(std::max(constant + distance * (linear + distance * quadratic), kLeastSquare));
  });
  return sizes;
}

void Chain::sample_a_line(int threads) {
  const Move move = next_move();
  const std::size_t parameters = grid_->parameter_count;
  const Line line{{values_.begin(), values_.begin() + parameters},
                  {move.slopes.begin(), move.slopes.begin() + parameters},
                  distances_along(move)};
  const Points& distances = line.distances;
  Points scores = scorer_->scores(line, cache_, threads);
  // The chain's own work for a line, beyond the scorer's, in rough nanoseconds.
  cache_.work += 1500 + 5.0 * values_.size();
  // Rule out repeated points, and those at which a form that must be whole is not. Note the best.
  for (int point = 0; point < kPoints; ++point) {
    const bool is_repeated = point > 0 && distances[point] == distances[point - 1];
    if (is_repeated ||
        total_violation(move, distances[point], parameters + grid_->wall_count) > 0) {
      scores[point] = -std::numeric_limits<double>::infinity();
    } else if (scores[point] > best_score_ + kLeastGain * schedule_.grain) {
      best_score_ = scores[point];
      displace(best_point_ = point_, move, distances[point]);
    }
  }

  // Draw the next point, with chances in proportion to exp(score / temperature).
  const double share_done = static_cast<double>(lines_done_++) / schedule_.lines;
  const double temperature = schedule_.temperature * decay(schedule_.cooling * share_done);
  const double top = std::ranges::max(scores);
  Points chances;
  std::ranges::transform(scores, chances.begin(),
                         [&](double score) { return decay((top - score) / temperature); });
  // Directions are equally likely if the density falls as the size to the power of the dimension.
  const Points sizes = sizes_along(line);
  const double smallest = std::ranges::min(sizes);
  Points priors;
  for (int point = 0; point < kPoints; ++point) {
    priors[point] = power(smallest / sizes[point], coordinates() + 1);
    chances[point] *= priors[point];
  }
  std::partial_sum(chances.begin(), chances.end(), chances.begin());
  const auto drawn = std::ranges::lower_bound(chances, (1 - uniform()) * chances.back());
  const std::size_t place = drawn - chances.begin();
  move_chain(move, distances[place]);
  const double factor = 1 / sizes[place];
  for (std::size_t i = 0; i < parameters; ++i) sums_[i] += factor * values_[i];
  sum_of_factors_ += factor;

  // A line should reach well beyond the points that are nearly as likely as its best.
  const double nearly = top - 2 * (temperature + schedule_.grain);
  int good = 0;
  for (int point = 0; point < kPoints; ++point) {
    good += scores[point] > nearly && priors[point] > kLeastPrior * priors[place];
  }
  double& spacing = spacings_[move.rising];
  const double extent = grid_->extents[std::min(move.rising, move.falling)];
  const bool spans_wall_to_wall = distances.front() == move.least && distances.back() == move.most;
  if (good <= kGoodPoints) {
    spacing = std::max(spacing / kAdaptation, 1.0);
  } else if (!spans_wall_to_wall) {
    spacing = std::min(spacing * kAdaptation, extent);
  }
}

}  // namespace exactune::heuristic

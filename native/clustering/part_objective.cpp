#include "clustering/part_objective.hpp"

#include <numeric>
#include <utility>

#include "clustering/loss_map.hpp"
#include "geometry/measure.hpp"

namespace exactune::clustering {
namespace {

// How many nested cuts of a map are looked into for a bound.
constexpr int kLookahead = 4;
// The cells that a part's map may take at first.
constexpr std::int64_t kLeastCells = 16;
// With this many open edges for each cell that a part may take, all of a region's parts are mapped.
constexpr std::int64_t kOpenEdgesPerCell = 2;
// As for any map.
constexpr int kMostCells = 1'000'000;
// A region is halved at a multiple of a power of two, about this many times less than its width.
constexpr int kHalvingBits = 3;

// Rough costs, in units of work and in bytes.
constexpr std::size_t kWorkPerCut = 1000;
constexpr std::size_t kWorkPerCrossing = 40;
constexpr std::size_t kWorkPerEdge = 8;
constexpr std::size_t kWorkPerCell = 3000;
constexpr std::size_t kBytesPerVertex = 100;

PartObjective::Effort after_halving(PartObjective::Effort effort, std::size_t open_edges,
                                    int dimension) {
  if (++effort.halvings <= dimension) return effort;
  const bool is_stalled = 4 * open_edges >= 3 * effort.open_edges;
  const std::int64_t cells = is_stalled ? 4 * effort.cells : effort.cells / 2;
  return {std::clamp<std::int64_t>(cells, kLeastCells, std::int64_t{1} << 40), 0, open_edges};
}

}  // namespace

PartObjective::PartObjective(
    Polytope space, Pools pools, std::shared_ptr<const PairGraph> graph,
    const std::vector<std::pair<std::shared_ptr<const CostMap>, int>>& maps)
    : space_(std::move(space)), pools_(std::move(pools)), graph_(std::move(graph)) {
  for (const auto& [tree, pool] : maps) {
    given_.push_back(
        {std::make_shared<ErrorMap>(tree, pools_.counts_points(), pool), CostMap::kRoot});
  }
}

std::size_t PartObjective::bytes(const Region& region) const {
  return sizeof(Region) + region.polytope.vertices().size() * kBytesPerVertex +
         pools_.size() * (sizeof(Errors) + sizeof(Share)) +
         region.crossings.size() * sizeof(Crossing) + region.open.entities.size() * sizeof(int) +
         region.open.edges.size() * sizeof(PairGraph::Edge);
}

PartObjective::Refiner::Refiner(const PartObjective& objective) : objective_(objective) {
  if (objective.graph_) parts_.emplace(*objective.graph_, objective.pools_.counts_points());
}

void PartObjective::Refiner::start(Findings<PartObjective>& found, Watch& watch) {
  OpenGraph all;
  if (const PairGraph* graph = objective_.graph_.get()) {
    all.entities.resize(graph->entities().size());
    all.edges.resize(graph->edge_count());
    std::iota(all.entities.begin(), all.entities.end(), 0);
    std::iota(all.edges.begin(), all.edges.end(), 0);
  }
  const Effort effort{kLeastCells, 0, all.edges.size()};
  const std::vector<Errors> none(objective_.pools_.size());
  narrow({objective_.space_, none, objective_.given_, std::move(all), effort}, objective_.space_,
         found, watch);
}

void PartObjective::Refiner::refine(const Region& region, Findings<PartObjective>& found,
                                    Watch& watch) {
  for (Polytope& part : region.polytope.cut(region.plane)) {
    narrow(region, std::move(part), found, watch);
  }
}

void PartObjective::Refiner::narrow(const Region& whole, Polytope part,
                                    Findings<PartObjective>& found, Watch& watch) {
  found.work += kWorkPerCut + kWorkPerCrossing * whole.crossings.size() +
                kWorkPerEdge * whole.open.edges.size() + whole.errors.size();
  Region region{std::move(part), whole.errors, {}, {}, whole.effort};
  region.room = roominess(region.polytope);
  sides_.focus(region.polytope);
  crossing_errors_.assign(region.errors.size(), {});
  for (const Crossing& crossing : whole.crossings) follow(crossing, region);

  const bool has_parts = !whole.open.entities.empty();
  if (has_parts) {
    watch.look();
    parts_->split(whole.open, region.polytope, watch);
    for (const Parts::Part& each : parts_->list()) {
      if (each.is_decided) region.errors[each.pool] += each.least;
    }
    // Most regions end here, before anything is mapped.
    region.bound = bound_on(region, true);
    if (!found.is_worth_searching(region)) return;
    take_up_parts(region, found, watch);
    region.open = parts_->undecided(whole.open);
  }
  region.bound = bound_on(region, has_parts);

  if (region.open.entities.empty() && region.crossings.empty()) {
    return found.offer({std::move(region.polytope), std::move(region.bound), region.room});
  }
  if (whole.bound && objective_.pools_.compare(*whole.bound, *region.bound) > 0) {
    region.bound = whole.bound;
  }
  if (!region.plane) {
    const auto doubt = [](const Crossing& each) { return each.map->doubt(each.node); };
    const Crossing& widest = *std::ranges::max_element(region.crossings, {}, doubt);
    region.plane = widest.map->tree()[widest.node].plane;
  }
  found.add(std::move(region));
}

// Takes a map down to the region, which is in focus.
void PartObjective::Refiner::follow(const Crossing& crossing, Region& region) {
  const ErrorMap& map = *crossing.map;
  const int holder = map.tree().descend(crossing.node, sides_);
  const bool is_decided = map.tree()[holder].is_leaf();
  (is_decided ? region.errors : crossing_errors_)[map.pool()] +=
      map.least(holder, sides_, kLookahead);
  if (!is_decided) region.crossings.push_back({crossing.map, holder});
}

// Maps the parts that are worth it. If any are left, the region is to be halved.
void PartObjective::Refiner::take_up_parts(Region& region, Findings<PartObjective>& found,
                                           Watch& watch) {
  region.effort = after_halving(region.effort, parts_->open_edges(), objective_.dimension());
  SharedPlane plane = halving_plane(region.polytope);
  if (!plane) region.effort.cells = std::numeric_limits<int>::max();
  const std::int64_t cells = region.effort.cells;
  const bool are_few_open = std::cmp_less_equal(parts_->open_edges(), kOpenEdgesPerCell * cells);
  for (Parts::Part& part : parts_->list()) {
    if (part.is_decided) continue;
    if (are_few_open && part.points <= cells) {
      part.is_decided = try_to_map(part, region, found, watch);
    }
    if (!part.is_decided) region.plane = plane;
  }
}

bool PartObjective::Refiner::try_to_map(const Parts::Part& part, Region& region,
                                        Findings<PartObjective>& found, Watch& watch) {
  const PairGraph& graph = *objective_.graph_;
  const bool counts_points = objective_.pools_.counts_points();
  const Excerpt excerpt(graph, parts_->points_of(part));
  const LossKind kind = counts_points ? LossKind::hamming : LossKind::pooled_pair_f1;
  const auto tree = std::make_shared<CostMap>(region.polytope, /*collapse=*/true, kMostCells);
  const auto ties = map_loss(excerpt.example(), graph.block_of(part.last_entity).mix,
                             {excerpt.labels(), Cut::threshold, kind, 0}, *tree, watch,
                             {.cap = {}, .cells = region.effort.cells});
  found.work += kWorkPerCell * tree->cells_found();
  if (!ties) return false;
  follow({std::make_shared<ErrorMap>(tree, counts_points, part.pool), CostMap::kRoot}, region);
  return true;
}

auto PartObjective::Refiner::bound_on(const Region& region, bool with_parts) -> SharedScore {
  std::vector<Errors> least = region.errors;
  std::vector<char> is_open(least.size());
  for (std::size_t pool = 0; pool < least.size(); ++pool) least[pool] += crossing_errors_[pool];
  for (const Crossing& crossing : region.crossings) is_open[crossing.map->pool()] = true;
  for (const Parts::Part& part :
       with_parts ? std::span(parts_->list()) : std::span<Parts::Part>()) {
    if (part.is_decided) continue;
    least[part.pool] += part.least;
    is_open[part.pool] = true;
  }
  return std::make_shared<const Pools::Score>(objective_.pools_.score(least, is_open));
}

// Null if the polytope is too thin for floats to find its middle.
SharedPlane PartObjective::Refiner::halving_plane(const Polytope& polytope) const {
  std::vector<double> lows, widths;
  for (int axis = 0; axis < polytope.dimension(); ++axis) {
    const auto along = [&](const SharedVertex& vertex) { return vertex->position().x[axis]; };
    const auto [low, high] = std::ranges::minmax_element(polytope.vertices(), {}, along);
    lows.push_back(along(*low));
    widths.push_back(along(*high) - along(*low));
  }
  const int axis = parts_->steepest_axis(widths);
  if (!std::isnormal(widths[axis])) return nullptr;
  const int exponent = std::ilogb(widths[axis]) - kHalvingBits;
  const double steps = std::round(std::ldexp(lows[axis] + widths[axis] / 2, -exponent));
  if (std::abs(steps) > 0x1p52) return nullptr;
  Row form(polytope.dimension() + 1);
  form[0] = power_of_two(std::max(exponent, 0)) * -static_cast<std::int64_t>(steps);
  form[axis + 1] = power_of_two(std::max(-exponent, 0));
  SharedPlane plane = share(std::move(form));
  return polytope.side(*plane) == Side::both ? plane : nullptr;
}

}  // namespace exactune::clustering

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
// A region's parts are mapped only if it has at most this many open edges per cell of its effort.
constexpr std::int64_t kOpenEdgesPerCell = 2;
// The limit on the cells of one part's map, as of any other map.
constexpr int kMostCells = 1'000'000;
// A halving plane is rounded to a multiple of a power of two near width / 2^kHalvingBits, which
// keeps its integers small.
constexpr int kHalvingBits = 3;

// Rough costs, in units of work (about 10 ns each) and in bytes.
constexpr std::size_t kWorkPerCut = 500;
constexpr std::size_t kWorkPerCrossing = 20;
constexpr std::size_t kWorkPerEdge = 12;
constexpr std::size_t kWorkPerCell = 500;
constexpr std::size_t kWorkPerPointInACell = 20;
constexpr std::size_t kBytesPerVertex = 100;

// Reviews the effort once there have been more halvings than axes. If three quarters of the open
// edges are still open, halving has stalled and maps may be four times as large. Otherwise they
// shrink by half.
PartObjective::Effort after_halving(PartObjective::Effort effort, std::size_t open_edges,
                                    int dimension) {
  if (++effort.halvings <= dimension) return effort;
  const bool is_stalled = 4 * open_edges >= 3 * effort.open_edges;
  const std::int64_t cells = is_stalled ? 4 * effort.cells : effort.cells / 2;
  return {std::clamp<std::int64_t>(cells, kLeastCells, std::int64_t{1} << 40), 0, open_edges};
}

}  // namespace

PartObjective::PartObjective(
    Polytope space, PooledLoss pools, std::shared_ptr<const PairGraph> graph,
    const std::vector<std::pair<std::shared_ptr<const CostMap>, int>>& maps)
    : space_(std::move(space)), pools_(std::move(pools)), graph_(std::move(graph)) {
  for (const auto& [tree, pool] : maps) {
    given_.push_back(
        {std::make_shared<ErrorMap>(tree, pools_.counts_points(), pool), CostMap::kRoot});
  }
}

std::size_t PartObjective::bytes(const Node& node) const {
  return sizeof(Node) + node.polytope.vertices().size() * kBytesPerVertex +
         pools_.size() * (sizeof(Errors) + sizeof(Share)) +
         node.crossings.size() * sizeof(Crossing) + node.open.entities.size() * sizeof(int) +
         node.open.edges.size() * sizeof(PairGraph::Edge);
}

PartObjective::Refiner::Refiner(const PartObjective& objective) : objective_(objective) {
  if (objective.graph_) parts_.emplace(*objective.graph_, objective.pools_.counts_points());
}

void PartObjective::Refiner::start(NodePool<PartObjective>& nodes, Interrupts& interrupts) {
  OpenGraph all;
  if (const PairGraph* graph = objective_.graph_.get()) {
    all.entities.resize(graph->entities().size());
    all.edges.resize(graph->edge_count());
    std::iota(all.entities.begin(), all.entities.end(), 0);
    std::iota(all.edges.begin(), all.edges.end(), 0);
  }
  const Effort effort{kLeastCells, /*halvings=*/0, all.edges.size()};
  const std::vector<Errors> none(objective_.pools_.size());
  narrow({objective_.space_, none, objective_.given_, std::move(all), effort}, objective_.space_,
         nodes, interrupts);
}

void PartObjective::Refiner::refine(const Node& node, NodePool<PartObjective>& nodes,
                                    Interrupts& interrupts) {
  for (Polytope& region : node.polytope.cut(node.plane)) {
    narrow(node, std::move(region), nodes, interrupts);
  }
}

void PartObjective::Refiner::narrow(const Node& whole, Polytope region,
                                    NodePool<PartObjective>& nodes, Interrupts& interrupts) {
  nodes.work += kWorkPerCut + kWorkPerCrossing * whole.crossings.size() +
                kWorkPerEdge * whole.open.edges.size() + whole.errors.size();
  // The child keeps what is decided. Its crossings and its open graph are found anew below.
  Node node{std::move(region), whole.errors, {}, {}, whole.effort};
  node.volume = estimate_volume(node.polytope);
  sides_.focus(node.polytope);
  crossing_errors_.assign(node.errors.size(), {});
  for (const Crossing& crossing : whole.crossings) follow(crossing, node);

  const bool has_parts = !whole.open.entities.empty();
  if (has_parts) {
    interrupts.poll_now();
    parts_->split(whole.open, node.polytope, interrupts);
    for (const Parts::Part& each : parts_->list()) {
      if (each.is_decided) node.errors[each.pool] += each.least;
    }
    // Most nodes end here, before anything is mapped.
    node.bound = bound_on(node, true);
    if (!nodes.is_worth_searching(node)) return;
    take_up_parts(node, nodes, interrupts);
    node.open = parts_->undecided(whole.open);
  }
  node.bound = bound_on(node, has_parts);

  if (node.open.entities.empty() && node.crossings.empty()) {
    return nodes.offer({std::move(node.polytope), std::move(node.bound), node.volume});
  }
  // The parent's bound holds here too, and may be the tighter one.
  if (whole.bound && objective_.pools_.compare(*whole.bound, *node.bound) > 0) {
    node.bound = whole.bound;
  }
  // With no part left to halve for, the cut is that of the map whose bound is loosest.
  if (!node.plane) {
    const auto optimism = [](const Crossing& each) { return each.map->optimism(each.node); };
    const Crossing& loosest = *std::ranges::max_element(node.crossings, {}, optimism);
    node.plane = loosest.map->tree()[loosest.node].plane;
  }
  nodes.add(std::move(node));
}

// Descends a map to the node's polytope, which is in focus, and adds the errors there.
void PartObjective::Refiner::follow(const Crossing& crossing, Node& node) {
  const ErrorMap& map = *crossing.map;
  const int holder = map.tree().descend(crossing.node, sides_);
  const bool is_decided = map.tree()[holder].is_leaf();
  (is_decided ? node.errors : crossing_errors_)[map.pool()] +=
      map.least(holder, sides_, kLookahead);
  if (!is_decided) node.crossings.push_back({crossing.map, holder});
}

// Maps the parts that are worth it. If any are left, the node is to be halved.
void PartObjective::Refiner::take_up_parts(Node& node, NodePool<PartObjective>& nodes,
                                           Interrupts& interrupts) {
  node.effort = after_halving(node.effort, parts_->open_edges(), objective_.dimension());
  SharedPlane plane = halving_plane(node.polytope);
  // A region that cannot be halved must be mapped, whatever that takes.
  if (!plane) node.effort.cells = std::numeric_limits<int>::max();
  const std::int64_t cells = node.effort.cells;
  const bool are_few_open = std::cmp_less_equal(parts_->open_edges(), kOpenEdgesPerCell * cells);
  for (Parts::Part& part : parts_->list()) {
    if (part.is_decided) continue;
    if (are_few_open && part.points <= cells) {
      part.is_decided = try_to_map(part, node, nodes, interrupts);
    }
    if (!part.is_decided) node.plane = plane;
  }
}

bool PartObjective::Refiner::try_to_map(const Parts::Part& part, Node& node,
                                        NodePool<PartObjective>& nodes, Interrupts& interrupts) {
  const PairGraph& graph = *objective_.graph_;
  const bool counts_points = objective_.pools_.counts_points();
  const SubExample sub_example(graph, parts_->points_of(part));
  const LossKind kind = counts_points ? LossKind::hamming : LossKind::pooled_pair_f1;
  const auto tree = std::make_shared<CostMap>(node.polytope, /*collapse=*/true, kMostCells);
  const auto ties = map_loss(sub_example.example(), graph.block_of(part.last_entity).mix,
                             {sub_example.labels(), Cut::threshold, kind, /*fraction_bits=*/0},
                             *tree, interrupts, {.cap = {}, .cells = node.effort.cells});
  // A map that is given up may have made many cuts and finished no cell. Each cut copies the pairs
  // that may lie below the threshold.
  const std::size_t points = part.points, pairs = points * points / 2;
  const std::size_t cells = tree->cells_found() + tree->size() / 2;
  nodes.work += 2 * pairs + cells * (kWorkPerCell + kWorkPerPointInACell * points + pairs / 4);
  if (!ties) return false;
  follow({std::make_shared<ErrorMap>(tree, counts_points, part.pool), CostMap::kRoot}, node);
  return true;
}

auto PartObjective::Refiner::bound_on(const Node& node, bool with_parts) -> SharedScore {
  std::vector<Errors> least = node.errors;
  std::vector<char> is_open(least.size());
  for (std::size_t pool = 0; pool < least.size(); ++pool) least[pool] += crossing_errors_[pool];
  for (const Crossing& crossing : node.crossings) is_open[crossing.map->pool()] = true;
  for (const Parts::Part& part :
       with_parts ? std::span(parts_->list()) : std::span<Parts::Part>()) {
    if (part.is_decided) continue;
    least[part.pool] += part.least;
    is_open[part.pool] = true;
  }
  return std::make_shared<const PooledLoss::Score>(objective_.pools_.score(least, is_open));
}

// A plane that halves the polytope across an axis, or null if it is too thin for floats to find its
// middle.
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
  // Near 2^53, doubles stop holding every whole number.
  if (std::abs(steps) > 0x1p52) return nullptr;
  // The plane x[axis] = steps * 2^exponent, in integers.
  Row form(polytope.dimension() + 1);
  form[0] = power_of_two(std::max(exponent, 0)) * -static_cast<std::int64_t>(steps);
  form[axis + 1] = power_of_two(std::max(-exponent, 0));
  SharedPlane plane = share(std::move(form));
  return polytope.side(*plane) == Side::both ? plane : nullptr;
}

}  // namespace exactune::clustering

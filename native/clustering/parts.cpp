#include "clustering/parts.hpp"

#include <algorithm>
#include <utility>

namespace exactune::clustering {
namespace {

constexpr std::size_t kEdgesPerPoll = 4096;
// The most edges that `steepest_axis` looks at.
constexpr std::size_t kSampledEdges = 32;

}  // namespace

Parts::Parts(const PairGraph& graph, bool counts_points)
    : graph_(graph),
      counts_points_(counts_points),
      heights_(graph),
      parents_(graph.point_count()),
      counts_(graph.point_count()),
      part_of_root_(graph.point_count()),
      states_(graph.entities().size()),
      missed_(graph.entities().size()) {}

int Parts::root(int point) {
  while (parents_[point] != point) point = parents_[point] = parents_[parents_[point]];
  return point;
}

void Parts::keep_edges(const OpenGraph& open, Interrupts& interrupts) {
  for (auto* list : {&edges_, &low_edges_, &open_edges_}) list->clear();
  for (std::size_t i = 0; i < open.edges.size(); ++i) {
    if (i % kEdgesPerPoll == 0) interrupts.poll();
    const Edge edge = open.edges[i];
    const EdgeHeights::Height height = heights_.of(graph_.distances(edge));
    if (height == EdgeHeights::Height::high) continue;
    edges_.push_back(edge);
    (height == EdgeHeights::Height::low ? low_edges_ : open_edges_).push_back(edge);
    const auto [a, b] = graph_.ends(edge);
    unite(a, b);
    // A point with no label can join a cluster at no cost, and so settle its conflict.
    const int first = graph_.entity_of(a), second = graph_.entity_of(b);
    if (!graph_.entities()[first].is_labelled || !graph_.entities()[second].is_labelled) {
      states_[first].is_spent = states_[second].is_spent = true;
    }
  }
}

// The errors that are certain because the edges leave an entity in several pieces: the pairs
// between pieces, or the points outside the largest piece.
Errors Parts::missed_in(int entity) {
  const std::vector<int>& members = graph_.entities()[entity].members;
  const auto size = std::ssize(members);
  if (size == 1) return {};
  std::int64_t connected_pairs = 0;
  int largest_piece = 0;
  for (const int point : members) {
    int& count = counts_[root(point)];
    connected_pairs += count;
    largest_piece = std::max(largest_piece, ++count);
  }
  for (const int point : members) counts_[root(point)] = 0;
  const std::int64_t missed = pairs_among(size) - connected_pairs;
  return counts_points_ ? Errors{size - largest_piece, 0} : Errors{missed, missed};
}

// Whether any two clusters, one out of each list of points, are below the threshold throughout the
// cell. No component's value exceeds its greatest distance between the lists.
bool Parts::is_surely_low(const std::vector<int>& these, const std::vector<int>& those) const {
  std::array<double, kMaxComponents> greatest{};
  for (const int a : these) {
    for (const int b : those) {
      if (a == b) continue;
      const double* distances = graph_.distances(graph_.edge_between(a, b));
      for (int j = 0; j < graph_.width(); ++j) greatest[j] = std::max(greatest[j], distances[j]);
    }
  }
  return heights_.of(greatest.data()) == EdgeHeights::Height::low;
}

// A run never ends with two clusters below the threshold. So if two entities are below it, one of
// them has an error.
void Parts::note_conflict(Edge edge) {
  const auto [a, b] = graph_.ends(edge);
  const int first = graph_.entity_of(a), second = graph_.entity_of(b);
  if (first == second || states_[first].is_spent || states_[second].is_spent) return;
  const std::vector<int>& these = graph_.entities()[first].members;
  const std::vector<int>& those = graph_.entities()[second].members;
  // Only the edge between the first members tests two entities, so that they are tested once.
  if (a != these.front() || b != those.front() || !is_surely_low(these, those)) return;
  states_[first].is_spent = states_[second].is_spent = true;
  ++parts_[states_[first].part].conflicts;
}

void Parts::conclude(Part& part) const {
  // One error can spoil two entities, and so explain two conflicts. A misplaced point may be one
  // that is counted already, so under Hamming loss the two bounds do not add up.
  const std::int64_t spoiling = (part.conflicts + 1) / 2;
  part.least.wrong =
      counts_points_ ? std::max(part.least.wrong, spoiling) : part.least.wrong + spoiling;
  if (part.entities > 1 || part.open_edges > 0) return;
  const std::vector<int>& members = graph_.entities()[part.last_entity].members;
  const bool is_complete = std::cmp_equal(part.edges, pairs_among(part.points));
  part.is_decided = part.edges == 0 || (is_complete && is_surely_low(members, members));
}

void Parts::split(const OpenGraph& open, const Polytope& cell, Interrupts& interrupts) {
  heights_.focus(cell);
  for (const int entity : open.entities) {
    states_[entity].is_spent = false;
    for (const int point : graph_.entities()[entity].members) {
      parents_[point] = point;
      part_of_root_[point] = -1;
    }
  }
  keep_edges(open, interrupts);
  for (const int entity : open.entities) missed_[entity] = missed_in(entity);

  // With whole entities, a part's errors do not depend on the other parts.
  for (const int entity : open.entities) {
    const std::vector<int>& members = graph_.entities()[entity].members;
    if (missed_[entity].wrong == 0) continue;
    states_[entity].is_spent = true;
    for (const int point : members) unite(point, members.front());
  }
  parts_.clear();
  for (const int entity : open.entities) {
    const std::vector<int>& members = graph_.entities()[entity].members;
    int& index = part_of_root_[root(members.front())];
    if (index < 0) {
      index = static_cast<int>(parts_.size());
      parts_.push_back({graph_.block_of(entity).pool});
    }
    Part& part = parts_[index];
    part.least += missed_[entity];
    part.points += static_cast<int>(members.size());
    ++part.entities;
    states_[entity].part = index;
    states_[entity].previous = std::exchange(part.last_entity, entity);
  }
  for (const Edge edge : edges_) ++parts_[part_of(edge)].edges;
  for (const Edge edge : open_edges_) ++parts_[part_of(edge)].open_edges;
  for (const Edge edge : low_edges_) note_conflict(edge);
  for (Part& part : parts_) conclude(part);
}

std::vector<int> Parts::points_of(const Part& part) const {
  std::vector<int> points;
  for (int entity = part.last_entity; entity >= 0; entity = states_[entity].previous) {
    const std::vector<int>& members = graph_.entities()[entity].members;
    points.insert(points.end(), members.begin(), members.end());
  }
  std::ranges::sort(points);
  return points;
}

OpenGraph Parts::undecided(const OpenGraph& open) const {
  OpenGraph rest;
  for (const int entity : open.entities) {
    if (!parts_[states_[entity].part].is_decided) rest.entities.push_back(entity);
  }
  std::size_t edges = 0;
  for (const Part& part : parts_) edges += part.is_decided ? 0 : part.edges;
  rest.edges.reserve(edges);
  for (const Edge edge : edges_) {
    if (!parts_[part_of(edge)].is_decided) rest.edges.push_back(edge);
  }
  return rest;
}

int Parts::steepest_axis(const std::vector<double>& widths) const {
  const std::vector<Edge>& edges = open_edges_.empty() ? edges_ : open_edges_;
  std::vector<double> changes(widths.size());
  for (std::size_t i = 0; i < edges.size(); i += edges.size() / kSampledEdges + 1) {
    for (int axis = 0; axis < std::ssize(widths); ++axis) {
      changes[axis] += widths[axis] * std::abs(heights_.slope(graph_.distances(edges[i]), axis));
    }
  }
  return static_cast<int>(std::ranges::max_element(changes) - changes.begin());
}

}  // namespace exactune::clustering

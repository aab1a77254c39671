// Splits the graph of pairs into connected parts, which bounds the errors without running the
// clustering.
#pragma once

#include <vector>

#include "clustering/loss.hpp"
#include "clustering/pair_graph.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

// The entities whose errors are not yet known on a region, and those of their edges that are at
// most the threshold somewhere in it.
struct OpenGraph {
  std::vector<int> entities;
  std::vector<PairGraph::Edge> edges;
};

// Splits a graph into parts that are clustered and scored independently on a cell, and bounds the
// errors of each. In a reducible mix two clusters are no nearer than their nearest two points, so
// only points that edges connect can ever share a cluster.
class Parts {
 public:
  // Some whole entities that no edge connects to any others.
  struct Part {
    int pool;
    // A lower bound on each kind of error.
    Errors least{};
    // Whether `least` is exactly the part's errors throughout the cell.
    bool is_decided = false;
    int points = 0;
    int entities = 0;
    std::size_t edges = 0;
    std::size_t open_edges = 0;
    // Pairs of entities, none in two of them, that cannot both end up as clusters.
    int conflicts = 0;
    // The head of the linked list of the part's entities.
    int last_entity = -1;
  };

  Parts(const PairGraph& graph, bool counts_points);

  // Finds the parts on a cell. The graph must be that of a region which holds the cell.
  void split(const OpenGraph& open, const Polytope& cell, Interrupts& interrupts);

  std::vector<Part>& list() { return parts_; }
  std::size_t open_edges() const { return open_edges_.size(); }
  // A part's points, in rising order.
  std::vector<int> points_of(const Part& part) const;
  // The graph without the parts that are marked as decided.
  OpenGraph undecided(const OpenGraph& open) const;
  // The axis along which the open edges change most, where the cell has these widths.
  int steepest_axis(const std::vector<double>& widths) const;

 private:
  using Edge = PairGraph::Edge;

  struct EntityState {
    int part;
    int previous;
    // Whether a conflict could show in no further error, or has been counted.
    bool is_spent;
  };

  int root(int point);
  void unite(int a, int b) { parents_[root(a)] = root(b); }
  void keep_edges(const OpenGraph& open, Interrupts& interrupts);
  Errors missed_in(int entity);
  void note_conflict(Edge edge);
  bool is_surely_low(const std::vector<int>& these, const std::vector<int>& those) const;
  int part_of(Edge edge) const { return states_[graph_.entity_of(graph_.ends(edge).a)].part; }
  void conclude(Part& part) const;

  const PairGraph& graph_;
  bool counts_points_;
  EdgeHeights heights_;
  std::vector<Part> parts_;
  // The edges that are not too high, then those of them that are low throughout, and the open ones.
  std::vector<Edge> edges_;
  std::vector<Edge> low_edges_;
  std::vector<Edge> open_edges_;
  // A union-find forest of the connected points, and scratch space for each point.
  std::vector<int> parents_;
  std::vector<int> counts_;
  std::vector<int> part_of_root_;
  // What the last split found for each entity.
  std::vector<EntityState> states_;
  std::vector<Errors> missed_;
};

}  // namespace exactune::clustering

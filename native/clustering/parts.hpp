// Splits the graph of pairs into connected parts, which bounds the errors without running the
// clustering.
//
// An edge is a pair of points, and an entity is the points that share a label. On a cell of the
// parameters, an edge is low if it is below the threshold throughout, high if it is above, and
// otherwise open. High edges are dropped. A mix is reducible if a union is never nearer to a third
// cluster than the nearer of its two halves.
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
    // The group of examples to whose counts the part's errors are added.
    int pool;
    // A lower bound on each kind of error.
    Errors least{};
    // Whether `least` is exactly the part's errors throughout the cell.
    bool is_decided = false;
    // How many of each the part has.
    int points = 0;
    int entities = 0;
    std::size_t edges = 0;
    std::size_t open_edges = 0;
    // The number of conflicts: pairs of entities so near that they cannot both end up as clusters.
    // No entity is counted in two.
    int conflicts = 0;
    // The head of the linked list of the part's entities.
    int last_entity = -1;
  };

  // With `counts_points`, errors are misplaced points (Hamming loss), and otherwise wrong pairs.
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
    // The next entity in the part's linked list, or -1.
    int previous;
    // Whether the entity is barred from further conflicts, since they need not add an error: it is
    // in a conflict already, is in pieces, or has an edge with an unlabelled point.
    bool is_spent;
  };

  int root(int point);
  void unite(int a, int b) { parents_[root(a)] = root(b); }
  // Sorts the edges that are not high into the lists, and unites their ends.
  void keep_edges(const OpenGraph& open, Interrupts& interrupts);
  Errors missed_in(int entity);
  void note_conflict(Edge edge);
  bool is_surely_low(const std::vector<int>& these, const std::vector<int>& those) const;
  int part_of(Edge edge) const { return states_[graph_.entity_of(graph_.ends(edge).a)].part; }
  // Adds the conflicts to the part's bound. The part is decided if it is one entity that surely
  // stays single points, or surely becomes one cluster.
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

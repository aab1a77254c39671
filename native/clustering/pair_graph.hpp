// The graph of all pairs of records, for clustering under a threshold where clusters are small.
//
// A point is a record, and an edge is a pair of points. An edge has a distance in each component of
// the mix. Their weighted sum is its mixed distance, which is compared with the threshold.
#pragma once

#include <span>
#include <vector>

#include "clustering/mix.hpp"
#include "clustering/model.hpp"
#include "geometry/polytope.hpp"

namespace exactune::clustering {

// Every pair of points within each of some examples, with its distances in floats. Points and
// entities are numbered through all the examples. An entity is the points of one label in one
// example, or a single point with no label.
class PairGraph {
 public:
  using Edge = std::uint32_t;

  // One example. No edge joins two blocks.
  struct Block {
    Example example;
    // The weights and threshold for the example's own integer distances.
    Mix mix;
    std::vector<int> labels;
    // For each component, the distance that one step of its integer grid stands for.
    std::vector<double> units;
    // The group of examples to whose counts of errors this one's are added.
    int pool;
  };

  struct Entity {
    int block;
    bool is_labelled;
    // The entity's points, in rising order.
    std::vector<int> members{};
  };

  // `mix` has the weights and threshold for true distances, which all blocks share.
  PairGraph(std::vector<Block> blocks, Mix mix);

  const Mix& mix() const { return mix_; }
  // The number of components.
  int width() const { return static_cast<int>(mix_.weights.size()); }
  int point_count() const { return static_cast<int>(entity_of_.size()); }
  std::size_t edge_count() const { return ends_.size(); }

  const std::vector<Entity>& entities() const { return entities_; }
  int entity_of(int point) const { return entity_of_[point]; }
  const Block& block_of(int entity) const { return blocks_[entities_[entity].block]; }

  Pair ends(Edge edge) const { return ends_[edge]; }
  // The edge's true distance in each component.
  const double* distances(Edge edge) const { return &distances_[std::size_t{edge} * width()]; }
  // The greatest distance of any edge in one component.
  double largest_distance(int component) const { return largest_[component]; }
  // The edge of two different points in one block.
  Edge edge_between(int a, int b) const;

 private:
  std::vector<Block> blocks_;
  Mix mix_;
  std::vector<Entity> entities_;
  std::vector<int> entity_of_;
  // Where each block's points and edges start.
  std::vector<int> first_points_;
  std::vector<Edge> first_edges_;
  std::vector<Pair> ends_;
  std::vector<double> distances_;
  std::vector<double> largest_;

  friend class SubExample;
};

// Some points of one block, as an example of their own.
class SubExample {
 public:
  // The points must be in rising order, which keeps the tie rule.
  SubExample(const PairGraph& graph, std::span<const int> points);
  SubExample(const SubExample&) = delete;

  const Example& example() const { return example_; }
  const std::vector<int>& labels() const { return labels_; }

 private:
  std::vector<std::int64_t> distances_;
  Example example_;
  std::vector<int> labels_;
};

// Tells whether an edge's mixed distance is below or above the threshold throughout a cell. If it
// is neither, or floats cannot tell, the edge is `open`.
class EdgeHeights {
 public:
  enum class Height { low, open, high };

  explicit EdgeHeights(const PairGraph& graph);

  // Chooses the cell, a polytope of parameters, that `of` refers to.
  void focus(const Polytope& cell);

  // Classifies an edge by the range of (mixed distance - threshold) over the cell's vertices.
  Height of(const double* distances) const {
    std::array<double, kMaxComponents + 1> form;
    std::copy_n(distances, width_, form.begin());
    form[width_] = -1;
    const auto [least, most] = vertices_.range(form.data());
    return least > error_bound_ ? Height::high : most < -error_bound_ ? Height::low : Height::open;
  }

  // How fast the mixed distance less the threshold changes along an axis of the space.
  double slope(const double* distances, int axis) const;

 private:
  const PairGraph& graph_;
  int width_;
  // The weights, and then the threshold.
  std::vector<Hyperplane> parameters_;
  // Floats stand for the forms divided by 2^shift_, which keeps them in range.
  int shift_ = 0;
  // The `parameters_` at each vertex, and a bound on the error of the range in `of`.
  PointTable vertices_;
  double error_bound_ = 0;
};

}  // namespace exactune::clustering

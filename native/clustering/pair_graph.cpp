#include "clustering/pair_graph.hpp"

#include <limits>
#include <new>

namespace exactune::clustering {

PairGraph::PairGraph(std::vector<Block> blocks, Mix mix)
    : blocks_(std::move(blocks)), mix_(std::move(mix)), largest_(width()) {
  std::size_t edges = 0;
  for (const Block& block : blocks_) edges += pairs_among(block.example.points);
  if (edges > std::numeric_limits<Edge>::max()) throw std::bad_alloc();
  ends_.reserve(edges);
  distances_.reserve(edges * width());

  for (int index = 0; index < std::ssize(blocks_); ++index) {
    const Block& block = blocks_[index];
    const int first = first_points_.emplace_back(point_count());
    first_edges_.push_back(static_cast<Edge>(edge_count()));
    // An entity for each label comes first, and then one for each point without a label.
    const int first_entity = static_cast<int>(entities_.size());
    entities_.insert(entities_.end(), std::ranges::max(block.labels) + 1,
                     {index, /*is_labelled=*/true});
    for (const int label : block.labels) {
      if (label < 0) entities_.push_back({index, /*is_labelled=*/false});
      const int entity = label < 0 ? static_cast<int>(entities_.size()) - 1 : first_entity + label;
      entities_[entity].members.push_back(point_count());
      entity_of_.push_back(entity);
    }
    std::size_t entry = 0;
    for (int a = first; a < point_count(); ++a) {
      for (int b = a + 1; b < point_count(); ++b, ++entry) {
        ends_.push_back({a, b});
        for (int j = 0; j < width(); ++j) {
          const auto count = static_cast<double>(block.example.components[j].distances[entry]);
          distances_.push_back(count > 0 ? count * block.units[j] : 0);
          largest_[j] = std::max(largest_[j], distances_.back());
        }
      }
    }
  }
}

PairGraph::Edge PairGraph::edge_between(int a, int b) const {
  const int block = entities_[entity_of_[a]].block;
  const int first = first_points_[block];
  const int points = blocks_[block].example.points;
  return first_edges_[block] + static_cast<Edge>(condensed_index(points, a - first, b - first));
}

SubExample::SubExample(const PairGraph& graph, std::span<const int> points) {
  const int block = graph.entities()[graph.entity_of(points.front())].block;
  const Example& whole = graph.blocks_[block].example;
  const std::size_t pairs = pairs_among(std::ssize(points));
  example_ = {static_cast<int>(points.size()), {}, whole.mixes_metrics};
  distances_.reserve(pairs * whole.components.size());
  for (const auto& [linkage, distances] : whole.components) {
    for (auto a = points.begin(); a != points.end(); ++a) {
      for (auto b = a + 1; b != points.end(); ++b) {
        distances_.push_back(distances[graph.edge_between(*a, *b) - graph.first_edges_[block]]);
      }
    }
    example_.components.push_back({linkage, std::span(distances_).last(pairs)});
  }
  std::vector<int> seen;
  for (const int point : points) {
    const int entity = graph.entity_of(point);
    const auto label = std::ranges::find(seen, entity) - seen.begin();
    const bool is_labelled = graph.entities()[entity].is_labelled;
    if (is_labelled && label == std::ssize(seen)) seen.push_back(entity);
    labels_.push_back(is_labelled ? static_cast<int>(label) : -1);
  }
}

EdgeHeights::EdgeHeights(const PairGraph& graph) : graph_(graph), width_(graph.width()) {
  std::vector<Row> forms = graph.mix().weights;
  forms.push_back(graph.mix().threshold);
  for (const Row& form : forms) shift_ = std::max(shift_, bit_length(form));
  for (const Row& form : forms) parameters_.emplace_back(form, shift_);
}

void EdgeHeights::focus(const Polytope& cell) {
  vertices_.clear(width_ + 1);
  error_bound_ = 0;
  for (const SharedVertex& vertex : cell.vertices()) {
    std::array<double, kMaxComponents + 1> values;
    double error_bound = kUnderflow;
    for (int j = 0; j <= width_; ++j) {
      const auto [value, error] = parameters_[j].estimate(vertex->position());
      values[j] = value;
      const double factor = j < width_ ? graph_.largest_distance(j) : 1;
      error_bound += 2 * factor * (error + kRoundoff * std::abs(value));
    }
    vertices_.add(values.data());
    error_bound_ = std::isfinite(error_bound) ? std::max(error_bound_, error_bound) : INFINITY;
  }
}

double EdgeHeights::slope(const double* distances, int axis) const {
  // A form's first entry is its constant, so an axis's coefficient is at axis + 1.
  const auto along = [&](int j) { return parameters_[j].form()[axis + 1].to_double(shift_); };
  double sum = -along(width_);
  for (int j = 0; j < width_; ++j) sum += distances[j] * along(j);
  return sum;
}

}  // namespace exactune::clustering

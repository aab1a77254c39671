#include <nanobind/ndarray.h>

#include "bindings/bindings.hpp"
#include "clustering/execution_tree.hpp"
#include "clustering/loss_map.hpp"
#include "clustering/plain_run.hpp"

namespace exactune {
namespace {

using namespace clustering;

using Distances = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;
using Components = std::vector<std::pair<Linkage, Distances>>;

Example as_example(std::size_t points, const Components& components) {
  if (points < 1 || points > kMaxPoints || components.size() > kMaxComponents) {
    throw std::invalid_argument("the number of points or components is out of range");
  }
  Example example{static_cast<int>(points), {}};
  for (const auto& [linkage, distances] : components) {
    if (distances.size() != points * (points - 1) / 2) {
      throw std::invalid_argument("the distances do not fit the number of points");
    }
    example.components.push_back({linkage, {distances.data(), distances.size()}});
  }
  return example;
}

// Keeps a tree native between calls.
struct Dendrogram {
  Tree tree;
};

Dendrogram run(std::size_t points, const Components& components, const Row& weights,
               nb::handle check) {
  Watch watch = python_watch(check);
  return {link(as_example(points, components), weights, watch)};
}

int count_errors(const Dendrogram& dendrogram, std::vector<int> labels, Cut cut) {
  return HammingLoss(std::move(labels)).errors(dendrogram.tree, cut);
}

void fill_map(const Components& components, const std::vector<Row>& weights,
              const std::vector<int>& labels, Cut cut, CostMap& map, nb::handle check) {
  Watch watch = python_watch(check);
  map_errors(as_example(labels.size(), components), weights, labels, cut, map, watch);
}

void fill_list(const Components& components, const std::vector<Row>& weights,
               const std::vector<int>& labels, Cut cut, CellList& cells, nb::handle check) {
  Watch watch = python_watch(check);
  run_execution_tree(as_example(labels.size(), components), weights, labels, cut, cells, watch);
}

}  // namespace

void bind_clustering(nb::module_& module) {
  module.attr("GRID_BITS") = kGridBits;
  module.attr("MAX_POINTS") = kMaxPoints;
  module.attr("MAX_COMPONENTS") = kMaxComponents;
  module.attr("MAX_PRUNING_LABELS") = kMaxPruningLabels;

  nb::enum_<Linkage>(module, "Linkage")
      .value("single", Linkage::single)
      .value("complete", Linkage::complete)
      .value("average", Linkage::average)
      .value("median_low", Linkage::median_low)
      .value("ward", Linkage::ward);

  nb::enum_<Cut>(module, "Cut").value("best", Cut::best).value("count", Cut::count);

  nb::class_<Dendrogram>(module, "Dendrogram")
      .def("merges",
           [](const Dendrogram& self) {
             std::vector<std::pair<int, int>> merges;
             for (const auto [a, b] : self.tree) merges.emplace_back(a, b);
             return merges;
           })
      .def("stop_at", [](const Dendrogram& self, int count) { return stop_at(self.tree, count); })
      .def("errors", &count_errors, WithoutGil());

  module.def("link", &run, WithoutGil());
  module.def("map_errors", &fill_map, WithoutGil());
  module.def("run_execution_tree", &fill_list, WithoutGil());
}

}  // namespace exactune

#include <nanobind/ndarray.h>

#include "bindings/bindings.hpp"
#include "clustering/execution_tree.hpp"
#include "clustering/loss_map.hpp"
#include "clustering/plain_run.hpp"

namespace exactune {
namespace {

using namespace clustering;

using Distances = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;
// The number of points, the components, and whether they mix metrics.
using Input = std::tuple<std::size_t, std::vector<std::pair<Linkage, Distances>>, bool>;

Example as_example(const Input& input) {
  const auto& [points, components, mixes_metrics] = input;
  if (points < 1 || points > kMaxPoints || components.size() > kMaxComponents) {
    throw std::invalid_argument("the number of points or components is out of range");
  }
  Example example{static_cast<int>(points), {}, mixes_metrics};
  for (const auto& [linkage, distances] : components) {
    if (distances.size() != points * (points - 1) / 2) {
      throw std::invalid_argument("the distances do not fit the number of points");
    }
    example.components.push_back({linkage, {distances.data(), distances.size()}});
  }
  return example;
}

Dendrogram run(const Input& input, const Row& weights, bool with_heights, nb::handle check) {
  Watch watch = python_watch(check);
  return link(as_example(input), weights, with_heights, watch);
}

std::span<const Pair> first_merges(const Dendrogram& tree, std::size_t count) {
  if (count > tree.merges.size()) throw std::invalid_argument("there are not so many merges");
  return std::span(tree.merges).first(count);
}

void fill_map(const Input& input, const Mix& mix, const Scoring& scoring, CostMap& map,
              nb::handle check) {
  Watch watch = python_watch(check);
  map_loss(as_example(input), mix, scoring, map, watch);
}

void fill_list(const Input& input, const Mix& mix, const Scoring& scoring, CellList& cells,
               nb::handle check) {
  Watch watch = python_watch(check);
  run_execution_tree(as_example(input), mix, scoring, cells, watch);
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

  nb::enum_<Cut>(module, "Cut")
      .value("best", Cut::best)
      .value("count", Cut::count)
      .value("threshold", Cut::threshold);

  nb::enum_<LossKind>(module, "Loss")
      .value("hamming", LossKind::hamming)
      .value("ari", LossKind::ari)
      .value("pair_f1", LossKind::pair_f1);

  nb::class_<Scoring>(module, "Scoring").def(nb::init<std::vector<int>, Cut, LossKind, int>());
  nb::class_<Mix>(module, "Mix").def(nb::init<std::vector<Row>, Row>());

  nb::class_<Dendrogram>(module, "Dendrogram")
      .def("merges",
           [](const Dendrogram& self) {
             std::vector<std::pair<int, int>> merges;
             for (const auto [a, b] : self.merges) merges.emplace_back(a, b);
             return merges;
           })
      .def_ro("heights", &Dendrogram::heights)
      .def("merges_up_to", &Dendrogram::merges_up_to)
      .def("clusters_after",
           [](const Dendrogram& self, std::size_t count) {
             return clusters_after(static_cast<int>(self.merges.size()) + 1,
                                   first_merges(self, count));
           })
      .def(
          "loss_after",
          [](const Dendrogram& self, std::size_t count, const Scoring& scoring) {
            return Loss(scoring).of_merges(first_merges(self, count));
          },
          WithoutGil());

  module.def("link", &run, WithoutGil());
  module.def("map_loss", &fill_map, WithoutGil());
  module.def("run_execution_tree", &fill_list, WithoutGil());
}

}  // namespace exactune

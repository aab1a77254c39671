// Python bindings for hierarchical clustering, which `_native.pyi` declares. A component is one of
// the linkages or metrics that are mixed, and a map holds an example's loss on each cell.
#include <nanobind/ndarray.h>

#include "bindings/branch_and_bound.hpp"
#include "clustering/execution_tree.hpp"
#include "clustering/loss_map.hpp"
#include "clustering/neighbours.hpp"
#include "clustering/part_objective.hpp"
#include "clustering/plain_run.hpp"
#include "clustering/rough_losses.hpp"

namespace exactune::clustering {
namespace {

// One distance for each pair of points.
using Distances = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;
// The number of points, the components, and whether they mix metrics.
using Input = std::tuple<std::size_t, std::vector<std::pair<Linkage, Distances>>, bool>;

// Checks the sizes. The example reads the arrays of distances in place.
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
  Interrupts interrupts = python_interrupts(check);
  return link(as_example(input), weights, with_heights, interrupts);
}

std::span<const Pair> first_merges(const Dendrogram& tree, std::size_t count) {
  if (count > tree.merges.size()) throw std::invalid_argument("there are not so many merges");
  return std::span(tree.merges).first(count);
}

PartialTies fill_map(const Input& input, const Mix& mix, const Scoring& scoring, CostMap& map,
                     const std::optional<Ratio>& cap, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  return *map_loss(as_example(input), mix, scoring, map, interrupts, {.cap = cap});
}

void fill_list(const Input& input, const Mix& mix, const Scoring& scoring, CellList& cells,
               nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  run_execution_tree(as_example(input), mix, scoring, cells, interrupts);
}

// Writes the loss of each row of `settings` into `losses`, in floats. A row has a weight for each
// component, and then a threshold.
void fill_losses(const Input& input, const Scoring& scoring,
                 const nb::ndarray<const double, nb::ndim<2>, nb::c_contig>& settings,
                 const nb::ndarray<double, nb::ndim<1>, nb::c_contig>& losses, nb::handle check) {
  const Example example = as_example(input);
  if (settings.shape(0) != losses.size() || settings.shape(1) != example.components.size() + 1) {
    throw std::invalid_argument("the settings do not fit the example and the losses");
  }
  Interrupts interrupts = python_interrupts(check);
  rough_losses(example, scoring, {settings.data(), settings.size()}, {losses.data(), losses.size()},
               interrupts);
}

// The loss after each number of merges, from none to all.
std::vector<Ratio> losses_of(const Dendrogram& tree, const Scoring& scoring, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  Loss loss(scoring);
  std::vector<Ratio> losses;
  for (std::size_t count = 0; count <= tree.merges.size(); ++count) {
    interrupts.poll();
    losses.push_back(loss.of_merges(first_merges(tree, count)));
  }
  return losses;
}

// An example with its mix, its labels, the unit of each component's distances, and its pool. A
// pool is a group of examples whose counts of errors are added up.
using BlockInput = std::tuple<Input, Mix, std::vector<int>, std::vector<double>, int>;
// The fields of a `PooledLoss::Pool`: its weight, labelled points, true pairs, and true pairs
// between blocks.
using PoolInput = std::tuple<Integer, std::int64_t, std::int64_t, std::int64_t>;
// An example's map, and its pool.
using MapInput = std::pair<std::shared_ptr<const CostMap>, int>;

// The search over thresholds that splits the records into small parts, and needs no whole map.
void bind_parts(nb::module_& module) {
  // The graph reads the arrays of distances in place.
  nb::class_<PairGraph>(module, "PairGraph")
      .def(
          "__init__",
          [](PairGraph* self, const std::vector<BlockInput>& given, const Mix& mix) {
            std::vector<PairGraph::Block> blocks;
            for (const auto& [input, own_mix, labels, units, pool] : given) {
              blocks.push_back({as_example(input), own_mix, labels, units, pool});
            }
            nb::gil_scoped_release released;
            new (self) PairGraph(std::move(blocks), mix);
          },
          nb::keep_alive<1, 2>());

  nb::class_<PooledLoss>(module, "PooledLoss")
      .def("__init__", [](PooledLoss* self, LossKind kind, const std::vector<PoolInput>& given) {
        std::vector<PooledLoss::Pool> pools;
        for (const auto& [weight, points, pairs, across] : given) {
          pools.push_back({weight, points, pairs, across});
        }
        new (self) PooledLoss(kind, std::move(pools));
      });

  using Search = BranchAndBound<PartObjective>;
  bind_cell_search<PartObjective>(module, "PartSearch")
      .def(
          "__init__",
          [](Search* self, const Polytope& space, const PooledLoss& pools,
             std::shared_ptr<const PairGraph> graph, const std::vector<MapInput>& maps,
             double gap) {
            new (self)
                Search(PartObjective(space, pools, std::move(graph), maps), gap, kMaxQueuedBytes);
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace

void bind_family(nb::module_& module) {
  module.attr("GRID_BITS") = kGridBits;
  module.attr("MISSED_BITS") = Errors::kMissedBits;
  module.attr("MAX_POINTS") = kMaxPoints;
  module.attr("MAX_COMPONENTS") = kMaxComponents;
  module.attr("MAX_PRUNING_LABELS") = kMaxPruningLabels;

  nb::enum_<Linkage>(module, "Linkage")
      .value("single", Linkage::single)
      .value("complete", Linkage::complete)
      .value("average", Linkage::average)
      .value("median_low", Linkage::median_low)
      .value("ward", Linkage::ward)
      .value("centroid", Linkage::centroid);

  nb::enum_<Cut>(module, "Cut")
      .value("best", Cut::best)
      .value("count", Cut::count)
      .value("threshold", Cut::threshold);

  nb::enum_<LossKind>(module, "Loss")
      .value("hamming", LossKind::hamming)
      .value("ari", LossKind::ari)
      .value("pair_f1", LossKind::pair_f1)
      .value("pooled_pair_f1", LossKind::pooled_pair_f1);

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
      .def("losses", &losses_of, WithoutGil())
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
  module.def("map_loss", &fill_map, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), WithoutGil());
  module.def("rough_losses", &fill_losses, WithoutGil());
  module.def("run_execution_tree", &fill_list, WithoutGil());
  module.def("is_reducible", [](const std::vector<Linkage>& linkages) {
    std::vector<Component> components;
    for (const Linkage linkage : linkages) components.push_back({linkage, {}});
    return is_reducible(components);
  });
  bind_parts(module);
}

}  // namespace exactune::clustering

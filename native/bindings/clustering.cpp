// Python bindings for hierarchical clustering, which `_native.pyi` declares. A component is one of
// the linkages or metrics that are mixed, and a map holds an example's loss on each cell.
#include <nanobind/ndarray.h>

#include "bindings/branch_and_bound.hpp"
#include "clustering/blocks.hpp"
#include "clustering/execution_tree.hpp"
#include "clustering/float_run.hpp"
#include "clustering/loss_map.hpp"
#include "clustering/loss_steps.hpp"
#include "clustering/neighbours.hpp"
#include "clustering/part_objective.hpp"

namespace exactune::clustering {
namespace {

template <class Value>
using Vector = nb::ndarray<const Value, nb::ndim<1>, nb::c_contig>;

template <class Value>
std::span<const Value> as_span(const Vector<Value>& array) {
  return {array.data(), array.size()};
}

// The fields of a `GivenExample`, with `starts` and `partners` only if pairs are listed.
using GivenInput = std::tuple<int, std::vector<std::tuple<Linkage, Vector<double>, double, double>>,
                              bool, std::optional<std::pair<Vector<int>, Vector<int>>>>;

// Checks the sizes. The example reads the arrays in place.
GivenExample as_given(const GivenInput& input) {
  const auto& [points, components, mixes_metrics, listed] = input;
  GivenExample given{points, {}, mixes_metrics, {}, {}};
  std::int64_t pairs = pairs_among(points);
  bool is_sound = points > 0 && components.size() <= kMaxComponents;
  if (listed) {
    const auto starts = given.starts = as_span(listed->first);
    const auto partners = given.partners = as_span(listed->second);
    pairs = std::ssize(partners);
    is_sound = is_sound && pairs <= kMaxListedPairs && std::ssize(starts) == points + 1 &&
               starts.front() == 0 && starts.back() == pairs && std::ranges::is_sorted(starts);
    for (int point = 0; is_sound && point < points; ++point) {
      for (int pair = starts[point], last = point; pair < starts[point + 1]; ++pair) {
        is_sound &= std::exchange(last, partners[pair]) < partners[pair] && last < points;
      }
    }
  }
  for (const auto& [linkage, distances, missing, least_reach] : components) {
    is_sound &= std::cmp_equal(distances.size(), pairs);
    given.components.push_back({linkage, as_span(distances), missing, least_reach});
  }
  if (!is_sound) throw std::invalid_argument("the distances do not fit the number of points");
  return given;
}

// The example, and for each component its shift, its greatest whole distance and their sum.
auto round_example(const GivenInput& input) {
  std::vector<int> shifts;
  Example example = rounded(as_given(input), shifts);
  std::vector<std::tuple<int, std::int64_t, Integer>> grids;
  for (const auto& [linkage, distances] : example.components) {
    std::int64_t largest = 0;
    Int128 sum = 0;
    for (const std::int64_t distance : distances) {
      largest = std::max(largest, distance);
      sum += distance;
    }
    // The missing distance has been counted once.
    const std::int64_t others = pairs_among(example.points) - std::ssize(distances);
    if (others > 0) sum += Int128{others} * distances.back();
    grids.emplace_back(shifts[grids.size()], largest, sum);
  }
  return std::pair(std::move(example), std::move(grids));
}

Dendrogram run(const Example& example, const Row& weights, const std::optional<Ratio>& highest,
               int clusters, bool with_heights, nb::handle check) {
  if (weights.size() != example.components.size() || clusters < 1) {
    throw std::invalid_argument("the weights or the number of clusters do not fit the example");
  }
  Interrupts interrupts = python_interrupts(check);
  return link(example, weights, {highest, clusters, with_heights}, interrupts);
}

Dendrogram run_in_floats(const Example& example, const std::vector<double>& weights, int clusters,
                         nb::handle check) {
  if (weights.size() != example.components.size() || clusters < 1) {
    throw std::invalid_argument("the weights or the number of clusters do not fit the example");
  }
  Interrupts interrupts = python_interrupts(check);
  return link_in_floats(as_table(example), weights, clusters, interrupts);
}

// The merges of a whole tree that a run with this stop would have made.
Dendrogram cut_tree(const Dendrogram& tree, const std::optional<Ratio>& highest, int clusters) {
  Dendrogram cut{tree.points};
  for (const Ratio& height : tree.heights) {
    if (tree.points - std::ssize(cut.merges) <= clusters || Stop{highest}.is_below(height)) break;
    cut.merges.push_back(tree.merges[cut.merges.size()]);
  }
  return cut;
}

std::vector<int> run_blocks(const GivenInput& input, const Vector<int>& blocks, nb::handle weigh,
                            nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  const auto ask = [&](const std::vector<int>& shifts, int points) {
    nb::gil_scoped_acquire gil;
    return nb::cast<std::pair<Row, Ratio>>(weigh(shifts, points));
  };
  return cluster_blocks(as_given(input), as_span(blocks), ask, interrupts);
}

PartialTies fill_map(const Example& example, const Mix& mix, const Scoring& scoring, CostMap& map,
                     const std::optional<Ratio>& cap, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  return *map_loss(as_table(example), mix, scoring, map, interrupts, {.cap = cap});
}

void fill_list(const Example& example, const Mix& mix, const Scoring& scoring, CellList& cells,
               nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  run_execution_tree(as_table(example), mix, scoring, cells, interrupts);
}

// Each threshold at which a new loss starts, times `unit`, with that loss.
auto exact_steps(const Dendrogram& tree, const Scoring& scoring, const Ratio& unit,
                 nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  const Loss loss(scoring);
  std::vector<std::pair<Ratio, Ratio>> steps;
  for (const auto& [height, errors] : loss_steps(tree, scoring, interrupts)) {
    steps.emplace_back(
        Ratio{height.numerator * unit.numerator, height.denominator * unit.denominator},
        loss.of_errors(errors));
  }
  return steps;
}

// The steps of all the examples, as an array with a row for each, and how many each example has.
auto rough_steps(const std::vector<const RoughExample*>& examples,
                 const std::vector<double>& weights, double highest, nb::handle check) {
  std::vector<std::array<double, 3>> steps;
  std::vector<std::size_t> counts;
  {
    nb::gil_scoped_release released;
    Interrupts interrupts = python_interrupts(check);
    for (const RoughExample* each : examples) {
      if (weights.size() != each->factors.size()) throw std::invalid_argument("wrong weights");
      const std::size_t before = steps.size();
      each->add_steps(weights, highest, steps, interrupts);
      counts.push_back(steps.size() - before);
    }
  }
  // With no owner, the cast makes a copy.
  return std::pair(nb::ndarray<nb::numpy, double>(steps.data(), {steps.size(), 3}).cast(), counts);
}

// An example with its mix, its labels, the unit of each component's distances, and its pool. A
// pool is a group of examples whose counts of errors are added up.
using BlockInput = std::tuple<Example, Mix, std::vector<int>, std::vector<double>, int>;
// The fields of a `PooledLoss::Pool`: its weight, labelled points, true pairs, and true pairs
// between blocks.
using PoolInput = std::tuple<Integer, std::int64_t, std::int64_t, std::int64_t>;
// An example's map, and its pool.
using MapInput = std::pair<std::shared_ptr<const CostMap>, int>;

// The search over thresholds that splits the records into small parts, and needs no whole map.
void bind_parts(nb::module_& module) {
  nb::class_<PairGraph>(module, "PairGraph")
      .def("__init__", [](PairGraph* self, const std::vector<BlockInput>& given, const Mix& mix) {
        nb::gil_scoped_release released;
        std::vector<PairGraph::Block> blocks;
        for (const auto& [example, own_mix, labels, units, pool] : given) {
          blocks.push_back({as_table(example), own_mix, labels, units, pool});
        }
        new (self) PairGraph(std::move(blocks), mix);
      });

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
  module.attr("MAX_POINTS") = kMaxPoints;
  module.attr("MAX_LISTED_PAIRS") = kMaxListedPairs;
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

  nb::exception<TooManyPoints>(module, "TooManyPointsError");
  nb::class_<Example>(module, "RoundedExample")
      .def("only", [](const Example& self, const std::vector<bool>& used) {
        return with_components(self, [&](auto j) { return used.at(j); });
      });
  nb::class_<RoughExample>(module, "RoughExample")
      .def(nb::init<Example, Scoring, std::vector<double>, std::int64_t>());

  nb::class_<Dendrogram>(module, "Dendrogram")
      .def("merges",
           [](const Dendrogram& self) {
             std::vector<std::pair<int, int>> merges;
             for (const auto [a, b] : self.merges) merges.emplace_back(a, b);
             return merges;
           })
      .def_ro("heights", &Dendrogram::heights)
      .def("clusters", &Dendrogram::clusters)
      .def("cut", &cut_tree, nb::arg().none(), nb::arg())
      .def("loss_steps", &exact_steps, WithoutGil())
      .def(
          "loss",
          [](const Dendrogram& self, const Scoring& scoring) {
            return Loss(scoring).of_merges(self.merges);
          },
          WithoutGil());

  module.def("missed_bits", &Errors::missed_bits);
  module.def("can_be_sparse", &can_be_sparse);
  module.def("round_example", &round_example, WithoutGil());
  module.def("link", &run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
             WithoutGil());
  module.def("link_in_floats", &run_in_floats, WithoutGil());
  module.def("cluster_blocks", &run_blocks, WithoutGil());
  module.def("map_loss", &fill_map, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), WithoutGil());
  module.def("rough_steps", &rough_steps);
  module.def("run_execution_tree", &fill_list, WithoutGil());
  module.def("is_reducible", [](const std::vector<Linkage>& linkages) {
    std::vector<Component> components;
    for (const Linkage linkage : linkages) components.push_back({linkage, {}});
    return is_reducible(components);
  });
  bind_parts(module);
}

}  // namespace exactune::clustering

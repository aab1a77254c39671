// Python bindings for maps, which hold an example's cost on each cell, and for the search over
// their weighted sum. `_native.pyi` declares them.
#include <nanobind/ndarray.h>
#include <nanobind/stl/variant.h>

#include "bindings/branch_and_bound.hpp"
#include "search/cost_map.hpp"
#include "search/envelope_method.hpp"
#include "search/float_maps.hpp"
#include "search/map_objective.hpp"

namespace exactune {
namespace {

using Counts = nb::ndarray<const std::int64_t, nb::ndim<2>, nb::c_contig>;

// For each row of `counts`, the leaf that holds the point whose coordinate i is counts[i] * steps[i
// + 1] / steps[0], or -1 if the point lies on a cut.
std::vector<int> locate_multiples(const CostMap& map, Counts counts, const Row& steps,
                                  nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  std::vector<int> leaves;
  Row point = steps;
  for (std::size_t row = 0; row < counts.shape(0); ++row) {
    interrupts.poll();
    for (std::size_t i = 1; i < point.size(); ++i) point[i] = steps[i] * counts(row, i - 1);
    const CostMap::Location location = map.locate(point);
    leaves.push_back(location.on_a_cut ? -1 : location.leaf);
  }
  return leaves;
}

using FloatPoints = nb::ndarray<const double, nb::ndim<2>, nb::c_contig>;

std::vector<FloatPoint> as_points(const FloatPoints& table) {
  std::vector<FloatPoint> points(table.shape(0));
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (std::size_t i = 0; i < table.shape(1); ++i) points[row].x.at(i) = table(row, i);
  }
  return points;
}

// The cell of each row of the table, as the bytes of an array of ints.
template <class Cells>
nb::bytes locate_floats(const Cells& cells, FloatPoints table) {
  std::vector<int> leaves;
  {
    nb::gil_scoped_release released;
    leaves = locate_roughly(cells, as_points(table));
  }
  return nb::bytes(leaves.data(), leaves.size() * sizeof(int));
}

// The map's tree as plain data, in preorder with the negative side first: a cut gives its form, and
// a leaf its cost.
std::vector<std::variant<Integer, Row>> outline(const CostMap& map) {
  std::vector<std::variant<Integer, Row>> steps;
  for (std::vector<int> pending{CostMap::kRoot}; !pending.empty();) {
    const CostMap::Node& node = map[pending.back()];
    pending.pop_back();
    if (node.is_leaf()) {
      steps.emplace_back(node.least);
    } else {
      steps.emplace_back(node.plane->form());
      pending.insert(pending.end(), {node.first_child + 1, node.first_child});
    }
  }
  return steps;
}

// The fields of each `MapSum::Term`: the map, its weight and its fraction bits.
using Terms = std::vector<std::tuple<std::shared_ptr<const CostMap>, Ratio, int>>;

void bind_sums(nb::module_& module) {
  nb::class_<MapSum>(module, "MapSum")
      .def("__init__",
           [](MapSum* self, const Terms& given) {
             std::vector<MapSum::Term> terms;
             for (const auto& [map, weight, bits] : given) terms.push_back({map, weight, bits});
             new (self) MapSum(std::move(terms));
           })
      .def(
          "overlay",
          [](const MapSum& self, int max_cells, nb::handle check) {
            Interrupts interrupts = python_interrupts(check);
            return self.overlay(max_cells, interrupts);
          },
          WithoutGil());

  using Search = BranchAndBound<MapObjective>;
  bind_cell_search<MapObjective>(module, "MapSearch")
      .def(
          "__init__",
          [](Search* self, MapSum sum, double gap, std::size_t max_bytes) {
            new (self) Search(MapObjective(std::move(sum)), gap, max_bytes);
          },
          nb::arg("sum"), nb::arg("gap"), nb::arg("max_bytes") = kMaxQueuedBytes);
}

}  // namespace

void bind_search(nb::module_& module) {
  nb::exception<TooManyCells>(module, "TooManyCellsError");

  module.def("locate_floats", &locate_floats<CostMap>)
      .def("locate_floats", &locate_floats<SolutionCells>)
      .def("locate_floats", &locate_floats<CellList>);
  module.def("unrounded", &unrounded);

  nb::class_<CostMap>(module, "CostMap")
      .def(nb::init<Polytope, bool, int>(), nb::arg("space"), nb::arg("collapse"),
           nb::arg("max_cells"))
      .def_prop_ro("least", [](const CostMap& self) { return self[CostMap::kRoot].least; })
      .def("split", [](CostMap& self, int node,
                       Row form) { return self.split(node, std::make_shared<Hyperplane>(form)); })
      .def("finish", &CostMap::finish)
      .def_prop_ro("cells_found", &CostMap::cells_found)
      .def("outline", &outline)
      .def("leaves", &CostMap::leaves)
      .def("cost", [](const CostMap& self, int leaf) { return self[leaf].least; })
      .def("cell", &CostMap::cell)
      .def("locate", [](const CostMap& self, const Row& point) { return self.locate(point).leaf; })
      .def("locate_multiples", &locate_multiples, WithoutGil());

  nb::class_<SolutionCells>(module, "SolutionCells")
      .def("leaves", [](const SolutionCells& self) { return self.envelope.pieces_with_volume(); })
      .def("cost", [](const SolutionCells& self, int piece) { return self.costs.at(piece); })
      .def("cell", [](const SolutionCells& self, int piece) { return self.envelope.cell(piece); })
      .def("locate",
           [](const SolutionCells& self, const Row& point) { return self.envelope.locate(point); })
      .def(
          "fill_map",
          [](const SolutionCells& self, CostMap& map, nb::handle check) {
            Interrupts interrupts = python_interrupts(check);
            fill_map(self, map, interrupts);
          },
          WithoutGil());

  bind_sums(module);
}

}  // namespace exactune

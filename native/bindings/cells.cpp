// Python bindings for cells that are given by inequalities: arrangements of hyperplanes, and the
// paper's lists of cells. `_native.pyi` declares them.
#include "bindings/bindings.hpp"
#include "geometry/arrangement.hpp"
#include "geometry/clarkson.hpp"
#include "geometry/seidel.hpp"
#include "search/execution_dag.hpp"

namespace exactune {
namespace {

// A point with few digits at which all the forms are positive, if there is one.
std::optional<Row> inside(std::vector<Row> forms, int dimension) {
  const Planes region = as_planes(std::move(forms));
  const std::optional<SymbolicPoint> point = find_inside(region, dimension);
  return point ? std::optional(point->within(region)) : std::nullopt;
}

// The indices of the forms that are not redundant. No form may be zero everywhere.
std::vector<int> facet_indices(std::vector<Row> forms, const Row& point, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  std::vector<int> indices;
  for (const Facet& facet : find_facets(as_planes(std::move(forms)), point, interrupts)) {
    indices.push_back(facet.index);
  }
  return indices;
}

// The cells of a walk, which stay in C++ until Python asks for one.
struct WalkedArrangement {
  std::vector<WalkedCell> cells;

  std::vector<Row> facets(int cell) const {
    std::vector<Row> forms;
    for (const SharedPlane& plane : cells.at(cell).facets) forms.push_back(plane->form());
    return forms;
  }
};

WalkedArrangement walk_arrangement(const std::vector<Row>& forms, std::vector<Row> walls,
                                   const Row& start, int max_cells, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  ParallelClasses classes(forms);
  return {walk(classes, as_planes(std::move(walls)), start, max_cells, interrupts)};
}

CutCells cut_cells(const Polytope& space, std::vector<Row> forms, int max_cells, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  return {space, std::move(forms), max_cells, interrupts};
}

// Fills the list from a Python routine that returns the inequalities of a point's cell. The routine
// needs the GIL, so the call keeps it.
void add_by_probing(CellList& cells, nb::handle routine, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  Probing probing([&](const Row& point) { return nb::cast<std::vector<Row>>(routine(point)); },
                  cells.walls());
  cells.add_by_walk(probing, interrupts);
}

void add_sum(CellList& cells, const std::vector<const CellList*>& lists, const Row& weights,
             nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  cells.add_sum(lists, weights, interrupts);
}

// Fills the list from a dynamic program. Each subproblem is a list of the fields of its `Term`s.
void add_by_dag(CellList& cells,
                const std::vector<std::vector<std::tuple<int, Row, Integer>>>& subproblems,
                const Integer& cost_per_tie, nb::handle check) {
  Recurrence recurrence;
  for (const auto& terms : subproblems) {
    std::vector<Term>& own = recurrence.emplace_back();
    for (const auto& [source, form, tie] : terms) own.push_back({source, form, tie});
  }
  Interrupts interrupts = python_interrupts(check);
  run_execution_dag(recurrence, cost_per_tie, cells, interrupts);
}

}  // namespace

void bind_cells(nb::module_& module) {
  module.def("find_inside", &inside, WithoutGil());
  module.def("find_facets", &facet_indices, WithoutGil());
  module.def("cut_cells", &cut_cells, WithoutGil());
  module.def("walk_arrangement", &walk_arrangement, WithoutGil());

  nb::class_<CutCells>(module, "CutCells")
      .def("__len__", &CutCells::size)
      .def("bounds", &CutCells::bounds);

  nb::class_<WalkedArrangement>(module, "WalkedArrangement")
      .def("__len__", [](const WalkedArrangement& self) { return self.cells.size(); })
      .def("facets", &WalkedArrangement::facets)
      .def("neighbours",
           [](const WalkedArrangement& self, int cell) { return self.cells.at(cell).neighbours; });

  nb::class_<CellList>(module, "CellList")
      .def(nb::init<Polytope, int>())
      .def("add_region",
           [](CellList& self, std::vector<Row> forms, Integer cost) {
             self.add_region(as_planes(std::move(forms)), std::move(cost));
           })
      .def("add_by_probing", &add_by_probing)
      .def("add_sum", &add_sum, WithoutGil())
      .def("add_by_dag", &add_by_dag, WithoutGil())
      .def("leaves",
           [](const CellList& self) {
             std::vector<int> all(self.size());
             std::iota(all.begin(), all.end(), 0);
             return all;
           })
      .def("cost", &CellList::cost)
      .def("cell", &CellList::polytope)
      .def("locate", &CellList::locate)
      .def(
          "adjacency",
          [](const CellList& self, nb::handle check) {
            Interrupts interrupts = python_interrupts(check);
            return self.adjacency(interrupts);
          },
          WithoutGil());
}

}  // namespace exactune

// Python bindings for sequence alignment, which `_native.pyi` declares. A `Task` is one pair of
// sequences, and `check` is a Python function that raises to stop a long call. `forms` has the cost
// of each kind of step as an affine form in the parameters, and `lanes` is the width of the SIMD
// vectors in 64-bit words.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include "alignment/cost_lines.hpp"
#include "alignment/plain_run.hpp"
#include "alignment/solver.hpp"
#include "alignment/sweep.hpp"
#include "bindings/bindings.hpp"

namespace exactune::alignment {
namespace {

Alignment run(const Task& task, const Row& costs, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  return align(task, costs, interrupts);
}

int count_recovered(const Task& task, const Row& costs, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  return recovered(task, costs, interrupts);
}

// The cost of the solver's answer at each point. The solver takes the points in batches, one per
// SIMD lane.
Row costs_at(const Task& task, std::vector<Row> forms, const std::vector<Row>& points, int lanes,
             nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  Solver solver(task, std::move(forms), /*with_slopes=*/false, lanes);
  Row costs;
  for (std::span<const Row> rest = points; !rest.empty();) {
    const auto batch = rest.first(std::min<std::size_t>(solver.batch_size(), rest.size()));
    for (auto& solution : solver.solve(batch, interrupts))
      costs.push_back(std::move(solution.cost));
    rest = rest.subspan(batch.size());
  }
  return costs;
}

// An optimal alignment at the point: its objective as a form in the parameters, and its cost.
std::pair<Row, Integer> solve_at(const Task& task, std::vector<Row> forms, const Row& point,
                                 nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  Solver solver(task, std::move(forms), /*with_slopes=*/true, lane_counts().front());
  auto [form, cost] = solver.solve({&point, 1}, interrupts).front();
  return {form, cost};
}

SolutionCells cells(const Task& task, std::vector<Row> forms, const Polytope& space, int max_cells,
                    double most_neighbours, int lanes, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  Solver solver(task, std::move(forms), /*with_slopes=*/true, lanes, most_neighbours);
  return find_cells(solver, space, max_cells, interrupts);
}

using Counts = nb::ndarray<const std::int64_t, nb::ndim<2>, nb::c_contig>;
using Lengths = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;

void make_lines(CostLines* lines, Counts firsts, std::vector<std::int64_t> stride,
                Lengths lengths) {
  new (lines) CostLines({firsts.data(), firsts.data() + firsts.size()}, std::move(stride),
                        {lengths.data(), lengths.data() + lengths.size()});
}

// A NumPy array with a copy of the numbers.
auto as_array(std::vector<std::int64_t>& numbers) {
  return nb::ndarray<nb::numpy, std::int64_t, nb::ndim<1>>(numbers.data(), {numbers.size()}).cast();
}

// The task's loss at every point of the lines, run-length encoded: the number of each run's first
// point, and its loss. The counts of settings and of cells swept follow.
auto runs(const Task& task, const CostLines& lines, int lanes, nb::handle check) {
  Runs found = [&] {
    nb::gil_scoped_release without_gil;
    Interrupts interrupts = python_interrupts(check);
    return runs_on_lines(task, lines, lanes, interrupts);
  }();
  return nb::make_tuple(as_array(found.starts), as_array(found.costs), found.settings_swept,
                        found.cells_swept);
}

}  // namespace

void bind_family(nb::module_& module) {
  module.attr("FIRST_SUBSTITUTION") = static_cast<int>(kFirstSubstitution);
  module.def("lane_counts", &lane_counts);

  nb::class_<Alignment>(module, "Alignment")
      .def_ro("start_a", &Alignment::start_a)
      .def_ro("start_b", &Alignment::start_b)
      .def_ro("columns", &Alignment::columns);

  nb::enum_<Mode>(module, "AlignmentMode")
      .value("GLOBAL", Mode::kGlobal)
      .value("LOCAL", Mode::kLocal)
      .value("GLOCAL", Mode::kGlocal);

  nb::class_<CostLines>(module, "CostLines").def("__init__", &make_lines);

  nb::class_<Task>(module, "AlignmentTask")
      .def(nb::init<std::vector<std::uint8_t>, std::vector<std::uint8_t>, std::vector<int>,
                    std::vector<std::vector<std::uint16_t>>, Mode, bool, bool>(),
           nb::arg("a"), nb::arg("b"), nb::arg("partners"), nb::arg("substitutions"),
           nb::arg("mode"), nb::arg("has_two_pieces"), nb::arg("ties_help"))
      .def("align", &run, WithoutGil())
      .def("recovered", &count_recovered, WithoutGil())
      .def("costs_at", &costs_at, WithoutGil())
      .def("runs_on_lines", &runs)
      .def("solve_at", &solve_at, WithoutGil())
      .def("cells", &cells, WithoutGil());
}

}  // namespace exactune::alignment

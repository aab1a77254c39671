// The Python bindings that the branch-and-bound searches of all objectives share.
#pragma once

#include <optional>

#include "bindings/bindings.hpp"
#include "search/branch_and_bound.hpp"

namespace exactune {

// By default, a search goes depth first once its waiting nodes take this much memory, 256 MiB.
inline constexpr std::size_t kMaxQueuedBytes = std::size_t{1} << 28;

// The Python class of the search for one objective, as `_native._BranchAndBound` describes it.
// The caller adds the constructor.
template <class Objective>
nb::class_<BranchAndBound<Objective>> bind_branch_and_bound(nb::module_& module, const char* name) {
  using Search = BranchAndBound<Objective>;
  nb::class_<Search> type(module, name);
  type.def(
      "run",
      [](Search& self, int threads, nb::handle check, std::size_t work) {
        Interrupts interrupts = python_interrupts(check);
        return self.run(threads, interrupts, work);
      },
      nb::arg("threads"), nb::arg("check"), nb::arg("work") = Search::kAllWork, WithoutGil());
  type.def("set_cutoff", &Search::set_cutoff);
  type.def_prop_ro("has_started", &Search::has_started);
  type.def_prop_ro("work", &Search::work);
  return type;
}

// The Python class of the search for an objective whose answers are cells, as `_native._CellSearch`
// describes it. Beyond what `BranchAndBound` needs, the objective has these members:
//
//   exact_merit(a)           `merit` without rounding
//   exact_merit_bound(n)     `merit_bound` without rounding
//   merit_unit()             the exact merit that is 1 in floats
//   centre_of(a)             a point that has the answer's merit
//   cell_of(a, interrupts)   a whole cell around that point, which may take long to find
template <class Objective>
nb::class_<BranchAndBound<Objective>> bind_cell_search(nb::module_& module, const char* name) {
  using Search = BranchAndBound<Objective>;
  nb::class_<Search> type = bind_branch_and_bound<Objective>(module, name);
  type.def_prop_ro("incumbent", [](const Search& self) -> std::optional<Ratio> {
    if (!self.best()) return std::nullopt;
    return self.objective().exact_merit(*self.best());
  });
  type.def_prop_ro("bound", [](const Search& self) -> std::optional<Ratio> {
    if (!self.most_promising()) return std::nullopt;
    return self.objective().exact_merit_bound(*self.most_promising());
  });
  // The incumbent's merit, and a bound on every answer's. Unlike `bound`, this one covers the
  // incumbent too.
  type.def_prop_ro("in_floats", [](const Search& self) {
    std::optional<double> incumbent;
    if (self.best()) incumbent = self.objective().merit(*self.best());
    double bound = incumbent.value_or(-INFINITY);
    if (const auto* node = self.most_promising()) {
      bound = std::max(bound, self.objective().merit_bound(*node));
    }
    return std::pair(incumbent, bound);
  });
  type.def_prop_ro("merit_unit", [](const Search& self) { return self.objective().merit_unit(); });
  type.def_prop_ro("centre",
                   [](const Search& self) { return self.objective().centre_of(*self.best()); });
  type.def("cell", [](const Search& self, nb::handle check) {
    Interrupts interrupts = python_interrupts(check);
    nb::gil_scoped_release released;
    return self.objective().cell_of(*self.best(), interrupts);
  });
  return type;
}

}  // namespace exactune

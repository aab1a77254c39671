#pragma once

#include "bindings/bindings.hpp"
#include "search/branch_and_bound.hpp"

namespace exactune {

// The Python class of the search for one objective, with `run` and `set_rival`. The caller adds
// the constructor, and the best answer and the bound in the objective's own terms.
template <class Objective>
nb::class_<BranchAndBound<Objective>> bind_branch_and_bound(nb::module_& module, const char* name) {
  using Search = BranchAndBound<Objective>;
  nb::class_<Search> type(module, name);
  type.def(
      "run",
      [](Search& self, int threads, nb::handle check, std::size_t work) {
        Watch watch = python_watch(check);
        return self.run(threads, watch, work);
      },
      nb::arg("threads"), nb::arg("check"), nb::arg("work") = Search::kAllWork, WithoutGil());
  type.def("set_rival", &Search::set_rival);
  return type;
}

}  // namespace exactune

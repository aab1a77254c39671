// The Python bindings that all families for `UndecidedObjective` share.
#pragma once

#include <string>

#include "bindings/branch_and_bound.hpp"
#include "search/undecided_objective.hpp"

namespace exactune {

// Binds a family for `UndecidedObjective` as the class `name`, which `_native._Undecided`
// describes, and its search as `name` + "Search". The caller adds the family's constructor. Beyond
// what the objective needs, the family has `variables()`, which returns the number of its
// variables.
template <class Family>
nb::class_<Family> bind_undecided(nb::module_& module, const std::string& name) {
  using Objective = UndecidedObjective<Family>;
  using Search = BranchAndBound<Objective>;
  using Shared = std::shared_ptr<const Family>;
  const auto objective = [](Shared family, const Polytope& space, Variables variables) {
    const auto fits = [&](const Row& form) { return std::ssize(form) == space.dimension() + 1; };
    if (std::ssize(variables) != family->variables() || !std::ranges::all_of(variables, fits)) {
      throw std::invalid_argument("the variables do not fit the family and the space");
    }
    return Objective(std::move(family), space, std::move(variables));
  };

  bind_cell_search<Objective>(module, (name + "Search").c_str());

  nb::class_<Family> type(module, name.c_str());
  type.def("search",
           [objective](Shared self, const Polytope& space, Variables variables, double gap) {
             return new Search(objective(std::move(self), space, std::move(variables)), gap,
                               kMaxQueuedBytes);
           });
  type.def("fill_map",
           [objective](Shared self, CostMap& map, Variables variables, nb::handle check) {
             const Objective whole = objective(self, map.space(), std::move(variables));
             Interrupts interrupts = python_interrupts(check);
             nb::gil_scoped_release released;
             std::vector<Ratio> scores;
             for (const auto& score : whole.fill(map, interrupts)) {
               interrupts.poll();
               scores.push_back(self->exact(score));
             }
             return scores;
           });
  return type;
}

}  // namespace exactune

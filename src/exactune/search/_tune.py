"""The best parameters for the mean score."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exactune._numbers import Number, Setting
from exactune.geometry._frame import Frame
from exactune.geometry._lattice import Lattice, Step
from exactune.geometry._space import Constraint, Limits
from exactune.search._answer import Answer, rests_on_a_tie
from exactune.search._cell_search import search_cells
from exactune.search._family import Family
from exactune.search._lattice_search import LatticeSearch
from exactune.search._problem import Problem, checked_family
from exactune.search._result import Result
from exactune.search._runner import Runner


def tune(
    family: Family,
    examples: Iterable[Any],
    *,
    weights: Iterable[Number] | None = None,
    baseline: Mapping[str, Number] | None = None,
    limits: Limits | None = None,
    where: Sequence[Constraint] | None = None,
    step: Step | None = None,
    time_limit: Number | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Find the parameters with the best mean score on the examples, and prove that none is better.

    Args:
        weights: One per example.
        baseline: Your present setting, scored under the name "baseline".
        limits: `{name: (low, high)}` narrows a parameter. Equal ends fix it.
        where: Linear constraints, each `({name: coefficient}, "<=", bound)`; also ">=" and "==".
        step: Search only the multiples of this number, or of one number per name.
        time_limit: Stop after this many seconds, as Ctrl-C would, with an answer and a bound.
        n_jobs: The number of threads; every core by default.
        progress: Whether to show a bar; by default, on a terminal.
    """
    runner = Runner(n_jobs, progress, time_limit)
    frame = Frame(checked_family(family)._space._narrowed(limits, where))
    lattice = None if step is None else Lattice(frame, step)
    on_lattice = None if lattice is None else LatticeSearch(frame, lattice)
    mapped = on_lattice is None or on_lattice.uses_maps
    problem = Problem(family, examples, weights, runner, mapped=mapped)

    settings = baseline_settings(problem.family, baseline)
    costs = {name: problem.cost(setting) for name, setting in settings.items()}
    answer = search_cells(problem, frame) if on_lattice is None else on_lattice.run(problem)
    for name, setting in settings.items():
        is_searched = frame.space._contains(setting) and (lattice is None or lattice.holds(setting))
        if is_searched and costs[name] < answer.cost:
            # Only a tie lets a setting beat every open cell.
            tied = runner.status == "optimal" or rests_on_a_tie(
                problem, frame, setting, costs[name]
            )
            answer = Answer(setting, costs[name], min(costs[name], answer.bound), tied)
    return Result(
        exact_params=answer.setting,
        score=problem.score(answer.cost),
        bound=problem.score(answer.bound),
        status=runner.status,
        on_boundary=answer.on_boundary,
        space=frame.space,
        baselines=problem.baselines(settings, costs),
        family=problem.family,
    )


def baseline_settings(family: Family, own: Mapping[str, Number] | None) -> dict[str, Setting]:
    settings = family._baselines()
    if own is not None:
        settings["baseline"] = family._setting(own, "baseline")
    return settings

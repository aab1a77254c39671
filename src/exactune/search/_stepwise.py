"""Families whose score is constant on each cell, and is searched over the examples' maps."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from exactune._numbers import Setting
from exactune.geometry._checks import MAX_CELLS, never_stop
from exactune.geometry._frame import Frame
from exactune.geometry._lattice import Lattice
from exactune.geometry._space import Space
from exactune.search._affine import Affine
from exactune.search._answer import Answer, Unfinished, completed, rests_on_a_tie
from exactune.search._cell_search import search_cells, walk_cells
from exactune.search._family import Family, Request
from exactune.search._instance import Cells, Cost, Instance
from exactune.search._lattice_search import LatticeSearch
from exactune.search._map_study import MapStudy
from exactune.search._partition import Cell, Partition
from exactune.search._problem import Problem
from exactune.search._result import Baseline, Result, as_baselines
from exactune.search._study import Study


class StepwiseFamily(Family):
    # Whether it has the cells before the search begins, from a cache and workers of its own.
    _charts_first = False

    def _cache_content(self, example: Any) -> object:
        """All that the example's map depends on but the space, or None or `Uncacheable`."""
        return [type(self).__name__, self._settings(), self._content([example])]

    def _for_examples(self, examples: Sequence[Any]) -> StepwiseFamily:
        """This family, with whatever it leaves to the data decided."""
        return self

    @abstractmethod
    def _baselines(self) -> dict[str, Setting]:
        """The settings that people use without tuning. What they leave out is tuned."""

    @abstractmethod
    def _check(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Quickly refuse examples of the wrong kind or size, to be run or mapped on `threads`."""

    @abstractmethod
    def _prepare(self, example: Any, index: int, method: str = "auto") -> Instance:
        """Do the work on one example that no parameter affects."""

    def _search(self, problem: Problem, frame: Frame, request: Request) -> Answer | Unfinished:
        if request.method == "auto":
            return search_cells(problem, frame, request.gap)
        return walk_cells(problem, frame)

    def _cell_score(self, problem: Problem, cell: Cell, cost: int) -> Fraction | Affine | None:
        """`cost` is what the cell holds."""
        if not problem.has_score:
            return None
        if len(problem.instances) == 1:
            return problem.score(problem.instances[0].unrounded(cost))
        return problem.score(problem.cost(cell.point) if problem.slack else cost)

    def _searched_space(self, request: Request) -> Space:
        return self._space._narrowed(request.limits, request.where)

    def _run_baselines(
        self, problem: Problem, space: Space, own: Setting | None
    ) -> dict[str, tuple[Setting, Cost]]:
        """The family's and the user's, with their costs."""
        settings = problem.family._baselines()
        for name, setting in settings.items():
            if len(setting) < len(self._space.names):
                frame = Frame(replace(space._fixing(setting), _constraints=()))
                settings[name] = completed(
                    problem, search_cells(problem, frame, Fraction(0))
                ).setting
        if own is not None:
            settings["baseline"] = own
        return {name: (setting, problem.cost(setting)) for name, setting in settings.items()}

    def _evaluate(self, request: Request, setting: Setting) -> Fraction:
        problem = Problem(self, request, mapped=False)
        return problem.score(problem.cost(setting))

    def _score_baselines(self, request: Request) -> dict[str, Baseline]:
        space = self._searched_space(request := request.settled())
        problem = Problem(self, request, mapped=False)
        return as_baselines(problem.scored(self._run_baselines(problem, space, request.baseline)))

    def _partition(self, request: Request) -> Partition:
        frame = Frame(self._searched_space(request := request.settled()))
        problem = Problem(self, request, mapped=True, needs_score=False)
        first = problem.instances[0]
        cells: Cells
        check, is_alone = request.runner.check, len(problem.instances) == 1
        if is_alone and request.method != "walk":
            cells = first.cells(frame, check)
        elif request.method == "auto":
            cells = problem.map_examples(frame, {}, collapse=False).overlay(MAX_CELLS, check)
        else:
            cells = problem.walk_examples(frame)
        return Partition(
            frame,
            cells,
            lambda cell: self._cell_score(problem, cell, cells.cost(cell._leaf)),
            partial(first.outcome, check=never_stop) if problem.is_one_example else None,
            problem.family,
        )

    def _tune(self, request: Request) -> Result:
        frame = Frame(self._searched_space(request := request.settled()))
        lattice = None if request.step is None else Lattice(frame, request.step)
        on_lattice = None if lattice is None else LatticeSearch(frame, lattice)
        problem = Problem(self, request, mapped=on_lattice is None or on_lattice.uses_maps)
        solve = partial(self._solve, frame=frame, request=request, on_lattice=on_lattice)
        result = solve(problem)
        result._record.attach(MapStudy(problem, frame, request, solve))
        return result

    def _study(self, request: Request) -> Study:
        return self._tune(request)._record.get_study(self, None)

    def _solve(
        self, problem: Problem, frame: Frame, request: Request, on_lattice: LatticeSearch | None
    ) -> Result:
        runner, lattice = problem.runner, on_lattice.lattice if on_lattice else None
        baselines = self._run_baselines(problem, frame.space, request.baseline)
        searched = [
            (setting, cost)
            for setting, cost in baselines.values()
            if frame.space._contains(setting) and (not lattice or lattice.holds(setting))
        ]
        found = on_lattice.run(problem) if on_lattice else self._search(problem, frame, request)
        answer = completed(problem, found, [setting for setting, _ in searched])
        is_proved = runner.status == "optimal" and answer.bound == answer.cost
        for setting, cost in searched:
            if cost < answer.cost:
                # Only a tie lets a setting beat every open cell.
                answer = Answer(setting, cost, min(cost, answer.bound), is_proved or None)
        if (on_boundary := answer.on_boundary) is None:
            on_boundary = rests_on_a_tie(problem, frame, answer.setting, answer.cost)
        is_within_gap = runner.status == "optimal" and answer.bound != answer.cost
        return Result(
            exact_params=answer.setting,
            score=problem.score(answer.cost),
            bound=problem.score_bound(answer.bound),
            status="gap" if is_within_gap else runner.status,
            on_boundary=on_boundary,
            space=frame.space,
            _baselines=problem.scored(baselines),
            family=problem.family,
        )

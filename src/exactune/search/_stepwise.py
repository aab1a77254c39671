"""Families whose score is constant on each cell, and is searched over the examples' maps."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from exactune._numbers import Setting
from exactune.geometry._checks import MAX_CELLS, never_stop
from exactune.geometry._frame import Frame
from exactune.geometry._lattice import Lattice
from exactune.search._affine import Affine
from exactune.search._answer import Answer, rests_on_a_tie
from exactune.search._cell_search import search_cells, walk_cells
from exactune.search._family import Family, Request
from exactune.search._instance import Cells, Instance
from exactune.search._lattice_search import LatticeSearch
from exactune.search._partition import Partition
from exactune.search._problem import Problem
from exactune.search._result import Baseline, Result


class StepwiseFamily(Family):
    def _for_examples(self, examples: Sequence[Any]) -> StepwiseFamily:
        """This family, with whatever it leaves to the data decided."""
        return self

    @abstractmethod
    def _baselines(self) -> dict[str, Setting]:
        """The settings that people use without tuning."""

    @abstractmethod
    def _check(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Quickly refuse examples of the wrong kind or size, to be run or mapped on `threads`."""

    @abstractmethod
    def _prepare(self, example: Any, index: int, method: str = "auto") -> Instance:
        """Do the work on one example that no parameter affects."""

    def _search(self, problem: Problem, frame: Frame, request: Request) -> Answer:
        if request.method == "auto":
            return search_cells(problem, frame, request.gap)
        return walk_cells(problem, frame)

    def _cell_score(self, problem: Problem, frame: Frame, cost: int) -> Fraction | Affine | None:
        return problem.score(cost) if problem.has_score else None

    def _evaluate(self, request: Request, setting: Setting) -> Fraction:
        problem = Problem(self, request, mapped=False)
        return problem.score(problem.cost(setting))

    def _score_baselines(self, request: Request) -> dict[str, Baseline]:
        problem = Problem(self, request, mapped=False)
        return problem.scored(problem.baselines())

    def _partition(self, request: Request) -> Partition:
        frame = Frame(self._space._narrowed(request.limits, request.where))
        problem = Problem(self, request, mapped=True, needs_score=False)
        first = problem.instances[0]
        cells: Cells
        if len(problem.instances) == 1 and request.method != "walk":
            cells = first.cells(frame, never_stop)
        elif request.method == "auto":
            cells = problem.map_examples(frame, {}, collapse=False).overlay(MAX_CELLS, never_stop)
        else:
            cells = problem.walk_examples(frame)
        return Partition(
            frame,
            cells,
            lambda cell: self._cell_score(problem, frame, cells.cost(cell._leaf)),
            partial(first.outcome, check=never_stop) if problem.is_one_example else None,
        )

    def _tune(self, request: Request) -> Result:
        runner = request.runner
        frame = Frame(self._space._narrowed(request.limits, request.where))
        lattice = None if request.step is None else Lattice(frame, request.step)
        on_lattice = None if lattice is None else LatticeSearch(frame, lattice)
        problem = Problem(self, request, mapped=on_lattice is None or on_lattice.uses_maps)

        baselines = problem.baselines()
        answer = on_lattice.run(problem) if on_lattice else self._search(problem, frame, request)
        is_proved = runner.status == "optimal" and answer.bound == answer.cost
        for setting, cost in baselines.values():
            is_searched = frame.space._contains(setting) and (not lattice or lattice.holds(setting))
            if is_searched and cost < answer.cost:
                # Only a tie lets a setting beat every open cell.
                tied = is_proved or rests_on_a_tie(problem, frame, setting, cost)
                answer = Answer(setting, cost, min(cost, answer.bound), tied)
        is_within_gap = runner.status == "optimal" and answer.bound != answer.cost
        return Result(
            exact_params=answer.setting,
            score=problem.score(answer.cost),
            bound=problem.score_bound(answer.bound),
            status="gap" if is_within_gap else runner.status,
            on_boundary=answer.on_boundary,
            space=frame.space,
            baselines=problem.scored(baselines),
            family=problem.family,
        )

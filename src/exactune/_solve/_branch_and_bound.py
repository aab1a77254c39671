"""The solver that finds the best open cell by native branch-and-bound."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from exactune import _native
from exactune._numbers import Setting, as_float
from exactune._solve._effort import NATIVE_WORK, Standing
from exactune._solve._problem import Problem
from exactune._solve._requirements import UNMET_MERIT
from exactune._solve._solver import Progress, Solution, Solver, settings_in
from exactune.geometry.internal import as_point

# The best cell is worked out for at least this long, if the time limit is near.
_CELL_SECONDS = 0.25


class BranchAndBound(Solver):
    """Runs one of the native searches, which all have one interface and maximise a *merit*.

    A search gives exact merits, and floats in multiples of its `merit_unit`. Its `run` does some
    work, in units of `NATIVE_WORK`, and returns whether any nodes are left.
    """

    def __init__(
        self,
        problem: Problem,
        new_search: Callable[[float], "_native.CellSearch"],
        *,
        score_per_merit: Fraction | None = None,
        score_on: Callable[[_native.Polytope], Fraction] | None = None,
    ) -> None:
        """Take a function that makes the search for a gap, which may take long.

        By default the merit is minus the loss. `score_on` gives a cell's exact score, where the
        search rounds its merits.
        """
        self._problem, self._new_search, self._score_on = problem, new_search, score_on
        self._score_per_merit = score_per_merit or problem.loss(Fraction(-1))
        self._search: _native.CellSearch | None = None

    def run(self) -> None:
        with self._problem.runner.bar.shown("Searching"):
            self._problem.effort.pursue(partial(self._advance, self._start()))

    def _advance(self, search: "_native.CellSearch", work: float) -> Standing:
        problem, runner = self._problem, self._problem.runner
        runner.check()
        cutoff = self._set_cutoff(search)
        is_open = search.run(runner.threads, runner.check, round(work / NATIVE_WORK))
        incumbent, bound = search.in_floats
        best = cutoff if incumbent is None else max(cutoff, incumbent)
        goal = best + float(problem.gap) * abs(best) if best > -math.inf else best
        return Standing(not is_open, search.work * NATIVE_WORK, bound, goal)

    def ends_within(self, work: int) -> bool:
        """Search for about so many of the native units of work, and say whether that was enough."""
        runner = self._problem.runner
        return not self._start().run(runner.threads, runner.check, work)

    def progress(self) -> Progress:
        problem, search = self._problem, self._search
        ideal = as_float(problem.objective.ideal(problem))
        if search is None or not search.has_started:
            return Progress(ideal)
        unit = as_float(search.merit_unit * self._score_per_merit)
        incumbent, bound = search.in_floats
        bound = min(bound * unit, ideal) if unit > 0 else max(bound * unit, ideal)
        if incumbent is None or incumbent <= UNMET_MERIT:
            return Progress(bound)
        return Progress(bound, incumbent * unit)

    def solution(self) -> Solution:
        problem, search, runner = self._problem, self._search, self._problem.runner
        ideal, sign = problem.objective.ideal(problem), problem.algorithm.sign
        if search is None or not search.has_started:
            return Solution(ideal)
        # `waiting` is the best score that a node not yet ruled out may have.
        score, waiting = (
            None if merit is None or merit == UNMET_MERIT else merit * self._score_per_merit
            for merit in (search.incumbent, search.bound)
        )
        if score is not None and self._score_on:
            score = self._score_on(search.cell(runner.check))
        least = min((problem.loss(x) for x in (score, waiting) if x is not None), default=math.inf)
        bound = ideal if least < sign * ideal else sign * least
        if score is None or (
            problem.cutoff is not None and problem.loss(score - problem.cutoff) >= 0
        ):
            return Solution(bound)
        return Solution(bound, self._settings(search), (score, score), is_inside_a_cell=True)

    def _settings(self, search: "_native.CellSearch") -> Iterator[Setting]:
        """Yield settings in the best cell, which only gives shorter decimals than its centre has.

        The cell may take long to find, so it is left until it is needed, and left out after a stop.
        """
        reduced, runner, cell = self._problem.reduced, self._problem.runner, None
        if not runner.stop:
            with runner.overtime(runner.grace(_CELL_SECONDS)):
                cell = search.cell(runner.check)
        yield from (
            settings_in(reduced, cell) if cell else [reduced.setting(as_point(search.centre))]
        )

    def _start(self) -> "_native.CellSearch":
        self._problem.runner.check()
        self._search = search = self._new_search(float(self._problem.gap))
        self._set_cutoff(search)
        return search

    def _set_cutoff(self, search: "_native.CellSearch") -> float:
        """Tell the search the best merit that is known from elsewhere, and return it."""
        problem, incumbent = self._problem, self._problem.effort.incumbent
        known = [
            each for each in (problem.cutoff, incumbent and incumbent.score) if each is not None
        ]
        if not known:
            return -math.inf
        merit = as_float(min(known, key=problem.loss) / self._score_per_merit / search.merit_unit)
        search.set_cutoff(merit)
        return merit

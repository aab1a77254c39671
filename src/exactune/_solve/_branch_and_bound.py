"""The solver that finds the best open cell by native branch-and-bound."""

from collections.abc import Callable
from fractions import Fraction

from exactune import _native
from exactune._numbers import as_float
from exactune._solve._problem import Problem
from exactune._solve._solver import Progress, Solution, Solver
from exactune.geometry.internal import as_point, short_decimals

# After a stop, the best cell is worked out for this long.
_CELL_SECONDS = 0.25


class BranchAndBound(Solver):
    """Runs one of the native searches, which all have one shape and maximise a *merit*."""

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
        runner = self._problem.runner
        with runner.bar.shown("Searching"):
            self._start().run(runner.threads, runner.check)

    def ends_within(self, work: int) -> bool:
        """Search for about so much work, and say whether that was enough."""
        runner = self._problem.runner
        return not self._start().run(runner.threads, runner.check, work)

    def best_on_segment(self) -> tuple[Fraction, float]:
        """Search a domain that is a segment, and return the best share of the way and its loss."""
        (search := self._start()).run(1, self._problem.runner.check)
        assert search.incumbent is not None, "a finished search with no cutoff has an answer"
        (share,) = next(short_decimals(search.cell(self._problem.runner.check)))
        return share, as_float(self._problem.loss(search.incumbent * self._score_per_merit))

    def progress(self) -> Progress:
        problem, search = self._problem, self._search
        ideal = as_float(problem.objective.ideal(problem))
        if search is None or not search.has_started:
            return Progress(ideal)
        unit = as_float(search.merit_unit * self._score_per_merit)
        incumbent, bound = search.in_floats
        bound = min(bound * unit, ideal) if unit > 0 else max(bound * unit, ideal)
        return Progress(bound, None if incumbent is None else incumbent * unit)

    def solution(self) -> Solution:
        problem, search, runner = self._problem, self._search, self._problem.runner
        ideal, sign = problem.objective.ideal(problem), problem.algorithm.sign
        if search is None or not search.has_started:
            return Solution(ideal)
        score, waiting = (
            None if merit is None else merit * self._score_per_merit
            for merit in (search.incumbent, search.bound)
        )
        if score is not None and self._score_on:
            score = self._score_on(search.cell(runner.check))
        least = min(problem.loss(each) for each in (score, waiting) if each is not None)
        bound = ideal if least < sign * ideal else sign * least
        if score is None or (
            problem.cutoff is not None and problem.loss(score - problem.cutoff) >= 0
        ):
            return Solution(bound)
        with runner.overtime(max(0 if runner.stop else runner.seconds_left, _CELL_SECONDS)):
            return Solution.in_cell(problem.frame, search.cell(runner.check), score, bound)
        # The cell would only have given shorter decimals than this point has.
        setting = problem.frame.setting(as_point(search.centre))
        return Solution(bound, [setting], (score, score), is_inside_a_cell=True)

    def _start(self) -> "_native.CellSearch":
        problem = self._problem
        problem.runner.check()
        self._search = search = self._new_search(float(problem.gap))
        if problem.cutoff is not None:
            search.set_cutoff(as_float(problem.cutoff / self._score_per_merit / search.merit_unit))
        return search

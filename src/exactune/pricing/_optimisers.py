"""The solvers for prices: searches in stages, one price at a time, and the paper's vertices."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting
from exactune._solve import Problem, Progress, Scored, Solution, Solver
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._scope import Formulation
from exactune.pricing._search import BoxSearch, best_of

# For a search that was stopped before it had a bound. The work is shared among its parts.
_OVERTIME_SECONDS = 0.2
_OVERTIME_WORK = 30_000_000


class StagedSolver(Solver):
    """Runs one or more searches, each over a domain that holds those before it.

    Each stage starts from the best prices so far, and the last gives the bound.
    """

    def __init__(
        self, stages: Sequence[BoxSearch], start: Scored | None, *, is_hopeless: bool = False
    ) -> None:
        self._stages, self._is_hopeless, self._best = stages, is_hopeless, start
        self._running, self._last = stages[0], stages[-1]

    def run(self) -> None:
        with self._last.runner.bar.shown("Searching"):
            self.search()

    def search(self) -> None:
        """Do the work of `run`, without a progress bar."""
        for stage in self._stages:
            self._running, stage.start = stage, self._best
            stage.run()
            self._best = stage.incumbent
        is_real = self._last.formulation.domain.steps is None
        if self._best and is_real and self._last.bound <= self._best.score:
            self._best = _in_short_decimals(self._last, self._best)

    def progress(self) -> Progress:
        best = best_of(self._best, self._running.incumbent)
        return _progress(self._last.bound, best)._replace(is_hopeless=self._is_hopeless)

    def solution(self) -> Solution:
        """Return the best prices and a finite bound. If there is none yet, search for a moment."""
        last, problem = self._last, self._last.formulation.problem
        last.start = best_of(self._best, self._running.incumbent)
        with suppress(_native.TooManyCellsError):
            if last.bound == math.inf:
                last.find_a_bound(never_stop, 0)
                with problem.runner.overtime(_OVERTIME_SECONDS):
                    last.find_a_bound(problem.runner.check, _OVERTIME_WORK)
        best, bound = last.incumbent, last.bound
        if bound == math.inf or (best is None and problem.runner.stop == "limit"):
            raise LimitError("too many buyers are indifferent; use smaller markets or fewer items")
        if best is None and bound == -math.inf:
            raise _empty_domain(last.formulation)
        bound = max(bound, best.score) if best else bound
        if best and problem.objective.allows(problem, best.setting):
            # Short of the optimum, a tie at real prices may add to what the search saw.
            return Solution(bound, [best.setting], (best.score, bound))
        if best is None or problem.runner.stop:
            return Solution(bound)
        # The search of real prices includes the edge of each region, where a tie lost a buyer.
        raise InputError(
            "this min_share with these costs needs a step, such as step=0.01: a buyer who is "
            "served at a loss must not be indifferent, and real prices can always come closer "
            "to that"
        )


class SeparableSolver(Solver):
    """Finds each price by itself, where items are bought with no regard to each other."""

    def __init__(
        self, formulation: Formulation, parts: Sequence[Catalogue], start: Scored | None
    ) -> None:
        """Take a catalogue of one item for each of the first prices."""
        self._formulation, self._parts, self._start = formulation, parts, start
        self._prices: Setting = {}
        # By item: what it earns at its best price or, until that is known, at most.
        self._profits: list[Fraction] = []
        buyers = formulation.buyers
        for item, part in enumerate(parts):
            count = min(buyers.largest_example, part.supply[item]) if part.supply else 1
            margin = buyers.highest * buyers.unit - part.costs[item]
            self._profits.append(count * max(margin, Fraction(0)))

    def run(self) -> None:
        with self._formulation.problem.runner.bar.shown("Searching"):
            self.search()

    def search(self) -> Scored:
        """Do the work of `run` without a progress bar, and return the best prices."""
        whole, lowest = self._formulation, self._formulation.domain.lowest_prices
        for item, (name, part) in enumerate(zip(lowest, self._parts, strict=False)):
            whole.problem.runner.check()
            others = {other: price for other, price in lowest.items() if other != name}
            alone = replace(whole.narrowed(follows=others), catalogue=part, gap=Fraction(0))
            solver = StagedSolver([BoxSearch(alone)], None)
            solver.search()
            solution = solver.solution()
            (setting,) = solution.settings
            self._prices[name], self._profits[item] = setting[name], Fraction(solution.bound)
        return Scored(self._prices, self._bound)

    def progress(self) -> Progress:
        return _progress(self._bound, self._start)

    def solution(self) -> Solution:
        start, bound = self._start, self._bound
        if len(self._prices) == len(self._parts):
            return Solution.at(Scored(self._prices, bound))
        if start is None:
            return Solution(bound)
        # The prices that are done earn their most, so the whole earns no less than the start.
        return Solution(bound, [start.setting | self._prices], (start.score, bound))

    @property
    def _bound(self) -> Fraction:
        return sum(self._profits, Fraction(0))


class VertexSolver(Solver):
    """Tries the vertices of all cells, as the paper does.

    That gives no bound before the end. So after a stop, the solution is that of the solver which
    `fallback` makes from the best prices so far.
    """

    def __init__(
        self,
        problem: Problem,
        vertices: Iterable[Setting],
        start: Scored | None,
        fallback: Callable[[Scored | None], Solver],
    ) -> None:
        self._problem, self._vertices, self._fallback = problem, vertices, fallback
        self._best, self._is_done = start, False

    def run(self) -> None:
        problem, tried = self._problem, set()
        with problem.runner.bar.shown("Searching"):
            for setting in filter(problem.is_feasible, self._vertices):
                if (prices := tuple(setting.values())) not in tried:
                    tried.add(prices)
                    self._best = best_of(self._best, Scored(setting, problem.score(setting)))
        self._is_done = True

    def progress(self) -> Progress:
        return _progress(math.inf, self._best)

    def solution(self) -> Solution:
        if self._best and self._is_done:
            return Solution.at(self._best)
        return self._fallback(self._best).solution()


def _progress(bound: Fraction | float, best: Scored | None) -> Progress:
    if best is None:
        return Progress(float(bound))
    return Progress(float(max(bound, best.score)), float(best.score))


def _empty_domain(formulation: Formulation) -> InputError:
    domain = formulation.domain
    kind = "setting" if domain.steps is None else "multiple of the step"
    kind += " plus the offset" * bool(domain.offsets)
    kind += " that reaches min_share" * bool(formulation.catalogue.min_share)
    return InputError(f"no {kind} lies in {domain.space!r}; loosen the limits or constraints")


def _in_short_decimals(finished: BoxSearch, best: Scored) -> Scored:
    """Look for equally good prices with no more decimals than the values have, or two more."""
    real = finished.formulation
    for step in (real.buyers.unit, real.buyers.unit / 100):
        if best.setting in (domain := real.domain.with_common_step(step)):
            break
        with suppress(LimitError):
            search = type(finished)(replace(real, domain=domain, gap=Fraction(0)))
            if best.score % search.score_unit == 0:
                search.start = Scored(best.setting, best.score - search.score_unit)
                search.run()
                if (found := search.incumbent) and found.score == best.score:
                    return found
    return best

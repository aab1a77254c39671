"""The native branch-and-bound over boxes of prices, and the solver that runs it.

A *point* of the native search is a common denominator and then the numerators. Prices without a
step are called *real*.

The native search counts its *work* in operations, so that the clock decides nothing. `NATIVE_WORK`
converts that count to the seconds of a typical core, in which `Effort` decides when to give up.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from exactune import _native
from exactune._checks import Check, never_stop
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting, as_integers
from exactune._runtime import OutOfReachError
from exactune._solve import NATIVE_WORK, Found, Progress, Scored, Solution, Solver, Standing
from exactune.pricing._amounts import common_unit
from exactune.pricing._plain_run import MAX_TIED_PATHS
from exactune.pricing._solvers._formulation import Coordinates, Formulation, native_model

# The memory for the boxes that wait to be searched.
_MAX_QUEUED_BYTES = 2**27


class BoxSearch:
    """A search for the best prices of a formulation, which can be paused and continued.

    `incumbent` and `bound` are valid at any time. Set `start` to begin from known prices.
    """

    def __init__(self, formulation: Formulation, sharing: int = 1) -> None:
        """Prepare a search. `sharing` is the number of searches that split the memory and time."""
        self.formulation, self.runner = formulation, formulation.problem.runner
        self.start: Scored | None = None
        self._coordinates, self._sharing = Coordinates(formulation), sharing
        # None if no prices are allowed.
        self._model = self._coordinates.model()
        self._native: _native.PriceSearch | None = None
        # The score that a total profit of 1 in the native search stands for.
        self.score_unit = formulation.score_of(self._coordinates.unit)

    def run(self) -> None:
        """Search to the end, or raise `OutOfReachError`."""
        effort, runner = self.formulation.problem.effort, self.runner

        def search_for(work: float) -> Standing:
            if self.work:
                runner.check()
            self.start = best_of(self.start, effort.incumbent)
            is_open = self.advance(runner.check, round(work / NATIVE_WORK), runner.threads)
            best = self.incumbent
            # The proof is done once the bound has fallen to this goal.
            goal = best.score + self.formulation.gap * abs(best.score) if best else -math.inf
            return Standing(not is_open, self.work * NATIVE_WORK, float(self.bound), float(goal))

        effort.pursue(search_for)

    @property
    def work(self) -> int:
        return self._native.work if self._native else 0

    def find_a_bound(self, check: Check, work: int) -> None:
        """Search just enough for a first bound, and then do about `work` more."""
        self.advance(check, work // self._sharing)

    def advance(self, check: Check, work: int, threads: int = 1) -> bool:
        """Halve boxes for about so much work, and say whether any are left."""
        if self._model is None:
            return False
        self._native = self._native or _native_search(
            self.formulation, self._model, self._coordinates.unit, self._sharing
        )
        if self.start:
            coordinates = self._coordinates.point(self.start.setting)
            # The leading 1 becomes the common denominator of the coordinates and the profit.
            *point, profit = as_integers([1, *coordinates, self.start.score / self.score_unit])
            self._native.offer(point, profit)
        return self._native.run(threads, check, work)

    @property
    def incumbent(self) -> Scored | None:
        """The best prices so far."""
        if self._native is None or (profit := self._native.incumbent) is None:
            return self.start
        own = Scored(self._coordinates.setting(self._native.point), profit * self.score_unit)
        return best_of(self.start, own)

    @property
    def bound(self) -> Fraction | float:
        """A score, perhaps infinite, that no setting better than the incumbent exceeds."""
        if self._model is None:
            return -math.inf
        bound = self._native.bound if self._native else math.inf
        if math.isinf(bound):
            return bound
        is_real = self.formulation.domain.steps is None
        # On a step, every total profit is a whole number, so the bound can be rounded down.
        return (Fraction(bound) if is_real else math.floor(bound)) * self.score_unit

    @classmethod
    def optimum(cls, formulation: Formulation, most_work: float | None = None) -> Scored | None:
        """Run a search until it ends or gives up, and return what it finds."""
        search = cls(formulation.on_its_own(most_work))
        with suppress(OutOfReachError):
            search.run()
        return search.incumbent


def best_of(*candidates: Scored | None) -> Scored | None:
    """Return the most profitable prices, or the first of several such."""
    return max(filter(None, candidates), key=lambda each: each.score, default=None)


def best_on_segment(
    formulation: Formulation, start: Setting, end: Setting, steps: int
) -> Found | None:
    """Walk from `start` to `end` in equal steps, and return the best prices on the way.

    None stands for too many digits or ties, or for no prices that serve enough buyers.
    """
    catalogue = formulation.catalogue
    forms = [(start[name], (end[name] - start[name]) / steps) for name in catalogue.names]
    unit = common_unit([formulation.buyers.unit, *catalogue.costs, *chain(*forms)])
    try:
        # The model has one coordinate, the number of steps taken, from 0 to `steps`.
        counts = [[entry // unit for entry in form] for form in forms]
        model = native_model(formulation, counts, unit, ([0], [steps]))
        search = _native_search(formulation, model, unit)
        search.run(1, formulation.problem.runner.check)
    except (LimitError, _native.TooManyCellsError):
        return None
    if (profit := search.incumbent) is None:
        return None
    # The best prices lie place / scale steps from the start.
    scale, place = search.point
    prices = (first + stride * Fraction(place, scale) for first, stride in forms)
    loss = -float(profit * formulation.score_of(unit))
    return Found(loss, dict(zip(catalogue.names, prices, strict=True)))


def _native_search(
    formulation: Formulation, model: _native.PriceModel, unit: Fraction, sharing: int = 1
) -> _native.PriceSearch:
    """Set up the search of a model whose amounts count in `unit`."""
    catalogue, buyers, supply = formulation.catalogue, formulation.buyers, None
    if catalogue.supply is not None:
        stock = [min(count, buyers.largest_example) for count in catalogue.supply]
        # Each market's first row, each item's stock, and the limit on sequences of tied choices.
        supply = (buyers.starts.tolist(), stock, MAX_TIED_PATHS)
    values = buyers.values_in(unit / catalogue.denominator)
    if catalogue.min_share and catalogue.ties_help:
        # Nobody takes what is worth nothing. On the edge of a real region it might seem so.
        values = np.where(values > 0, values, -1)
    # A weight may exceed 64 bits, so it is passed as a high and a low word of 62 bits.
    halves = np.column_stack([buyers.weights >> 62, buyers.weights & (2**62 - 1)])
    return _native.PriceSearch(
        model,
        values=values,
        columns=catalogue.columns,
        weights=halves.astype(np.int64, copy=False),
        supply=supply,
        gap=float(formulation.gap),
        max_bytes=_MAX_QUEUED_BYTES // sharing,
    )


# The time and the operations that a search gets if it was stopped before it had a bound.
_OVERTIME_SECONDS = 0.2
_OVERTIME_WORK = 30_000_000


class StagedSolver(Solver):
    """Runs one or more searches, each over a domain that holds those before it.

    Each stage starts from the best prices so far, and the last gives the bound.
    """

    def __init__(self, stages: Sequence[BoxSearch], start: Scored | None) -> None:
        self._stages, self._running, self._last = stages, stages[0], stages[-1]
        self._running.start = start

    def run(self) -> None:
        with self._last.runner.bar.shown("Searching"):
            self.search()

    def search(self) -> None:
        """Do the work of `run`, without a progress bar."""
        # Once a stage is out of reach, those after it are too. Only the last gives a bound.
        with suppress(OutOfReachError):
            for stage in self._stages[:-1]:
                self._run_stage(stage)
        self._run_stage(last := self._last)
        is_real = last.formulation.domain.steps is None
        if is_real and (best := last.incumbent) and last.bound <= best.score:
            # Of equally good prices, a search prefers its start.
            last.start = _in_short_decimals(last, best)

    def _run_stage(self, stage: BoxSearch) -> None:
        stage.start, self._running = self._running.incumbent, stage
        stage.run()

    def progress(self) -> Progress:
        return progress_of(self._last.bound, self._running.incumbent)

    def solution(self) -> Solution:
        """Return the best prices and a finite bound. If there is none yet, search for a moment."""
        last, problem = self._last, self._last.formulation.problem
        last.start = self._running.incumbent
        with suppress(_native.TooManyCellsError):
            if last.bound == math.inf:
                last.find_a_bound(never_stop, 0)
                with problem.runner.overtime(problem.runner.grace(_OVERTIME_SECONDS)):
                    last.find_a_bound(problem.runner.check, _OVERTIME_WORK)
        best, bound = last.incumbent, last.bound
        if bound == math.inf or (best is None and problem.runner.stop == "limit"):
            raise LimitError("too many buyers are indifferent; use smaller markets or fewer items")
        if best is None and bound == -math.inf:
            raise _empty_domain(last.formulation)
        bound = max(bound, best.score) if best else bound
        if best and problem.objective.allows(problem, best.setting):
            # Short of the optimum, a tie at real prices may add to what the search saw.
            # The last argument is the range in which the plain run's score must lie.
            return Solution(bound, [best.setting], (best.score, bound))
        if best is None or problem.runner.stop:
            return Solution(bound)
        # The search of real prices includes the edge of each region, where a tie lost a buyer.
        raise InputError(
            "this min_share with these costs needs a step, such as step=0.01: a buyer who is "
            "served at a loss must not be indifferent, and real prices can always come closer "
            "to that"
        )


def progress_of(bound: Fraction | float, best: Scored | None) -> Progress:
    if best is None:
        return Progress(float(bound))
    return Progress(float(max(bound, best.score)), float(best.score))


def _empty_domain(formulation: Formulation) -> InputError:
    domain = formulation.domain
    kind = "setting" if domain.steps is None else "multiple of the step"
    if domain.offsets:
        kind += " plus the offset"
    if formulation.catalogue.min_share:
        kind += " that reaches min_share"
    return InputError(f"no {kind} lies in {domain.space!r}; loosen the limits or constraints")


def _in_short_decimals(finished: BoxSearch, best: Scored) -> Scored:
    """Look for equally good prices with no more decimals than the values have, or two more."""
    real = finished.formulation.on_its_own()
    for step in (real.buyers.unit, real.buyers.unit / 100):
        if best.setting in (domain := real.domain.with_common_step(step)):
            break
        with suppress(LimitError, OutOfReachError):
            search = type(finished)(replace(real, domain=domain, gap=Fraction(0)))
            if best.score % search.score_unit == 0:
                # Claim one unit less than the best score, so that a setting that equals it wins.
                search.start = Scored(best.setting, best.score - search.score_unit)
                search.run()
                if (found := search.incumbent) and found.score == best.score:
                    return found
    return best

"""Fusion on prepared queries: its plain run, its native search and its study."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check, never_stop
from exactune._errors import InputError, listing
from exactune._numbers import Floats, Setting, as_integer_rows, as_integers
from exactune._results import Scorer, UndecidedStudy
from exactune._solve import Algorithm, Goal, Request, Scored, UndecidedProblem, whole_weights
from exactune.geometry.internal import Face, Frame
from exactune.ranking._metric import Metric
from exactune.ranking._normalizing import Stack, normalized, on_the_grid
from exactune.ranking._query import Query

EQUAL = "equal"
# Pools of about this many bytes in all are kept for reuse.
_KEPT_BYTES = 2**28
# A weight that is worked out in floats may miss 0 by this much.
_NEARLY_ZERO = 1e-15


class FusionProblem(UndecidedProblem):
    """A fusion, ready to be tuned on some queries."""

    def __init__(
        self,
        algorithm: Algorithm,
        request: Request,
        goal: Goal,
        metric: Metric,
        normalize: str,
        rank_constant: float,
    ) -> None:
        super().__init__(algorithm, request := request.settled(), goal)
        self.queries = queries = checked_queries(request.listed_examples(), algorithm.space.names)
        self.weights = whole_weights(request.weights, len(queries))
        self.groups = np.array(request.groups, dtype=np.intp)
        self.metric = metric
        self.stack = Stack.of([each._retrieved for each in queries], algorithm.space.names)
        gains = [metric.gains(each._grades, each._ideal) for each in queries]
        self.gains = np.concatenate(gains)[self.stack.is_kept]
        self._normalize, self._table = normalize, normalized(self.stack, normalize, rank_constant)
        self.pool_of = lru_cache(2 + _KEPT_BYTES // (self._table.nbytes + 1))(self._new_pool)
        self.divisors = [metric.divisor(each._ideal) for each in queries]

    def score(self, setting: Setting) -> Fraction:
        return self._mean(self.totals(setting))

    def scores(self, settings: Sequence[Setting], check: Check) -> list[Fraction]:
        return [self._mean(self.totals(setting, check)) for setting in settings]

    def totals(self, setting: Setting, check: Check = never_stop) -> list[int]:
        """Return each query's metric times its divisor."""
        weights = as_integers([setting[name] for name in self.space.names])
        pool = self.pool_of(tuple(map(bool, weights)))
        return pool.totals(list(filter(None, weights)), check)

    def score_of_order(self, merits: NDArray[np.int64], most: int | None) -> Fraction:
        """Return the score if the stack's rows are ranked by these numbers, and cut at `most`."""
        pool = self._pool(self.stack, merits[:, None], self.gains, most)
        return self._mean(pool.totals([1], never_stop))

    def baselines(self) -> dict[str, Setting | Callable[[], Scored | None]]:
        names = self.space.names
        found: dict[str, Setting | Callable[[], Scored | None]] = {
            f"{name} alone" if name in (EQUAL, "baseline") else name: {
                other: Fraction(other == name) for other in names
            }
            for name in names
        }
        return found | {EQUAL: dict.fromkeys(names, Fraction(1, len(names)))}

    def undecided(self) -> _native.OpenRanks:
        return _native.OpenRanks(self.pool_of(self._are_used), self.weights.tolist(), self.divisors)

    def variables(self, frame: Frame) -> list[list[int]]:
        return as_integer_rows(list(compress(frame.forms.values(), self._are_used)))

    def on_face(self, face: Face) -> Self:
        """A face may have fewer runs, and so fewer documents."""
        other = super().on_face(face)
        vars(other).pop("native", None)
        return other

    def ideal(self) -> Fraction:
        return self._mean(self._ideal_totals)

    @property
    def _are_used(self) -> tuple[bool, ...]:
        """For each run, whether it has any weight in the space."""
        return tuple(map(any, self.frame.forms.values()))

    def _new_pool(self, are_used: tuple[bool, ...]) -> _native.Pool:
        """Return the documents that some of the runs bring, with their scores in those runs."""
        stack = Stack.without_missing(self._table[:, are_used], self.stack.starts)
        return self._pool(stack, on_the_grid(stack, self._normalize)[0], self.gains[stack.is_kept])

    def _pool(
        self,
        stack: Stack,
        scores: NDArray[np.int64],
        gains: NDArray[np.int64],
        most: int | None = None,
    ) -> _native.Pool:
        discounts = self.metric.discounts[: max(np.diff(stack.starts).max(), 1)][:most]
        scores = np.ascontiguousarray(scores)
        return _native.Pool(scores, gains, stack.starts, self.metric.counting, discounts)

    def _mean(self, totals: list[int]) -> Fraction:
        multiple, factors = self._common_divisor
        sums = dict.fromkeys(factors, 0)
        weights = self.weights.tolist()
        for weight, total, divisor in zip(weights, totals, self.divisors, strict=True):
            sums[divisor] += weight * total
        numerator = sum(sums[divisor] * factor for divisor, factor in factors.items())
        return Fraction(numerator, multiple * sum(weights))

    @cached_property
    def _common_divisor(self) -> tuple[int, dict[int, int]]:
        """A multiple of all divisors, and how often each goes into it."""
        multiple = math.lcm(*(distinct := set(self.divisors)))
        return multiple, {divisor: multiple // divisor for divisor in distinct}

    @cached_property
    def _ideal_totals(self) -> list[int]:
        """Each query's total if its retrieved documents were in the order of their grades."""
        return self._pool(self.stack, self.gains[:, None], self.gains).totals([1], never_stop)


class FusionStudy(UndecidedStudy):
    """Resamples and draws a tuned fusion."""

    problem: FusionProblem

    def scores(self, setting: Setting) -> Floats:
        pairs = zip(self.problem.totals(setting), self.problem.divisors, strict=True)
        return np.array([total / divisor for total, divisor in pairs])

    def scorer(self, points: Floats) -> Scorer:
        problem, first = self.problem, self.problem.metric.discounts[0]
        weights, table = self.settings_at(points), np.empty((len(self.weights), len(points)))
        are_used, is_left = np.abs(weights) > _NEARLY_ZERO, np.ones(len(points), dtype=bool)
        # The points that use the same runs share a pool.
        while is_left.any():
            runs = are_used[is_left.argmax()]
            is_alike = (are_used == runs).all(axis=1)
            own = np.ascontiguousarray(weights[np.ix_(is_alike, runs)])
            totals = problem.pool_of(tuple(runs.tolist())).rough_totals(own, never_stop)
            table[:, is_alike] = np.frombuffer(totals).reshape(len(table), len(own))
            is_left &= ~is_alike
        rates = np.array([first / divisor for divisor in problem.divisors])
        return lambda shares: (shares * rates) @ table


def checked_queries(examples: Sequence[object], names: Sequence[str]) -> list[Query]:
    queries = []
    for index, example in enumerate(examples):
        if not isinstance(example, Query):
            raise InputError(
                f"example {index} is of type {type(example).__name__}, not a Query; "
                "read_runs makes them from runs and judgments"
            )
        queries.append(example)
    known = dict.fromkeys(name for query in queries for name in query._retrieved.runs)
    if missing := [name for name in names if name not in known]:
        raise InputError(
            f"no query has the run {listing(missing)}; they have {listing(known) or 'none'}"
        )
    return queries

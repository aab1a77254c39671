"""The objective of `Fusion`: the mean of a ranking metric over queries, for given weights.

A run is one retriever's results. The runs' normalised scores and the documents' gains go into a
native `Collection`, which ranks each query's documents exactly and feeds the branch-and-bound.
A run of weight 0 brings no documents, so each set of runs in use has a collection of its own.
A query's metric is a whole-number total divided by that query's divisor, which keeps it exact.
"""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check, never_stop
from exactune._numbers import Floats, Setting, as_integer_rows, as_integers
from exactune._solve import (
    Algorithm,
    Baselines,
    Landscape,
    Problem,
    Scorer,
    UndecidedObjective,
    cached_by_weights,
    groups_named_by,
    softmax_fit,
)
from exactune.ranking._examples import Query
from exactune.ranking._metrics import Metric
from exactune.ranking._normalizing import StackedScores, normalized, quantized

# The name of the baseline with equal weights.
EQUAL = "equal"
# Collections are cached up to about this many bytes in all.
_CACHE_BYTES = 2**28
# A weight that is worked out in floats may miss 0 by this much.
_NEARLY_ZERO = 1e-15
# Sums that differ by less than this share of the largest score are tied, for the line scorer.
_TIE = 1e-12
# Two neighbours that swap places change the score by about this share of a hit at the first rank.
_SWAP = 0.2


class FusionObjective(UndecidedObjective):
    """A fusion's mean metric on some queries."""

    examples: list[Query]

    def __init__(
        self,
        algorithm: Algorithm,
        queries: list[Query],
        metric: Metric,
        normalize: str,
        rank_constant: float,
    ) -> None:
        self.algorithm, self.examples, self.size = algorithm, queries, len(queries)
        self.metric, self._normalize = metric, normalize
        self.stack = StackedScores.of([each._scored for each in queries], algorithm.space.names)
        gains = [metric.gains(each._grades, each._ideal_grades) for each in queries]
        self.gains = np.concatenate(gains)[self.stack.is_kept]
        # The normalised scores and `gains` have a row for each row of `stack`.
        self._table = normalized(self.stack, normalize, rank_constant)
        # `_collection_of` takes a tuple that says for each run whether it is in use.
        self._collection_of = lru_cache(2 + _CACHE_BYTES // (self._table.nbytes + 1))(
            self._new_collection
        )
        self._divisors = [metric.divisor(each._ideal_grades) for each in queries]

    def own_groups(self) -> list[Hashable]:
        return groups_named_by(self.examples)

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        return self._mean(problem, self._totals(setting))

    def scores(self, problem: Problem, settings: Sequence[Setting], check: Check) -> list[Fraction]:
        return [self._mean(problem, self._totals(setting, check)) for setting in settings]

    def statistics(self, problem: Problem, setting: Setting) -> Floats:
        """Return each query's metric, in one column."""
        pairs = zip(self._totals(setting), self._divisors, strict=True)
        return np.array([[total / divisor] for total, divisor in pairs])

    def score_of_order(
        self, problem: Problem, keys: NDArray[np.int64], most: int | None = None
    ) -> Fraction:
        """Return the score if documents are ranked by `keys`, and only the top `most` returned.

        `keys` has a number for each row of `stack`, and higher ones rank first.
        """
        collection = self._collection(self.stack, keys[:, None], self.gains, most)
        # The keys are the scores of a single run, of weight 1.
        return self._mean(problem, collection.totals([1], never_stop))

    @cached_by_weights
    def ideal(self, problem: Problem) -> Fraction:
        """Return the score if each query's documents were in the order of their grades."""
        return self.score_of_order(problem, self.gains)

    def untuned(self, problem: Problem) -> Baselines:
        names = problem.space.names
        zeros = dict.fromkeys(names, Fraction(0))
        found: Baselines = {
            f"{name} alone" if name in (EQUAL, "baseline") else name: zeros | {name: Fraction(1)}
            for name in names
        }
        return found | {EQUAL: dict.fromkeys(names, Fraction(1, len(names)))}

    def undecided(self, problem: Problem) -> _native.OpenRanks:
        """Return the native bound, on the documents of the runs that the problem can weight."""
        collection = self._collection_of(_used_runs(problem))
        return _native.OpenRanks(collection, problem.weights.tolist(), self._divisors)

    def variables(self, problem: Problem) -> list[list[int]]:
        """Return the weights of the runs in use, as affine forms in the search's coordinates."""
        return as_integer_rows(list(compress(problem.reduced.forms.values(), _used_runs(problem))))

    def landscape(self, problem: Problem) -> Landscape:
        starts, discounts, check = self.stack.starts, self.metric.discounts, problem.runner.check
        table = self._table / (np.nanmax(np.abs(self._table), initial=0) or 1)
        gains, query_gains = self._first_gains(problem)
        falling = [each / discounts[0] for each in discounts[: max(np.diff(starts).max(), 1)]]
        scorer = _native.TopRanks(table, starts, gains, self.metric.counting, falling, _TIE, check)
        hits = np.maximum(np.bincount(self._query_of_row, gains > 0, self.size), 1)
        return Landscape(scorer, _SWAP * query_gains / hits)

    @cached_by_weights
    def smooth_fit(self, problem: Problem) -> Floats:
        """Fit a softmax, whose target for a document is its share of its query's gains."""
        gains, query_gains = self._first_gains(problem)
        rates = problem.shares / np.where(query_gains, query_gains, 1)
        return softmax_fit(self._table, self.stack.starts, gains * rates[self._query_of_row])

    def _first_gains(self, problem: Problem) -> tuple[Floats, Floats]:
        """Return what each document would add to the score at the first rank, and their sums."""
        gains = (problem.shares * self._rates)[self._query_of_row] * self.gains
        return gains, np.bincount(self._query_of_row, gains, self.size).astype(np.float64)

    @property
    def _query_of_row(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(self.size), np.diff(self.stack.starts))

    def has_scorer(self, problem: Problem) -> bool:
        return True

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        """Return a function from the queries' shares of the weight to each point's score."""
        weights, table = problem.reduced.settings(points), np.empty((self.size, len(points)))
        are_used, is_left = np.abs(weights) > _NEARLY_ZERO, np.ones(len(points), dtype=bool)
        # The points that use the same runs share a collection.
        while is_left.any():
            runs = are_used[is_left.argmax()]
            is_alike = (are_used == runs).all(axis=1)
            own = np.ascontiguousarray(weights[np.ix_(is_alike, runs)])
            totals = self._collection_of(tuple(runs.tolist())).rough_totals(own, never_stop)
            table[:, is_alike] = np.frombuffer(totals).reshape(len(table), len(own))
            is_left &= ~is_alike
        return lambda shares: (shares * self._rates) @ table

    @cached_property
    def _rates(self) -> Floats:
        """By query, the factor from a total to the metric, for totals in first discounts.

        Native code in floats divides the discounts by the first, and so has totals in that unit.
        """
        return np.array([self.metric.discounts[0] / divisor for divisor in self._divisors])

    def _totals(self, setting: Setting, check: Check = never_stop) -> list[int]:
        """Return each query's metric times its divisor."""
        weights = as_integers([setting[name] for name in self.algorithm.space.names])
        collection = self._collection_of(tuple(map(bool, weights)))
        return collection.totals(list(filter(None, weights)), check)

    def _new_collection(self, are_used: tuple[bool, ...]) -> _native.Collection:
        """Return the documents that some of the runs bring, with their scores in those runs."""
        stack = StackedScores.without_missing(self._table[:, are_used], self.stack.starts)
        return self._collection(
            stack, quantized(stack, self._normalize)[0], self.gains[stack.is_kept]
        )

    def _collection(
        self,
        stack: StackedScores,
        scores: NDArray[np.int64],
        gains: NDArray[np.int64],
        most: int | None = None,
    ) -> _native.Collection:
        """Return a native collection, in which only the top `most` ranks count if that is given."""
        discounts = self.metric.discounts[: max(np.diff(stack.starts).max(), 1)][:most]
        scores = np.ascontiguousarray(scores)
        return _native.Collection(scores, gains, stack.starts, self.metric.counting, discounts)

    def _mean(self, problem: Problem, totals: list[int]) -> Fraction:
        """Return the exact weighted mean of the queries' totals, each over its divisor."""
        multiple, factors = self._common_divisor
        sums = dict.fromkeys(factors, 0)
        weights = problem.weights.tolist()
        for weight, total, divisor in zip(weights, totals, self._divisors, strict=True):
            sums[divisor] += weight * total
        numerator = sum(sums[divisor] * factor for divisor, factor in factors.items())
        return Fraction(numerator, multiple * sum(weights))

    @cached_property
    def _common_divisor(self) -> tuple[int, dict[int, int]]:
        """A multiple of all divisors, and how often each goes into it."""
        multiple = math.lcm(*(distinct := set(self._divisors)))
        return multiple, {divisor: multiple // divisor for divisor in distinct}


def _used_runs(problem: Problem) -> tuple[bool, ...]:
    """Say for each run whether it has any weight in the problem's space."""
    # Each weight is an affine form in the search's coordinates, all zeros if it is fixed at 0.
    return tuple(map(any, problem.reduced.forms.values()))

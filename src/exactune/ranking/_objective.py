"""The mean of a ranking metric over queries, and the objective of `Fusion`, which is such a mean.

A query's metric is a whole-number total divided by that query's divisor, which keeps it exact. A
native `Collection` ranks each query's documents, gives those totals, and feeds the search.

A run is one retriever's results. A run of weight 0 brings no documents, so in a fusion each set
of runs in use has a collection of its own.
"""

import math
from abc import abstractmethod
from collections.abc import Hashable
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import never_stop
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
    signs_of,
    softmax_fit,
)
from exactune.ranking._examples import Query
from exactune.ranking._metrics import Integers, Metric
from exactune.ranking._normalizing import StackedScores, normalized, quantized

# The name of the baseline with equal weights.
EQUAL = "equal"
# Collections are cached up to about this many bytes in all.
_CACHE_BYTES = 2**28
# A weight that is worked out in floats may miss 0 by this much.
_NEARLY_ZERO = 1e-15
# Sums that differ by less than this share of the largest score are tied, for the line scorer.
_TIE = 1e-12
# The work of a plain run for each query, and for each score of a document.
_QUERY_WORK, _SCORE_WORK = 5e-7, 2e-9
# Two neighbours that swap places change the score by about this share of a hit at the first rank.
_SWAP = 0.2
# A query's score has about this many such swaps at stake.
_SWAPS_EACH = 10
# The smooth fit wants a document in proportion to this power of its gain, as few ranks count.
_SHARPNESS = 4
# Beyond this depth, each point of a picture sorts so many documents that the picture is drawn from
# samples if it needs more comparisons than a second allows.
_SHALLOW, _MOST_DRAWN_COMPARISONS = 20, 10**8


class ListsObjective(UndecidedObjective):
    """A score of lists, such as a query's documents, that are ranked by a weighted sum."""

    # The numbers to weigh, with a row per member of a list and a column per weight.
    table: Floats

    @property
    def entry_count(self) -> int:
        return self.table.size

    def has_scorer(self, problem: Problem) -> bool:
        return True

    @abstractmethod
    def _rough_totals(self, problem: Problem, points: Floats) -> Floats:
        """Return in floats the total of each list, by row, at each point of the search."""

    @abstractmethod
    def _for_lines(self, problem: Problem) -> tuple[Floats, float]:
        """Return the line scorer's table, and a difference of sums that is too small to be real."""


class RankingObjective(ListsObjective):
    """A metric's mean over queries.

    `gains` has a row per document, and `starts` each query's first row, and then the end.
    """

    has_signed_weights = False

    def __init__(
        self, metric: Metric, gains: Integers, starts: Integers, divisors: list[int]
    ) -> None:
        self.metric, self.gains, self.size = metric, gains, len(divisors)
        self._starts, self._divisors = starts, divisors
        # By query, the factor from a total in floats to the metric. Native code in floats divides
        # the discounts by the first, and so has its totals in that unit.
        self._rates = np.array([metric.discounts[0] / divisor for divisor in divisors])

    @abstractmethod
    def _totals(self, setting: Setting) -> list[int]:
        """Return each query's metric times its divisor."""

    def work_per_multiple(self, problem: Problem) -> float:
        return super().work_per_multiple(problem) + _QUERY_WORK * self.size

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        return self._mean(problem, self._totals(setting))

    def statistics(self, problem: Problem, setting: Setting) -> Floats:
        """Return each query's metric, in one column."""
        pairs = zip(self._totals(setting), self._divisors, strict=True)
        return np.array([total / divisor for total, divisor in pairs])[:, None]

    def score_of_order(self, problem: Problem, keys: Integers, most: int | None = None) -> Fraction:
        """Return the score if higher keys rank first, and only `most` documents are returned."""
        return self._mean(problem, self.metric.totals(keys, self.gains, self._starts, most))

    @cached_by_weights
    def ideal(self, problem: Problem) -> Fraction:
        """Return the score if each query's documents were in the order of their grades."""
        return self.score_of_order(problem, self.gains)

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        totals = self._rough_totals(problem, points)
        return lambda shares: (shares * self._rates) @ totals

    def surface(self, problem: Problem, settings: Floats) -> Floats | None:
        depths = np.diff(self._starts).clip(1, self.metric.cutoff)
        comparisons = len(settings) * float(depths @ np.log2(depths))
        if depths.max() > _SHALLOW and comparisons > _MOST_DRAWN_COMPARISONS:
            return None
        return super().surface(problem, settings)

    def _by_query(self, values: NDArray[Any]) -> Floats:
        """Add up each query's values."""
        queries = np.repeat(np.arange(self.size), np.diff(self._starts))
        return np.bincount(queries, values, self.size).astype(np.float64)

    @cached_by_weights
    def smooth_fit(self, problem: Problem) -> Floats:
        """Fit the documents' chances by their scores. A query's best documents are most wanted."""
        wanted, sizes = self.gains.astype(np.float64) ** _SHARPNESS, np.diff(self._starts)
        targets = np.repeat(problem.shares / self._by_query(wanted).clip(min=1), sizes) * wanted
        return softmax_fit(self.table, self._starts, targets, signs_of(problem.space))

    def landscape(self, problem: Problem) -> Landscape:
        table, tie = self._for_lines(problem)
        discounts, sizes = self.metric.discounts, np.diff(self._starts)
        # What each document would add to the score at the first rank.
        worths = np.repeat(problem.shares * self._rates, sizes) * self.gains
        falling = [each / discounts[0] for each in discounts[: max(sizes.max(), 1)]]
        ranking = table, self._starts, worths, self.metric.counting, falling
        scorer = _native.TopRanks(*ranking, tie, self.has_signed_weights, problem.runner.check)
        stakes = _SWAP * self._by_query(worths) / self._by_query(worths > 0).clip(min=1)
        return Landscape(scorer, stakes, outcomes_each=_SWAPS_EACH)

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


class FusionObjective(RankingObjective):
    """A fusion's mean metric on some queries."""

    examples: list[Query]

    def __init__(
        self, algorithm: Algorithm, queries: list[Query], metric: Metric, method: str, k: float
    ) -> None:
        """`method` is the normalisation, and `k` its rank constant."""
        self.algorithm, self.examples, self._normalize = algorithm, queries, method
        self.stack = StackedScores.of([each._scored for each in queries], algorithm.space.names)
        # The retrieved documents' grades, and then the ideal ones, become gains in the same units.
        grades = [each._grades for each in queries] + [each._ideal_grades for each in queries]
        sizes, highest = list(map(len, grades)), [max(q._ideal_grades, default=0) for q in queries]
        gains = metric.gains(np.concatenate(grades), np.repeat(2 * highest, sizes))
        gains, ideal = np.split(gains, [len(self.stack.is_kept)])
        divisors = metric.divisors(ideal, np.cumsum([0, *sizes[len(queries) :]]))
        super().__init__(metric, gains[self.stack.is_kept], self.stack.starts, divisors)
        # The normalised scores and `gains` have a row for each row of `stack`.
        self.table = normalized(self.stack, method, k)
        # `_collection_of` takes a tuple that says for each run whether it is in use.
        self._collection_of = lru_cache(2 + _CACHE_BYTES // (self.table.nbytes + 1))(
            self._new_collection
        )

    def own_groups(self) -> list[Hashable]:
        return groups_named_by(self.examples)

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
        return _native.OpenRanks(collection, problem.weights.tolist(), self._divisors, False)

    def variables(self, problem: Problem) -> list[list[int]]:
        """Return the weights of the runs in use, as affine forms in the search's coordinates."""
        return as_integer_rows(list(compress(problem.reduced.forms.values(), _used_runs(problem))))

    def _for_lines(self, problem: Problem) -> tuple[Floats, float]:
        return self.table / (np.nanmax(np.abs(self.table), initial=0) or 1), _TIE

    def run_work(self, problem: Problem) -> float:
        return super().run_work(problem) + _QUERY_WORK * self.size + _SCORE_WORK * self.table.size

    def _rough_totals(self, problem: Problem, points: Floats) -> Floats:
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
        return table

    def _totals(self, setting: Setting) -> list[int]:
        weights = as_integers([setting[name] for name in self.algorithm.space.names])
        collection = self._collection_of(tuple(map(bool, weights)))
        return collection.totals(list(filter(None, weights)), never_stop)

    def _new_collection(self, are_used: tuple[bool, ...]) -> _native.Collection:
        """Return the documents that some of the runs bring, with their scores in those runs."""
        stack = StackedScores.without_missing(self.table[:, are_used], self.stack.starts)
        scores = quantized(stack, self._normalize)[0]
        return self.metric.collection(scores, self.gains[stack.is_kept], stack.starts)


def _used_runs(problem: Problem) -> tuple[bool, ...]:
    """Say for each run whether it has any weight in the problem's space."""
    # Each weight is an affine form in the search's coordinates, all zeros if it is fixed at 0.
    return tuple(map(any, problem.reduced.forms.values()))

"""Putting the scores of several retrievers (runs) on one scale, so that they can be added up.

Each run is normalised within each query. For speed, all queries are handled at once, in one table
of `StackedScores`. `quantized` then rounds the normalised scores to whole numbers, after which
every weighted sum and comparison is exact.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats, exact
from exactune.ranking._examples import ScoredDocuments

NORMALIZATIONS = ("min-max", "z-score", "l2", "none", "rank")
# Normalised scores are rounded to this many decimals.
_DECIMALS = 12
# A score is taken for a fraction if it is this close to one with no greater a denominator.
_FLOAT_NOISE = 1e-13
_MAX_DENOMINATOR = 10_000


class StackedScores(NamedTuple):
    """Several queries' scores in one table, with a row per document and a column per run.

    NaN means that a run lacks the document. A document that all the runs lack has no row.
    """

    table: Floats
    # Each query's first row, and the end of the last query.
    starts: NDArray[np.int64]
    # For each row of the original tables, whether it is in `table`.
    is_kept: NDArray[np.bool_]

    @classmethod
    def of(cls, queries: Sequence[ScoredDocuments], names: tuple[str, ...]) -> Self:
        """Stack the queries' scores in the named runs."""
        tables = [each.columns(names) for each in queries]
        table, ends = np.concatenate(tables), np.cumsum([0, *map(len, tables)])
        return cls.without_missing(table, ends)

    @classmethod
    def without_missing(cls, table: Floats, starts: NDArray[np.int64]) -> Self:
        """Stack the documents that some column has a score for."""
        is_kept = np.logical_or.reduce([~np.isnan(column) for column in table.T])
        if is_kept.all():
            return cls(table, starts, is_kept)
        return cls(table[is_kept], np.concatenate([[0], is_kept.cumsum()])[starts], is_kept)

    def per_query(self, operation: np.ufunc, values: Floats) -> Floats:
        """Reduce each query's rows with an operation such as `np.add`, and repeat that per row."""
        sizes = np.diff(self.starts)
        if not len(values):
            return values
        reduced = operation.reduceat(values, self.starts[:-1][sizes > 0])
        return np.repeat(reduced, sizes[sizes > 0], axis=0)


def normalized(stack: StackedScores, method: str, rank_constant: float) -> Floats:
    """Return the scores by query and run on the method's scale. Missing ones stay NaN."""
    table = stack.table
    if method == "none":
        return table
    if method == "rank":
        return 1 / (rank_constant + _ranks(stack))
    is_missing = np.isnan(table)
    low, high = stack.per_query(np.fmin, table), stack.per_query(np.fmax, table)
    # Scaling by a power of two changes no digit, and nothing overflows after it.
    exponents = -np.frexp(np.fmax(-low, high))[1]
    table, low, high = (np.ldexp(each, exponents) for each in (table, low, high))

    def total(values: Floats) -> Floats:
        return stack.per_query(np.add, np.where(is_missing, 0, values))

    with np.errstate(all="ignore"):
        if method == "min-max":
            scores = np.where(high > low, (table - low) / (high - low), 1)
        elif method == "l2":
            scores = np.where(table != 0, table / np.sqrt(total(table**2)), 0)
        else:
            # The z-score. Taking off the least score first keeps the digits of close scores.
            counts = total(np.ones_like(table))
            offsets = table - low - total(table - low) / counts
            scores = np.where(high > low, offsets / np.sqrt(total(offsets**2) / counts), 0)
    return np.where(is_missing, np.nan, scores)


def quantized(stack: StackedScores, method: str) -> tuple[NDArray[np.int64], Fraction]:
    """Round normalised scores to whole numbers. Also return the unit of the first query's.

    Rounding to decimals would break the ties between sums such as 1 + 1/3 and 2/3 + 2/3. So where a
    query's scores are simple fractions of its largest, its unit is one that holds them all exactly.
    """
    scores = np.where(np.isnan(stack.table), 0, stack.table)
    largest = stack.per_query(np.maximum, reduce(np.maximum, np.abs(scores).T))
    largest[largest == 0] = 1
    decimals = np.full(len(scores), _DECIMALS)
    if method == "none":
        # Raw scores may have any size, so their decimals count from the query's largest. The power
        # of ten is applied in two halves, since the whole of it may be beyond floats.
        decimals -= np.ceil(np.log10(largest)).astype(np.int64)
        half = decimals[:, None] // 2
        whole = np.rint(scores * 10.0**half * 10.0 ** (decimals[:, None] - half)).astype(np.int64)
    else:
        whole = np.rint(scores * 10.0**_DECIMALS).astype(np.int64)

    unit = Fraction(10) ** -int(decimals[0] if len(decimals) else 0)
    # With a single run nothing is added up, so no tie can be lost.
    for first, end in pairwise(stack.starts.tolist() if scores.shape[1] > 1 else []):
        if first < end and (common := _common_denominator(scores[first:end], largest[first])):
            # The largest score becomes the greatest multiple of `common` up to 10**_DECIMALS.
            factor = 10**_DECIMALS // common
            whole[first:end] = np.rint(scores[first:end] / largest[first] * common) * factor
            if first == 0:
                unit = exact(largest[0], "a score") / (common * factor)
    return whole, unit


def _common_denominator(scores: Floats, largest: float) -> int:
    """Return the least common denominator of the scores over `largest`, or 0 if it is too big."""
    # The first row settles most queries, far sooner than the loop below.
    if not all(_denominator(abs(score / float(largest))) for score in scores[0].tolist()):
        return 0
    common, shares = 1, np.abs(scores / largest)
    # A stray is a share that `common` does not make whole. Each round takes in the first stray.
    while (strays := np.abs((shares * common + 0.5) % 1 - 0.5) > _FLOAT_NOISE * common).any():
        earlier, common = common, math.lcm(common, _denominator(float(shares[strays][0])))
        if not earlier < common <= 10**_DECIMALS:
            return 0
    return common


@lru_cache(2**14)
def _denominator(share: float) -> int:
    """Return the denominator of the simple fraction that a float stands for, or 0 if none.

    The continued fraction is worked out in floats, since `Fraction` takes many times as long. The
    cache helps because each subset of the runs asks about the same scores.
    """
    earlier, denominator, rest = 0, 1, share
    while abs(share * denominator - round(share * denominator)) > _FLOAT_NOISE * denominator:
        rest = 1 / (rest % 1)
        earlier, denominator = denominator, earlier + int(rest) * denominator
        if denominator > _MAX_DENOMINATOR:
            return 0
    return denominator


def _ranks(stack: StackedScores) -> Floats:
    """Return each document's rank in each run, from 1.

    Of two equal scores the earlier row, which has the larger id, ranks higher.
    """
    ranks = np.empty_like(stack.table)
    for first, end in pairwise(stack.starts.tolist()):
        order = np.argsort(-stack.table[first:end], axis=0, kind="stable")
        np.put_along_axis(ranks[first:end], order, np.arange(1, end - first + 1)[:, None], axis=0)
    return np.where(np.isnan(stack.table), np.nan, ranks)

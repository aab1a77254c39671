"""Putting the runs' scores on one scale, for all queries at once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats
from exactune.ranking._query import Retrieved

NORMALIZATIONS = ("min-max", "z-score", "l2", "none", "rank")
# Normalised scores are rounded to so many decimals, and all that follows is exact.
DECIMALS = 12


class Stack(NamedTuple):
    """Several queries' tables of scores, one below the other.

    It has no document that all runs lack.
    """

    table: Floats
    # Each query's first row, and the end of the last query.
    starts: NDArray[np.int64]
    # For each row of the queries' own tables, whether it is here.
    is_kept: NDArray[np.bool_]

    @classmethod
    def of(cls, queries: Sequence[Retrieved], names: tuple[str, ...]) -> Self:
        tables = [each.columns(names) for each in queries]
        table, ends = np.concatenate(tables), np.cumsum([0, *map(len, tables)])
        if all(set(each.runs) <= set(names) for each in queries):
            return cls(table, ends, np.ones(len(table), dtype=bool))
        is_kept = np.asarray(~np.isnan(table).all(axis=1))
        return cls(table[is_kept], np.concatenate([[0], is_kept.cumsum()])[ends], is_kept)

    def per_query(self, operation: np.ufunc, values: Floats) -> Floats:
        """Reduce each query's rows to one, and repeat that in their place."""
        sizes = np.diff(self.starts)
        if not len(values):
            return values
        reduced = operation.reduceat(values, self.starts[:-1][sizes > 0])
        return np.repeat(reduced, sizes[sizes > 0], axis=0)


def normalized(stack: Stack, method: str, rank_constant: float) -> Floats:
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
            counts = total(np.ones_like(table))
            offsets = table - low - total(table - low) / counts
            scores = np.where(high > low, offsets / np.sqrt(total(offsets**2) / counts), 0)
    return np.where(is_missing, np.nan, scores)


def on_the_grid(
    stack: Stack, method: str, rank_constant: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the normalised scores as whole numbers, and by row the decimals that they stand for.

    Raw scores may have any size, so their decimals count from the query's largest.
    """
    scores = normalized(stack, method, rank_constant)
    scores = np.where(np.isnan(scores), 0, scores)
    if method != "none":
        return np.rint(scores * 10.0**DECIMALS).astype(np.int64), np.full(len(scores), DECIMALS)
    largest = stack.per_query(np.maximum, np.abs(scores).max(axis=1))
    decimals = DECIMALS - np.ceil(np.log10(np.where(largest > 0, largest, 1))).astype(np.int64)
    # The whole power of ten may be beyond floats.
    for part in (decimals // 2, decimals - decimals // 2):
        scores = scores * 10.0 ** part[:, None]
    return np.rint(scores).astype(np.int64), decimals


def _ranks(stack: Stack) -> Floats:
    """Return each document's rank in each run, from 1.

    Of two equal scores the earlier row, which has the larger id, ranks higher.
    """
    ranks = np.empty_like(stack.table)
    for first, end in zip(stack.starts[:-1].tolist(), stack.starts[1:].tolist(), strict=True):
        order = np.argsort(-stack.table[first:end], axis=0, kind="stable")
        np.put_along_axis(ranks[first:end], order, np.arange(1, end - first + 1)[:, None], axis=0)
    return np.where(np.isnan(stack.table), np.nan, ranks)

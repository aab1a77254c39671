"""Sparse distances, which are stored for some pairs of points only, as in record linkage.

`ListedPairs` checks SciPy's sparse matrices and keeps each pair once. A *block* is a set of points
that the stored pairs connect. There may be millions of pairs, so the work is done on arrays.
"""

import math
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from exactune import _native
from exactune._errors import InputError, LimitError, located
from exactune._numbers import Floats
from exactune.clustering._matrices import (
    ABSENT_PAIRS,
    NOISE,
    array_entry,
    check_symmetry,
    check_values,
    common_size,
)

Indices: TypeAlias = NDArray[np.integer[Any]]


class ListedPairs(NamedTuple):
    """The upper triangles of some matrices, in SciPy's CSR layout with one set of indices."""

    # Where each point's pairs start, and the later point of each pair.
    starts: Indices
    partners: Indices
    # By the matrix's name: each listed pair's distance, and the distance of every unlisted pair.
    values: dict[str, Floats]
    missing: dict[str, float]

    @classmethod
    def of(cls, matrices: Mapping[str, Any], missing: Mapping[str, float]) -> Self:
        """Check SciPy's sparse matrices, and list each pair that any of them stores."""
        triangles: list[Any] = []
        for name, matrix in matrices.items():
            with located(f"the matrix {name!r}"):
                if name not in missing:
                    raise InputError(ABSENT_PAIRS)
                triangles.append(_upper_triangle(matrix, missing[name]))
        common_size({name: matrix.shape[0] for name, matrix in matrices.items()})
        pattern, columns = _aligned(triangles)
        values = dict(zip(matrices, columns, strict=True))
        if pattern.nnz > (most := _native.MAX_LISTED_PAIRS):
            raise LimitError(f"{pattern.nnz:,} pairs are more than the limit of {most:,}")
        for name, data in values.items():
            data[np.isnan(data)] = missing[name]
        return cls(pattern.indptr, pattern.indices, values, {n: missing[n] for n in values})

    @property
    def size(self) -> int:
        """The number of points."""
        return len(self.starts) - 1

    @property
    def unlisted(self) -> int:
        return math.comb(self.size, 2) - len(self.partners)

    def ends(self, every: int = 1) -> tuple[Indices, Indices]:
        """Return the two points of each listed pair, or of one in `every`."""
        places = np.arange(0, len(self.partners), every)
        return np.searchsorted(self.starts, places, "right") - 1, self.partners[places]

    def condensed(self, name: str) -> Floats:
        """Return the distances of all pairs, in SciPy's order."""
        distances = np.full(math.comb(self.size, 2), self.missing[name])
        first, second = self.ends()
        # Among n points, pair (i, j) is at i * (2n - i - 3) / 2 + j - 1 in condensed form.
        distances[first * (2 * self.size - first - 3) // 2 + second - 1] = self.values[name]
        return distances

    def block_numbers(self) -> Indices:
        """Return each point's block. Blocks are numbered in the order of their first points."""
        links = next(iter(self.values.values())), self.partners, self.starts
        graph = csr_array(links, (self.size,) * 2)
        return np.asarray(connected_components(graph, directed=False)[1])

    def blocks(self) -> Iterator[tuple[list[int], "ListedPairs"]]:
        """Yield each block's points and pairs."""
        numbers = self.block_numbers()
        order, firsts = np.argsort(numbers, kind="stable"), _starts_of(np.bincount(numbers))
        # Each point's place within its block, and the pairs in the order of the blocks.
        places = (np.argsort(order) - firsts[numbers]).astype(np.int32)
        starts = _starts_of(counts := np.diff(self.starts)[order])
        entries = np.repeat(self.starts[order] - starts[:-1], counts) + np.arange(starts[-1])
        partners = places[self.partners[entries]]
        values = {name: each[entries] for name, each in self.values.items()}
        for first, end in pairwise(firsts.tolist()):
            own = slice(starts[first], starts[end])
            rows = starts[first : end + 1] - own.start, partners[own]
            distances = {name: each[own] for name, each in values.items()}
            yield order[first:end].tolist(), ListedPairs(*rows, distances, self.missing)


def _starts_of(lengths: Indices) -> Indices:
    """Return where consecutive slices of these lengths start, and where the last one ends."""
    return np.cumsum(np.append(0, lengths), dtype=np.int32)


def is_connectivity(matrix: Any) -> bool:
    """Say whether each point has as many neighbours, all at 1, as scikit-learn's default is."""
    counts = np.diff(matrix.indptr) if matrix.format == "csr" else np.zeros(1)
    return bool(counts.min() == counts.max() > 1 and (matrix.data == 1).all())


def _upper_triangle(matrix: Any, missing: float) -> Any:
    """Return each stored pair once, in a new CSR array. Stored zeros stay."""
    if len(matrix.shape) != 2 or not 0 < matrix.shape[0] == matrix.shape[1]:
        raise InputError(f"sparse distances must be square, but the shape is {matrix.shape}")
    if matrix.dtype.kind not in "fiu":
        raise InputError(f"distances must be real numbers, and these are of type {matrix.dtype}")
    entries = matrix.tocoo(copy=False)
    rows, columns, data = entries.row, entries.col, entries.data
    # Neighbours' distances are small, but their rounding is that of the whole range.
    noise = NOISE * max(float(np.fmax.reduce(data, initial=0)), min(missing, 1))
    check_values(data, rows == columns, noise, lambda at: array_entry(rows[at], columns[at]))
    upper = _compressed(rows, columns, data, matrix.shape)
    lower = _compressed(columns, rows, data, matrix.shape)
    if not upper.nnz or not lower.nnz:
        return upper if upper.nnz else lower
    both, (above, below) = _aligned([upper, lower])
    check_symmetry(
        above, below, noise, lambda at: (both.tocoo().row[at], both.indices[at]), array_entry
    )
    np.copyto(above, below, where=np.isnan(above))
    both.data = above
    return both


def _compressed(rows: Indices, columns: Indices, data: Any, shape: tuple[int, int]) -> Any:
    """Return the entries above the diagonal as a CSR array, or refuse a repeated entry."""
    if not (is_above := rows < columns).all():
        rows, columns, data = rows[is_above], columns[is_above], data[is_above]
    found = csr_array((data.astype(np.float64, copy=False), (rows, columns)), shape=shape)
    if found.nnz < len(data):
        keys, counts = np.unique(rows.astype(np.int64) * shape[0] + columns, return_counts=True)
        first, second = divmod(int(keys[counts.argmax()]), shape[0])
        raise InputError(
            f"the pair of points {first} and {second} (counting from 0) is stored more than once, "
            "and SciPy would add those entries up; keep one"
        )
    found.sort_indices()
    np.maximum(found.data, 0, out=found.data)
    return found


def _aligned(matrices: list[Any]) -> tuple[Any, list[Floats]]:
    """Return a matrix that stores the pairs of all these, and each one's values there, or NaN."""
    first, layouts = matrices[0], [(each.indices, each.indptr) for each in matrices]
    if all(all(map(np.array_equal, layouts[0], own)) for own in layouts[1:]):
        return first, [each.data for each in matrices]
    marks = [csr_array((np.ones(len(own[0]), np.int8), *own), first.shape) for own in layouts]
    united = reduce(lambda a, b: a.maximum(b), marks)
    columns = [np.full(united.nnz, np.nan) for _ in matrices]
    for column, mark, each in zip(columns, marks, matrices, strict=True):
        column[(united + mark).data == 2] = each.data
    return united, columns

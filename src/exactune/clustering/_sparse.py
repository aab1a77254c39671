"""Sparse distances, which are stored for some pairs of points only, as in record linkage.

`ListedPairs` checks SciPy's sparse matrices and keeps each pair once. A *block* is a set of points
that the stored pairs connect. Blocks are handed out in batches, each block with all its distances
in *condensed* form, SciPy's flat list of a matrix's upper triangle. There may be millions of
blocks, so the work is done on arrays.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from exactune import _native
from exactune._errors import InputError, LimitError, located
from exactune._numbers import Floats
from exactune.clustering._matrices import ABSENT_PAIRS, NOISE, array_entry

Indices: TypeAlias = NDArray[np.integer[Any]]

# Work on about this many pairs at a time needs little memory beside the distances themselves.
_PAIRS_AT_ONCE = 2**20


class Batch(NamedTuple):
    """Some blocks, one after the other, each with all its distances in condensed form."""

    # The points of all the blocks, the number of points in each, and the distances by name.
    points: Indices
    sizes: Indices
    distances: dict[str, Floats]

    def slices(self) -> Iterator[tuple[slice, slice]]:
        """Yield each block's slice of the points, and of the distances."""
        points, pairs = starts_of(self.sizes).tolist(), starts_of(pairs_among(self.sizes)).tolist()
        for own_points, own_pairs in zip(pairwise(points), pairwise(pairs), strict=True):
            yield slice(*own_points), slice(*own_pairs)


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
        # `pattern` stores the pairs of all matrices so far. If one adds pairs, the values of all
        # are spread out to the new pattern, with NaN in the gaps.
        pattern, values = None, dict[str, Floats]()
        for name, matrix in matrices.items():
            with located(f"the matrix {name!r}"):
                if name not in missing:
                    raise InputError(ABSENT_PAIRS)
                own = _upper_triangle(matrix)
            if pattern is not None and pattern.shape != own.shape:
                sizes = {name: each.shape[0] for name, each in matrices.items()}
                raise InputError(f"the matrices are for different numbers of points: {sizes}")
            values[name] = own.data
            if pattern is None:
                pattern = own
            elif not _have_the_same_pairs(pattern, own):
                pattern, earlier, later = _united(pattern, own)
                values = {
                    each: _spread(data, later if each == name else earlier, pattern.nnz)
                    for each, data in values.items()
                }
        assert pattern is not None
        for name, data in values.items():
            data[np.isnan(data)] = missing[name]
        return cls(pattern.indptr, pattern.indices, values, {n: missing[n] for n in values})

    @property
    def size(self) -> int:
        """The number of points."""
        return len(self.starts) - 1

    def ends(self, places: Indices) -> tuple[Indices, Indices]:
        """Return the two points of the pairs at these places in the list."""
        return np.searchsorted(self.starts, places, "right") - 1, self.partners[places]

    def condensed(self, name: str) -> Floats:
        """Return the distances of all pairs, in SciPy's order."""
        points = np.arange(self.size)
        return self._batch(points, np.array([self.size]), points, [name]).distances[name]

    def block_numbers(self) -> Indices:
        """Return each point's block. Blocks are numbered in the order of their first points."""
        # To save memory, take some of the pairs at a time, and merge the blocks that they link.
        numbers = np.arange(self.size)
        for low, high in _stretches(np.diff(self.starts), max(_PAIRS_AT_ONCE, self.size)):
            first = np.repeat(numbers[low:high], np.diff(self.starts[low : high + 1]))
            second = numbers[self.partners[self.starts[low] : self.starts[high]]]
            links = coo_array((np.ones(len(first)), (first, second)), shape=(self.size,) * 2)
            numbers = connected_components(links, directed=False)[1][numbers]
        return numbered_in_order(numbers)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """Yield all blocks in their order, with the named distances."""
        numbers = self.block_numbers()
        sizes, order = np.bincount(numbers), np.argsort(numbers, kind="stable")
        if sizes.max() > _native.MAX_POINTS:
            raise LimitError(
                f"the pairs connect {sizes.max():,} points in one block, and the limit is "
                f"{_native.MAX_POINTS:,}; leave out the pairs that are far apart, or those from a "
                "rule that admits too many"
            )
        firsts, places = starts_of(sizes), np.empty(self.size, dtype=np.intp)
        places[order] = np.arange(self.size) - np.repeat(firsts[:-1], sizes)
        for low, high in _stretches(pairs_among(sizes), _PAIRS_AT_ONCE):
            yield self._batch(order[firsts[low] : firsts[high]], sizes[low:high], places, names)

    def _batch(
        self, points: Indices, sizes: Indices, places: Indices, names: Sequence[str]
    ) -> Batch:
        """Gather some blocks' distances. `places` has each point's place within its block."""
        # `entries` lists these points' stored pairs, and `targets` their places in the result.
        counts = self.starts[points + 1] - self.starts[points]
        entries = np.repeat(self.starts[points] - starts_of(counts)[:-1], counts)
        entries += np.arange(len(entries))
        offsets, own = starts_of(pairs_among(sizes)), places[points]
        # Among n points, pair (i, j) is at i * (2n - i - 3) / 2 + j - 1 in condensed form.
        rows = np.repeat(offsets[:-1], sizes) + own * (2 * np.repeat(sizes, sizes) - own - 3) // 2
        targets = np.repeat(rows - 1, counts) + places[self.partners[entries]]
        distances = {name: np.full(offsets[-1], self.missing[name]) for name in names}
        for name in names:
            distances[name][targets] = self.values[name][entries]
        return Batch(points, sizes, distances)


def pairs_among(sizes: Indices) -> Indices:
    return sizes * (sizes - 1) // 2


def numbered_in_order(names: Indices) -> NDArray[np.intp]:
    """Renumber the names from 0, in the order in which they first appear."""
    _, firsts, places = np.unique(names, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def starts_of(lengths: Indices) -> NDArray[np.int64]:
    """Return where consecutive slices of these lengths start, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _stretches(loads: Indices, most: int) -> Iterator[tuple[int, int]]:
    """Split the items into ranges whose loads add up to about `most`, and yield their ends."""
    cuts = np.flatnonzero(np.diff(starts_of(loads)[:-1] // most)) + 1
    return pairwise([0, *cuts.tolist(), len(loads)])


def _upper_triangle(matrix: Any) -> Any:
    """Return each stored pair once, in a new CSR array. Stored zeros stay."""
    if len(matrix.shape) != 2 or not 0 < matrix.shape[0] == matrix.shape[1]:
        raise InputError(f"sparse distances must be square, but the shape is {matrix.shape}")
    if matrix.dtype.kind not in "fiu":
        raise InputError(f"distances must be real numbers, and these are of type {matrix.dtype}")
    entries = matrix.tocoo(copy=False)
    rows, columns, data = entries.row, entries.col, entries.data
    noise = NOISE * float(np.fmax.reduce(data, initial=0))
    for is_faulty, rule in (
        (np.isinf(data), "a distance must be finite; leave the pair out"),
        (data < -noise, "distances cannot be negative"),
        (
            (rows == columns) & (data > noise),
            "a point's distance to itself is 0; if these are similarities, turn them into "
            "distances first, such as by 1 - similarity",
        ),
    ):
        if is_faulty.any():
            at = is_faulty.argmax()
            raise InputError(f"{array_entry(rows[at], columns[at])} is {data[at]:g}, but {rule}")
    upper = _compressed(rows, columns, data, matrix.shape)
    lower = _compressed(columns, rows, data, matrix.shape)
    if not upper.nnz or not lower.nnz:
        return upper if upper.nnz else lower
    both, above, below = upper, upper.data, lower.data
    if not _have_the_same_pairs(upper, lower):
        both, *places = _united(upper, lower)
        above, below = (
            _spread(*each, both.nnz) for each in zip((above, below), places, strict=True)
        )
    if (differs := np.abs(above - below) > noise).any():
        at = differs.argmax()
        row, column = int(np.searchsorted(both.indptr, at, "right")) - 1, both.indices[at]
        raise InputError(
            f"the matrix is asymmetric: {array_entry(row, column)} is {above[at]:.9g}, but "
            f"{array_entry(column, row)} is {below[at]:.9g}; make the two triangles equal"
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


def _have_the_same_pairs(a: Any, b: Any) -> bool:
    return np.array_equal(a.indptr, b.indptr) and np.array_equal(a.indices, b.indices)


def _united(a: Any, b: Any) -> tuple[Any, NDArray[np.bool_], NDArray[np.bool_]]:
    """Return a matrix with the pairs of `a` and `b`, and for each a mask of the pairs it has."""
    # Mark the pairs of `a` with 1 and those of `b` with 2, so that shared pairs add up to 3.
    first, second = (
        csr_array((np.full(each.nnz, mark, dtype=np.int8), each.indices, each.indptr), each.shape)
        for mark, each in ((1, a), (2, b))
    )
    both = first + second
    return both, both.data != 2, both.data != 1


def _spread(data: Floats, is_stored: NDArray[np.bool_], count: int) -> Floats:
    """Return `count` values: the data where `is_stored` is true, and NaN elsewhere."""
    spread = np.full(count, np.nan)
    spread[is_stored] = data
    return spread

"""Telling points, distances and similarities apart."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from scipy.spatial.distance import squareform

from exactune._errors import InputError
from exactune._numbers import Floats

# Names an entry of a matrix, given its row and column, in the user's terms.
EntryNamer: TypeAlias = Callable[[int, int], str]

# A matrix computed in single precision is symmetric, and zero on its diagonal, only to about this
# share of its largest entry.
NOISE = 1e-6

ABSENT_PAIRS = (
    "a sparse matrix does not say how far apart the absent pairs are, and they are not at 0; "
    "give the distance that stands for them, as in Distances(matrices, labels, missing=1)"
)


def array_entry(row: int, column: int) -> str:
    return f"row {row}, column {column} (counting from 0)"


def checked_points(X: ArrayLike, entry: EntryNamer = array_entry) -> Floats:
    points = _as_floats(X)
    if points.ndim != 2 or points.size == 0:
        raise InputError(
            f"points need one row each and at least one column, but the shape is {points.shape}; "
            "for a single feature, use reshape(-1, 1), and pass condensed distances as Distances "
            "(--distances on the command line)"
        )
    _require_finite(points, entry)
    # Names that are numbers pass for a first row.
    under_names = _pairwise_kind(points[1:]) if len(points) > 8 else None
    if kind := _pairwise_kind(points) or under_names:
        raise InputError(
            f"these points look like a square matrix of {kind}; pass distances as Distances "
            "(--distances on the command line), or add a constant column if they really are points"
        )
    return points


def checked_distances(
    matrix: ArrayLike, entry: EntryNamer = array_entry, missing: float | None = None
) -> Floats:
    """Return a full matrix in condensed form, with `missing` in the place of NaN."""
    given = _as_floats(matrix)
    if given.ndim == 1 and math.comb(condensed_size(given), 2) == len(given):
        square = squareform(given, checks=False)
    elif given.ndim == 2 and given.shape[0] == given.shape[1] > 0:
        square = given
    else:
        raise InputError(
            f"distances must be a square matrix or SciPy's condensed form, but the shape is "
            f"{given.shape}; coordinates are passed as points"
        )
    if missing is not None:
        # A record that lacks a field often has NaN for its distance to itself too.
        square = np.where(np.isnan(square), missing * ~np.eye(len(square), dtype=bool), square)
    _require_finite(
        square, entry, "fill it in or leave that point out; Distances takes missing= for NaN"
    )
    noise = NOISE * np.abs(square).max()

    def first(flagged: NDArray[np.bool_]) -> tuple[int, int]:
        row, column = np.unravel_index(flagged.argmax(), flagged.shape)
        return int(row), int(column)

    if (flagged := np.diagflat(np.abs(square.diagonal()) > noise)).any():
        at = first(flagged)
        raise InputError(
            f"{entry(*at)} is {square[at]:g}, but a point's distance to itself is 0; if these are "
            "similarities, turn them into distances first, such as by 1 - similarity"
        )
    if (flagged := square < -noise).any():
        at = first(flagged)
        raise InputError(f"{entry(*at)} is {square[at]:g}, but distances cannot be negative")
    if (flagged := np.abs(square - square.T) > noise).any():
        row, column = first(flagged)
        raise InputError(
            f"the matrix is asymmetric: {entry(row, column)} is {square[row, column]:.9g}, but "
            f"{entry(column, row)} is {square[column, row]:.9g}; make the two triangles equal"
        )
    condensed: Floats = np.maximum(squareform(square, checks=False), 0)
    return condensed


def checked_square(matrix: ArrayLike, entry: EntryNamer = array_entry) -> Floats:
    square: Floats = squareform(checked_distances(matrix, entry))
    return square


def condensed_size(condensed: Floats) -> int:
    """Return the number of points behind condensed distances."""
    return (1 + math.isqrt(1 + 8 * len(condensed))) // 2


def _as_floats(values: ArrayLike) -> Floats:
    if issparse(values):
        raise InputError(
            "a sparse matrix is not accepted; if these are coordinates, call its toarray() first"
        )
    if np.ma.is_masked(values):
        raise InputError("some values are masked; fill them in or leave those points out")
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"the values must be real numbers in rows of one length: {error}"
        ) from None


def _require_finite(
    matrix: Floats, entry: EntryNamer, remedy: str = "fill it in or leave that point out"
) -> None:
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0].tolist()
        raise InputError(f"{entry(row, column)} is {matrix[row, column]}; {remedy}")


def _pairwise_kind(matrix: Floats) -> str | None:
    """Say what a supposed table of points holds instead, if its shape leaves little doubt."""
    size = len(matrix)
    if matrix.shape != (size, size) or size < 3:
        return None
    for triangle in (matrix, matrix.T):
        if size > 3 and not np.triu(triangle).any() and np.mean(triangle > 0) > 1 / 3:
            return "distances with one triangle left out, which must first be filled in"
    noise = NOISE * np.abs(matrix).max()
    if noise == 0 or np.abs(matrix - matrix.T).max() > noise or np.ptp(matrix.diagonal()) > noise:
        return None
    if abs(matrix[0, 0]) <= noise and matrix.min() >= -noise:
        return "distances"
    # One-hot rows are symmetric too, but all alike off the diagonal.
    if matrix[0, 0] >= matrix.max() - noise and np.ptp(squareform(matrix, checks=False)) > noise:
        return "similarities, which must first be turned into distances"
    return None

"""Checking the arrays, data frames and tables that users pass as points, distances or labels.

Points, distances and similarities all come as a matrix of numbers, and one taken for another would
give a wrong result with no error. So the checks here also refuse a matrix that looks like another
kind, unless `as_given` is set. *Condensed* distances are SciPy's flat list of a matrix's upper
triangle. The example classes and the readers of files share these functions.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from scipy.spatial.distance import cdist, pdist, squareform

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import MISSING, Table, frame_names, frame_table, refuse_twins, row_index
from exactune._numbers import Floats

# A function that names a matrix's entry in the user's terms, given its row and column.
EntryNamer: TypeAlias = Callable[[int, int], str]

# A matrix computed in single precision is symmetric, and zero on its diagonal, only to about this
# share of its largest entry.
NOISE = 1e-6
# With fewer pairs than this within labels, or between them, their values may differ by chance.
_TELLING_PAIRS = 20
# Fewer pairs will do if the two sets do not overlap, and the odds against that are at least these.
_TELLING_ODDS = 10**6
# Ctrl-C cannot interrupt SciPy, which takes a tenth of a second for this many differences.
_DIFFERENCES_AT_ONCE = 2**27
# SciPy's names and short forms for the metrics that depend on all points together.
_BY_ALL_POINTS = re.compile(r"(test_)?(s|se|seuclidean|mah\w*)", re.I)

ABSENT_PAIRS = (
    "a sparse matrix does not say how far apart the absent pairs are, and they are not at 0; "
    "give the distance that stands for them, as in Distances(matrices, labels, missing=1)"
)


def array_entry(row: int, column: int) -> str:
    return f"row {row}, column {column} (counting from 0)"


def checked_points(X: ArrayLike, entry: EntryNamer = array_entry, *, as_given: bool) -> Floats:
    """Return coordinates as finite floats, with a row for each point."""
    points = _as_floats(X)
    if points.ndim != 2 or points.size == 0:
        raise InputError(
            f"points need one row each and at least one column, but the shape is {points.shape}; "
            "for a single feature, use reshape(-1, 1), and pass condensed distances as Distances "
            "(--distances on the command line)"
        )
    _require_finite(points, entry)
    # A square whose header holds numbers is read with one row too many, so try without the first.
    under_names = _pairwise_kind(points[1:]) if len(points) > 8 else None
    if kind := _pairwise_kind(points) or under_names:
        refuse_doubt(
            f"these points look like a square matrix of {kind}; pass distances as Distances "
            "(--distances on the command line)",
            as_given=as_given,
        )
    return points


def pairwise_distances(points: Floats, metric: Any) -> Floats:
    """Return what SciPy's `pdist` does, computed a few rows at a time so that Ctrl-C works."""
    rows = max(_DIFFERENCES_AT_ONCE // points.size, 1)
    if rows >= len(points) or callable(metric) or _BY_ALL_POINTS.fullmatch(metric):
        return np.asarray(pdist(points, metric))
    distances, end = np.empty(math.comb(len(points), 2)), 0
    for first in range(0, len(points), rows):
        # `own` starts at the point `first`, so `own[row:]` has the distances to later points.
        for row, own in enumerate(cdist(points[first : first + rows], points[first:], metric), 1):
            start, end = end, end + len(own) - row
            distances[start:end] = own[row:]
    return distances


def are_similarities(values: Floats, first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Tell whether pairs' values are far greater within labels than between them.

    `first` and `second` have the labels of each pair's points, as numbers from 0.
    """
    is_true = first == second
    within, between = values[is_true], values[~is_true]
    # With few pairs, ask for no overlap at all. By chance, that has odds of 1 in comb(all, fewer).
    if (fewer := min(len(within), len(between))) < _TELLING_PAIRS:
        is_telling = math.comb(len(values), fewer) > _TELLING_ODDS
        return is_telling and bool(within.min() > between.max())
    # Each label counts once, since one wide cluster around a tight one has true distances.
    counts = np.bincount(first[is_true])
    means = np.bincount(first[is_true], within)[counts > 0] / counts[counts > 0]
    return bool(np.quantile(means, 0.25, method="lower") > np.quantile(between, 0.75))


def condensed_ends(size: int, places: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the two points of the pairs at these places in a condensed matrix."""
    ends = np.cumsum(np.arange(size - 1, 0, -1))
    first = np.searchsorted(ends, places, "right")
    return first, size - (ends[first] - places)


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
    check_values(square, np.eye(len(square), dtype=bool), noise, entry)
    check_symmetry(square, square.T, noise, lambda row, column: (row, column), entry)
    condensed: Floats = np.maximum(squareform(square, checks=False), 0)
    return condensed


def check_values(
    values: Floats,
    is_loop: NDArray[np.bool_],
    noise: Any,
    entry: Callable[..., str],
    loop_rule: str = "a point's distance to itself is 0",
) -> None:
    """Refuse values that are no distances. `is_loop` marks those from a point to itself."""
    remedy = "if these are similarities, turn them into distances first, such as by 1 - similarity"
    for is_faulty, rule in (
        (np.isinf(values), "a distance must be finite; leave the pair out"),
        (is_loop & (values > noise), f"{loop_rule}; {remedy}"),
        (values < -noise, "distances cannot be negative"),
    ):
        if at := _first(is_faulty):
            raise InputError(f"{entry(*at)} is {values[at]:g}, but {rule}")


def check_symmetry(
    above: Floats, below: Floats, noise: float, ends: Callable[..., Any], entry: EntryNamer
) -> None:
    """Refuse pairs whose two entries differ. `ends` turns an index into a row and a column."""
    if at := _first(np.abs(above - below) > noise):
        row, column = ends(*at)
        raise InputError(
            f"the matrix is asymmetric: {entry(row, column)} is {above[at]:.9g}, but "
            f"{entry(column, row)} is {below[at]:.9g}; make the two triangles equal"
        )


def _first(flags: NDArray[np.bool_]) -> tuple[int, ...]:
    """Return the index of the first true entry, which is empty if there is none."""
    return tuple(map(int, np.unravel_index(flags.argmax(), flags.shape))) if flags.any() else ()


def checked_square(matrix: ArrayLike, entry: EntryNamer = array_entry) -> Floats:
    """Check distances as `checked_distances` does, and return them as a square."""
    return np.asarray(squareform(checked_distances(matrix, entry)))


def condensed_size(condensed: Floats) -> int:
    """Return the number n of points behind condensed distances, whose length is n(n - 1) / 2."""
    return (1 + math.isqrt(1 + 8 * len(condensed))) // 2


def common_size(sizes: dict[str, int]) -> int:
    """Return the number of points, given that of each matrix by name."""
    if len(set(sizes.values())) > 1:
        raise InputError(f"the matrices are for different numbers of points: {sizes}")
    return max(sizes.values())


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
    if at := _first(~np.isfinite(matrix)):
        raise InputError(f"{entry(*at)} is {matrix[at]}; {remedy}")


def _pairwise_kind(matrix: Floats) -> str | None:
    """Say what a supposed table of points holds instead, if its shape leaves little doubt."""
    size = len(matrix)
    if matrix.shape != (size, size) or size < 3:
        return None
    for triangle in (matrix, matrix.T):
        # One triangle and the diagonal are all 0, and most of the other triangle is positive.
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


def table_points(table: Table, columns: list[int]) -> Floats:
    return checked_points(
        table.floats(columns), lambda i, j: table.place(i, columns[j]), as_given=table.as_given
    )


def frame_points(frame: Any, labels: Any, *, as_given: bool) -> tuple[Floats, list[int]]:
    """Return a data frame's features, and the positions of their columns."""
    table = frame_table(frame, as_given=as_given)
    name = getattr(labels, "name", None)
    own = table.named(name) if isinstance(name, str) else []
    # The labels may have been taken from the frame, and left in it.
    reserved = [c for c in own if np.array_equal(frame[frame_names(frame)[c]], labels)]
    others = table.other_than(reserved)
    if not (used := table.measured(others)):
        titles = listing(map(table.title, others)) or "none"
        raise InputError(f"no column looks like a feature among {titles}; pass them as an array")
    table.refuse_unused(column for column in others if column not in used)
    return table_points(table, used), used


def frame_distances(frame: Any, *, has_gaps: bool, as_given: bool) -> Floats:
    """Return a data frame's square of distances, with its columns in the order of its rows."""
    index = row_index(frame)
    if index is not None and index.is_unique and Counter(index) == Counter(frame.columns):
        frame = frame[index]
    table = frame_table(frame, as_given=as_given)
    columns = matrix_columns(table, table.other_than([]))
    square = table.floats_with_gaps(columns) if has_gaps else table.floats(columns)
    # pandas gives 0 for what its sparse columns leave out.
    if hasattr(frame, "sparse") and np.count_nonzero(square == 0) > len(square):
        raise InputError(f"{ABSENT_PAIRS}, with the matrix from the frame's sparse.to_coo()")
    return square


def matrix_columns(table: Table, columns: list[int]) -> list[int]:
    """Return the columns of distances, in the order of the rows."""
    size = table.size
    by_name = {table.names[column]: column for column in columns}
    # If one column lists the other columns' titles, it names the rows and gives their order.
    for column in columns:
        if table.cell(0, column) not in by_name or table.cell(size - 1, column) not in by_name:
            continue
        row_names = table.cells(column)
        if table.names[column] not in row_names and len(by_name.keys() & row_names) == size:
            return [by_name[name] for name in row_names]
    numeric = [column for column in columns if table.holds_numbers(column)]
    if len(numeric) not in (size, size + 1):
        raise InputError(
            f"distances are a square, a triangle or a list of pairs, but there are {size} rows and "
            f"{len(numeric)} columns of numbers; for coordinates, leave --distances out"
        )
    # One column too many holds ids. It is the last if the diagonal starts in the first column. A
    # cell of only these characters is a zero, such as 0,0 or 0.0e+00.
    has_zero_diagonal = all(
        set(table.cell(row, column)) <= set("0.,e+") for row, column in enumerate(numeric[:size])
    )
    return numeric[:size] if has_zero_diagonal else numeric[-size:]


def refuse_doubtful_labels(
    labels: list[Any], place: Callable[[int], str], *, as_given: bool
) -> None:
    """Refuse a label such as NA, which may be no label, and labels that differ only in case."""
    names = [str(name) for name in dict.fromkeys(labels) if isinstance(name, str) and name]
    for name in filter(MISSING.fullmatch, names):
        doubt = f"{place(labels.index(name))} holds {name!r}, which looks like a missing label"
        refuse_doubt(f"{doubt}; for no label, leave it empty", as_given=as_given)
    refuse_twins(names, "labels", as_given=as_given)

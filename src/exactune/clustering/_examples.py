"""`Points` and `Distances`, the examples that a clustering is tuned on.

An example is a set of points that are clustered together, with the true cluster of each as its
label. A *true pair* is two points with one label. *Condensed* distances are SciPy's flat list of
a matrix's upper triangle. A *block* is a set of points that the stored pairs of sparse distances
connect. Members that start with an underscore are hidden from users, and used across the package.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.spatial.distance import squareform

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import frame_names, in_row_order, is_frame, row_index
from exactune._numbers import Floats, Number, as_float, exact
from exactune._pickles import Pickled
from exactune.clustering._matrices import (
    are_similarities,
    checked_distances,
    checked_points,
    common_size,
    condensed_ends,
    condensed_size,
    frame_distances,
    frame_points,
    pairwise_distances,
    refuse_doubtful_labels,
)
from exactune.clustering._model import Metric
from exactune.clustering._sparse import ListedPairs, is_connectivity

UNLABELLED = -1
# A block of up to so many points is known to saved results and the cache by its full matrices.
_MOST_POINTS_IN_FULL = 4_000
# About so many pairs are enough to tell similarities from distances.
_SAMPLED_PAIRS = 2**16
# With a lower share of distinct points within the examples, equal points arise by chance, and do
# not show that two examples were drawn from the same data.
_LEAST_DISTINCT_SHARE = 0.9
# So do equal distances, and also in examples with fewer pairs than this.
_LEAST_PAIRS_EACH = 10
_SAMPLED_KEYS = 1_000_000

Missing: TypeAlias = Number | Mapping[str, Number] | None


@dataclass(frozen=True)
class Origin:
    """Where an example was read, so that a message can point into the file."""

    # The names of the example and of each of its points, as messages give them.
    name: str
    rows: Sequence[str]
    # Each point's place among all the rows that were read.
    positions: Any = ()


class Example(Pickled, ABC):
    """A set of points that are clustered together, with any labels as numbers from 0."""

    # The listed pairs of `Distances` whose matrices are all sparse.
    _pairs: ListedPairs | None = None
    # Whether `Distances.blocks` made this example.
    _is_a_block: bool = False
    # The true pairs between this block and earlier ones, which no setting can join.
    _pairs_across: int = 0

    def __init__(self, size: int, labels: Iterable[Hashable] | None, *, as_given: bool) -> None:
        self._size = size
        # Each point's label as a number, or `UNLABELLED`.
        self._codes = [UNLABELLED] * size if labels is None else _label_codes(labels, as_given)
        if len(self._codes) != size:
            raise InputError(f"there are {len(self._codes)} labels for {size} points")
        self._label_count = max(self._codes) + 1
        self._origin: Origin | None = None
        self.group: Hashable = None

    @abstractmethod
    def _distances(self, metric: str | None, defined: Mapping[str, Metric]) -> tuple[Floats, float]:
        """Return the distances, condensed or of the listed pairs, and that of the other pairs.

        All are finite and not negative. None asks for the default metric.
        """

    @abstractmethod
    def _content(self) -> object:
        """Return all that a score can depend on, for the cache's keys and for saved results."""

    def _standardized(self) -> Self:
        """Return a copy in which each coordinate has mean 0 and variance 1."""
        raise InputError("standardize works on coordinates, not on distances")

    def _to_pickle(self) -> dict[str, Any]:
        origin = self._origin and vars(self._origin) | {"rows": list(self._origin.rows)}
        return {"labels": self._codes, "origin": origin, "group": self.group}

    def _relabel(self, codes: list[int]) -> None:
        labels = [None if code == UNLABELLED else code for code in codes]
        Example.__init__(self, len(labels), labels, as_given=True)

    def _take_labels(self, plain: dict[str, Any]) -> Self:
        """Finish an unpickled example, whose data was checked when it was first made."""
        self._relabel(plain["labels"])
        self._origin = plain["origin"] and Origin(**plain["origin"])
        self.group = plain["group"]
        return self

    def _place(self, index: int) -> str:
        """Name this example in a message. `index` is its position in the user's list."""
        return self._origin.name if self._origin else f"example {index}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._size} points, {self._label_count} labels>"


class Points(Example):
    """One example, given by its points' coordinates. Metrics go by SciPy's names.

    Args:
        X: An array or a data frame, with a row per point. A frame's ids and text are set aside.
        labels: Each point's true cluster, a number or text. A point whose label is None, NaN or ""
            is clustered but not scored. A series is matched to a frame by index. For `apply`,
            leave them out.
        as_given: Uses what looks wrong: a label such as "NA", labels that differ only in case, a
            frame's codes such as 999, or an `X` that looks like a matrix of distances.

    Raises:
        InputError: If a coordinate is not finite, if the labels are not one per point, or if
            something looks wrong.

    Example:
        >>> from exactune.clustering import Points
        >>> Points([[0, 1], [0, 2], [5, 5], [9, 9]], ["oak", "oak", "elm", None])
        <Points: 4 points, 2 labels>
    """

    # For each column of a data frame, its place among the coordinates, or None if it was set
    # aside. A metric that takes columns by position counts all the frame's columns.
    _frame_columns: list[int | None] | None = None

    def __init__(
        self, X: ArrayLike, labels: Iterable[Hashable] | None = None, *, as_given: bool = False
    ) -> None:
        labels = in_row_order(labels, row_index(X), "labels", as_given=as_given)
        names = frame_names(X) if is_frame(X) else []
        self._coordinates, used = (
            frame_points(X, labels, as_given=as_given)
            if is_frame(X)
            else (checked_points(X, as_given=as_given), [])
        )
        self._column_names = [names[column] for column in used]
        if len(used) < len(names):
            self._frame_columns = [used.index(i) if i in used else None for i in range(len(names))]
        super().__init__(len(self._coordinates), labels, as_given=as_given)

    def _standardized(self) -> Self:
        points, other = self._coordinates, copy.copy(self)
        with np.errstate(all="ignore"):
            # A constant column's spread is rounding noise, not always zero.
            spread = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), np.inf)
            other._coordinates = (points - points.mean(axis=0)) / spread
        return other

    def _distances(self, metric: str | None, defined: Mapping[str, Metric]) -> tuple[Floats, float]:
        metric = metric or "euclidean"
        distance, columns = defined.get(metric, Metric(metric))
        points = self._coordinates[:, self._positions(columns, metric)]
        try:
            with np.errstate(all="ignore"):
                distances = pairwise_distances(points, distance)
        except (ValueError, TypeError) as error:
            raise InputError(f"SciPy cannot compute the metric {metric!r}: {error}") from error
        if not (np.isfinite(distances).all() and (distances >= 0).all()):
            raise InputError(self._explain_undefined(metric, points, distances))
        return distances, 0

    def _content(self) -> object:
        return self._coordinates, self._codes

    def _to_pickle(self) -> dict[str, Any]:
        own = {"coordinates": self._coordinates, "columns": self._column_names}
        if self._frame_columns:
            own["frame_columns"] = self._frame_columns
        return super()._to_pickle() | own

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        points = object.__new__(cls)
        points._coordinates, points._column_names = plain["coordinates"], plain["columns"]
        if "frame_columns" in plain:
            points._frame_columns = plain["frame_columns"]
        return points._take_labels(plain)

    def _positions(self, columns: slice | tuple[int | str, ...], metric: str) -> slice | list[int]:
        """Return where a metric's columns are among the coordinates. Text is a column's name."""
        places = self._frame_columns or range(self._coordinates.shape[1])
        width = len(places)
        if columns == slice(None):
            return slice(None)
        # Each way to name a column, with its place: a position from either end, or its title.
        known: dict[object, int] = {
            at: place for at in range(-width, width) if (place := places[at]) is not None
        }
        if isinstance(columns, slice):
            columns = tuple(at for at in range(width)[columns] if at in known)
        known |= {name: i for i, name in enumerate(self._column_names) if isinstance(name, str)}
        if (missing := [column for column in columns if column not in known]) or not columns:
            having = listing(self._column_names) or f"{width} columns without names"
            raise InputError(
                f"the metric {metric!r} needs {listing(missing) or 'a column'}, "
                f"but the points have {having}"
            )
        return [known[column] for column in columns]

    def _explain_undefined(self, metric: str, points: Floats, distances: Floats) -> str:
        if metric == "seuclidean" and not (spreads := np.ptp(points, axis=0)).all():
            return (
                f"the metric 'seuclidean' divides by each column's spread, and feature "
                f"{spreads.argmin()} (counting from 0) is constant; leave it out"
            )
        undefined = squareform(~np.isfinite(distances) | (distances < 0)).sum(axis=1)
        is_zero = np.count_nonzero(points, axis=1) == 0
        # Blame the point with the most undefined distances, and among equals a zero vector.
        row = int(np.argmax(2 * undefined + is_zero))
        place = self._origin.rows[row] if self._origin else f"row {row} (counting from 0)"
        if is_zero[row]:
            place += ", a zero vector"
        return (
            f"the metric {metric!r} is negative, undefined or overflows for {place}; "
            "leave that point out or choose another metric"
        )


class Distances(Example):
    """One example, given by ready distances between its points.

    Args:
        matrices: By name, each square, condensed or a SciPy sparse matrix. The names serve as the
            metrics. A component that names none takes "euclidean", or the only matrix. A sparse
            matrix may hold each pair in either triangle or in both, and a stored 0 is a distance,
            which SciPy's arithmetic, such as `m + m.T`, would drop.
        labels: Each point's true cluster, as for `Points`.
        missing: The distance, or name to distance, that stands for NaN and for the entries that a
            sparse matrix lacks. Without it both are refused. Listed pairs that are further apart
            make merges at this height or above need a table of all pairs.
        as_given: Uses what looks wrong: labels as for `Points`; values that are far greater within
            labels than between them, as similarities are; neighbours that are all at 1; and a
            `missing` below most of the distances within labels.

    Raises:
        InputError: If a matrix is asymmetric, negative or not 0 on its diagonal, beyond a
            millionth of its largest entry; if the sizes differ; or if a distance is missing and
            nothing stands for it.

    Example:
        >>> from exactune.clustering import Distances
        >>> Distances({"name": [0.1, 0.9, float("nan")]}, ["a", "a", "b"], missing=1)
        <Distances: 3 points, 2 labels>
    """

    def __init__(
        self,
        matrices: Mapping[str, ArrayLike],
        labels: Iterable[Hashable] | None = None,
        missing: Missing = None,
        *,
        as_given: bool = False,
    ) -> None:
        if not isinstance(matrices, Mapping) or not matrices:
            raise InputError("Distances takes a dictionary, such as {'euclidean': matrix}")
        fills = checked_missing(missing, list(matrices))
        self._matrices: dict[str, Floats] = {}
        if all(map(issparse, matrices.values())):
            self._pairs = ListedPairs.of(matrices, fills)
            if len(matrices) == 1 and is_connectivity(*matrices.values()):
                refuse_doubt(
                    "every neighbour is at 1; in scikit-learn, pass mode='distance'",
                    as_given=as_given,
                )
            size = self._pairs.size
        else:
            indexes = (row_index(matrix) for matrix in matrices.values() if is_frame(matrix))
            rows = next((index for index in indexes if index is not None), None)
            labels = in_row_order(labels, rows, "labels", as_given=as_given)
            for name, matrix in matrices.items():
                self._matrices[name] = _condensed(name, matrix, rows, fills, as_given=as_given)
            size = common_size({name: condensed_size(m) for name, m in self._matrices.items()})
        super().__init__(size, labels, as_given=as_given)
        self._refuse_doubtful_values(as_given=as_given)

    @property
    def _values(self) -> dict[str, Floats]:
        """By name, the distances of the listed pairs or else of all pairs."""
        return self._pairs.values if self._pairs else self._matrices

    def _refuse_doubtful_values(self, *, as_given: bool) -> None:
        """Refuse values of which a sample looks like similarities, or exceeds `missing`."""
        if self._label_count < 2:
            return
        matrices = self._values
        count = len(next(iter(matrices.values())))
        places = np.arange(0, count, every := count // _SAMPLED_PAIRS + 1)
        ends = self._pairs.ends(every) if self._pairs else condensed_ends(self._size, places)
        # Two rows: the label of each sampled pair's first point, and of its second.
        labels = np.array(self._codes)[np.array(ends)]
        is_known = labels.min(axis=0) != UNLABELLED
        for name, values in matrices.items():
            if are_similarities(values[places[is_known]], *labels[:, is_known]):
                refuse_doubt(
                    f"the values of {name!r} are greater for pairs with one label than for the "
                    "others, like similarities; turn them into distances, as by 1 - similarity",
                    as_given=as_given,
                )
        true = places[is_known & (labels[0] == labels[1])]
        fills = self._pairs.missing if self._pairs and self._pairs.unlisted and len(true) else {}
        if fills and all(np.median(matrices[name][true]) > fills[name] for name in fills):
            refuse_doubt(
                "most listed pairs with one label are further apart than `missing`, so the "
                "unlisted pairs would merge first; raise `missing` to the greatest distance",
                as_given=as_given,
            )

    def blocks(self) -> list["Distances"]:
        """Split sparse distances into the sets of points that their stored pairs connect.

        Returns:
            An example for each set, in the order of their first points, with its points in their
            order. A point that is in no pair is a block by itself. Full matrices are one block.
            The pooled loss counts the true pairs between blocks as missed. After tuning on blocks,
            `apply` too clusters each block by itself.

        Example:
            >>> from scipy.sparse import coo_array
            >>> from exactune.clustering import Distances
            >>> name = coo_array(([0.1, 0.7], ([0, 2], [2, 3])), shape=(4, 4))
            >>> Distances({"name": name}, ["a", "b", "a", "c"], missing=1).blocks()
            [<Distances: 3 points, 2 labels>, <Distances: 1 points, 1 labels>]
        """
        if self._pairs is None or self._is_a_block:
            return [self]
        # `seen` counts the points of each label in the blocks so far.
        blocks, seen = [], Counter[int]()
        for points, pairs in self._pairs.blocks():
            codes = [self._codes[point] for point in points]
            block = object.__new__(Distances)
            block._matrices, block._pairs, block._is_a_block = {}, pairs, True
            block._relabel(codes)
            block.group = self.group
            # Each true pair between two blocks is counted once, in the later block.
            if across := sum(seen[code] for code in codes if code != UNLABELLED):
                block._pairs_across = across
            seen.update(codes)
            blocks.append(block)
        return blocks

    def _distances(self, metric: str | None, defined: Mapping[str, Metric]) -> tuple[Floats, float]:
        names = list(self._values)
        name = metric or (names[0] if len(names) == 1 else "euclidean")
        if name not in names:
            raise InputError(
                f"there is no matrix {name!r}, only {listing(names)}; name the one to "
                f"use after the linkage, as in 'single:{names[0]}'"
            )
        return self._values[name], self._pairs.missing[name] if self._pairs else 0

    def _content(self) -> object:
        if (pairs := self._pairs) and self._is_a_block and self._size <= _MOST_POINTS_IN_FULL:
            return {name: pairs.condensed(name) for name in pairs.values}, self._codes
        return pairs._asdict() if pairs else self._matrices, self._codes

    def _to_pickle(self) -> dict[str, Any]:
        own = {
            "pairs": self._pairs and self._pairs._asdict(),
            "is_a_block": self._is_a_block,
            "pairs_across": self._pairs_across,
        }
        known = {key: value for key, value in own.items() if value}
        return super()._to_pickle() | {"matrices": self._matrices} | known

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        distances = object.__new__(cls)
        # A default stays on the class, since a custom family knows an example by its attributes.
        for key in plain.keys() & {"matrices", "pairs", "is_a_block", "pairs_across"}:
            value = ListedPairs(**plain[key]) if key == "pairs" else plain[key]
            setattr(distances, f"_{key}", value)
        return distances._take_labels(plain)


def _condensed(
    name: str, matrix: Any, rows: Any, fills: Mapping[str, float], *, as_given: bool
) -> Floats:
    """Check a matrix of any kind, and return all its pairs. A frame follows the index `rows`."""
    if issparse(matrix):
        return ListedPairs.of({name: matrix}, fills).condensed(name)
    with located(f"the matrix {name!r}"):
        if is_frame(matrix):
            frame = in_row_order(matrix, rows, "matrix", as_given=as_given)
            matrix = frame_distances(frame, has_gaps=name in fills, as_given=as_given)
        return checked_distances(matrix, missing=fills.get(name))


def independent_examples(examples: Sequence[Any]) -> float:
    """Return how many examples the distinct points would fill, or infinity if that is unknown.

    Subsamples of one small table share their points, and so tell less than their number suggests.
    """
    if all(isinstance(each, Distances) and each._matrices for each in examples):
        return _independent_matrices([next(iter(each._matrices.values())) for each in examples])
    if not all(isinstance(each, Points) for each in examples):
        return math.inf
    # By point, the number of examples that have it.
    holders = Counter(key for each in examples for key in {x.tobytes() for x in each._coordinates})
    points = sum(example._size for example in examples)
    if holders.total() < _LEAST_DISTINCT_SHARE * points:
        return math.inf
    return len(examples) * len(holders) / holders.total()


def _independent_matrices(matrices: Sequence[Floats]) -> float:
    """Estimate `independent_examples` from the distances that recur in several examples.

    Two examples that have a share of their points in common have its square of their pairs.
    """
    count, pairs = len(matrices), sum(map(len, matrices))
    if count < 2 or pairs < _LEAST_PAIRS_EACH * count:
        return math.inf
    # A key leaves out a float's last bits, which rounding decides. Of many keys, a sample will do.
    keys = (each.view(np.int64) >> 12 for each in matrices)
    sampled = [each[each % (pairs // _SAMPLED_KEYS + 1) == 0] for each in keys]
    _, holders = np.unique(np.concatenate(list(map(np.unique, sampled))), return_counts=True)
    are_coarse = holders.sum() < _LEAST_DISTINCT_SHARE * sum(map(len, sampled))
    if are_coarse or holders.max(initial=1) == 1:
        return math.inf
    shared = math.sqrt(holders @ (holders - 1) / (holders.sum() * (count - 1)))
    return (1 - (1 - shared) ** count) / shared


def true_pairs(labels: Sequence[int]) -> int:
    """Count the pairs of points that share a label."""
    return sum(math.comb(n, 2) for label, n in Counter(labels).items() if label != UNLABELLED)


def checked_missing(missing: object, names: Sequence[str]) -> dict[str, float]:
    """Return by name the distance that stands for a missing one, where there is such a distance."""
    given = missing if isinstance(missing, Mapping) else dict.fromkeys(names, missing)
    if strays := [name for name in given if name not in names]:
        raise InputError(f"missing names {listing(strays)}, but the distances are {listing(names)}")
    fills = {n: as_float(exact(x, "missing")) for n, x in given.items() if x is not None}
    if not all(0 <= fill < np.inf for fill in fills.values()):
        raise InputError("missing is a distance, so it must be finite and not negative")
    return fills


def _label_codes(labels: Iterable[Hashable], as_given: bool) -> list[int]:
    """Number the labels in the order of their first points."""
    codes: dict[Hashable, int] = {}
    try:
        if isinstance(labels, str | Mapping | Set) or getattr(labels, "ndim", 1) != 1:
            raise TypeError
        numbers = [
            UNLABELLED if _is_missing(label) else codes.setdefault(label, len(codes))
            for label in (labels.to_pylist() if hasattr(labels, "to_pylist") else labels)
        ]
    except (TypeError, ValueError):
        raise InputError("labels must be a flat list with one number or text per point") from None
    place = "point {} (counting from 0)".format
    refuse_doubtful_labels(list(codes), lambda code: place(numbers.index(code)), as_given=as_given)
    return numbers


def _is_missing(label: object) -> bool:
    try:
        return label is None or label == "" or bool(label != label)
    except TypeError:  # pandas' NA is neither true nor false.
        return True

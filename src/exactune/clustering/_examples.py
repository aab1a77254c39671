"""Labelled points, given by coordinates or by distances."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform

from exactune._errors import InputError, listing, located
from exactune._numbers import Floats
from exactune._pickles import Pickled
from exactune.clustering._files import frame_distances, frame_points
from exactune.clustering._matrices import checked_distances, checked_points, condensed_size
from exactune.clustering._model import Metric
from exactune.tables import frame_names, in_row_order, is_frame, row_index

UNLABELLED = -1


@dataclass(frozen=True)
class Origin:
    """Where an example was read, so that a message can point into the file."""

    name: str
    rows: Sequence[str]


class Example(Pickled, ABC):
    def __init__(self, size: int, labels: Iterable[Hashable] | None) -> None:
        self._size = size
        self._codes = [UNLABELLED] * size if labels is None else _label_codes(labels)
        if len(self._codes) != size:
            raise InputError(f"there are {len(self._codes)} labels for {size} points")
        self._label_count = max(self._codes) + 1
        self._origin: Origin | None = None
        self.group: Hashable = None

    @abstractmethod
    def _distances(self, metric: str | None, defined: Mapping[str, Metric]) -> Floats:
        """Condensed distances, finite and not negative. None asks for the default metric."""

    @abstractmethod
    def _content(self) -> object: ...

    def _to_pickle(self) -> dict[str, Any]:
        origin = self._origin and {"name": self._origin.name, "rows": list(self._origin.rows)}
        return {"labels": self._codes, "origin": origin, "group": self.group}

    def _take_labels(self, plain: dict[str, Any]) -> Self:
        """Finish an unpickled example, whose data was checked when it was first made."""
        labels = [None if code == UNLABELLED else code for code in plain["labels"]]
        Example.__init__(self, len(labels), labels)
        self._origin = plain["origin"] and Origin(**plain["origin"])
        self.group = plain["group"]
        return self

    def _place(self, index: int) -> str:
        return self._origin.name if self._origin else f"example {index}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._size} points, {self._label_count} labels>"


class Points(Example):
    """One row of `X` per point. Metrics go by SciPy's names.

    Labels may be numbers or text. A point whose label is None, NaN or "" is clustered but not
    scored. A data frame's ids and text are set aside, as a file's are, and a series of labels is
    matched to it by index.
    """

    # A metric's positions count all of a data frame's columns; those set aside are None here.
    _frame_columns: list[int | None] | None = None

    def __init__(self, X: ArrayLike, labels: Iterable[Hashable] | None = None) -> None:
        labels = in_row_order(labels, row_index(X), "labels")
        names = frame_names(X) if is_frame(X) else []
        self._coordinates, used = (
            frame_points(X, labels) if is_frame(X) else (checked_points(X), [])
        )
        self._column_names = [names[column] for column in used]
        if len(used) < len(names):
            self._frame_columns = [used.index(i) if i in used else None for i in range(len(names))]
        super().__init__(len(self._coordinates), labels)

    def _distances(self, metric: str | None, defined: Mapping[str, Metric]) -> Floats:
        metric = metric or "euclidean"
        distance, columns = defined.get(metric, Metric(metric))
        points = self._coordinates[:, self._positions(columns, metric)]
        try:
            with np.errstate(all="ignore"):
                distances: Floats = pdist(points, distance)
        except (ValueError, TypeError) as error:
            raise InputError(f"SciPy cannot compute the metric {metric!r}: {error}") from error
        if not (np.isfinite(distances).all() and (distances >= 0).all()):
            raise InputError(self._explain_undefined(metric, points, distances))
        return distances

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
        """Text is a data frame's name for a column, and a number its position."""
        places = self._frame_columns or range(self._coordinates.shape[1])
        width = len(places)
        if columns == slice(None):
            return slice(None)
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
        row = int(np.argmax(2 * undefined + is_zero))
        place = self._origin.rows[row] if self._origin else f"row {row} (counting from 0)"
        if is_zero[row]:
            place += ", a zero vector"
        return (
            f"the metric {metric!r} is negative, undefined or overflows for {place}; "
            "leave that point out or choose another metric"
        )


class Distances(Example):
    """Ready distances by name, each matrix square or condensed. The names serve as the metrics.

    A component that names no metric takes "euclidean", or the only matrix. Ward linkage treats
    distances as Euclidean. Labels are as for `Points`.
    """

    def __init__(
        self, matrices: Mapping[str, ArrayLike], labels: Iterable[Hashable] | None = None
    ) -> None:
        if not isinstance(matrices, Mapping) or not matrices:
            raise InputError("Distances takes a dictionary, such as {'euclidean': matrix}")
        self._matrices = {}
        indexes = (row_index(matrix) for matrix in matrices.values() if is_frame(matrix))
        rows = next((index for index in indexes if index is not None), None)
        labels = in_row_order(labels, rows, "labels")
        for name, matrix in matrices.items():
            with located(f"the matrix {name!r}"):
                if is_frame(matrix):
                    matrix = frame_distances(in_row_order(matrix, rows, "matrix"))
                self._matrices[name] = checked_distances(matrix)
        sizes = {name: condensed_size(matrix) for name, matrix in self._matrices.items()}
        if len(set(sizes.values())) > 1:
            raise InputError(f"the matrices are for different numbers of points: {sizes}")
        super().__init__(max(sizes.values()), labels)

    def _distances(self, metric: str | None, defined: Mapping[str, Metric]) -> Floats:
        if metric is None and len(self._matrices) == 1:
            (metric,) = self._matrices
        metric = metric or "euclidean"
        if metric not in self._matrices:
            raise InputError(
                f"there is no matrix {metric!r}, only {listing(self._matrices)}; name the one to "
                f"use after the linkage, as in 'single:{next(iter(self._matrices))}'"
            )
        return self._matrices[metric]

    def _content(self) -> object:
        return self._matrices, self._codes

    def _to_pickle(self) -> dict[str, Any]:
        return super()._to_pickle() | {"matrices": self._matrices}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        distances = object.__new__(cls)
        distances._matrices = plain["matrices"]
        return distances._take_labels(plain)


def name_columns(example: Example, names: Sequence[Hashable]) -> None:
    """Give points that came as an array the names of their columns. Distances have none."""
    if isinstance(example, Points):
        example._column_names = list(names)


def _label_codes(labels: Iterable[Hashable]) -> list[int]:
    """Number the labels in the order of their first points."""
    codes: dict[Hashable, int] = {}
    try:
        if isinstance(labels, str | Mapping | Set) or getattr(labels, "ndim", 1) != 1:
            raise TypeError
        return [
            UNLABELLED if _is_missing(label) else codes.setdefault(label, len(codes))
            for label in (labels.to_pylist() if hasattr(labels, "to_pylist") else labels)
        ]
    except (TypeError, ValueError):
        raise InputError("labels must be a flat list with one number or text per point") from None


def _is_missing(label: object) -> bool:
    try:
        return label is None or label == "" or bool(label != label)
    except TypeError:  # pandas' NA is neither true nor false.
        return True

"""Models' scores for some rows, and the rows' true classes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactune._errors import InputError, LimitError, listing, located
from exactune._numbers import Floats
from exactune._pickles import Pickled
from exactune.classification._metrics import Indices
from exactune.tables import (
    Table,
    frame_table,
    in_row_order,
    is_frame,
    ordered_categories,
    row_index,
)

Label: TypeAlias = str | int | float | bool
Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

MAX_CLASSES = 200
# The name of the model whose scores came as a bare array.
UNNAMED = ""


class Predictions(Pickled):
    """What one or more models predicted for some rows, with the rows' true classes.

    It stands in place of the list of examples. Each row is an example, so `weights` and `groups`
    go by row. The predictions should be for rows that the models were not fitted to.

    Args:
        scores: An array, or model name to array. It has one number per row, or one per row and
            class. A data frame whose columns are named after the classes is matched by name.
        labels: Each row's true class, as text or a number.
        classes: The labels of the columns, or for cut points the classes from lowest to highest.
            By default, the sorted labels. With one number per row, an ordered categorical of labels
            gives its own order.

    Raises:
        InputError: If a score or a label is missing, their shapes do not fit each other or the
            classes, or there is only one class.
        LimitError: If there are more than 200 classes.

    Example:
        >>> from exactune.classification import Predictions
        >>> Predictions({"trees": [0.9, 0.2], "net": [0.7, 0.4]}, ["spam", "ham"])
        <Predictions for 2 rows by 'trees', 'net', classes 'ham', 'spam'>
    """

    def __init__(
        self, scores: Scores, labels: ArrayLike, *, classes: Iterable[Hashable] | None = None
    ) -> None:
        self._index = _index_of(scores)
        labels = in_row_order(labels, self._index, "labels")
        self._index = row_index(labels) if self._index is None else self._index
        self._classes, self._labels = _numbered(labels, classes)
        self._is_ordered = classes is not None or not isinstance(self._classes[0], str)
        self._scores = score_arrays(scores, self._classes)
        if classes is None and (order := ordered_categories(labels)):
            # Columns stay in sorted order, because that is how predict_proba gives them.
            if all(each.ndim == 1 for each in self._scores.values()):
                self._classes, self._labels = _numbered(labels, order)
                self._scores = score_arrays(scores, self._classes)
            self._is_ordered = self._classes == [each for each in order if each in self._classes]
        if (count := len(next(iter(self._scores.values())))) != len(self._labels):
            raise InputError(f"there are {len(self._labels):,} labels for {count:,} rows of scores")

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Any]:
        raise InputError("Predictions stands for all the examples; pass it as it is")

    def __repr__(self) -> str:
        models = "" if UNNAMED in self._scores else f" by {listing(self._scores)}"
        return f"<Predictions for {len(self):,} rows{models}, classes {listing(self._classes)}>"

    def _to_pickle(self) -> dict[str, Any]:
        return {
            "scores": self._scores,
            "labels": self._labels,
            "classes": self._classes,
            "is_ordered": self._is_ordered,
        }

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        restored = object.__new__(cls)
        restored._scores, restored._labels = plain["scores"], plain["labels"]
        restored._classes, restored._is_ordered = plain["classes"], plain["is_ordered"]
        restored._index = None
        return restored


def classes_of(predictions: Predictions) -> list[Label]:
    return predictions._classes


def as_predictions(examples: object) -> Predictions:
    if not isinstance(examples, Predictions):
        raise InputError(
            "this family takes one Predictions(scores, labels) in place of the list of examples, "
            f"not a {type(examples).__name__}"
        )
    return examples


def score_arrays(scores: Scores, classes: Sequence[Label]) -> dict[str, Floats]:
    """Return each model's scores as finite floats, with any columns in the order of the classes."""
    arrays, index = {}, _index_of(scores)
    for name, given in _by_model(scores).items():
        with located(f"the scores of {name!r}" if name else "the scores"):
            arrays[name] = _as_floats(in_row_order(given, index, "scores"), classes)
    if len({len(array) for array in arrays.values()}) > 1:
        counts = {name: len(array) for name, array in arrays.items()}
        raise InputError(f"every model needs a score for every row, but they have {counts} rows")
    return arrays


def checked_classes(classes: Iterable[Hashable]) -> list[Label]:
    if isinstance(classes, str | set | frozenset) or not isinstance(classes, Iterable):
        raise InputError(f"classes must be a list of labels in their order, not {classes!r}")
    listed: list[Any] = [each.item() if isinstance(each, np.generic) else each for each in classes]
    for each in listed:
        if not isinstance(each, str | int | float) or each != each or each in (np.inf, -np.inf):
            raise InputError(f"a class must be text or a finite number, not {each!r}")
    if len(listed) > MAX_CLASSES:
        raise LimitError(
            f"there are {len(listed):,} classes, and the limit is {MAX_CLASSES}; check that the "
            "labels are classes and not scores, or merge rare classes"
        )
    if len(listed) < 2:
        raise InputError(
            f"there is only one class, {listing(listed)}; name all of them with classes="
            if listed
            else "there are no classes"
        )
    if min(len(set(listed)), len(set(map(str, listed)))) < len(listed):
        raise InputError(f"a class is named twice in {listing(listed)}; give each once")
    if len({isinstance(each, str) for each in listed}) > 1:
        raise InputError(f"the classes {listing(listed)} mix text and numbers; use one kind")
    return listed


def _by_model(scores: Scores) -> Mapping[str, ArrayLike]:
    if not isinstance(scores, Mapping):
        return {UNNAMED: scores}
    if not scores or not all(isinstance(name, str) for name in scores):
        raise InputError("scores must be an array, or a dictionary from models' names to arrays")
    return scores


def _as_floats(given: Any, classes: Sequence[Label]) -> Floats:
    if is_frame(given):
        given = _frame_scores(frame_table(given), classes)
    try:
        if np.iscomplexobj(given):
            raise TypeError("they are complex")
        array: Floats = np.array(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"they must be an array of numbers ({error})") from None
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim == 0 or array.shape[1:] not in [(), (len(classes),)]:
        raise InputError(
            f"their shape is {array.shape}, but each row needs one number, or one for each of the "
            f"{len(classes)} classes {listing(classes)}; name the columns' labels with classes=, "
            "or give several models as a dictionary"
        )
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0]
        raise InputError(
            f"row {place[0]} (counting from 0) holds {array[tuple(place)]}; fill it in or remove it"
        )
    return array


def _frame_scores(table: Table, classes: Sequence[Label]) -> Floats:
    """Return a data frame's scores.

    Columns that are named after the classes go by name, and others by position.
    """
    named = columns_by_class(table, classes)
    is_text = isinstance(classes[0], str)
    if len(named) == len(classes):
        return table.floats(list(named.values()))
    columns = table.measured(range(len(table.names)))
    if len(columns) == 1 and len(classes) == 2 and is_text and list(named) == [classes[0]]:
        return 1 - table.floats(columns)
    if named and is_text and len(columns) > 1:
        missing = [each for each in classes if each not in named]
        raise InputError(f"there is no column for {listing(missing)} among {listing(table.names)}")
    return table.floats(columns)


def columns_by_class(table: Table, classes: Sequence[Label]) -> dict[Label, int]:
    """Return the column of each class that has one of its name."""
    found = {}
    for label in classes:
        spellings = (
            [str(label)] if isinstance(label, str) else [str(label), f"{label:g}", f"{label:.1f}"]
        )
        if named := [name for name in spellings if table.named(name)]:
            found[label] = table.find(named[0])
    return found


def _numbered(labels: Any, classes: Iterable[Hashable] | None) -> tuple[list[Label], Indices]:
    """Return the classes, and each row's place among them."""
    # NumPy would turn a NaN or a number among a list's texts into text.
    has_text = isinstance(labels, list | tuple) and str in set(map(type, labels))
    array = np.array(labels, dtype=object) if has_text else np.asarray(labels)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim != 1 or not len(array):
        raise InputError(f"labels must have one class per row, but their shape is {array.shape}")
    if array.dtype.kind in "fO":
        _require_no_gaps(array)
    try:
        distinct = np.unique(array)
    except TypeError:
        raise InputError("the labels mix text and numbers; use one kind") from None
    listed = checked_classes(distinct.tolist() if classes is None else classes)
    places = {label: place for place, label in enumerate(listed)}
    if unknown := [label for label in distinct.tolist() if label not in places]:
        raise InputError(f"the labels {listing(unknown)} are not among {listing(listed)}")
    numbers = np.array([places[label] for label in distinct.tolist()], dtype=np.intp)
    return listed, numbers[np.searchsorted(distinct, array)]


def _require_no_gaps(labels: NDArray[Any]) -> None:
    def is_a_label(value: object) -> bool:
        return isinstance(value, str | int | float | np.generic) and bool(value == value)

    are_labels = np.vectorize(is_a_label)(labels) if labels.dtype == object else labels == labels
    if not are_labels.all():
        row = are_labels.argmin()
        is_range = type(labels[row]).__name__ == "Interval"
        remedy = (
            "name the ranges with labels= in cut" if is_range else "fill it in or remove the row"
        )
        raise InputError(f"row {row} (counting from 0) has the label {labels[row]}; {remedy}")


def _index_of(scores: Scores) -> Any:
    """Return the first pandas index among the models' scores, or None."""
    indexes = map(row_index, _by_model(scores).values())
    return next((index for index in indexes if index is not None), None)

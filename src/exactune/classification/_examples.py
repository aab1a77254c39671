"""The examples of a classifier: models' scores for some rows, and the rows' true classes.

`Predictions` checks and holds them as the user gave them. A title is a column's name. Input that
only looks wrong is refused by `refuse_doubt`, unless the user passes `as_given`.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from exactune._errors import InputError, listing, located
from exactune._io import (
    Reading,
    frame_table,
    in_row_order,
    is_frame,
    ordered_categories,
    row_index,
)
from exactune._numbers import Floats
from exactune._pickles import Pickled
from exactune.classification._classes import (
    Indices,
    Label,
    checked_classes,
    class_in,
    naming_of,
    natural_order,
    numbered,
    refuse_odd_labels,
)

Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

# The name of the model whose scores came as a bare array.
UNNAMED = ""


class Output(NamedTuple):
    """One model's scores as they were given: a number per row, or a column per class."""

    values: Floats
    # The columns' titles. An array has none.
    titles: Sequence[str] = ()
    # The columns' classes. A single column has a class only if its title names one.
    classes: Sequence[Label] = ()

    @classmethod
    def titled(cls, values: Floats, titles: Sequence[str], classes: Sequence[Label]) -> "Output":
        """Give each column the class that its title names or, failing that, go by position."""
        if values.ndim == 1:
            named = class_in(titles[0], classes) if titles else None
            return cls(values, titles, [] if named is None else [named])
        if naming := naming_of(titles, classes):
            return cls(values, titles, [classes[at] for at in np.argsort(naming.places)])
        for title, label in zip(titles, classes, strict=False):
            if isinstance(label, str) and class_in(title, classes) not in (None, label):
                raise InputError(
                    f"the column {title!r} stands in the place of the class {label!r}; name every "
                    f"column after one of {listing(classes)}"
                )
        return cls(values, titles, list(classes))


class Predictions(Pickled):
    """What one or more models predicted for some rows, with the rows' true classes.

    One `Predictions` stands in place of the list of examples. Each row is an example, so `weights`
    and `groups` go by row. The predictions should be for rows that the models were not fitted to.

    One score per row for two classes is for the class in its title, or else for the second. With
    words in no stated order, it is for the class that it rises with. That class is then also the
    positive one, if it has at most two thirds of the rows.

    Args:
        scores: An array, or model name to array. It has one number per row, or one per row and
            class. A data frame's columns are matched by name if they are named after the classes,
            as `cat` or `p_cat`. An array's are in the order of `classes`.
        labels: Each row's true class, as text or a number. Without them, the scores can be applied
            but not tuned on.
        classes: The classes from lowest to highest, with the positive one of two last. By default,
            the sorted labels, which have an order only if they are numbers, an ordered categorical
            or one of the pairs no/yes, n/y, false/true, f/t, negative/positive, neg/pos, low/high,
            absent/present, ham/spam, benign/malignant and "not X"/"X".
        as_given: Use what looks wrong and is otherwise refused: scores that fall where they should
            rise, logits among probabilities, one of several models that is right on all of 100 or
            more rows, scores that rounding would lose, and labels such as "nan".

    Attributes:
        reading: A reader's notes, and any weights and groups that it found, which `tune` uses.

    Raises:
        InputError: If a score or a label is missing, their shapes do not fit each other or the
            classes, there is only one class, or two labels differ only in case.
        LimitError: If there are more than 200 classes.

    Example:
        >>> from exactune.classification import Predictions
        >>> Predictions({"trees": [0.9, 0.2], "net": [0.7, 0.4]}, ["spam", "ham"])
        <Predictions for 2 rows by 'trees', 'net', classes 'ham', 'spam'>
    """

    # True if `TunedClassifier` made the scores. They are then neither leaked nor another class's.
    _is_out_of_fold: bool = False
    # Whether `TunedClassifier` has predicted each row from earlier ones.
    _is_in_time_order: bool = False

    def __init__(
        self,
        scores: Scores,
        labels: ArrayLike | None,
        *,
        classes: Iterable[Hashable] | None = None,
        as_given: bool = False,
    ) -> None:
        # `_index` is the rows' pandas index, if any, by which other pandas input is put in order.
        by_model = _by_model(scores)
        index = next((i for i in map(row_index, by_model.values()) if i is not None), None)
        labels = in_row_order(labels, index, "labels", as_given=as_given)
        self._index = row_index(labels) if index is None else index
        self.reading, self._as_given = Reading(), as_given
        if labels is None:
            self._classes = checked_classes([] if classes is None else classes)
            self._labels: Indices = np.empty(0, np.intp)
        else:
            self._classes, self._labels = numbered(labels, classes)
        self._outputs = _outputs_of(by_model, self._classes, index, as_given)
        if labels is not None and len(self) != len(self._labels):
            raise InputError(
                f"there are {len(self._labels):,} labels for {len(self):,} rows of scores"
            )
        # `_order` has the classes from lowest to highest, or is None if that is not known.
        # `_classes` has them in the order of an array's columns, and `_labels` indexes that list.
        self._order: list[Label] | None = self._classes
        if classes is None and (order := ordered_categories(labels)):
            # Columns stay in sorted order, because that is how predict_proba gives them.
            if all(each.values.ndim == 1 for each in self._outputs.values()):
                self._classes, self._labels = numbered(labels, order)
            self._order = sorted(self._classes, key=order.index)
        elif classes is None:
            refuse_odd_labels(self._classes, as_given=as_given)
            self._order = natural_order(self._classes)

    def __len__(self) -> int:
        return len(next(iter(self._outputs.values())).values)

    def __iter__(self) -> Iterator[Any]:
        raise InputError("Predictions stands for all the examples; pass it as it is")

    def __repr__(self) -> str:
        models = "" if UNNAMED in self._outputs else f" by {listing(self._outputs)}"
        return f"<Predictions for {len(self):,} rows{models}, classes {listing(self._classes)}>"

    def _to_pickle(self) -> dict[str, Any]:
        return {
            "outputs": {name: tuple(each) for name, each in self._outputs.items()},
            "labels": self._labels,
            "classes": self._classes,
            "order": self._order,
            "as_given": self._as_given,
            "is_out_of_fold": self._is_out_of_fold,
            "reading": self.reading,
        }

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        restored, classes = object.__new__(cls), plain["classes"]
        if "outputs" in plain:
            restored._outputs = {name: Output(*each) for name, each in plain["outputs"].items()}
            restored._order = plain["order"]
        else:
            # An earlier format has bare scores, and only says whether the classes are in order.
            restored._outputs = _outputs_of(_by_model(plain["scores"]), classes, None, False)
            restored._order = classes if plain["is_ordered"] else natural_order(classes)
        restored._classes, restored._labels, restored._index = classes, plain["labels"], None
        restored._as_given = plain.get("as_given", False)
        restored._is_out_of_fold = plain.get("is_out_of_fold", False)
        restored.reading = plain.get("reading", Reading())
        return restored


def model_in_words(name: str) -> str:
    """Return a phrase that names the model in a message."""
    return "the model" if name == UNNAMED else f"the model {name!r}"


def as_predictions(examples: object) -> Predictions:
    """Check that the examples are `Predictions` with labels."""
    if not isinstance(examples, Predictions):
        raise InputError(
            "this family takes one Predictions(scores, labels) in place of the list of examples, "
            f"not a {type(examples).__name__}"
        )
    if not len(examples._labels):
        raise InputError("these predictions have no labels, so they can only be applied")
    return examples


def _outputs_of(
    by_model: Mapping[str, ArrayLike], classes: Sequence[Label], index: Any, as_given: bool
) -> dict[str, Output]:
    """Return each model's scores as finite floats, in the order of any pandas `index`."""
    outputs = {}
    for name, given in by_model.items():
        with located(f"the scores of {name!r}" if name else "the scores"):
            ordered = in_row_order(given, index, "scores", as_given=as_given)
            outputs[name] = _output(ordered, classes, as_given)
    if len(set((counts := {n: len(each.values) for n, each in outputs.items()}).values())) > 1:
        raise InputError(f"every model needs a score for every row, but they have {counts} rows")
    return outputs


def _by_model(scores: Scores) -> Mapping[str, ArrayLike]:
    """Return the scores by model. A bare array's model is `UNNAMED`."""
    if not isinstance(scores, Mapping):
        return {UNNAMED: scores}
    if not scores or not all(isinstance(name, str) for name in scores):
        raise InputError("scores must be an array, or a dictionary from models' names to arrays")
    return scores


def _output(given: Any, classes: Sequence[Label], as_given: bool) -> Output:
    """Check one model's scores, which are an array, a series, a frame or a reader's `Output`."""
    # A reader's `Output` gives its values and titles. The columns' classes are found below.
    given, titles = (
        given[:2] if isinstance(given, Output) else _numbers_and_titles(given, classes, as_given)
    )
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
    return Output.titled(array, titles, classes)


def _numbers_and_titles(
    given: Any, classes: Sequence[Label], as_given: bool
) -> tuple[Any, Sequence[str]]:
    """Return the numbers of a data frame, a series or an array, and any titles that they have."""
    if not is_frame(given):
        name = getattr(given, "name", None)
        return given, [name] if isinstance(name, str) and name else []
    table = frame_table(given, as_given=as_given)
    naming = naming_of(table.names, classes)
    # Take the columns that are named after the classes, or else all that hold numbers but no ids.
    columns = sorted(naming.places) if naming else table.measured(range(len(table.names)))
    titles = [table.names[column] for column in columns]
    if not naming and len(columns) > 1 and isinstance(classes[0], str):
        named = {class_in(title, classes) for title in titles}
        if named != {None} and (missing := [each for each in classes if each not in named]):
            raise InputError(f"there is no column for {listing(missing)} among {listing(titles)}")
    return table.floats(columns), titles

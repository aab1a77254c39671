"""The classes of a classifier: their labels, their order, and the titles that name them.

A label is a class as the user writes it, such as "fraud" or 1. A title is a column's name, such as
`prob_fraud`. Alphabetical order never counts as an order of the classes.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, listing, refuse_doubt
from exactune._io import refuse_twins

Label: TypeAlias = str | int | float | bool
# Numbers from 0, of rows or of classes.
Indices: TypeAlias = NDArray[np.intp]

MAX_CLASSES = 200
# What a missing value turns into when a column is converted to text.
_GAP_AS_TEXT = re.compile(r"|nan|NaN|NA|<NA>|N/A|null|NULL")
# A number with at most 15 digits before the point, so that a float holds a whole one exactly.
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d*)?([eE][-+]?\d\d?)?")
STATE_THE_ORDER = (
    "list them from lowest to highest, with the positive class last, as classes=, --classes or an "
    "ordered categorical"
)
# Pairs of labels whose words show which class is the positive one, as "negative/positive". The last
# alternative is a word and its negation, as in "not fraud/fraud".
_PAIR = re.compile(
    r"no/yes|n/y|false/true|f/t|negative/positive|neg/pos|low/high|absent/present|ham/spam"
    r"|benign/malignant|(?:no |not[ _-]?|non[ _-]?|no[_-])(.+)/\1",
    re.I,
)
_NUMERAL = re.compile(r"[-+]?\d+(\.\d*)?")
# A word of a title: lower-case letters after at most one capital, a number, or other letters.
_WORD = re.compile(r"[A-Z]?[a-z]+|\d+(?:\.\d+)?|[^\W\da-z_]+(?![a-z])")
# Words that may stand around a class in a title, each followed by a space.
_FOR_A_PROBABILITY = (
    r"(?:(?:pr?|probs?|probas?|probability|preds?|predicted|prediction|score|class|of|is) )*"
)


def as_labels(texts: Sequence[str]) -> dict[str, Any]:
    """Map each label's text to its value.

    If all the texts are numbers, the values are too, so that 1.0 is 1 and 10 comes after 9.
    """
    if not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return {text: text for text in texts}
    are_whole = all(float(text).is_integer() for text in texts)
    return {text: int(float(text)) if are_whole else float(text) for text in texts}


def natural_order(classes: Sequence[Label]) -> list[Label] | None:
    """Return the classes from lowest to highest, if they are numbers or a pair like no and yes."""
    if not isinstance(classes[0], str):
        return sorted(classes)
    if all(_NUMERAL.fullmatch(str(label)) for label in classes):
        return sorted(classes, key=float)
    orders = [list(classes), list(reversed(classes))] if len(classes) == 2 else []
    return next((each for each in orders if _PAIR.fullmatch(f"{each[0]}/{each[1]}")), None)


def checked_classes(classes: Iterable[Hashable]) -> list[Label]:
    """Return the classes as a list of at least two distinct labels, all text or all numbers."""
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


def refuse_odd_labels(classes: Sequence[Label], *, as_given: bool) -> None:
    """Refuse labels that differ only in case, or that look like missing values."""
    texts = [label for label in classes if isinstance(label, str)]
    refuse_twins(texts, "classes", as_given=as_given)
    for text in filter(_GAP_AS_TEXT.fullmatch, texts):
        refuse_doubt(
            f"the label {text!r} looks like a gap; remove those rows, or list it in classes=",
            as_given=as_given,
        )


def numbered(labels: Any, classes: Iterable[Hashable] | None) -> tuple[list[Label], Indices]:
    """Return the classes, and each row's class number, which is its index among them."""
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
        # Only NaN differs from itself.
        return isinstance(value, str | int | float | np.generic) and bool(value == value)

    are_labels = np.vectorize(is_a_label)(labels) if labels.dtype == object else labels == labels
    if not are_labels.all():
        row = are_labels.argmin()
        is_range = type(labels[row]).__name__ == "Interval"
        remedy = (
            "name the ranges with labels= in cut" if is_range else "fill it in or remove the row"
        )
        raise InputError(f"row {row} (counting from 0) has the label {labels[row]}; {remedy}")


class Naming(NamedTuple):
    """A match of titles to classes, such as `p_cat` and `p_dog` to "cat" and "dog".

    `places` has each class's position among the titles. All of those titles have `prefix` before
    the label and `suffix` after it.
    """

    places: list[int]
    prefix: str = ""
    suffix: str = ""

    def name_in(self, title: str) -> str:
        """Return the text between the prefix and the suffix, or "" if the title lacks them."""
        if not (_plain(title).startswith(self.prefix) and _plain(title).endswith(self.suffix)):
            return ""
        return title[len(self.prefix) : len(title) - len(self.suffix)]


def naming_of(titles: Sequence[str], classes: Sequence[Label]) -> Naming | None:
    """Match a title to every class by one pattern, such as `p_NAME`, or return None."""
    # A pattern is a prefix and a suffix. By pattern, and then by class, the places of the titles
    # that fit.
    found: dict[tuple[str, str] | None, dict[Label, list[int]]] = defaultdict(dict)
    plain = list(map(_plain, titles))
    for label in classes:
        for name in _spellings(label):
            own = _plain(name)
            occurrences = re.compile(re.escape(own)).finditer
            for place, title in (each for each in enumerate(plain) if own and own in each[1]):
                ends = [(title[: m.start()], title[m.end() :]) for m in occurrences(title)]
                # None stands for titles that equal the labels, which beat any other pattern.
                for pattern in [None, *ends] if titles[place] == name else ends:
                    found[pattern].setdefault(label, []).append(place)
    complete = {pattern: own for pattern, own in found.items() if len(own) == len(classes)}
    # Titles with no prefix or suffix win. Otherwise just one pattern may cover all classes.
    patterns = [each for each in (None, ("", "")) if each in complete][:1] or list(complete)
    if len(patterns) != 1:
        return None
    by_class = complete[patterns[0]]
    for label in (label for label in classes if len(by_class[label]) > 1):
        raise InputError(f"several columns are named after the class {label!r}; keep one")
    places = [by_class[label][0] for label in classes]
    return Naming(places, *patterns[0] or ()) if len(set(places)) == len(places) else None


def class_in(title: str, classes: Sequence[Label]) -> Label | None:
    """Return the one class that a title names, apart from words such as "prob", or None."""

    def fits(name: str) -> bool:
        pattern = _FOR_A_PROBABILITY + re.escape(_words(name)) + _FOR_A_PROBABILITY
        return bool(_words(name) and re.fullmatch(pattern, _words(title)))

    exact = [label for label in classes if title in _spellings(label)]
    named = exact or [label for label in classes if any(map(fits, _spellings(label)))]
    return named[0] if len(named) == 1 else None


def _spellings(label: Label) -> list[str]:
    """Return the ways to write a label, such as "1" and "1.0"."""
    if isinstance(label, str) or label != int(label):
        return [str(label)]
    return list(dict.fromkeys([str(label), str(int(label)), f"{int(label)}.0"]))


def _plain(title: str) -> str:
    return title.replace("_", " ").lower()


def _words(text: str) -> str:
    """Split text such as "probFraud" into lower-case words, each followed by a space."""
    return "".join(f"{word.lower()} " for word in _WORD.findall(text))

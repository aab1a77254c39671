"""The classes of a classifier: which one a column's title names, and what order they have.

A label is a class as the user writes it, such as "fraud" or 1. A title is a column's name, such as
`prob_fraud`. With two classes, a model may give a lone score, which is one number per row, and it
must then be found which class that number is for. Alphabetical order never decides any of this.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._numbers import Floats

Label: TypeAlias = str | int | float | bool

# A number with at most 15 digits before the point, so that a float holds a whole one exactly.
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d*)?([eE][-+]?\d\d?)?")
# A word of a title: lower-case letters after at most one capital, a number, or other letters.
_WORD = re.compile(r"[A-Z]?[a-z]+|\d+(?:\.\d+)?|[^\W\da-z_]+(?![a-z])")
# Words that may stand around a class in a title, each followed by a space.
_FOR_A_PROBABILITY = (
    r"(?:(?:pr?|probs?|probas?|probability|preds?|predicted|prediction|score|class|of|is) )*"
)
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
# A correlation this many standard errors from 0 is no accident.
_CLEARLY = 4
# Two classes whose mean scores are fewer standard deviations apart are hardly told apart.
_SLIGHT = 0.5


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


def as_labels(texts: Sequence[str]) -> dict[str, Any]:
    """Map each label's text to its value.

    If all the texts are numbers, the values are too, so that 1.0 is 1 and 10 comes after 9.
    """
    if not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return {text: text for text in texts}
    are_whole = all(float(text).is_integer() for text in texts)
    return {text: int(float(text)) if are_whole else float(text) for text in texts}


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


def natural_order(classes: Sequence[Label]) -> list[Label] | None:
    """Return the classes from lowest to highest, if they are numbers or a pair like no and yes."""
    if not isinstance(classes[0], str):
        return sorted(classes)
    if all(_NUMERAL.fullmatch(str(label)) for label in classes):
        return sorted(classes, key=float)
    orders = [list(classes), list(reversed(classes))] if len(classes) == 2 else []
    return next((each for each in orders if _PAIR.fullmatch(f"{each[0]}/{each[1]}")), None)


def trend(scores: Floats, places: NDArray[np.intp] | NDArray[np.bool_]) -> float:
    """Return the correlation of the rows' scores with their class numbers, in standard errors."""
    low, high = scores.min(), scores.max()
    if low == high or places.min() == places.max():
        return 0
    # Scaling keeps the squares of very large or very small scores within floats.
    x, y = scores / max(high, -low), places - places.mean()
    x -= x.mean()
    return float(x @ y / math.sqrt((x @ x) * (y @ y) / len(y)))


def class_of_untitled(
    trends: Sequence[float], classes: Sequence[Label], *, has_order: bool, as_given: bool
) -> Label:
    """Return which of two classes the lone scores are for, where no title says so.

    `trends` has each model's `trend`. The scores are taken to be for the class that they rise with.
    A slight fall is in doubt, unless `has_order` says that the classes' order is known.
    """
    if sum(trends) >= 0:
        return classes[1]
    if has_order or min(trends) < -_CLEARLY:
        return classes[0]
    refuse_doubt(
        f"it is not clear which of the classes {listing(classes)} the scores are for; list that "
        "one last, as classes= or --classes, or name the column after it",
        as_given=as_given,
    )
    return classes[1]


def refuse_falling(
    model: str,
    scores: Floats,
    labels: NDArray[np.intp],
    classes: Sequence[Label],
    *,
    is_alone: bool,
) -> None:
    """Refuse a model whose scores clearly run against the true classes, as if in another order.

    `model` names the model in words, and `is_alone` says that there is no other model. `scores` has
    a number per row or a column per class, and `labels` has each row's class number.
    """

    def falls(values: Floats, places: NDArray[Any]) -> bool:
        rise = trend(values, places)
        # Beside other models, one that is a little worse than chance does no harm. For two classes,
        # `rise` is about their distance in standard deviations * places.std() * sqrt(rows).
        return rise < -_CLEARLY and (
            is_alone or rise < -_SLIGHT * min(places.std(), 0.5) * math.sqrt(len(places))
        )

    if scores.ndim == 1:
        if falls(scores, labels):
            refuse_doubt(
                f"the scores of {model} fall along the classes {listing(classes)}, but must rise; "
                "list the classes from lowest score to highest, as classes= or --classes, or turn "
                "the scores round",
                as_given=False,
            )
        return
    # Logits may have any number added to a whole row, so scores count from their row's mean.
    rows, count = scores.shape
    row_means = scores @ np.full(count, 1 / count)
    overall = np.full(rows, 1 / rows) @ scores - row_means.mean()
    excess = scores[np.arange(rows), labels] - row_means - overall[labels]
    # Only a column that is below its overall mean in its own class needs the slower test.
    for place in np.flatnonzero(np.bincount(labels, excess) < 0).tolist():
        if falls(scores[:, place] - row_means, labels == place):
            refuse_doubt(
                f"the scores of {model} for {classes[place]!r} are lower in that class than in "
                "the others, like another class's; name each column after its class, or list "
                "an array's columns as classes= or --classes",
                as_given=False,
            )

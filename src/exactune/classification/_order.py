"""The order of the classes, and which of two a lone score is for. The alphabet decides neither."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from exactune._errors import listing, refuse_doubt
from exactune._numbers import Floats
from exactune.classification._metrics import Indices
from exactune.classification._titles import Label

STATE_THE_ORDER = (
    "list them from lowest to highest, with the positive class last, as classes=, --classes or an "
    "ordered categorical"
)
# Two classes whose names say which is the positive one, which stands last.
_PAIR = re.compile(
    r"no/yes|n/y|false/true|f/t|negative/positive|neg/pos|low/high|absent/present|ham/spam"
    r"|benign/malignant|(?:no |not[ _-]?|non[ _-]?|no[_-])(.+)/\1",
    re.I,
)
_NUMERAL = re.compile(r"[-+]?\d+(\.\d*)?")
# A correlation this many standard errors from 0 is no accident.
_CLEARLY = 4


def natural_order(classes: Sequence[Label]) -> list[Label] | None:
    """Return the classes from lowest to highest, if they are numbers or a pair like no and yes."""
    if not isinstance(classes[0], str):
        return sorted(classes)
    if all(_NUMERAL.fullmatch(str(label)) for label in classes):
        return sorted(classes, key=float)
    orders = [list(classes), list(reversed(classes))] if len(classes) == 2 else []
    return next((each for each in orders if _PAIR.fullmatch(f"{each[0]}/{each[1]}")), None)


def trend(scores: Floats, places: Indices | NDArray[np.bool_]) -> float:
    """Return by how many standard errors the scores rise with the places of the rows' classes."""
    if scores.min() == scores.max() or places.min() == places.max():
        return 0
    return float(np.corrcoef(scores / np.abs(scores).max(), places)[0, 1]) * math.sqrt(len(places))


def class_of_untitled(
    trends: Sequence[float], classes: Sequence[Label], *, has_order: bool, as_given: bool
) -> Label:
    """Return the class with which lone scores rise, where the user has not said which is second."""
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
    scores: Mapping[str, Floats], labels: Indices, classes: Sequence[Label], *, as_given: bool
) -> None:
    """Refuse scores that clearly run against their classes. The keys name the models in words."""
    for model, values in scores.items():
        if values.ndim == 1 and trend(values, labels) < -_CLEARLY:
            refuse_doubt(
                f"the scores of {model} fall along the classes {listing(classes)}, but must rise; "
                "list the classes from lowest score to highest, as classes= or --classes, or turn "
                "the scores round",
                as_given=as_given,
            )
        # Logits may have any number added to a whole row.
        for place, column in enumerate(values.T - values.mean(axis=1) if values.ndim == 2 else []):
            if trend(column, labels == place) < -_CLEARLY:
                refuse_doubt(
                    f"the scores of {model} for {classes[place]!r} are lower in that class than in "
                    "the others, like another class's; name each column after its class, or list "
                    "an array's columns as classes= or --classes",
                    as_given=as_given,
                )

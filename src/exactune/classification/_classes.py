"""Which class a text names: a label such as `1.0`, or a title such as `prob_fraud`."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._numbers import Floats

Label: TypeAlias = str | int | float | bool

_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d*)?([eE][-+]?\d\d?)?")
_WORD = re.compile(r"[A-Z]?[a-z]+|\d+(?:\.\d+)?|[^\W\da-z_]+(?![a-z])")
_FOR_A_PROBABILITY = (
    r"(?:(?:pr?|probs?|probas?|probability|preds?|predicted|prediction|score|class|of|is) )*"
)


class Naming(NamedTuple):
    """Each class's place among some titles, and what they all have around the class's name."""

    places: list[int]
    prefix: str = ""
    suffix: str = ""

    def name_in(self, title: str) -> str:
        """Return what another title of this pattern has in place of a class, or else ""."""
        if not (_plain(title).startswith(self.prefix) and _plain(title).endswith(self.suffix)):
            return ""
        return title[len(self.prefix) : len(title) - len(self.suffix)]


def as_labels(texts: Sequence[str]) -> dict[str, Any]:
    """Map each label's text to its value.

    If all are numbers they count as such, so that 1.0 is 1 and 10 comes after 9.
    """
    if not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return {text: text for text in texts}
    are_whole = all(float(text).is_integer() for text in texts)
    return {text: int(float(text)) if are_whole else float(text) for text in texts}


def naming_of(titles: Sequence[str], classes: Sequence[Label]) -> Naming | None:
    """Find a title for every class: its name, or one pattern such as `p_NAME` for all of them."""
    found: dict[tuple[str, str] | None, dict[Label, list[int]]] = defaultdict(dict)
    plain = list(map(_plain, titles))
    for label in classes:
        for name in _spellings(label):
            pieces = re.compile(re.escape(own := _plain(name))).finditer
            for place, title in (each for each in enumerate(plain) if own and own in each[1]):
                ends = [(title[: m.start()], title[m.end() :]) for m in pieces(title)]
                # None stands for the names exactly as they are spelled, which go before all else.
                for pattern in [None, *ends] if titles[place] == name else ends:
                    found[pattern].setdefault(label, []).append(place)
    whole = {pattern: own for pattern, own in found.items() if len(own) == len(classes)}
    patterns = [each for each in (None, ("", "")) if each in whole][:1] or list(whole)
    if len(patterns) != 1:
        return None
    by_class = whole[patterns[0]]
    for label in (label for label in classes if len(by_class[label]) > 1):
        raise InputError(f"several columns are named after the class {label!r}; keep one")
    places = [by_class[label][0] for label in classes]
    return Naming(places, *patterns[0] or ()) if len(set(places)) == len(places) else None


def class_in(title: str, classes: Sequence[Label]) -> Label | None:
    """Return the class whose name is the title, but for words such as "prob" around it."""

    def fits(name: str) -> bool:
        pattern = _FOR_A_PROBABILITY + re.escape(_words(name)) + _FOR_A_PROBABILITY
        return bool(_words(name) and re.fullmatch(pattern, _words(title)))

    exact = [label for label in classes if title in _spellings(label)]
    named = exact or [label for label in classes if any(map(fits, _spellings(label)))]
    return named[0] if len(named) == 1 else None


def _spellings(label: Label) -> list[str]:
    if isinstance(label, str) or label != int(label):
        return [str(label)]
    return list(dict.fromkeys([str(label), str(int(label)), f"{int(label)}.0"]))


def _plain(title: str) -> str:
    return title.replace("_", " ").lower()


def _words(text: str) -> str:
    return "".join(f"{word.lower()} " for word in _WORD.findall(text))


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
# Two classes whose mean scores are fewer standard deviations apart are hardly told apart.
_SLIGHT = 0.5


def natural_order(classes: Sequence[Label]) -> list[Label] | None:
    """Return the classes from lowest to highest, if they are numbers or a pair like no and yes."""
    if not isinstance(classes[0], str):
        return sorted(classes)
    if all(_NUMERAL.fullmatch(str(label)) for label in classes):
        return sorted(classes, key=float)
    orders = [list(classes), list(reversed(classes))] if len(classes) == 2 else []
    return next((each for each in orders if _PAIR.fullmatch(f"{each[0]}/{each[1]}")), None)


def trend(scores: Floats, places: NDArray[Any]) -> float:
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
    scores: Mapping[str, Floats],
    labels: NDArray[np.intp],
    classes: Sequence[Label],
    *,
    as_given: bool,
) -> None:
    """Refuse scores that clearly run against their classes. The keys name the models in words."""

    def falls(values: Floats, places: NDArray[Any]) -> bool:
        # Beside other models, one that is a little worse than chance does no harm.
        slight = _SLIGHT * min(places.std(), 0.5) * math.sqrt(len(places)) * (len(scores) > 1)
        return bool(trend(values, places) < -max(_CLEARLY, slight))

    for model, values in scores.items():
        if values.ndim == 1 and falls(values, labels):
            refuse_doubt(
                f"the scores of {model} fall along the classes {listing(classes)}, but must rise; "
                "list the classes from lowest score to highest, as classes= or --classes, or turn "
                "the scores round",
                as_given=as_given,
            )
        # Logits may have any number added to a whole row.
        for place, column in enumerate(values.T - values.mean(axis=1) if values.ndim == 2 else []):
            if falls(column, labels == place):
                refuse_doubt(
                    f"the scores of {model} for {classes[place]!r} are lower in that class than in "
                    "the others, like another class's; name each column after its class, or list "
                    "an array's columns as classes= or --classes",
                    as_given=as_given,
                )

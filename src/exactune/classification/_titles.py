"""Which class a column's title names, such as "fraud" for `prob_fraud`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from exactune._errors import InputError
from exactune.classification._classes import Label

# A word of a title: lower-case letters after at most one capital, a number, or other letters.
_WORD = re.compile(r"[A-Z]?[a-z]+|\d+(?:\.\d+)?|[^\W\da-z_]+(?![a-z])")
# Words that may stand around a class in a title, each followed by a space.
_FOR_A_PROBABILITY = (
    r"(?:(?:pr?|probs?|probas?|probability|preds?|predicted|prediction|score|class|of|is) )*"
)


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

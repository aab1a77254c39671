"""The plain algorithm of blends and class weights: the greatest weighted score wins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting, as_floats, as_integers, exact
from exactune.classification._examples import model_in_words
from exactune.classification._metrics import Indices

# Each row's scores are rounded to this many digits of the largest of them.
ARGMAX_DIGITS = 12
_EXPONENTS = range(-290, 309)
_POWERS = np.array([float(f"1e{exponent}") for exponent in _EXPONENTS])
_SCALES = np.array([float(f"1e{ARGMAX_DIGITS - exponent}") for exponent in range(-290, 310)])
# Floats cannot tell two weighted sums apart that are closer than this, per model.
_DOUBT = 10**ARGMAX_DIGITS * 2.0**-49


class ArgmaxRule:
    """The plain algorithm of a blend or of class weights, on scores rounded to whole numbers.

    The scores go by row, class and, in a blend, model. `names` are those of the weights.
    """

    def __init__(
        self, scores: dict[str, Floats], classes: int, names: Sequence[str], *, is_a_blend: bool
    ) -> None:
        table = np.stack([by_class(name, each, classes) for name, each in scores.items()], axis=-1)
        largest = np.abs(table).reshape(len(table), classes * len(scores)).max(axis=1)
        table *= _SCALES[np.searchsorted(_POWERS, largest)][:, None, None]
        self._floats = np.rint(table if is_a_blend else table[:, :, 0], order="C")
        self.whole = self._floats.astype(np.int64)
        self._names, self._models = names, len(scores)

    def predict(self, setting: Setting) -> Indices:
        floats = as_floats(setting)
        sums = self._sums(self._floats, np.array([floats[name] for name in self._names]))
        winners: Indices = sums.argmax(axis=1)
        highest = np.take_along_axis(sums, winners[:, None], axis=1)
        rivals = np.flatnonzero(sums >= highest - self._models * _DOUBT) // sums.shape[1]
        if len(close := np.unique(rivals[1:][rivals[1:] == rivals[:-1]])):
            weights = as_integers([setting[name] for name in self._names])
            kind = np.int64 if sum(weights) * 10**ARGMAX_DIGITS < 2**62 else object
            exact_sums = self._sums(self.whole[close].astype(kind), np.array(weights, dtype=kind))
            winners[close] = exact_sums.argmax(axis=1)
        return winners

    def predict_in_floats(self, weights: Floats) -> Indices:
        winners: Indices = self._sums(self._floats, weights).argmax(axis=1)
        return winners

    @staticmethod
    def _sums(table: Floats, weights: Floats) -> Floats:
        if table.ndim == 2:
            return table * weights
        return (table.reshape(-1, len(weights)) @ weights).reshape(table.shape[:2])


def by_class(name: str, scores: Floats, classes: int) -> Floats:
    """Return a model's scores with a column per class.

    With two classes, the second one's probability is enough.
    """
    if scores.ndim == 2:
        return scores
    if classes > 2:
        raise InputError(
            f"{model_in_words(name)} has one number per row, but there are {classes} classes; "
            "give it a column per class, or tune cut points if the classes are in order"
        )
    if (is_outside := (scores < 0) | (scores > 1)).any():
        raise InputError(
            f"{model_in_words(name)} has one number per row, which must be the second class's "
            f"probability, but row {is_outside.argmax()} (counting from 0) holds "
            f"{scores[is_outside][0]}; tune cut points, or give it a column per class"
        )
    return np.column_stack([1 - scores, scores])


# Where models are weighted, their scores are rounded to at least this many decimals.
DECIMALS = 9
# The native search holds so many digits of a score exactly.
CUT_DIGITS = 15
MOST_DECIMALS = 290
_SAMPLED_ROWS = 20_000
# Rounding to fewer decimals must keep this share of a model's distinct scores apart.
_KEPT_APART = 0.99
# Two rounded probabilities add up to 1 within this.
SUM_SLACK = 0.011
_LARGEST_WEIGHTED = 10**6
_LARGEST_ALONE = 1e300


@dataclass(frozen=True)
class ExactScores:
    """The one number per row that the cuts apply to, held exactly.

    A row's number is its key times `unit`. Without a unit, the key is a float and means the decimal
    that it prints as.
    """

    keys: NDArray[Any]
    unit: Fraction | None = None

    def number(self, row: int) -> Fraction:
        key = self.keys[row]
        return exact(key, "a score") if self.unit is None else int(key) * self.unit

    def least_keys(self, cuts: Sequence[Fraction]) -> NDArray[Any]:
        """Return for each cut the least key whose number is at or above it."""
        if self.unit is None:
            return np.array(list(map(_least_float, cuts)))
        keys = [math.ceil(cut / self.unit) for cut in cuts]
        if self.keys.dtype != object:
            keys = [min(max(key, -(2**62)), 2**62) for key in keys]
        return np.array(keys, dtype=self.keys.dtype)


class CutRule:
    """The plain algorithm of cut points, on a table with one score per row and model.

    `names` are those of the models' weights, if they have any, and `cuts` those of the cuts.
    Weighted scores are rounded to `decimals`.
    """

    def __init__(
        self, scores: dict[str, Floats], names: Sequence[str], cuts: Sequence[str], decimals: int
    ) -> None:
        self.names, self.cuts, self.decimals = names, cuts, decimals
        self.table = np.column_stack([_column(name, each, cuts) for name, each in scores.items()])
        largest = _LARGEST_WEIGHTED if names else _LARGEST_ALONE
        if self.table.size and np.abs(self.table).max() > largest:
            raise LimitError(
                f"a score is {np.abs(self.table).max():g} in size, and the limit is {largest:g}; "
                "use a larger unit"
            )
        whole = np.rint(self.table[:, : len(names)] * float(10**decimals))
        # New scores may be far larger than those that the decimals were chosen for.
        is_long = np.abs(whole).max(initial=0) >= 2**62
        self.whole: Any = np.frompyfunc(int, 1, 1)(whole) if is_long else whole.astype(np.int64)

    def values(self, weights: Setting) -> ExactScores:
        if not self.names:
            return ExactScores(self.table[:, 0])
        factors = as_integers([weights[name] for name in self.names])
        largest = int(np.abs(self.whole).max(initial=1)) * sum(factors)
        kind = np.int64 if largest < 2**62 else object
        keys = self.whole.astype(kind) @ np.array(factors, dtype=kind)
        return ExactScores(keys, Fraction(1, sum(factors) * 10**self.decimals))

    def predict(self, setting: Setting) -> Indices:
        values = self.values(setting)
        least = values.least_keys([setting[name] for name in self.cuts])
        return np.searchsorted(least, values.keys, side="right")


def decimals_for(table: Floats) -> int:
    """Return the fewest decimals that keep each model's scores about as distinct as the most do."""
    largest = np.abs(table).max() or 1
    most = min(CUT_DIGITS - math.ceil(math.log10(largest)), MOST_DECIMALS)
    sample = table[:: len(table) // _SAMPLED_ROWS + 1]

    def distinct(decimals: int) -> NDArray[np.intp]:
        return np.array([len(np.unique(each)) for each in np.rint(sample.T * float(10**decimals))])

    needed = _KEPT_APART * distinct(most)
    return next(each for each in range(DECIMALS, most + 1) if (distinct(each) >= needed).all())


def _least_float(cut: Fraction) -> float:
    nearest = float(cut)
    return nearest if Fraction(repr(nearest)) >= cut else math.nextafter(nearest, math.inf)


def _column(name: str, scores: Floats, cuts: Sequence[str]) -> Floats:
    if scores.ndim == 1:
        return scores
    if len(cuts) == 1:
        # Either way, a cut at 0.5 gives a row the class with the greater score.
        first, second = scores.T
        are_probabilities = np.allclose(first + second, 1, atol=SUM_SLACK)
        return np.asarray(second if are_probabilities else (1 + second - first) / 2)
    raise InputError(
        f"cut points need one number per row, but {model_in_words(name)} has one per class; pass "
        "the expected class, or tune class weights"
    )

"""The plain algorithm of cut points: one number per row, and the cuts that it has reached."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting, as_integers, exact
from exactune.classification._definition import model_in_words
from exactune.classification._metrics import Indices

# Where models are weighted, their scores are rounded to this many decimals.
DECIMALS = 9
_LARGEST_WEIGHTED = 10**6
_LARGEST_ALONE = 1e300


@dataclass(frozen=True)
class Values:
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


class Scale:
    """The plain algorithm of cut points, on a table with one score per row and model.

    `names` are those of the models' weights, if they have any, and `cuts` those of the cuts.
    """

    def __init__(
        self, scores: dict[str, Floats], names: Sequence[str], cuts: Sequence[str]
    ) -> None:
        self.names, self.cuts = names, cuts
        self.table = np.column_stack([_column(name, each, cuts) for name, each in scores.items()])
        largest = _LARGEST_WEIGHTED if names else _LARGEST_ALONE
        if self.table.size and np.abs(self.table).max() > largest:
            raise LimitError(
                f"a score is {np.abs(self.table).max():g} in size, and the limit is {largest:g}; "
                "use a larger unit"
            )
        self.whole = np.rint(self.table[:, : len(names)] * 10**DECIMALS).astype(np.int64)

    def values(self, weights: Setting) -> Values:
        if not self.names:
            return Values(self.table[:, 0])
        factors = as_integers([weights[name] for name in self.names])
        largest = int(np.abs(self.whole).max(initial=1)) * sum(factors)
        kind = np.int64 if largest < 2**62 else object
        keys = self.whole.astype(kind) @ np.array(factors, dtype=kind)
        return Values(keys, Fraction(1, sum(factors) * 10**DECIMALS))

    def predict(self, setting: Setting) -> Indices:
        values = self.values(setting)
        least = values.least_keys([setting[name] for name in self.cuts])
        return np.searchsorted(least, values.keys, side="right")


def _least_float(cut: Fraction) -> float:
    nearest = float(cut)
    return nearest if Fraction(repr(nearest)) >= cut else math.nextafter(nearest, math.inf)


def _column(name: str, scores: Floats, cuts: Sequence[str]) -> Floats:
    if scores.ndim == 1:
        return scores
    if len(cuts) == 1 and np.allclose(scores.sum(axis=1), 1, atol=0.011):
        return scores[:, 1]
    raise InputError(
        f"cut points need one number per row, but {model_in_words(name)} has one per class; pass "
        "the expected class, or tune class weights"
    )

"""The two decision rules, which turn models' scores into a class for each row.

`ArgmaxRule` takes the class with the greatest weighted score, for `Blend` and `ClassWeights`.
`CutRule` counts the cuts that a row's score has reached, for `CutPoints`. Both round weighted
scores to whole numbers first, so that every comparison is exact and agrees with the native search.
A predicted class is a number from 0, and a setting gives each parameter's value by name.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting, as_floats, as_integers, exact
from exactune.classification._classes import Indices
from exactune.classification._examples import model_in_words
from exactune.geometry.internal import Range

# The argmax rule rounds each row's scores to this many digits of the largest of them.
ARGMAX_DIGITS = 12
# The powers of ten within floats, and for each the factor that takes it to 10**ARGMAX_DIGITS.
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(-290, 309)])
_SCALES = np.array([float(f"1e{ARGMAX_DIGITS - exponent}") for exponent in range(-290, 310)])
# Two weighted sums that are closer than this, per model, may compare wrongly in floats.
_FLOAT_ERROR = 10**ARGMAX_DIGITS * 2.0**-49

# Where the cut rule weights models, it rounds their scores to a number of decimals in this range.
LEAST_DECIMALS, MOST_DECIMALS = 9, 290
# The native search for cuts holds this many digits of a score exactly.
CUT_DIGITS = 15
# Rounding must keep this share of a model's distinct scores apart, in a sample of this many rows.
_KEPT_APART, _SAMPLED_ROWS = 0.99, 20_000
# Two rounded probabilities add up to 1 within this.
SUM_SLACK = 0.011
# The largest score that the cut rule takes, with weights on the models and without.
_LARGEST_WEIGHTED, _LARGEST_ALONE = 10**6, 1e300


class ArgmaxRule:
    """Gives each row the class with the greatest weighted score, and the first among equals.

    `names` are those of the weights, which belong to the models in a blend and otherwise to the
    classes.
    """

    def __init__(
        self, scores: dict[str, Floats], classes: int, names: Sequence[str], *, is_a_blend: bool
    ) -> None:
        self.is_a_blend, self._names = is_a_blend, names
        # Rows go last, since NumPy is far faster along one long axis than along many short ones.
        table = np.array([by_class(n, each, classes).T for n, each in scores.items()], order="C")
        # Each row is scaled by a power of ten of its own, which changes no winner.
        largest = np.maximum(table.max(axis=(0, 1)), -table.min(axis=(0, 1)))
        table *= _SCALES[np.searchsorted(_POWERS, largest)]
        # The rounded scores by model, class and row: whole numbers, held as floats.
        self.table: Floats = np.rint(table, out=table)

    def whole(self, rows: Indices) -> NDArray[np.int64]:
        """Return some rows' rounded scores by row, class and, in a blend, model.

        `rows` are distinct and in rising order.
        """
        table = self.table if len(rows) == self.table.shape[2] else self.table[:, :, rows]
        return (table if self.is_a_blend else table[0]).T.astype(np.int64, order="C")

    def sums(self, weights: Floats) -> Floats:
        """Return the weighted scores by class and row, in floats."""
        if self.is_a_blend:
            used = _models_in_use(weights)
            return np.tensordot(weights[used], self.table[used], 1)
        return np.asarray(weights[:, None] * self.table[0])

    def predict(self, setting: Setting) -> Indices:
        """Return each row's class. Floats decide most rows, and whole numbers the close ones."""
        floats = as_floats(setting)
        sums = self.sums(np.array([floats[name] for name in self._names]))
        may_win = sums >= sums.max(axis=0) - len(self.table) * _FLOAT_ERROR
        winners: Indices = may_win.argmax(axis=0)
        # Where several classes are within the rounding of the best, whole numbers decide.
        if len(close := np.flatnonzero(may_win.sum(axis=0) > 1)):
            weights = as_integers([setting[name] for name in self._names])
            # Python's integers take over where the sums might overflow 64 bits.
            kind = np.int64 if sum(weights) * 10**ARGMAX_DIGITS < 2**62 else object
            factors = np.array(weights, dtype=kind)
            used = _models_in_use(factors) if self.is_a_blend else slice(None)
            whole = self.table[used][:, :, close].T.astype(np.int64).astype(kind, copy=False)
            exact_sums = whole @ factors[used] if self.is_a_blend else whole[:, :, 0] * factors
            winners[close] = exact_sums.argmax(axis=1)
        return winners


def _models_in_use(weights: NDArray[Any]) -> Indices | slice:
    """Return the models to add up: those with a weight if they are few, and otherwise all.

    Picking models copies their scores, which pays for a baseline but not for most blends.
    """
    used = np.flatnonzero(weights)
    return used if len(used) <= len(weights) / 4 else slice(None)


def by_class(name: str, scores: Floats, classes: int) -> Floats:
    """Return a model's scores with a column per class.

    With two classes, one number per row is taken as the probability of the second class.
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
    return np.array([1 - scores, scores]).T


@dataclass(frozen=True)
class ExactScores:
    """The one score per row that the cuts apply to, in a form that compares exactly.

    `keys` are in the same order as the scores. A row's score is its whole-number key times `unit`.
    Without a unit, the key is a float, and the score is the decimal that the float prints as.
    """

    keys: NDArray[Any]
    unit: Fraction | None = None

    @cached_property
    def order(self) -> Indices:
        """The rows from the lowest score to the highest."""
        return np.argsort(self.keys)

    def classes(self, cuts: Sequence[Fraction]) -> Indices:
        """Return for each row how many of the cuts lie at or below its score."""
        least = self.least_keys(cuts)
        if len(least) == 1:
            # One comparison is several times quicker than a search.
            return np.asarray(self.keys >= least[0], dtype=np.intp)
        return np.searchsorted(least, self.keys, side="right")

    def number(self, row: int) -> Fraction:
        """Return one row's score."""
        key = self.keys[row]
        return exact(key, "a score") if self.unit is None else int(key) * self.unit

    def are_apart(self, lows: NDArray[Any], highs: NDArray[Any], distance: Fraction) -> Any:
        """Say for pairs of keys whether their scores are surely at least a distance apart."""
        if self.unit is None:
            # A float and its decimal differ by less than the floats' spacing.
            return highs - lows > 2 * float(distance) + 4 * np.spacing(np.maximum(-lows, highs))
        return highs - lows >= math.ceil(distance / self.unit)

    def least_keys(self, cuts: Sequence[Fraction]) -> NDArray[Any]:
        """Return for each cut the least key whose score is at or above that cut."""
        if self.unit is None:
            return np.array(list(map(_least_float, cuts)))
        keys = [math.ceil(cut / self.unit) for cut in cuts]
        if self.keys.dtype != object:
            # A cut beyond all keys is moved to where it still is so, but fits in 64 bits.
            keys = [min(max(key, -(2**62)), 2**62) for key in keys]
        return np.array(keys, dtype=self.keys.dtype)


class CutRule:
    """Gives each row the class whose number is how many cuts lie at or below the row's score.

    `names` are the models whose weighted mean is that score, and is empty for one unweighted model.
    `cuts` are the names of the cuts. Weighted scores are rounded to `decimals`.
    """

    def __init__(
        self, scores: dict[str, Floats], names: Sequence[str], cuts: Sequence[str], decimals: int
    ) -> None:
        self.names, self.cuts, self.decimals = names, cuts, decimals
        # The scores by row and model.
        self.table = np.column_stack([_column(name, each, cuts) for name, each in scores.items()])
        largest = _LARGEST_WEIGHTED if names else _LARGEST_ALONE
        if self.table.size and np.abs(self.table).max() > largest:
            raise LimitError(
                f"a score is {np.abs(self.table).max():g} in size, and the limit is {largest:g}; "
                "use a larger unit"
            )
        # `whole` has the rounded scores times 10**decimals. Without weights, it has no columns.
        whole = np.rint(self.table[:, : len(names)] * float(10**decimals))
        # New scores may be far larger than those that the decimals were chosen for.
        self._largest = int(np.abs(whole).max(initial=1))
        is_long = self._largest >= 2**62
        self.whole: Any = np.frompyfunc(int, 1, 1)(whole) if is_long else whole.astype(np.int64)
        # A lone model's scores are kept, so that all folds share one sorting of them.
        self._unweighted = ExactScores(self.table[:, 0])

    def values(self, weights: Setting) -> ExactScores:
        """Return each row's score under the models' weights."""
        if not self.names:
            return self._unweighted
        factors = as_integers([weights[name] for name in self.names])
        kind = np.int64 if self._largest * sum(factors) < 2**62 else object
        used = _models_in_use(row := np.array(factors, dtype=kind))
        keys = self.whole[:, used].astype(kind, copy=False) @ row[used]
        return ExactScores(keys, Fraction(1, sum(factors) * 10**self.decimals))

    def predict(self, setting: Setting) -> Indices:
        return self.values(setting).classes([setting[name] for name in self.cuts])

    @cached_property
    def score_range(self) -> Range:
        """The lowest and the highest score of any model."""
        scores = self._unweighted
        if self.names:
            scores = ExactScores(self.whole.ravel(), Fraction(1, 10**self.decimals))
        return scores.number(int(scores.keys.argmin())), scores.number(int(scores.keys.argmax()))


def decimals_for(table: Floats) -> int:
    """Return the fewest decimals at which rounding merges hardly any of a model's scores.

    Scores that `CUT_DIGITS` digits cannot keep apart do not count. `table` goes by row and model.
    """
    largest = np.abs(table).max() or 1
    most = min(CUT_DIGITS - math.ceil(math.log10(largest)), MOST_DECIMALS)
    sample = table[:: len(table) // _SAMPLED_ROWS + 1]

    def distinct(decimals: int) -> NDArray[np.intp]:
        """Count each model's distinct scores in the sample, after rounding."""
        return np.array([len(np.unique(each)) for each in np.rint(sample.T * float(10**decimals))])

    needed = _KEPT_APART * distinct(most)
    return next(
        each for each in range(LEAST_DECIMALS, most + 1) if (distinct(each) >= needed).all()
    )


def _least_float(cut: Fraction) -> float:
    """Return the least float whose printed decimal is at or above the cut."""
    nearest = float(cut)
    return nearest if Fraction(repr(nearest)) >= cut else math.nextafter(nearest, math.inf)


def _column(name: str, scores: Floats, cuts: Sequence[str]) -> Floats:
    """Return a model's one number per row, which for two classes may come from two columns."""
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

"""The plain algorithm of blends and class weights: the greatest weighted score wins."""

from collections.abc import Sequence

import numpy as np

from exactune._errors import InputError
from exactune._numbers import Floats, Setting, as_floats, as_integers
from exactune.classification._metrics import Indices
from exactune.classification._predictions import model_in_words

# Each row's scores are rounded to this many digits of the largest of them.
DIGITS = 12
_EXPONENTS = range(-290, 309)
_POWERS = np.array([float(f"1e{exponent}") for exponent in _EXPONENTS])
_SCALES = np.array([float(f"1e{DIGITS - exponent}") for exponent in range(-290, 310)])
# Floats cannot tell two weighted sums apart that are closer than this, per model.
_DOUBT = 10**DIGITS * 2.0**-49


class Ballots:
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
            kind = np.int64 if sum(weights) * 10**DIGITS < 2**62 else object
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

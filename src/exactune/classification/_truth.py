"""The rows' true classes and weights, against which predictions are scored."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Floats
from exactune.classification._metrics import Indices, Metric, confusion_of

_WORD = 2**64
_MAX_TOTAL_WEIGHT = 2**120


@dataclass(frozen=True)
class Truth:
    """The rows' true classes and weights, and the metric that scores predictions against them.

    `labels` are places among the classes, and `weights` are whole numbers, which may be 0.
    """

    metric: Metric
    classes: int
    labels: Indices
    weights: NDArray[Any]

    def __post_init__(self) -> None:
        if self.weights.sum() >= _MAX_TOTAL_WEIGHT:
            raise LimitError("the weights span more than 36 digits between them; round them")

    def confusion(self, predicted: Indices) -> NDArray[Any]:
        return confusion_of(self.labels, predicted, self.weights, self.classes)

    def score(self, predicted: Indices) -> Fraction:
        return self.metric.exact(self.confusion(predicted))

    def score_of(self, merit: Fraction) -> Fraction:
        """Turn the native merit, of which more is always better, into the score, or back."""
        return merit if self.metric.is_maximised else -merit

    @cached_property
    def ideal_score(self) -> Fraction:
        """A score that no predictions beat."""
        return self.score_of(self.native.ideal_merit())

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.weights / self.weights.sum(), dtype=np.float64)

    @cached_property
    def counted(self) -> Indices:
        """The rows that have any weight."""
        return np.flatnonzero(self.weights)

    @cached_property
    def native(self) -> _native.Metric:
        totals = np.zeros(self.classes, dtype=self.weights.dtype)
        np.add.at(totals, self.labels, self.weights)
        return self.metric.native(totals.tolist())

    def native_rows(self, rows: Indices) -> NDArray[np.uint64]:
        """Return each row's label, and the low and the high word of its weight."""
        table = np.zeros((len(rows), 3), dtype=np.uint64)
        table[:, 0], weights = self.labels[rows], self.weights[rows]
        if weights.dtype == object:
            table[:, 1], table[:, 2] = weights % _WORD, weights // _WORD
        else:
            table[:, 1] = weights
        return table

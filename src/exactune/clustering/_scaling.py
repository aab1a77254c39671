"""From distances and weights to the whole numbers that the native code works with."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._numbers import Floats, Setting, as_integer_rows, as_integers
from exactune.clustering._model import THRESHOLD, Model
from exactune.geometry.internal import Frame

_SHARED_SCALINGS = 1024


def grid_shift(largest: Floats | float) -> Any:
    """Return the power of two by which distances up to `largest` are multiplied for rounding."""
    return _native.GRID_BITS - np.frexp(largest)[1]


def on_grid(distances: Floats, shift: Any) -> NDArray[np.int64]:
    counts: NDArray[np.int64] = np.rint(np.ldexp(distances, shift)).astype(np.int64)
    return counts


class Weighting(NamedTuple):
    """A setting in whole numbers, for distances on one grid."""

    # The components whose weights are not 0, and those weights.
    used: list[str]
    weights: list[int]
    # What a weighted sum of 1 is as a height.
    unit: Fraction
    # The threshold as a weighted sum, if there is one.
    highest: Fraction | None


class Scaling:
    """By component, the height that one step of its grid stands for.

    Thousands of small examples have a few scalings among them. So each remembers its last answers,
    which spares most of the arithmetic in fractions.
    """

    def __init__(self, factors: dict[str, Fraction]) -> None:
        self.factors = factors
        self._weighting: tuple[Setting, Weighting] | None = None
        self._mix: tuple[Frame, _native.Mix] | None = None

    def weighting(self, setting: Setting) -> Weighting:
        if (last := self._weighting) is None or last[0] != setting:
            used = [name for name in self.factors if setting[name]]
            exact = [setting[name] * self.factors[name] for name in used]
            weights = as_integers(exact)
            unit = exact[0] / weights[0]
            highest = setting[THRESHOLD] / unit if len(setting) > len(self.factors) else None
            last = self._weighting = dict(setting), Weighting(used, weights, unit, highest)
        return last[1]

    def mix(self, frame: Frame) -> _native.Mix:
        """Return the weights of the used components, and any threshold, as forms on the frame."""
        if (last := self._mix) is None or last[0] is not frame:
            used = (name for name in self.factors if any(frame.forms[name]))
            forms = [[self.factors[name] * a for a in frame.forms[name]] for name in used]
            if len(frame.forms) > len(self.factors):
                *weights, threshold = as_integer_rows([*forms, frame.forms[THRESHOLD]])
            else:
                weights, threshold = as_integer_rows(forms), []
            last = self._mix = frame, _native.Mix(weights, threshold)
        return last[1]


def scaling_of(
    model: Model, shifts: Sequence[int], divisors: Sequence[Fraction | int], points: int
) -> Scaling:
    """Return the scaling of one example. The shifts and the divisors go by component."""
    grows = (
        bool(model.scale) and each.linkage is _native.Linkage.ward for each in model.components
    )
    return _shared_scaling(
        tuple(
            (component.name, shift, divisor.numerator, divisor.denominator, points if grown else 1)
            for component, shift, divisor, grown in zip(
                model.components, shifts, divisors, grows, strict=True
            )
        )
    )


@lru_cache(_SHARED_SCALINGS)
def _shared_scaling(components: tuple[tuple[str, int, int, int, int], ...]) -> Scaling:
    return Scaling(
        {
            name: Fraction(2) ** -shift / Fraction(above, below) / Fraction(math.sqrt(points))
            for name, shift, above, below, points in components
        }
    )

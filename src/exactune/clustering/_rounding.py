"""Between the user's distances and weights, and the whole numbers of the native code.

The native code multiplies each metric's distances by a power of two, its *shift*, and rounds them
to *whole distances*. A `Scaling` gives the weights that undo the shifts and apply `scale`.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from exactune import _native
from exactune._numbers import Setting, as_integer_rows, as_integers
from exactune.clustering._examples import Example
from exactune.clustering._model import THRESHOLD, Model
from exactune.geometry.internal import ReducedSpace

_SHARED_SCALINGS = 1024


def native_input(example: Example, model: Model, *, on_one_grid: bool = False) -> Any:
    """Return an example's distances for rounding. `on_one_grid` has all its blocks round alike."""
    pairs, metrics = example._pairs, {}
    for metric in dict.fromkeys(each.metric for each in model.components):
        distances, missing = example._distances(metric, model.metrics)
        reach = distances.max(initial=missing) if on_one_grid and pairs and pairs.unlisted else 0
        metrics[metric] = distances, missing, reach
    components = [(each.linkage, *metrics[each.metric]) for each in model.components]
    return example._size, components, model.mixes_metrics, pairs and (pairs.starts, pairs.partners)


class Weighting(NamedTuple):
    """A setting in whole numbers, to go with one example's whole distances."""

    weights: list[int]
    # The threshold as a weighted sum, which is the highest merge to make, or None.
    highest: Fraction | None
    # The height, in the user's units, that a weighted sum of 1 stands for.
    unit: Fraction


class Scaling:
    """Converts the user's weights into weights on an example's whole distances.

    `factors` has, by component, the height that a whole distance of 1 stands for. Thousands of
    small examples share a few scalings, so each scaling caches its last answers, which spares most
    of the arithmetic in fractions.
    """

    def __init__(self, factors: dict[str, Fraction]) -> None:
        self.factors = factors
        self._weighting: tuple[Setting, Weighting] | None = None
        self._mix: tuple[ReducedSpace, _native.Mix] | None = None

    def weighting(self, setting: Setting) -> Weighting:
        if (last := self._weighting) is None or last[0] != setting:
            exact = [setting[name] * factor for name, factor in self.factors.items()]
            weights = as_integers(exact)
            unit = max(exact) / max(weights)
            # The only parameter that is no component's weight is the threshold.
            highest = setting[THRESHOLD] / unit if len(setting) > len(exact) else None
            last = self._weighting = dict(setting), Weighting(weights, highest, unit)
        return last[1]

    def mix(self, reduced: ReducedSpace) -> _native.Mix:
        """Return the weights of the used components, and any threshold, as affine forms."""
        if (last := self._mix) is None or last[0] is not reduced:
            used = (name for name in self.factors if any(reduced.forms[name]))
            forms = [[self.factors[name] * a for a in reduced.forms[name]] for name in used]
            if len(reduced.forms) > len(self.factors):
                *weights, threshold = as_integer_rows([*forms, reduced.forms[THRESHOLD]])
            else:
                weights, threshold = as_integer_rows(forms), []
            last = self._mix = reduced, _native.Mix(weights, threshold)
        return last[1]


def scaling_of(
    model: Model, shifts: Sequence[int], points: int, totals: Sequence[int] = ()
) -> Scaling:
    """Return an example's scaling. To scale by means takes the `totals` of the whole distances."""
    by_size, keys = model.scaled_by_size, []
    for j, (name, _, metric) in enumerate(model.components):
        shift, (above, below) = shifts[j], model.divisor(metric).as_integer_ratio()
        if model.scale is True and totals[j]:
            shift, above, below = 0, totals[j], math.comb(points, 2)
        keys.append((name, shift, above, below, points if name in by_size else 1))
    return _shared_scaling(tuple(keys))


@lru_cache(_SHARED_SCALINGS)
def _shared_scaling(components: tuple[tuple[str, int, int, int, int], ...]) -> Scaling:
    """Build a scaling from whole numbers, which are quicker to hash than fractions.

    Each component gives its name, its shift, its divisor's numerator and denominator, and the
    number of points by whose root it is divided.
    """
    return Scaling(
        {
            name: Fraction(2) ** -shift / Fraction(above, below) / Fraction(math.sqrt(points))
            for name, shift, above, below, points in components
        }
    )

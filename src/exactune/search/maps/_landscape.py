"""Looking around in a stepwise score: by plain runs and maps of lines, or in the finished maps."""

import math
import operator
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._numbers import Floats, Setting, as_float
from exactune.geometry.internal import Frame
from exactune.search._landscape import Landscape
from exactune.search.maps._examples import Examples
from exactune.search.maps._instance import Detail, ExampleMap
from exactune.search.maps._total import MapTotal

# A shorter stretch of a segment may be no more than a rounding error between two crossings.
_LEAST_STRETCH = 1e-7
_UNIT_SEGMENT = np.array([[0.0], [1.0]])


class MapLandscape(Landscape):
    """The answers are the same with the examples' maps as without, only quicker."""

    def __init__(
        self, examples: Examples, frame: Frame, steps: Mapping[str, Fraction] | None
    ) -> None:
        self.examples, self.frame, self.steps = examples, frame, steps
        self._sum: _native.FloatSum | None = None

    def loss(self, setting: Setting) -> float:
        if whole := self._sum_of_maps():
            return whole.at(self._as_points([setting]), self.examples.request.runner.check)[0]
        return math.fsum(map(operator.mul, self.examples.loss_rates, self.rough_costs(setting)))

    def rough_costs(self, setting: Setting) -> list[float]:
        """Return each instance's cost from its quickest plain run."""
        costs = [0.0] * len(self.examples.instances)
        self.examples.each(
            lambda each, check: as_float(each.costs([setting], check)[0]), costs.__setitem__
        )
        return costs

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        # On a multiple of a step, a tie may decide the score, and a map does not know of ties.
        if self.steps:
            return None
        if whole := self._sum_of_maps():
            places, losses = whole.along(self._as_points([start, end]))
        elif line := self._sum_along(start, end):
            places, losses = line.along(_UNIT_SEGMENT)
        else:
            return None
        return _middle_of_the_best(np.array([*places, 1]), np.nan_to_num(losses, nan=np.inf))

    def _sum_along(self, start: Setting, end: Setting) -> _native.FloatSum | None:
        line, maps = self.frame.segment(start, end), dict[int, ExampleMap]()
        try:
            self.examples.each(
                lambda each, check: each.map(line, Detail.COSTS, check), maps.__setitem__
            )
        except _native.TooManyCellsError:
            return None
        return self._in_floats([maps[index] for index in range(len(maps))])

    def _sum_of_maps(self) -> _native.FloatSum | None:
        if self._sum is None and not self.steps and (maps := self.examples.kept(self.frame.space)):
            self._sum = self._in_floats(maps)
        return self._sum

    def _in_floats(self, maps: list[ExampleMap]) -> _native.FloatSum | None:
        if not all(each.is_a_tree for each in maps):
            return None
        total = MapTotal(maps, self.examples.weights)
        unit = abs(self.examples.score_per_cost) / total.scale
        return _native.FloatSum(total.native, unit, self.examples.request.runner.check)

    def _as_points(self, settings: list[Setting]) -> Floats:
        return np.array(list(map(self.frame.point, settings)), dtype=np.float64)


def _middle_of_the_best(edges: Floats, losses: Floats) -> tuple[Fraction, float] | None:
    """Return a short decimal in the longest stretch of least loss. Losses lie between edges."""
    is_real = np.diff(edges) > _LEAST_STRETCH
    if not math.isfinite(least := losses[is_real].min(initial=np.inf)):
        return None
    is_best = np.isclose(losses, least, rtol=1e-12, atol=1e-14 * np.abs(losses[is_real]).max())
    turns = np.flatnonzero(np.diff(is_best, prepend=False, append=False))
    low, high = max(edges[turns].reshape(-1, 2).tolist(), key=lambda ends: ends[1] - ends[0])
    digits = math.ceil(-math.log10((high - low) / 2))
    return round(Fraction((low + high) / 2), digits), float(least)

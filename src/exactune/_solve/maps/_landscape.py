"""The loss of a stepwise score in floats, from plain runs, maps of lines and finished maps."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from exactune import _native
from exactune._numbers import Floats, Setting, as_float
from exactune._solve._landscape import Landscape
from exactune._solve.maps._examples import Examples
from exactune._solve.maps._instance import Detail, ExampleMap
from exactune._solve.maps._total import MapTotal
from exactune.geometry.internal import Frame

# A shorter stretch of a segment may be no more than a rounding error between two crossings.
_LEAST_STRETCH = 1e-7
_UNIT_SEGMENT = np.array([[0.0], [1.0]])


class MapLandscape(Landscape):
    """A landscape that reads the maps which the proof has finished, and runs the other examples.

    So its answers stay the same as the proof goes on, and come ever more quickly.
    """

    def __init__(
        self, examples: Examples, frame: Frame, steps: Mapping[str, Fraction] | None
    ) -> None:
        self.examples, self.frame, self.steps = examples, frame, steps
        self.batch_size = examples.algorithm.batch_size
        self.points_per_line = examples.algorithm.points_per_line
        self._mapped: _native.FloatSum | None = None
        self._unmapped = list(range(len(examples.instances)))
        self._rates = np.array(examples.loss_rates)[:, None]
        self._maps_seen = 0

    def loss(self, setting: Setting) -> float:
        return self.losses([setting])[0]

    def losses(self, settings: Sequence[Setting]) -> Sequence[float]:
        self._take_up_new_maps()
        costs = np.reshape(self.rough_costs(self._unmapped, settings), (-1, len(settings)))
        # A matrix product would set BLAS's threads spinning on every core.
        with np.errstate(all="ignore"):
            losses = (self._rates[self._unmapped] * costs).sum(axis=0)
            if self._mapped:
                losses += self._mapped.at(self._as_points(settings), self._check)
        return list(map(float, losses))

    def rough_costs(self, indices: Sequence[int], settings: Sequence[Setting]) -> ArrayLike:
        """Return a row of costs at the settings for each instance, by its quickest plain run."""
        return self.examples.each_of(
            indices, lambda each, check: list(map(as_float, each.costs(settings, check)))
        )

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        if self.steps:
            return None
        self._take_up_new_maps()
        parts = [self._mapped.along(self._as_points([start, end]))] if self._mapped else []
        if self._unmapped:
            line = self.frame.segment(start, end)
            try:
                maps = self.examples.each_of(
                    self._unmapped, lambda each, check: each.map(line, Detail.COSTS, check)
                )
            except _native.TooManyCellsError:
                return None
            if not all(each.is_a_tree for each in maps):
                return None
            parts.append(
                self._sum(dict(zip(self._unmapped, maps, strict=True))).along(_UNIT_SEGMENT)
            )
        starts = np.unique(np.concatenate([own for own, _ in parts]))
        losses = sum(
            np.array(values)[np.searchsorted(own, starts, "right") - 1] for own, values in parts
        )
        return _middle_of_the_best(np.append(starts, 1), np.nan_to_num(losses, nan=np.inf))

    def _take_up_new_maps(self) -> None:
        """Rebuild the sum of the finished maps, once that spares a third of the remaining runs."""
        count = self.examples.count_kept(self.frame.space)
        # On a multiple of a step, a tie may decide the score, and a map does not know of ties.
        if self.steps or count - self._maps_seen <= len(self._unmapped) // 3:
            return
        maps = {
            i: each for i, each in self.examples.kept(self.frame.space).items() if each.is_a_tree
        }
        self._mapped = self._sum(maps) if maps else None
        self._unmapped = [i for i in range(len(self.examples.instances)) if i not in maps]
        self._maps_seen = count

    def _sum(self, maps: dict[int, ExampleMap]) -> _native.FloatSum:
        total = MapTotal(list(maps.values()), [self.examples.weights[index] for index in maps])
        unit = abs(self.examples.score_per_cost) / total.scale
        return _native.FloatSum(total.native, unit, self._check)

    def _check(self) -> None:
        self.examples.request.runner.check()

    def _as_points(self, settings: Sequence[Setting]) -> Floats:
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

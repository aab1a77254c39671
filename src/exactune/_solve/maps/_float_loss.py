"""A mean loss in floats for the primal heuristic, from finished maps and from plain runs."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from exactune import _native
from exactune._numbers import Floats, Setting
from exactune._solve._domain import Domain
from exactune._solve.maps._examples import WeightedExamples
from exactune._solve.maps._instance import Detail, ExampleMap
from exactune._solve.maps._total import MapTotal

# A shorter stretch of a segment may be no more than a rounding error between two crossings.
_LEAST_STRETCH = 1e-7
_UNIT_SEGMENT = np.array([[0.0], [1.0]])


class FloatLoss:
    """Reads the maps that the solver has finished, and runs the other examples.

    So the answers stay the same as the solver goes on, and come ever more quickly.
    """

    def __init__(self, examples: WeightedExamples, domain: Domain) -> None:
        self._examples, self._domain, self._check = examples, domain, examples.runner.check
        self._mapped: _native.FloatSum | None = None
        self._unmapped = list(range(len(examples.instances)))
        self._rates = np.array(examples.loss_rates)[:, None]
        self._maps_seen = 0

    def at(
        self,
        settings: Sequence[Setting],
        run: Callable[[Sequence[int], Sequence[Setting]], ArrayLike],
    ) -> list[float]:
        """Return the loss at each setting. `run` gives the costs of the examples with no map."""
        self._take_up_new_maps()
        costs = np.reshape(run(self._unmapped, settings), (-1, len(settings)))
        # A matrix product would set BLAS's threads spinning on every core.
        with np.errstate(all="ignore"):
            losses = (self._rates[self._unmapped] * costs).sum(axis=0)
            if self._mapped:
                losses += self._mapped.at(self._as_points(settings), self._check)
        return list(map(float, losses))

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        """Return the best share of the way along a segment, and its loss."""
        self._take_up_new_maps()
        parts = [self._mapped.along(self._as_points([start, end]))] if self._mapped else []
        if self._unmapped:
            line = self._domain.frame.segment(start, end)
            try:
                maps = self._examples.each_of(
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
        examples, space = self._examples, self._domain.space
        count = examples.count_kept(space)
        # On a multiple of a step, a tie may decide the score, and a map does not know of ties.
        if self._domain.steps or count - self._maps_seen <= len(self._unmapped) // 3:
            return
        maps = {index: each for index, each in examples.kept(space).items() if each.is_a_tree}
        self._mapped = self._sum(maps) if maps else None
        self._unmapped = [index for index in range(len(examples.instances)) if index not in maps]
        self._maps_seen = count

    def _sum(self, maps: dict[int, ExampleMap]) -> _native.FloatSum:
        total = MapTotal(list(maps.values()), [self._examples.weights[index] for index in maps])
        unit = abs(self._examples.score_per_cost) / total.scale
        return _native.FloatSum(total.native, unit, self._check)

    def _as_points(self, settings: Sequence[Setting]) -> Floats:
        return np.array(list(map(self._domain.frame.point, settings)), dtype=np.float64)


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

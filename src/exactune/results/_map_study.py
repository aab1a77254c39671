"""Resampling and pictures from the examples' maps."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactune._errors import LimitError
from exactune._numbers import Floats, Setting
from exactune.geometry.internal import Lattice, contains, short_decimals, uniform_points
from exactune.results._consensus import consensus
from exactune.results._study import Mask, Study
from exactune.search import Detail, ExampleMap, Goal, MapProblem, Problem

_REWEIGHTINGS = 100
_SAMPLED_POINTS = 8192
_TELLING_SHARE = 0.003
_MOST_ZOOMS = 15
_MAX_SAMPLED_SCORES = 30_000_000
# Examples times points. Beyond this, a picture is drawn from samples.
_MAX_DRAWN_SCORES = 500_000_000


class MapStudy(Study):
    """It reuses the maps of the search, or finds them once if a finished search kept none."""

    problem: MapProblem

    def __init__(self, problem: MapProblem, patience: float | None) -> None:
        super().__init__(problem, patience)
        self._frame = problem.frame
        # A step can be the way around maps that would take for ever.
        is_mappable = problem.request.step is None or len(self._frame.free) <= 2
        self.is_quick = patience is None and self._frame.has_a_polytope and is_mappable

    def to_retune(self) -> Problem:
        """The paper's methods find the same optimum, more slowly."""
        is_default = self.problem.request.method == "auto"
        return self.problem if is_default else self._mapped or self.problem

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        """Each reweighting's optimum is taken on a fine sample of the space."""
        if self._mapped is None:
            return None
        sign = self.problem.algorithm.sign
        points, scores = self._telling_sample(chosen, sign)
        losses = sign * self.reweightings(chosen, _REWEIGHTINGS, seed) @ scores
        shares = sign * self.shares(chosen)
        average = consensus(points, losses, shares @ scores)

        # Between two distant optima, or beyond a cliff, the average can be poor.
        accepted = (shares @ scores[:, losses.argmin(axis=1)]).max()
        accepted += 1e-12 * abs(accepted)
        good = np.flatnonzero(shares @ scores <= accepted)
        distances = np.abs((points[good] - average) / np.ptp(points, axis=0)).sum(axis=1)
        for point in (average, *points[good[np.argsort(distances)[:20]]]):
            setting = self._typeable(point, np.ptp(points, axis=0).tolist())
            typed = np.array([self._frame.point(setting)], dtype=np.float64)
            if (shares @ self._scores_at(typed))[0] <= accepted:
                return setting
        return None

    def _telling_sample(self, chosen: Mask, sign: int) -> tuple[Floats, Floats]:
        """It closes in on the optimum if it misses all that is good, as in a range far too wide."""
        optimum = np.array(self._frame.point(self.fit(chosen).setting), dtype=np.float64)
        shares = sign * self.shares(chosen)
        least = (shares @ self._scores_at(optimum[None]))[0]
        points, scores = self._sample
        for _ in range(_MOST_ZOOMS):
            losses = shares @ scores
            if (
                np.mean(losses <= (least + np.median(losses)) / 2 + 1e-12 * abs(least))
                >= _TELLING_SHARE
            ):
                return points, scores
            points = optimum + (points - optimum) / 4
            scores = self._scores_at(points)
        return self._sample

    def scores(self, setting: Setting) -> Floats:
        scores = np.zeros(len(self.weights))
        scores[self.problem.examples.positions] = self.problem.example_scores(setting)
        return scores

    def surface(self, settings: Floats) -> Floats:
        if self._mapped is None or len(self.weights) * len(settings) > _MAX_DRAWN_SCORES:
            return super().surface(settings)
        points = settings[:, list(map(self._frame.space.names.index, self._frame.free))]
        shares = self.shares(self.weights > 0)
        rows = (shares[position] * row for position, row in self._rows_at(points))
        return sum(rows, np.zeros(len(points)))

    def steps(self) -> Floats | None:
        if not self._maps or not all(each.is_stepwise for each in self._maps):
            return None
        cuts = (cut for each in self._maps for cut in each.tree.outline() if isinstance(cut, list))
        places = sorted({Fraction(-offset, slope) for offset, slope in cuts})
        rows = [list(self._frame.setting([place]).values()) for place in places]
        return np.array(rows, dtype=np.float64).reshape(len(rows), len(self._frame.space.names))

    @cached_property
    def _mapped(self) -> MapProblem | None:
        """The problem with all its maps, unless they are out of reach."""
        if self.problem.kept_maps:
            return self.problem
        if self.patience is not None or not self._frame.has_a_polytope:
            return None
        runner = self.problem.runner.renewed()
        request = replace(self.problem.request, step=None, method="auto", runner=runner)
        if self.problem.request.step is None and self.problem.request.method == "auto":
            mapped = self.problem.reweighted(self.weights, runner)
        else:
            try:
                prepared = self.problem.algorithm.prepare(request, Goal.TUNE)
            except LimitError:
                return None
            assert isinstance(prepared, MapProblem)
            mapped = prepared
        with runner.searching():
            mapped.find_maps(Detail.COSTS, lambda *_: None)
        if runner.stop == "interrupted":
            raise KeyboardInterrupt
        return None if runner.stop else mapped

    @cached_property
    def _maps(self) -> list[ExampleMap]:
        return (self._mapped and self._mapped.kept_maps) or []

    @cached_property
    def _sample(self) -> tuple[Floats, Floats]:
        count = max(min(_SAMPLED_POINTS, _MAX_SAMPLED_SCORES // len(self.weights)), 256)
        points = uniform_points(self._frame.polytope, count)
        return points, self._scores_at(points)

    def _scores_at(self, points: Floats) -> Floats:
        """Return a row per example."""
        scores = np.zeros((len(self.weights), len(points)))
        for position, row in self._rows_at(points):
            scores[position] = row
        return scores

    def _rows_at(self, points: Floats) -> Iterator[tuple[int, Floats]]:
        examples = self.problem.examples
        for position, each, found in zip(
            examples.positions, examples.instances, self._maps, strict=True
        ):
            yield position, found.scores_at(points, each.score_per_cost)

    def _typeable(self, point: Floats, widths: list[float]) -> Setting:
        """Return a multiple of the step, or a decimal within about a thousandth of the ranges."""
        frame, exact = self._frame, list(map(Fraction, point.tolist()))
        if self._lattice:
            return self._lattice.setting(self._lattice.nearest(frame.setting(exact), 1)[0])
        for extra in range(3, 17):
            pairs = zip(exact, widths, strict=True)
            setting = frame.setting(
                [round(x, extra - round(math.log10(width))) for x, width in pairs]
            )
            if contains(frame.space, setting):
                return setting
        return frame.setting(next(short_decimals(frame.polytope)))

    @cached_property
    def _lattice(self) -> Lattice | None:
        step = self.problem.request.step
        return None if step is None else Lattice(self._frame, step)

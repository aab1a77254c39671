"""Resampling and pictures from the examples' maps."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Floats, Setting
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import Frame
from exactune.geometry._lattice import Lattice
from exactune.geometry._samples import uniform_points
from exactune.search._consensus import consensus
from exactune.search._family import Request
from exactune.search._problem import Problem
from exactune.search._study import Fit, Mask, Study

if TYPE_CHECKING:
    from exactune.search._result import Result

_REWEIGHTINGS = 100
_SAMPLED_POINTS = 8192
_TELLING_SHARE = 0.003
_MOST_ZOOMS = 15
_MAX_SAMPLED_SCORES = 30_000_000


class MapStudy(Study):
    """`solve` tunes a reweighted problem."""

    def __init__(
        self, problem: Problem, frame: Frame, request: Request, solve: Callable[[Problem], Result]
    ) -> None:
        groups = np.array(request.groups, dtype=np.intp)
        super().__init__(problem.family, request, np.array(problem.shares, dtype=object), groups)
        self._problem, self._frame, self._solve = problem, frame, solve
        self.is_complete = problem.runner.status == "optimal" or self._has_maps()
        # A step can be the way around maps that would take for ever.
        can_map = self._has_maps() or request.step is None or len(frame.free) <= 2
        self.is_quick = problem.runner.status == "optimal" and can_map
        self._fits: dict[bytes, Fit] = {}

    def fit(self, chosen: Mask) -> Fit:
        if (key := chosen.tobytes()) not in self._fits:
            self._fits[key] = self._fit(chosen)
        return self._fits[key]

    def _fit(self, chosen: Mask) -> Fit:
        self._require_complete()
        if self.request.method != "auto":
            return self._mapped.fit(chosen)
        shares = (self.weights * chosen).tolist()
        return self._solve(
            self._problem.reweighted(shares, self.request.runner.renewed())
        )._fitted()

    def stable(self, chosen: Mask, seed: int) -> Setting:
        """Each reweighting's optimum is taken on a fine sample of the space."""
        mapped = self._mapped
        sign = self.family._sign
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
            if (shares @ mapped._scores_at(typed))[0] <= accepted:
                return setting
        return self.fit(chosen)[0]

    def _telling_sample(self, chosen: Mask, sign: int) -> tuple[Floats, Floats]:
        """It closes in on the optimum if it misses all that is good, as in a range far too wide."""
        optimum = np.array(self._frame.point(self.fit(chosen)[0]), dtype=np.float64)
        shares, mapped = sign * self.shares(chosen), self._mapped
        least = (shares @ mapped._scores_at(optimum[None]))[0]
        points, scores = mapped._sample
        for _ in range(_MOST_ZOOMS):
            losses = shares @ scores
            if (
                np.mean(losses <= (least + np.median(losses)) / 2 + 1e-12 * abs(least))
                >= _TELLING_SHARE
            ):
                return points, scores
            points = optimum + (points - optimum) / 4
            scores = mapped._scores_at(points)
        return mapped._sample

    def scores(self, setting: Setting) -> Floats:
        scores = np.zeros(len(self.weights))
        scores[self._problem.positions] = self._problem.example_scores(setting)
        return scores

    def surface(self, settings: Floats) -> Floats:
        names, mapped = self._frame.space.names, self._mapped
        points = settings[:, [names.index(name) for name in self._frame.free]]
        shares, problem = self.shares(self.weights > 0), mapped._problem
        rows = (shares[at] * mapped._row(row, points) for row, at in enumerate(problem.positions))
        return sum(rows, np.zeros(len(points)))

    def steps(self) -> Floats | None:
        if not self._problem.instances[0].is_stepwise:
            return None
        cuts = (
            cut for each in self._mapped._maps for cut in each.outline() if isinstance(cut, list)
        )
        places = sorted({Fraction(-offset, slope) for offset, slope in cuts})
        rows = [list(self._frame.setting([place]).values()) for place in places]
        return np.array(rows, dtype=np.float64).reshape(len(rows), len(self._frame.space.names))

    def name(self, index: int) -> str:
        return self.family._example_name(self.request.listed_examples()[index], index)

    def shared_parts(self) -> Sequence[Sequence[Hashable]]:
        return list(map(self.family._shared_parts, self.request.examples))

    def _require_complete(self) -> None:
        if not self.is_complete:
            raise InputError(
                "the search was stopped before all examples were mapped, and this needs the maps; "
                "tune again with more time"
            )

    def _has_maps(self) -> bool:
        return len(self._problem.kept_maps(self._frame)) == len(self._problem.instances)

    @cached_property
    def _mapped(self) -> MapStudy:
        """This study or, after a search that kept no maps, one that has them."""
        self._require_complete()
        if self._has_maps():
            return self
        request = replace(
            self.request,
            step=None,
            method="auto",
            gap=Fraction(1),
            runner=self.request.runner.renewed(),
        )
        study = self.family._study(request)
        if request.runner.status == "interrupted":
            raise KeyboardInterrupt
        assert isinstance(study, MapStudy)
        study._require_complete()
        return study

    @cached_property
    def _maps(self) -> list[_native.CostMap]:
        kept = self._problem.kept_maps(self._frame)
        return [kept[index] for index in range(len(kept))]

    @cached_property
    def _sample(self) -> tuple[Floats, Floats]:
        count = max(min(_SAMPLED_POINTS, _MAX_SAMPLED_SCORES // len(self.weights)), 256)
        points = uniform_points(self._frame.polytope, count)
        return points, self._scores_at(points)

    def _scores_at(self, points: Floats) -> Floats:
        """A row per example."""
        scores = np.zeros((len(self.weights), len(points)))
        for row, position in enumerate(self._problem.positions):
            scores[position] = self._row(row, points)
        return scores

    def _row(self, row: int, points: Floats) -> Floats:
        return self._problem.instances[row].mapped_scores(self._maps[row], points)

    def _typeable(self, point: Floats, widths: list[float]) -> Setting:
        """A multiple of the step, or a decimal within about a thousandth of the ranges."""
        frame, exact = self._frame, list(map(Fraction, point.tolist()))
        if self._lattice:
            return self._lattice.setting(self._lattice.nearest(frame.setting(exact), 1)[0])
        for extra in range(3, 17):
            pairs = zip(exact, widths, strict=True)
            setting = frame.setting(
                [round(x, extra - round(math.log10(width))) for x, width in pairs]
            )
            if frame.space._contains(setting):
                return setting
        return frame.setting(next(short_decimals(frame.polytope)))

    @cached_property
    def _lattice(self) -> Lattice | None:
        return None if self.request.step is None else Lattice(self._frame, self.request.step)

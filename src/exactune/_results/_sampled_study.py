"""The stable setting of a stepwise score, from its values on a fine sample of the space."""

import math
from abc import abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._results._consensus import consensus
from exactune._results._study import Mask, Study
from exactune._solve import Problem, UndecidedProblem
from exactune.geometry.internal import Frame, Lattice, contains, short_decimals, uniform_points

# Takes rows of the examples' shares, and gives for each a row with the score at some points.
Scorer: TypeAlias = Callable[[Floats], Floats]

_REWEIGHTINGS = 100
_SAMPLED_POINTS = 8192
_TELLING_SHARE = 0.003
_MOST_ZOOMS = 15
_JUST_INSIDE = 1e-6
_MOST_QUICK_PARAMETERS = 3
_MAX_SAMPLED_SCORES = 30_000_000
# Examples times points. Beyond this, a picture without maps is drawn from samples.
_MAX_DRAWN_SCORES = 30_000_000


class SampledStudy(Study):
    """A study of a score that is quick to find at many points. It need not be a mean."""

    def __init__(self, problem: Problem, frame: Frame, patience: float | None) -> None:
        super().__init__(problem, patience)
        self.frame = frame

    @abstractmethod
    def scorer(self, points: Floats) -> Scorer:
        """Do the work that no weights affect, at points in the frame's coordinates."""

    def settings_at(self, points: Floats) -> Floats:
        """Return all parameters, in the order of their names, at points of the frame."""
        forms = np.array(list(self.frame.forms.values()), dtype=np.float64)
        settings: Floats = forms[:, 0] + points @ forms[:, 1:].T
        return settings

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        """Return a consensus of the reweightings' optima, each taken on a sample of the space."""
        sign, shares = self.problem.algorithm.sign, self.shares(chosen)[None]
        points, scorer = self._telling_sample(chosen)
        losses = sign * scorer(self.reweightings(chosen, _REWEIGHTINGS, seed))
        plain_losses = sign * scorer(shares)[0]
        average = consensus(points, losses, plain_losses)

        # Between two distant optima, or beyond a cliff, the average can be poor.
        accepted = plain_losses[losses.argmin(axis=1)].max()
        accepted += 1e-12 * abs(accepted)
        good = np.flatnonzero(plain_losses <= accepted)
        distances = np.abs((points[good] - average) / np.ptp(points, axis=0)).sum(axis=1)
        for point in (average, *points[good[np.argsort(distances)[:20]]]):
            setting = self._typeable(point, np.ptp(points, axis=0).tolist())
            if self._loss_at(setting, shares) <= accepted:
                return setting
        return None

    def _loss_at(self, setting: Setting, shares: Floats) -> float:
        point = np.array([self.frame.point(setting)], dtype=np.float64)
        return self.problem.algorithm.sign * float(self.scorer(point)(shares)[0, 0])

    def _telling_sample(self, chosen: Mask) -> tuple[Floats, Scorer]:
        """Return a sample of the space, drawn closer to the optimum if it missed what is good."""
        best, shares = self.fit(chosen), self.shares(chosen)[None]
        optimum = np.array(self.frame.point(best.setting), dtype=np.float64)
        points, scorer = self._sample
        # No sample, however close, has a score that rests on a tie.
        if best.on_boundary:
            optimum += (points[0] - optimum) * _JUST_INSIDE
        least = self.problem.algorithm.sign * self.scorer(optimum[None])(shares)[0, 0]
        for _ in range(_MOST_ZOOMS):
            losses = self.problem.algorithm.sign * scorer(shares)[0]
            halfway = (least + np.median(losses)) / 2 + 1e-12 * abs(least)
            if np.mean(losses <= halfway) >= _TELLING_SHARE:
                return points, scorer
            points = optimum + (points - optimum) / 4
            scorer = self.scorer(points)
        return self._sample

    @cached_property
    def _sample(self) -> tuple[Floats, Scorer]:
        count = max(min(_SAMPLED_POINTS, _MAX_SAMPLED_SCORES // len(self.weights)), 256)
        points = self.sample_points(count)
        return points, self.scorer(points)

    def sample_points(self, count: int) -> Floats:
        """Return about so many points that are spread evenly over the frame."""
        return uniform_points(self.frame.polytope, count)

    def _typeable(self, point: Floats, widths: list[float]) -> Setting:
        """Return a multiple of the step, or a decimal within about a thousandth of the ranges."""
        frame, exact = self.frame, list(map(Fraction, point.tolist()))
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
        return None if step is None else Lattice(self.frame, step)


class UndecidedStudy(SampledStudy):
    """Resampling and pictures without maps. A family supplies `scorer` and `scores`."""

    problem: UndecidedProblem

    def __init__(self, problem: UndecidedProblem, patience: float | None) -> None:
        super().__init__(problem, problem.frame, patience)
        # Each fold is a search of its own, and those grow steeply with the parameters.
        self.is_quick = patience is None and len(self.frame.free) <= _MOST_QUICK_PARAMETERS

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        return super().stable(chosen, seed) if self.frame.has_a_polytope else None

    def surface(self, settings: Floats) -> Floats:
        if len(self.weights) * len(settings) > _MAX_DRAWN_SCORES:
            return super().surface(settings)
        points = settings[:, list(map(self.frame.space.names.index, self.frame.free))]
        shares = self.shares(self.weights > 0)[None]
        scores: Floats = self.scorer(points)(shares)[0]
        return scores

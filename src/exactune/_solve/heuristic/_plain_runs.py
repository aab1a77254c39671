"""The search for good settings, one short step at a time."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Never

import numpy as np

from exactune._numbers import Floats, Setting, as_float
from exactune._solve._problem import Problem
from exactune._solve._solver import Scored
from exactune._solve._strategy import Found, Strategy
from exactune._solve.heuristic._hill_climbing import HillClimber, Line, Move, Moves, Spot
from exactune._solve.heuristic._rounding import Rounding
from exactune.geometry.internal import Point

# Losses that agree to this many digits are equal, whichever way they were added up.
_SIGNIFICANT = 12
# Where a segment cannot be searched exactly, this many of its points are tried.
_POINTS_ON_A_SEGMENT = 2
_MAX_REMEMBERED = 100_000
# Under constraints, few multiples of a step may be allowed. So many places are drawn to find one.
_MOST_DRAWS = 300


class PlainRuns(Strategy):
    """Carries out the climber's moves on a problem, and keeps the best setting.

    Its path depends on the problem alone. Nothing is set up until its first step, which an easy
    problem never takes.
    """

    def __init__(self, problem: Problem, start: Scored | None) -> None:
        self._problem, self._objective, self._start = problem, problem.objective, start
        self.least_loss = _rounded(problem.algorithm.sign * start.score) if start else math.inf
        self._best: Setting | None = None
        self._losses: dict[Point, float] = {}
        # The climber's moves, and the next one to make.
        self._climb: tuple[Moves[Never], Move] | None = None

    def step(self) -> Found | None:
        if self._climb is None:
            self._climb = (moves := self._new_moves()), next(moves)
        moves, move = self._climb
        spots = self._make(move)
        # Ctrl-C within the generator ends it, and then the next step must start a new one.
        self._climb = None
        self._climb = moves, moves.send(spots)
        self.work += 0.01
        self.is_warm = self.work > 0.1
        return (self._best and Found(self.least_loss, self._best)) or None

    def _make(self, move: Move) -> list[Spot]:
        if not isinstance(move, Line):
            return self._try(move)
        if (ends := self.rounding.ends(*move)) is None:
            return []
        first, last = ends
        if found := self._objective.best_between(
            self._problem, *map(self.rounding.frame.setting, ends)
        ):
            share, loss = found
            point = tuple(a + share * (b - a) for a, b in zip(first, last, strict=True))
            return [self._keep(point, _rounded(loss))]
        count = max(self._objective.batch_size, _POINTS_ON_A_SEGMENT)
        places = np.linspace(
            self.rounding.shape.place(first), self.rounding.shape.place(last), 2 * count + 1
        )
        return self._try(list(places[1::2]))

    def _try(self, places: list[Floats]) -> list[Spot]:
        if len(self._losses) >= _MAX_REMEMBERED:
            self._losses.clear()
        points = list(map(self.rounding.nearest, places))
        new = [
            p for p in dict.fromkeys(points) if p not in self._losses and self.rounding.allows(p)
        ]
        if new:
            losses = self._objective.losses(
                self._problem, list(map(self.rounding.frame.setting, new))
            )
            self._losses.update(zip(new, map(_rounded, losses), strict=True))
        return [self._keep(point, self._losses.get(point, math.inf)) for point in points]

    def _keep(self, point: Point, loss: float) -> Spot:
        if loss < self.least_loss and self.rounding.allows(point):
            self.least_loss, self._best = loss, self.rounding.frame.setting(point)
        return Spot(loss, self.rounding.shape.place(point))

    def _new_moves(self) -> Moves[Never]:
        known = []
        if self._start:
            place = self.rounding.shape.place(self.rounding.frame.point(self._start.setting))
            known = [Spot(_rounded(self._problem.algorithm.sign * self._start.score), place)]
        return HillClimber(self.rounding.shape, self._objective).moves(known)

    @cached_property
    def rounding(self) -> Rounding:
        return Rounding(self._problem)


def _rounded(loss: Fraction | float) -> float:
    rounded = float(f"{as_float(loss):.{_SIGNIFICANT}g}")
    return math.inf if math.isnan(rounded) else rounded

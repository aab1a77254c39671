"""The search for good settings, one short step at a time."""

import math
import operator
import time
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Never, cast

import numpy as np

from exactune._errors import InputError
from exactune._numbers import Floats, Setting, as_float
from exactune.geometry.internal import Frame, Point, Shape, contains, homogeneous, mean_of
from exactune.search._landscape import Landscape
from exactune.search._problem import Problem
from exactune.search._proof import Scored
from exactune.search.anytime._climber import Climber, Line, Move, Moves, Spot

# A coordinate is rounded to this many digits of its range. With fewer, it would often hit a tie.
_DIGITS = 6
# Losses that agree to this many digits are equal, whichever way they were added up.
_SIGNIFICANT = 11
# Where a segment cannot be searched exactly, this many of its points are tried.
_POINTS_ON_A_SEGMENT = 2
_MAX_REMEMBERED = 100_000


class Improver:
    """Carries out the climber's moves on a problem, and keeps the best setting.

    Its path depends on the problem alone. Nothing is set up until its first step, which an easy
    problem never takes.
    """

    def __init__(self, problem: Problem, start: Scored | None) -> None:
        self._problem, self._start = problem, start
        self.seconds = 0.0
        self.least_loss = _rounded(problem.algorithm.sign * start.score) if start else math.inf
        self._best: Setting | None = None
        self._losses: dict[Point, float] = {}
        self._move: Move | None = None

    def step(self) -> float:
        """Make one move, and return its seconds. If a check stops it, it is made again later."""
        began = time.monotonic()
        try:
            self._move = self._move or next(self._moves)
            self._move = self._moves.send(self._make(self._move))
        finally:
            self.seconds += (seconds := time.monotonic() - began)
        return seconds

    @property
    def avoids_ties(self) -> bool:
        """Whether its settings are drawn from so many that they miss the boundaries."""
        return not self._landscape.steps

    def has_reached(self, loss: float) -> bool:
        return self.least_loss <= _rounded(loss)

    def best_unless(self, loss: Fraction | float) -> Setting | None:
        """Return the best setting if it beats the start and this loss, or if there is no other."""
        if self._best is None and self._start is None and loss == math.inf:
            return self._any_setting()
        return self._best if self.least_loss < _rounded(loss) else None

    def roundings(self, setting: Setting) -> Iterator[Setting]:
        """Yield searched settings close by that have fewer digits, the shortest first."""
        point = self._frame.point(setting)
        for digits in () if self._landscape.steps else range(2, _DIGITS + 2):
            units = self._decimal_units(digits)
            shorter = tuple(round(x / u) * u for x, u in zip(point, units, strict=True))
            if shorter != point and self._may_try(shorter):
                yield self._frame.setting(shorter)

    def _make(self, move: Move) -> list[Spot]:
        if not isinstance(move, Line):
            return self._try(move)
        if (ends := self._ends(*move)) is None:
            return []
        first, last = ends
        if found := self._landscape.best_between(*map(self._frame.setting, ends)):
            share, loss = found
            point = tuple(a + share * (b - a) for a, b in zip(first, last, strict=True))
            return [self._keep(point, _rounded(loss))]
        count = max(self._landscape.batch_size, _POINTS_ON_A_SEGMENT)
        places = np.linspace(np.array(first, float), np.array(last, float), 2 * count + 1)
        return self._try(list(places[1::2]))

    def _try(self, places: list[Floats]) -> list[Spot]:
        if len(self._losses) >= _MAX_REMEMBERED:
            self._losses.clear()
        points = list(map(self._on_the_grid, places))
        new = [p for p in dict.fromkeys(points) if p not in self._losses and self._may_try(p)]
        if new:
            losses = self._landscape.losses(list(map(self._frame.setting, new)))
            self._losses.update(zip(new, map(_rounded, losses), strict=True))
        return [self._keep(point, self._losses.get(point, math.inf)) for point in points]

    def _may_try(self, point: Point) -> bool:
        """Without steps, the boundary is left out, as it is from the cells of a proof."""
        row, walls = homogeneous(point), [] if self._landscape.steps else self._frame.inequalities
        is_inside = all(sum(map(operator.mul, wall, row)) > 0 for wall in walls)
        return is_inside and self._problem.is_searched(self._frame.setting(point))

    def _keep(self, point: Point, loss: float) -> Spot:
        if loss < self.least_loss and self._may_try(point):
            self.least_loss, self._best = loss, self._frame.setting(point)
        return Spot(loss, np.array(point, dtype=float))

    def _ends(self, origin: Floats, direction: Floats, reach: float) -> tuple[Point, Point] | None:
        """Return a segment of the space. Under steps, it passes through many of their multiples."""
        if not self._landscape.steps:
            low, high = self._shape.chord(origin, direction, reach)
            first, last = (self._on_the_grid(origin + 0.999 * t * direction) for t in (low, high))
        else:
            sizes = np.array(self._units, dtype=float)
            counts = direction / sizes
            counts = np.rint(counts * max(np.count_nonzero(counts) ** 2, 1) / np.abs(counts).max())
            stride = counts / np.gcd.reduce(counts.astype(int)) * sizes
            origin = np.array(self._on_the_grid(origin), dtype=float)
            low, high = self._shape.chord(origin, stride, reach)
            multiples = math.ceil(low - 1e-9), math.floor(high + 1e-9)
            first, last = (self._on_the_grid(origin + n * stride) for n in multiples)
        are_inside = all(
            contains(self._problem.space, self._frame.setting(p)) for p in (first, last)
        )
        return (first, last) if are_inside and first != last else None

    def _on_the_grid(self, place: Floats) -> Point:
        pairs = zip(place.tolist(), self._units, strict=True)
        return tuple(round(Fraction(x) / unit) * unit for x, unit in pairs)

    def _any_setting(self) -> Setting:
        """Return the first setting of the path, for a run that was stopped before it was tried."""
        first = next(Climber(self._shape, self._landscape).moves([]))
        others = (self._shape.sample(np.random.default_rng(seed)) for seed in range(1000))
        points = map(self._on_the_grid, chain(cast(list[Floats], first)[:1], others))
        for point in chain(points, [mean_of(self._frame.corners)]):
            if self._may_try(point):
                return self._frame.setting(point)
        raise InputError(f"no multiple of the step was found in {self._problem.space!r}; refine it")

    def _decimal_units(self, digits: int) -> list[Fraction]:
        return [
            Fraction(10) ** (round(math.log10(w)) - digits) for w in self._shape.widths.tolist()
        ]

    @cached_property
    def _units(self) -> list[Fraction]:
        steps = self._landscape.steps
        return [steps[name] for name in self._frame.free] if steps else self._decimal_units(_DIGITS)

    @cached_property
    def _frame(self) -> Frame:
        return Frame(self._problem.space)

    @cached_property
    def _shape(self) -> Shape:
        return Shape(self._frame)

    @cached_property
    def _landscape(self) -> Landscape:
        return self._problem.landscape()

    @cached_property
    def _moves(self) -> Moves[Never]:
        known = []
        if self._start:
            place = np.array(self._frame.point(self._start.setting), dtype=float)
            known = [Spot(self.least_loss, place)]
        return Climber(self._shape, self._landscape).moves(known)


def _rounded(loss: Fraction | float) -> float:
    rounded = float(f"{as_float(loss):.{_SIGNIFICANT}g}")
    return math.inf if math.isnan(rounded) else rounded

"""The exact settings that stand for the climber's places."""

import math
import operator
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain

import numpy as np

from exactune._numbers import Floats, Setting, as_integers
from exactune._solve._problem import Problem
from exactune.geometry.internal import Point, Shape, contains, homogeneous, mean_of

# A coordinate is rounded to this many digits of its range. With fewer, it would often hit a tie.
_DIGITS = 6
# A multiple on the boundary must not be lost to the rounding of floats.
_SLACK = Fraction(1, 10**6)
# Under constraints, few multiples of a step may be allowed. So many places are drawn to find one.
_MOST_DRAWS = 300


class Rounding:
    """The multiples of the steps or, without steps, decimals with some digits of each range."""

    def __init__(self, problem: Problem) -> None:
        domain = problem.objective.trial_domain(problem)
        steps, offsets = domain.steps, domain.offsets
        self._problem, self.has_steps, self.frame = problem, bool(steps), problem.frame
        self.shape = Shape(self.frame)
        self._units = (
            [steps[name] for name in self.frame.free] if steps else self._decimal_units(_DIGITS)
        )
        self._offsets = [offsets.get(name, 0) for name in self.frame.free]

    def nearest(self, place: Floats) -> Point:
        shifted = tuple(map(operator.sub, self.shape.point(place), self._offsets))
        return tuple(map(operator.add, _rounded(shifted, self._units), self._offsets))

    def allows(self, point: Point) -> bool:
        """Say whether a point may be tried. Without steps the boundary may not, as in a solver."""
        row, walls = homogeneous(point), [] if self.has_steps else self.frame.inequalities
        is_inside = all(sum(map(operator.mul, wall, row)) > 0 for wall in walls)
        return is_inside and self._problem.is_feasible(self.frame.setting(point))

    def setting_near(self, values: Floats) -> Setting | None:
        """Round a row with a float for each parameter, and return the setting if it is allowed."""
        point = tuple(map(Fraction, self.frame.points(values[None])[0].tolist()))
        point = self.nearest(self.shape.place(point))
        return self.frame.setting(point) if self.allows(point) else None

    def any_setting(self) -> Setting | None:
        """Return an allowed setting, for a run that was stopped before it had tried any."""
        rng = np.random.default_rng(0)
        places = (self.shape.sample(rng) for _ in range(_MOST_DRAWS))
        points = chain(map(self.nearest, places), [mean_of(self.frame.corners)])
        return next(map(self.frame.setting, filter(self.allows, points)), None)

    def ends(self, origin: Floats, direction: Floats, reach: float) -> tuple[Point, Point] | None:
        """Return a segment of the space. Under steps, it passes through many of their multiples."""
        if self.has_steps:
            first, last = self._whole_strides(self.nearest(origin), direction, reach)
        else:
            chord = self.shape.chord(origin, direction, reach)
            first, last = (self.nearest(origin + 0.999 * t * direction) for t in chord)
        space = self._problem.space
        are_inside = all(contains(space, self.frame.setting(end)) for end in (first, last))
        return (first, last) if are_inside and first != last else None

    def shorter(self, setting: Setting) -> Iterator[Setting]:
        """Yield allowed settings close by that have fewer digits, the shortest first."""
        point = self.frame.point(setting)
        for digits in () if self.has_steps else range(2, _DIGITS + 2):
            rounded = _rounded(point, self._decimal_units(digits))
            if rounded != point and self.allows(rounded):
                yield self.frame.setting(rounded)

    def _whole_strides(self, origin: Point, direction: Floats, reach: float) -> list[Point]:
        """Return the ends of a segment whose direction is a few whole steps along each axis."""
        scales = list(zip(self._units, self.shape.widths, strict=True))
        counts = [
            Fraction(a) * w / unit for a, (unit, w) in zip(direction.tolist(), scales, strict=True)
        ]
        most = int(np.count_nonzero(direction)) ** 2 / max(map(abs, counts))
        wholes = as_integers([round(count * most) for count in counts])
        stride = [n * unit for n, unit in zip(wholes, self._units, strict=True)]
        scaled = [a / width for a, width in zip(stride, self.shape.widths, strict=True)]
        length = max(map(abs, scaled))
        along = np.array([a / length for a in scaled], dtype=float)
        low, high = (
            Fraction(t) / length for t in self.shape.chord(self.shape.place(origin), along, reach)
        )
        multiples = math.ceil(low - _SLACK), math.floor(high + _SLACK)
        return [tuple(x + n * a for x, a in zip(origin, stride, strict=True)) for n in multiples]

    def _decimal_units(self, digits: int) -> list[Fraction]:
        sizes = (math.log10(w.numerator) - math.log10(w.denominator) for w in self.shape.widths)
        return [Fraction(10) ** (round(size) - digits) for size in sizes]


def _rounded(point: Point, units: Sequence[Fraction]) -> Point:
    return tuple(round(x / unit) * unit for x, unit in zip(point, units, strict=True))

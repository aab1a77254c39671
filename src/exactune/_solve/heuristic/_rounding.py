"""The exact settings that a search in floats visits.

They lie on a grid, and *counts* name one by its number of units along each free parameter. A
*place* is a point of a unit cube. Every place stands for counts within the searched space, so a
search of places need not know of weights, limits or constraints.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._solve._problem import Problem
from exactune.geometry.internal import Point, homogeneous, ranges_of, weights_of

# Without a step, a unit is the power of ten nearest to its parameter's range over 10**_DIGITS.
_DIGITS = 5
# Floats must hold counts exactly, so a finer step than this allows is taken several at a time.
_MOST_COUNTS = 2**40
# Under constraints few multiples may be allowed. This many coordinates are drawn to find one.
_MOST_DRAWN = 6000
# Requirements take a plain run to check, so only this many of the draws are tried on them.
_MOST_RUNS = 30


class Rounding:
    """The grid of the steps' multiples or, without steps, of decimals that avoid round numbers.

    Attributes:
        sizes: The greatest count of each free parameter.
        walls: The constraints on several counts, as rows (constant, slopes) that are not negative.
        dimension: The length of a place. The weight that the others determine has its own entry.
    """

    def __init__(self, problem: Problem) -> None:
        domain, reduced = problem.objective.trial_domain(problem), problem.reduced
        self._problem, self._reduced, self.has_steps = problem, reduced, bool(domain.steps)
        if steps := domain.steps:
            self._units = [
                steps[name] * ((high - low) // (steps[name] * _MOST_COUNTS) + 1)
                for name, (low, high) in zip(reduced.free, reduced.extents, strict=True)
            ]
            offsets = [domain.offsets.get(name, Fraction(0)) for name in reduced.free]
        else:
            # Ties lie at round numbers and at equal values, so each parameter gets its own tail:
            # three more digits, which shift its grid by a part of a unit.
            self._units = self._decimal_units(_DIGITS)
            tails = np.random.default_rng(0).permutation(np.arange(1, 1000)).tolist()
            offsets = [unit * tail / 1000 for unit, tail in zip(self._units, tails, strict=False)]
        axes = list(zip(reduced.extents, offsets, self._units, strict=True))
        # Each free parameter's value at count 0: the lowest on its grid that is in range.
        self._firsts = [low + (offset - low) % unit for (low, _), offset, unit in axes]
        # By axis, [denominator, first, unit] in whole numbers, which are faster than fractions.
        self._whole_axes = list(map(homogeneous, zip(self._firsts, self._units, strict=True)))
        self.sizes = np.maximum(np.floor(self._counts(tuple(top for (_, top), _, _ in axes))), 0)
        self._centre = self._counts(reduced.centre)
        walls = [self._wall(row) for row in reduced.inequalities if sum(map(bool, row[1:])) > 1]
        self.walls = np.reshape(walls, (len(walls), len(axes) + 1))

        lows = {name: ranges_of(reduced.space)[name][0] for name in weights_of(reduced.space)}
        # The indices of the free parameters that are weights.
        self._weights = [i for i, name in enumerate(reduced.free) if name in lows]
        spare = 1 - sum((lows | {reduced.free[i]: self._firsts[i] for i in self._weights}).values())
        # By free weight, its count if it takes all that the lower limits leave over.
        self._wholes = np.array([max(spare / self._units[i], 1) for i in self._weights], float)
        self.dimension = max(len(axes) + bool(self._weights), 1)

    def counts_at(self, places: Floats) -> Floats:
        """Return the counts for each row of places."""
        counts = places[:, : len(self.sizes)] * self.sizes
        if self._weights:
            # The weights' entries count as ratios. A place's last entry is the dependent weight's.
            shares = places[:, [*self._weights, -1]] + 1e-9
            counts[:, self._weights] = shares[:, :-1] / shares.sum(axis=1)[:, None] * self._wholes
        return self.rounded(counts)

    def rounded(self, counts: Floats) -> Floats:
        """Move rows of counts toward the centre until they are within the space, and round them."""
        offsets = np.clip(counts, 0, self.sizes) - self._centre
        room = np.maximum(self.walls[:, 0] + self.walls[:, 1:] @ self._centre, 1e-9)
        # By row, the factor by which its offset must shrink to be within all walls.
        overshoots = (-(offsets @ self.walls[:, 1:].T) / room).max(axis=1, initial=1)
        inside = self._centre + offsets / overshoots[:, None]
        whole: Floats = np.rint(inside)
        # Rounding the weights' running total keeps their errors from adding up in the last weight.
        totals = np.rint(np.cumsum(inside[:, self._weights], axis=1))
        whole[:, self._weights] = np.diff(totals, axis=1, prepend=0)
        return whole

    def counts_of(self, setting: Setting) -> Floats:
        """Return the counts of any setting, without rounding them."""
        return self._counts(self._reduced.point(setting))

    def place_of(self, setting: Setting) -> Floats:
        counts, place = self.counts_of(setting), np.zeros(self.dimension)
        place[: len(counts)] = counts / np.maximum(self.sizes, 1)
        if self._weights:
            shares = counts[self._weights] / self._wholes
            shares = np.append(shares, 1 - shares.sum())
            # Only the ratios matter, so the largest is put in the middle of its side of the cube.
            place[[*self._weights, -1]] = shares / shares.max() / 2
        return place

    def setting(self, counts: Floats) -> Setting:
        axes = zip(self._whole_axes, counts.tolist(), strict=True)
        return self._reduced.setting([Fraction(a + int(n) * b, below) for (below, a, b), n in axes])

    def any_setting(self) -> Setting | None:
        """Return a feasible setting, for a run that was stopped before it had tried any."""
        shape = _MOST_DRAWN // self.dimension, self.dimension
        # Many of the draws lie on faces, as the few allowed multiples often do.
        places = np.random.default_rng(0).uniform(-0.2, 1.2, shape).clip(0, 1)
        drawn: Iterator[Setting] = map(self.setting, self.counts_at(places))
        if self._problem.requirements:
            drawn = islice(filter(self._problem.domain.__contains__, drawn), _MOST_RUNS)
        settings = chain(drawn, [self._reduced.setting(self._reduced.centre)])
        return next(filter(self._problem.is_feasible, settings), None)

    def shorter(self, setting: Setting) -> Iterator[Setting]:
        """Yield feasible settings close by that have fewer digits, the shortest first."""
        point, reduced = self._reduced.point(setting), self._reduced
        # With its tail, a setting on the grid has `_DIGITS + 3` digits.
        for digits in () if self.has_steps else range(2, _DIGITS + 3):
            units = self._decimal_units(digits)
            short = tuple(round(x / unit) * unit for x, unit in zip(point, units, strict=True))
            # A setting on a wall could not be tested for a tie by going a little further.
            beyond = [2 * x - old for x, old in zip(short, point, strict=True)]
            if short != point and self._problem.is_feasible(reduced.setting(beyond)):
                yield reduced.setting(short)

    def _counts(self, point: Point) -> Floats:
        axes = zip(point, self._firsts, self._units, strict=True)
        return np.array([(x - first) / unit for x, first, unit in axes], dtype=float)

    def _wall(self, row: list[int]) -> Floats:
        """Rewrite an inequality for counts, with slopes of at most 1."""
        slopes = [a and a * unit for a, unit in zip(row[1:], self._units, strict=True)]
        constant = row[0] + sum(a * x for a, x in zip(row[1:], self._firsts, strict=True) if a)
        steepest = max(abs(Fraction(a)) for a in slopes if a)
        # A wall that is far beyond all counts is moved in, to fit in a float.
        entries = min(constant, steepest * _MOST_COUNTS**2), *slopes
        wall = np.array([a and a / steepest for a in entries], dtype=float)
        # Real parameters keep off the wall by more than their rounding is likely to move them.
        wall[0] -= 0 if self.has_steps else np.linalg.norm(wall[1:])
        return wall

    def _decimal_units(self, digits: int) -> list[Fraction]:
        widths = (high - low for low, high in self._reduced.extents)
        sizes = (math.log10(w.numerator) - math.log10(w.denominator) for w in widths)
        return [Fraction(10) ** (round(size) - digits) for size in sizes]

"""A space in its free coordinates, where it is a polytope of full dimension."""

import math
import random
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Floats, Setting, as_integers
from exactune.geometry._space import Form, Space, ranges_of, value_at

Point: TypeAlias = tuple[Fraction, ...]


def homogeneous(point: Sequence[Fraction]) -> list[int]:
    """Write a point as whole numbers: a common denominator, and then the numerators."""
    return as_integers([1, *point])


def as_point(row: Sequence[int]) -> Point:
    """Read a point that `homogeneous` wrote."""
    return tuple(Fraction(entry, row[0]) for entry in row[1:])


def unit_forms(names: Sequence[str]) -> dict[str, Form]:
    """Return each parameter as a form, in the coordinates that all the parameters make."""
    return {name: (Fraction(0), *(Fraction(name == other) for other in names)) for name in names}


def vertices_of(polytope: _native.Polytope) -> list[Point]:
    return list(map(as_point, polytope.vertices()))


def mean_of(points: Sequence[Point]) -> Point:
    return tuple(sum(axis, Fraction(0)) / len(points) for axis in zip(*points, strict=True))


def centre_of(polytope: _native.Polytope) -> Point:
    """Return the mean of the polytope's vertices, which lies strictly inside it."""
    return mean_of(vertices_of(polytope))


class Frame:
    """A space without its equalities, which leaves a polytope of full dimension.

    The parameters named in `free` are its coordinates, and `forms` gives every parameter in terms
    of them. For example, of three weights that add up to 1, two are free.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.free = list(space.names)
        self.forms = unit_forms(space.names)
        self._ranges = ranges_of(space)

        for name, (low, high) in self._ranges.items():
            if low == high:
                self._solve(self._above(name, low))
        if space._weights:
            ones = (Fraction(name in space._weights) for name in space.names)
            self._solve(self.pulled_back((Fraction(-1), *ones)))
        for form in space._constraints:
            if negated(form) in space._constraints:
                self._solve(self.pulled_back(form))
        while (wall := self._wall_without_room()) is not None:
            # At most a face is left, so the space has fewer dimensions than it seemed.
            self._solve(wall)

    @property
    def varying(self) -> list[str]:
        """The parameters that are not fixed."""
        return [name for name, form in self.forms.items() if any(form[1:])]

    @property
    def has_a_polytope(self) -> bool:
        return len(self.free) <= _native.MAX_DIMENSION

    @cached_property
    def polytope(self) -> _native.Polytope:
        if not self.has_a_polytope:
            raise LimitError(
                f"{len(self.free)} free parameters are more than the limit of "
                f"{_native.MAX_DIMENSION}; tune fewer, or fix some by limits with equal ends"
            )
        polytope = _native.Polytope(*map(homogeneous, self._box()))
        for form in self.inequalities:
            if polytope.side(form) is _native.Side.both:
                _, polytope = polytope.cut(form)
        return polytope

    @cached_property
    def inequalities(self) -> list[list[int]]:
        """The forms that are not negative in the space, and not constant."""
        return [as_integers(form) for form in self._walls() if any(form[1:])]

    @cached_property
    def corners(self) -> list[Point]:
        """A few vertices in opposite directions, whose mean is strictly inside."""
        rng, rows = random.Random(0), self.inequalities
        widths = [high - low for low, high in zip(*self._box(), strict=True)]
        found = []
        for _ in range(len(self.free) + 1):
            slopes = as_integers(
                [0, *(rng.choice([-1, 1]) * rng.randint(1, 99) / w for w in widths)]
            )
            found += [self._furthest(form, rows) for form in (slopes, [-a for a in slopes])]
        for row in rows:
            if not any(
                value_at(tuple(map(Fraction, row)), corner)
                for corner in found
                if corner is not None
            ):
                found.append(self._furthest(row, rows))
        return [corner for corner in dict.fromkeys(found) if corner is not None]

    @cached_property
    def whole_forms(self) -> dict[str, list[int]]:
        """Each parameter's form in whole numbers, led by its denominator."""
        return {name: homogeneous(form) for name, form in self.forms.items()}

    def segment(self, start: Setting, end: Setting) -> "Frame":
        """Return a frame whose one coordinate runs from 0 at `start` to 1 at `end`."""
        line = Frame(Space.box(share=(0, 1)))
        # Its own walls must be known before it takes on this frame's parameters.
        _ = line.polytope
        line.space = self.space
        line.forms = {name: (start[name], end[name] - start[name]) for name in self.forms}
        return line

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the native polytope, which another process builds again."""
        return {name: each for name, each in vars(self).items() if name != "polytope"}

    def setting(self, point: Sequence[Fraction]) -> Setting:
        return {name: value_at(form, point) for name, form in self.forms.items()}

    def point(self, setting: Setting) -> Point:
        return tuple(setting[name] for name in self.free)

    def settings(self, points: Floats) -> Floats:
        """Do as `setting` for many points in floats, with a column per parameter."""
        forms = np.array(list(self.forms.values()), dtype=np.float64)
        settings: Floats = forms[:, 0] + points @ forms[:, 1:].T
        return settings

    def points(self, settings: Floats) -> Floats:
        """Do as `point` for many settings in floats."""
        return settings[:, list(map(self.space.names.index, self.free))]

    def share(self, cell: _native.Polytope) -> Fraction:
        """Return the cell's share of the space's volume."""
        return Fraction(*cell.volume()) / self._volume

    @cached_property
    def _volume(self) -> Fraction:
        return Fraction(*self.polytope.volume())

    def _above(self, name: str, bound: Fraction) -> Form:
        offset, *normal = self.forms[name]
        return (offset - bound, *normal)

    def pulled_back(self, form: Form) -> Form:
        """Rewrite a form over all the parameters as one over the free ones."""
        columns = zip(*self.forms.values(), strict=True)
        sums = [value_at((Fraction(0), *form[1:]), column) for column in columns]
        return (sum(sums[:1], form[0]), *sums[1:])

    def lifted(self, row: Sequence[int]) -> Form:
        """Rewrite a form over the free parameters as one over all of them."""
        slopes = dict(zip(self.free, row[1:], strict=True))
        return tuple(map(Fraction, (row[0], *(slopes.get(name, 0) for name in self.space.names))))

    def _solve(self, equation: Form) -> None:
        """Require the form to be zero, which makes its last free parameter depend on the rest."""
        pivot = max((i for i, entry in enumerate(equation) if entry), default=None)
        if pivot is None:
            return
        if pivot == 0:
            raise InputError(f"no setting lies in {self.space!r}; loosen the limits or constraints")
        del self.free[pivot - 1]
        for name, form in self.forms.items():
            factor = form[pivot] / equation[pivot]
            reduced = [entry - factor * other for entry, other in zip(form, equation, strict=True)]
            self.forms[name] = (*reduced[:pivot], *reduced[pivot + 1 :])

    def _box(self) -> tuple[list[Fraction], list[Fraction]]:
        low, high = ([self._ranges[name][end] for name in self.free] for end in (0, 1))
        return low, high

    def _walls(self) -> list[Form]:
        walls = [self.pulled_back(form) for form in self.space._constraints]
        for name, (least, most) in self._ranges.items():
            walls += [self._above(name, least), negated(self._above(name, most))]
        return walls

    def _wall_without_room(self) -> Form | None:
        """Return a form that must not be negative and is nowhere positive, if there is one."""
        if len(self.free) == len(self.forms) and not self.space._constraints:
            return None
        rows: list[list[int]] = []
        low, high = self._box()
        # Each is held against those before it, which are known to leave room.
        for wall in filter(any, self._walls()):
            ends = zip(wall[1:], low, high, strict=True)
            if wall[0] + sum(min(a * first, a * last) for a, first, last in ends) >= 0:
                continue
            point = self._furthest(row := as_integers(wall), rows)
            if point is None or value_at(wall, point) <= 0:
                return wall
            rows.append(row)
        return None

    def _furthest(self, objective: list[int], rows: list[list[int]]) -> Point | None:
        """Return a point of the box where no row is negative and the objective is greatest."""
        low, high = self._box()
        scale = math.lcm(*(end.denominator for end in (*low, *high)))
        scaled = [[row[0] * scale, *row[1:]] for row in rows]
        found = _native.maximize(
            objective, [int(x * scale) for x in low], [int(x * scale) for x in high], scaled
        )
        return None if found is None else as_point([found[0] * scale, *found[1:]])


def negated(form: Form) -> Form:
    return tuple(-entry for entry in form)

"""A space in its free parameters, where it is a polytope of full dimension."""

import random
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Floats, Setting, as_integers
from exactune.geometry._elimination import (
    Elimination,
    Sparse,
    Values,
    between,
    ends,
    reach,
    sparse,
    value,
    whole_rows,
)
from exactune.geometry._space import Form, Range, Space

Point: TypeAlias = tuple[Fraction, ...]


def homogeneous(point: Sequence[Fraction]) -> list[int]:
    """Write a point as whole numbers: a common denominator, and then the numerators."""
    return as_integers([1, *point])


def as_point(row: Sequence[int]) -> Point:
    """Read a point that `homogeneous` wrote."""
    return tuple(Fraction(entry, row[0]) for entry in row[1:])


def vertices_of(polytope: _native.Polytope) -> list[Point]:
    return list(map(as_point, polytope.vertices()))


def mean_of(points: Sequence[Point]) -> Point:
    return tuple(sum(axis, Fraction(0)) / len(points) for axis in zip(*points, strict=True))


def centre_of(polytope: _native.Polytope) -> Point:
    """Return the mean of the polytope's vertices, which lies strictly inside it."""
    return mean_of(vertices_of(polytope))


class ReducedSpace:
    """A space without its equalities, which leaves a polytope of full dimension.

    The parameters named in `free` are its coordinates, and `forms` gives every parameter in terms
    of them. For example, of three weights that add up to 1, two are free.

    Attributes:
        centre: A point strictly inside: the middle of a box, or equal weights.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self._elimination = elimination = Elimination(space)
        # The keys of the constant and of the free parameters in a sparse form.
        self._keys = [0, *elimination.box]
        self._sparse_forms = {
            name: elimination.solved.get(key, {key: Fraction(1)})
            for key, name in enumerate(space.names, 1)
        }
        self.free = [space.names[key - 1] for key in elimination.box]
        self.centre: Point = self._listed(elimination.centre)[1:]

    @cached_property
    def forms(self) -> dict[str, Form]:
        """Each parameter, by name, as a form in the free ones."""
        return {name: self._listed(form) for name, form in self._sparse_forms.items()}

    @cached_property
    def whole_forms(self) -> dict[str, list[int]]:
        """Each parameter's form in whole numbers, led by its denominator."""
        return {name: homogeneous(form) for name, form in self.forms.items()}

    @cached_property
    def float_forms(self) -> Floats:
        """Each parameter's form as a row of floats."""
        table = np.zeros((len(self._sparse_forms), len(self._keys)))
        for row, form in zip(table, self._sparse_forms.values(), strict=True):
            row[np.searchsorted(self._keys, list(form))] = list(form.values())
        return table

    @property
    def varying(self) -> list[str]:
        """The parameters that are not fixed."""
        return [name for name, form in self._sparse_forms.items() if _has_slopes(form)]

    @property
    def has_a_polytope(self) -> bool:
        """Whether the dimension is low enough to list the vertices, as a proof needs."""
        return len(self.free) <= _native.MAX_DIMENSION

    @cached_property
    def polytope(self) -> _native.Polytope:
        """The box, cut by each wall that crosses it. Too many dimensions raise `LimitError`."""
        if not self.has_a_polytope:
            raise LimitError(
                f"{len(self.free)} free parameters are more than the limit of "
                f"{_native.MAX_DIMENSION}; tune fewer, or fix some by limits with equal ends"
            )
        box = self._elimination.box.values()
        polytope = _native.Polytope(*(homogeneous([each[end] for each in box]) for end in (0, 1)))
        for form in self.inequalities:
            if polytope.side(form) is _native.Side.both:
                _negative_side, polytope = polytope.cut(form)
        return polytope

    @cached_property
    def inequalities(self) -> list[list[int]]:
        """All walls that are not constant, the box's too, as rows of whole numbers."""
        return whole_rows(self._walls, self._keys)

    @cached_property
    def extents(self) -> list[Range]:
        """The least and greatest value of each free parameter.

        Without a polytope, the ranges are narrowed by one wall at a time. That is exact for boxes
        and weights, and may be too wide under other constraints.
        """
        if self.has_a_polytope:
            return [
                (min(axis), max(axis)) for axis in zip(*vertices_of(self.polytope), strict=True)
            ]
        narrowed = dict(self._elimination.box)
        for wall in self._elimination.walls():
            top = self._elimination.top(wall)
            for key in wall.keys() - {0}:
                (low, high), slope = narrowed[key], wall[key]
                # The wall is `top` at the box's best corner. So it stays above 0 only while this
                # parameter x has top + slope * (x - best) >= 0, and `end` is where that is 0.
                end = self._elimination.best_end(key, slope) - top / slope
                narrowed[key] = (max(low, end), high) if slope > 0 else (low, min(high, end))
        return list(narrowed.values())

    def off_centre(self, seed: int = 0) -> Point:
        """Return a random point strictly inside. Unlike the centre, it is hardly ever a tie."""
        rng, elimination = random.Random(seed), self._elimination
        target = {0: Fraction(1)} | {
            key: low + Fraction(rng.getrandbits(20), 2**20) * (high - low)
            for key, (low, high) in elimination.box.items()
        }
        most = reach(elimination.centre, target, elimination.walls())
        # Go strictly less than the share `most` of the way. A power of 2 keeps the fractions short.
        share = Fraction(1, 2 ** int(1 / most).bit_length())
        return self._listed(between(elimination.centre, target, share))[1:]

    def furthest(self, origin: Point, target: Point) -> Point:
        """Go straight from a point of the space toward a target, and stop at the first wall."""
        start, end = self._values(origin), self._values(target)
        return self._listed(between(start, end, reach(start, end, self._walls)))[1:]

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the native polytope, which another process builds again."""
        return {name: each for name, each in vars(self).items() if name != "polytope"}

    def setting(self, point: Sequence[Fraction]) -> Setting:
        """Return the values of all parameters at a point."""
        values = self._values(point)
        forms = enumerate(self._sparse_forms.items(), 1)
        return {
            name: Fraction(values[key]) if key in values else value(form, values)
            for key, (name, form) in forms
        }

    def point(self, setting: Setting) -> Point:
        return tuple(setting[name] for name in self.free)

    def settings(self, points: Floats) -> Floats:
        """Turn rows of points into rows of settings, in floats."""
        settings: Floats = self.float_forms[:, 0] + points @ self.float_forms[:, 1:].T
        return settings

    def points(self, settings: Floats) -> Floats:
        """Turn rows of settings into rows of points, in floats."""
        return settings[:, [key - 1 for key in self._keys[1:]]]

    def pulled_back(self, form: Form) -> Form:
        """Rewrite a form over all the parameters as one over the free ones."""
        return self._listed(self._elimination.substituted(sparse(form)))

    def lifted(self, row: Sequence[int]) -> Form:
        """Rewrite a form over the free parameters as one over all of them."""
        slopes = dict(zip(self.free, row[1:], strict=True))
        return tuple(map(Fraction, (row[0], *(slopes.get(name, 0) for name in self.space.names))))

    def share(self, cell: _native.Polytope) -> Fraction:
        """Return the cell's share of the space's volume."""
        return Fraction(*cell.volume()) / self._volume

    @cached_property
    def _volume(self) -> Fraction:
        return Fraction(*self.polytope.volume())

    @cached_property
    def _walls(self) -> list[Sparse]:
        box = [
            wall for key, allowed in self._elimination.box.items() for wall in ends(key, allowed)
        ]
        return [*filter(_has_slopes, self._elimination.walls()), *box]

    def _values(self, point: Sequence[Fraction]) -> Values:
        """Write a point as a sparse one."""
        return dict(zip(self._keys, (Fraction(1), *point), strict=True))

    def _listed(self, entries: Sparse) -> tuple[Fraction, ...]:
        """Write a sparse form or point as a tuple, with the constant first."""
        zero = Fraction(0)
        return tuple(entries.get(key, zero) for key in self._keys)


def _has_slopes(form: Sparse) -> bool:
    """Tell whether a form depends on any parameter, and so is no constant."""
    return any(key != 0 for key in form)


def negated(form: Form) -> Form:
    return tuple(-entry if entry else entry for entry in form)

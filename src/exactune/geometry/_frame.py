"""A space in its free coordinates, where it is a polytope of full dimension."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting, as_integers
from exactune.geometry._space import Form, Space, value_at

Point: TypeAlias = tuple[Fraction, ...]


def homogeneous(point: Sequence[Fraction]) -> list[int]:
    return as_integers([1, *point])


def as_point(row: Sequence[int]) -> Point:
    return tuple(Fraction(entry, row[0]) for entry in row[1:])


def unit_forms(names: Sequence[str]) -> dict[str, Form]:
    """Each parameter as a form in the coordinates that they all make."""
    return {name: (Fraction(0), *(Fraction(name == other) for other in names)) for name in names}


def vertices_of(polytope: _native.Polytope) -> list[Point]:
    return list(map(as_point, polytope.vertices()))


def mean_of(points: Sequence[Point]) -> Point:
    return tuple(sum(axis, Fraction(0)) / len(points) for axis in zip(*points, strict=True))


def centre_of(polytope: _native.Polytope) -> Point:
    """It lies strictly inside."""
    return mean_of(vertices_of(polytope))


class Frame:
    """The parameters named in `free` are the coordinates; `forms` gives every parameter in them."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.free = list(space.names)
        self.forms = unit_forms(space.names)
        self._ranges = space._range_of

        for name, (low, high) in self._ranges.items():
            if low == high:
                self._solve(self._above(name, low))
        if space._weights:
            ones = (Fraction(name in space._weights) for name in space.names)
            self._solve(self.pulled_back((Fraction(-1), *ones)))
        for form in space._constraints:
            if negated(form) in space._constraints:
                self._solve(self.pulled_back(form))
        if len(self.free) > _native.MAX_DIMENSION:
            raise LimitError(
                f"{len(self.free)} free parameters are more than the limit of "
                f"{_native.MAX_DIMENSION}; tune fewer, or fix some by limits with equal ends"
            )
        self.polytope = self._build_polytope()

    def setting(self, point: Sequence[Fraction]) -> Setting:
        return {name: value_at(form, point) for name, form in self.forms.items()}

    def point(self, setting: Setting) -> Point:
        return tuple(setting[name] for name in self.free)

    def share(self, cell: _native.Polytope) -> Fraction:
        return Fraction(*cell.volume()) / self._volume

    @cached_property
    def _volume(self) -> Fraction:
        return Fraction(*self.polytope.volume())

    def _above(self, name: str, bound: Fraction) -> Form:
        offset, *normal = self.forms[name]
        return (offset - bound, *normal)

    def pulled_back(self, form: Form) -> Form:
        """A form over all the parameters, rewritten over the free ones."""
        columns = zip(*self.forms.values(), strict=True)
        sums = [value_at((Fraction(0), *form[1:]), column) for column in columns]
        return (sum(sums[:1], form[0]), *sums[1:])

    def lifted(self, row: Sequence[int]) -> Form:
        """A form over the free parameters, written over all of them."""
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

    def _build_polytope(self) -> _native.Polytope:
        low, high = ([self._ranges[name][end] for name in self.free] for end in (0, 1))
        polytope = _native.Polytope(homogeneous(low), homogeneous(high))
        constraints = [self.pulled_back(form) for form in self.space._constraints]
        for name, (least, most) in self._ranges.items():
            constraints += [self._above(name, least), negated(self._above(name, most))]
        for constraint in constraints:
            form = as_integers(constraint)
            side = polytope.side(form)
            if side is _native.Side.both:
                _, polytope = polytope.cut(form)
            elif side is _native.Side.negative:
                # At most a face is left, so the space has fewer dimensions than it seemed.
                self._solve(constraint)
                return self._build_polytope()
        return polytope


def negated(form: Form) -> Form:
    return tuple(-entry for entry in form)

"""Solves a space's equalities, and finds a point strictly inside what is left.

A *wall* is an affine form that must not be negative. The forms here are sparse, so the work grows
with the number of parameters and not with its square.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import as_integers
from exactune.geometry._space import Range, Space, constraints_of, ranges_of, weights_of

# A form's nonzero coefficients. The key 0 is the constant, and the key i is the i-th parameter.
Sparse: TypeAlias = dict[int, Fraction]
# A point under the same keys, with the value 1 for the constant.
Values: TypeAlias = dict[int, Fraction]

_ONE = Fraction(1)
# The key of the extra variable in the linear program that looks for a point inside.
_MARGIN = -1


class Elimination:
    """A space whose equalities are solved, both the stated ones and those that its walls imply.

    Attributes:
        box: The range of each free parameter.
        solved: Each other parameter, as a form in the free ones.
        centre: A point strictly inside all walls.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._ranges = dict(enumerate(ranges_of(space).values(), 1))
        weights = set(weights_of(space))
        self._weights = [key for key, name in enumerate(space.names, 1) if name in weights]
        self._constraints = list(map(sparse, constraints_of(space)))
        self.box = {key: (low, high) for key, (low, high) in self._ranges.items() if low < high}
        self.solved = {k: sparse([low]) for k, (low, high) in self._ranges.items() if low == high}

        if weights:
            self._solve({0: -_ONE} | dict.fromkeys(self._weights, _ONE))
        for form in self._constraints:
            if {key: -a for key, a in form.items()} in self._constraints:
                self._solve(form)
        while not (centre := self._point_inside()):
            for equation in self._implied_equalities():
                self._solve(equation)
        self.centre: Values = centre

    def substituted(self, form: Sparse) -> Sparse:
        """Rewrite a form in the free parameters."""
        return _substituted(form, self.solved)

    def walls(self) -> list[Sparse]:
        """Return the walls besides the box: the constraints, and the solved parameters' ranges."""
        ranges = (wall for key in sorted(self.solved) for wall in ends(key, self._ranges[key]))
        return list(filter(None, map(self.substituted, [*self._constraints, *ranges])))

    def top(self, form: Sparse) -> Fraction:
        """Return a form's greatest value on the box."""
        terms = (a * self.box[key][a > 0] if key else a for key, a in form.items())
        return sum(terms, Fraction(0))

    def _solve(self, equation: Sparse) -> None:
        """Require a form to be zero, which makes its last free parameter depend on the others."""
        if not (equation := self.substituted(equation)):
            return
        if not (pivot := max(equation)):
            raise self._empty()
        slope = equation.pop(pivot)
        solution = {pivot: {key: -a / slope for key, a in equation.items()}}
        for key, form in self.solved.items():
            if pivot in form:
                self.solved[key] = _substituted(form, solution)
        self.solved |= solution
        del self.box[pivot]

    def _point_inside(self) -> Values | None:
        """Return a point strictly inside all walls, or None if they leave no room."""
        walls = self.walls()
        if any(self.top(wall) <= 0 for wall in walls):
            return None
        middle = self._middle()
        if all(value(wall, middle) > 0 for wall in walls):
            return middle
        # The margin is the least distance from a wall, in units of the parameters' ranges.
        widths = {key: high - low for key, (low, high) in self.box.items()}
        inset = [
            wall | {_MARGIN: -max(abs(a) * widths.get(key, 0) for key, a in wall.items())}
            for wall in walls
        ]
        best = _linear_program({_MARGIN: _ONE}, inset, self.box | {_MARGIN: (Fraction(0), _ONE)})
        if best is None or not best.pop(_MARGIN):
            return None
        # A vertex may lie on the box's boundary, and a step toward the middle leaves that.
        return between(best, middle, reach(best, middle, walls) / 2)

    def _middle(self) -> Values:
        """Return the middle of the box, but with the weights scaled to add up to 1."""
        shares = dict.fromkeys(self.box, _ONE / 2)
        if not shares.keys().isdisjoint(self._weights):
            least, most = (sum(self._ranges[key][end] for key in self._weights) for end in (0, 1))
            if least < 1 < most:
                shares |= dict.fromkeys(self._weights, (_ONE - least) / (most - least))
        return {0: _ONE} | {
            k: low + shares[k] * (high - low) for k, (low, high) in self.box.items()
        }

    def _implied_equalities(self) -> list[Sparse]:
        """Return some forms that are zero on the whole space, whose walls leave no room."""
        walls = self.walls()
        for wall in walls:
            # Only one end of each range lets such a wall reach 0. This saves many linear programs.
            if self.top(wall) == 0:
                return [{0: -self.box[key][a > 0], key: _ONE} for key, a in wall.items() if key]
        seen: list[Values] = []
        for wall in walls:
            if not any(value(wall, vertex) for vertex in seen):
                if (vertex := _linear_program(wall, walls, self.box)) is None:
                    break
                if not value(wall, vertex):
                    return [wall]
                seen.append(vertex)
        raise self._empty()

    def _empty(self) -> InputError:
        return InputError(f"no setting lies in {self._space!r}; loosen the limits or constraints")


def sparse(form: Sequence[Fraction]) -> Sparse:
    return {key: a for key, a in enumerate(form) if a}


def value(form: Sparse, point: Values) -> Fraction:
    return sum((a * point[key] for key, a in form.items()), Fraction(0))


def ends(key: int, allowed: Range) -> list[Sparse]:
    """Return the two walls that keep a parameter in its range."""
    return [{0: -allowed[0], key: _ONE}, {0: allowed[1], key: -_ONE}]


def reach(origin: Values, target: Values, walls: Sequence[Sparse]) -> Fraction:
    """Return the share of the way from `origin` to `target` that stays inside the walls."""
    pairs = ((value(wall, origin), value(wall, target)) for wall in walls)
    return min((here / (here - there) for here, there in pairs if there < 0), default=_ONE)


def between(origin: Values, target: Values, share: Fraction) -> Values:
    return {key: x + share * (target[key] - x) for key, x in origin.items()}


def whole_rows(forms: Sequence[Sparse], keys: Sequence[int]) -> list[list[int]]:
    """Write each form as a row of whole numbers, with a column for each key."""
    column = {key: place for place, key in enumerate(keys)}
    rows = [[0] * len(keys) for _ in forms]
    for row, form in zip(rows, forms, strict=True):
        for key, entry in zip(form, as_integers(list(form.values())), strict=True):
            row[column[key]] = entry
    return rows


def _substituted(form: Sparse, solved: Mapping[int, Sparse]) -> Sparse:
    total = defaultdict(Fraction, {key: a for key, a in form.items() if key not in solved})
    for key in form.keys() & solved.keys():
        for other, b in solved[key].items():
            total[other] += form[key] * b
    return {key: a for key, a in total.items() if a}


def _linear_program(
    objective: Sparse, walls: Sequence[Sparse], box: Mapping[int, Range]
) -> Values | None:
    """Maximise a form exactly, on the part of a box that is inside the walls."""
    # The native solver takes a box of whole numbers.
    scale = math.lcm(*(end.denominator for allowed in box.values() for end in allowed))
    low, high = ([int(allowed[end] * scale) for allowed in box.values()] for end in (0, 1))
    goal, *rows = whole_rows([objective, *walls], [0, *box])
    found = _native.maximize(goal, low, high, [[row[0] * scale, *row[1:]] for row in rows])
    if found is None:
        return None
    denominator, *numerators = found
    pairs = zip(box, numerators, strict=True)
    return {0: _ONE} | {key: Fraction(entry, denominator * scale) for key, entry in pairs}

"""Solves a space's equalities, and finds a point strictly inside what is left.

Each equality makes one parameter *solved*, a function of those that stay free. Walls can imply an
equality, as x >= y and y >= x do. Then no point is strictly inside them, so that equality is found
and solved too. The forms are sparse, so the work does not grow with the square of their length.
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

# A form's nonzero coefficients. The key 0 is the constant, and the key i is the i-th parameter,
# counting from 1. So {0: 3, 2: -1} is 3 - x2.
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
            # A stated equality is stored as a form and its negative.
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
        walls = map(self.substituted, [*self._constraints, *ranges])
        # An empty form is 0 everywhere, and so restricts nothing.
        return [wall for wall in walls if wall]

    def top(self, form: Sparse) -> Fraction:
        """Return a form's greatest value on the box."""
        terms = (a * self.best_end(key, a) if key else a for key, a in form.items())
        return sum(terms, Fraction(0))

    def best_end(self, key: int, slope: Fraction) -> Fraction:
        """Return the end of a free parameter's range at which slope * parameter is greatest."""
        low, high = self.box[key]
        return high if slope > 0 else low

    def _solve(self, equation: Sparse) -> None:
        """Require a form to be zero, which makes its last free parameter depend on the others."""
        if not (equation := self.substituted(equation)):
            return
        # The key 0 alone means that a nonzero constant would have to be zero.
        if (pivot := max(equation)) == 0:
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
        # Maximise a margin m with wall >= m * size for each wall. Its size is the most that one
        # parameter can change it. If the best m is 0, no point is strictly inside.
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
        # Each parameter is at low + share * (high - low). The weights get one common share, chosen
        # so that they add up to 1.
        shares = dict.fromkeys(self.box, _ONE / 2)
        if not shares.keys().isdisjoint(self._weights):
            least, most = (sum(self._ranges[key][end] for key in self._weights) for end in (0, 1))
            if least < 1 < most:
                shares |= dict.fromkeys(self._weights, (_ONE - least) / (most - least))
        return {0: _ONE} | {
            k: low + shares[k] * (high - low) for k, (low, high) in self.box.items()
        }

    def _implied_equalities(self) -> list[Sparse]:
        """Return some forms that are zero on the whole space, given that it has no inside."""
        walls = self.walls()
        for wall in walls:
            # Such a wall holds only with each of its parameters at its best end, which fixes them
            # all without a linear program.
            if self.top(wall) == 0:
                return [{0: -self.best_end(key, a), key: _ONE} for key, a in wall.items() if key]
        # Otherwise look for a wall whose maximum over the space is 0. A wall that is positive at an
        # earlier maximum needs no linear program of its own.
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
    """Evaluate a form. One common denominator spares reducing a fraction for each term."""
    pairs = [(a, point[key]) for key, a in form.items()]
    terms = [(a.numerator * x.numerator, a.denominator * x.denominator) for a, x in pairs]
    common = math.lcm(*(denominator for _, denominator in terms))
    return Fraction(sum(top * (common // denominator) for top, denominator in terms), common)


def ends(key: int, allowed: Range) -> list[Sparse]:
    """Return the two walls that keep a parameter in its range."""
    return [{0: -allowed[0], key: _ONE}, {0: allowed[1], key: -_ONE}]


def reach(origin: Values, target: Values, walls: Sequence[Sparse]) -> Fraction:
    """Return the share of the way from `origin` to `target` that stays inside the walls."""
    pairs = ((value(wall, origin), value(wall, target)) for wall in walls)
    return min((here / (here - there) for here, there in pairs if there < 0), default=_ONE)


def between(origin: Values, target: Values, share: Fraction) -> Values:
    """Return the point that lies this share of the way from `origin` to `target`."""
    return {key: x + share * (target[key] - x) for key, x in origin.items()}


def whole_rows(forms: Sequence[Sparse], keys: Sequence[int]) -> list[list[int]]:
    """Write each form, times a positive factor, as a row of whole numbers, ordered by `keys`."""
    column = {key: place for place, key in enumerate(keys)}
    rows = [[0] * len(keys) for _ in forms]
    for row, form in zip(rows, forms, strict=True):
        for key, entry in zip(form, as_integers(list(form.values())), strict=True):
            row[column[key]] = entry
    return rows


def _substituted(form: Sparse, solved: Mapping[int, Sparse]) -> Sparse:
    """Replace each solved parameter in a form by its own form."""
    total = defaultdict(Fraction, {key: a for key, a in form.items() if key not in solved})
    for key in form.keys() & solved.keys():
        for other, b in solved[key].items():
            total[other] += form[key] * b
    return {key: a for key, a in total.items() if a}


def _linear_program(
    objective: Sparse, walls: Sequence[Sparse], box: Mapping[int, Range]
) -> Values | None:
    """Return a point that maximises a form within the box and the walls, or None if none fits."""
    # The native solver takes a box of whole numbers, so it works on the parameters times `scale`.
    scale = math.lcm(*(end.denominator for allowed in box.values() for end in allowed))
    low, high = ([int(allowed[end] * scale) for allowed in box.values()] for end in (0, 1))
    goal, *rows = whole_rows([objective, *walls], [0, *box])
    found = _native.maximize(goal, low, high, [[row[0] * scale, *row[1:]] for row in rows])
    if found is None:
        return None
    denominator, *numerators = found
    pairs = zip(box, numerators, strict=True)
    return {0: _ONE} | {key: Fraction(entry, denominator * scale) for key, entry in pairs}

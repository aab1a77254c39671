"""The cells of an arrangement, by cutting polytopes that are held by their vertices."""

import itertools
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from exactune import _native
from exactune._checks import never_stop
from exactune._numbers import as_integers
from exactune.geometry._cells import MAX_CELLS
from exactune.geometry._frame import Frame
from exactune.geometry._space import Space

_Row: TypeAlias = list[int]


class CutCells:
    """The cells into which forms cut the polytope `within`, or all of space if that is None."""

    def __init__(self, forms: list[_Row], within: _native.Polytope | None) -> None:
        self._forms = forms
        self._parts: list[tuple[list[_Row], _native.CutCells]] = []
        self._starts = [0]
        if within is not None:
            self._cut(within, forms, within.facets())
        elif forms:
            self._cut_orthants()
        else:
            self._cut(Frame(Space.box()).polytope, [], [])

    def __len__(self) -> int:
        return self._starts[-1]

    def bounds(self, cell: int) -> list[_Row]:
        """Return forms that are positive on the cell, with all its facets among them."""
        part = bisect_right(self._starts, cell) - 1
        walls, cells = self._parts[part]
        cuts = cells.bounds(cell - self._starts[part])
        return walls + [[sign * a for a in self._forms[index]] for index, sign in cuts]

    def _cut(self, polytope: _native.Polytope, forms: list[_Row], walls: list[_Row]) -> None:
        cells = _native.cut_cells(polytope, forms, MAX_CELLS - len(self), never_stop)
        self._parts.append((walls, cells))
        self._starts.append(len(self) + len(cells))

    def _cut_orthants(self) -> None:
        """Cut all of space, one orthant of some independent forms at a time.

        Each orthant is a cone over a simplex. So no cell is unbounded there, and none is cut by
        anything but the arrangement's own planes.
        """
        one = [1] + [0] * (len(self._forms[0]) - 1)
        basis, coordinates = _span(self._forms)
        # Unless all planes share a point, the constant 1 is among the forms' combinations. It then
        # takes a place in the basis, and its orthants on the negative side are none of ours.
        signs: list[tuple[int, ...]] = [(1, -1)] * len(basis)
        if len(_span([*basis, one])[0]) == len(basis):
            basis, (_, *coordinates) = _span([one, *self._forms])
            signs[0] = (1,)
        simplex = Frame(Space.simplex(map(str, range(max(len(basis), 1))))).polytope
        for orthant in itertools.product(*signs):
            walls = [[sign * a for a in form] for sign, form in zip(orthant, basis, strict=True)]
            forms = []
            for row in coordinates:
                *others, last = [sign * a for sign, a in zip(orthant, row, strict=True)] or [0]
                forms.append([last, *(a - last for a in others)])
            self._cut(simplex, forms, walls)


def _span(forms: Sequence[_Row]) -> tuple[list[_Row], list[_Row]]:
    """Return the first independent forms, and each form's coefficients in them, up to a factor."""
    table = [list(map(Fraction, column)) for column in zip(*forms, strict=True)]
    basis: list[_Row] = []
    for index, form in enumerate(forms):
        rank = len(basis)
        if (found := next((i for i in range(rank, len(table)) if table[i][index]), None)) is None:
            continue
        row = table.pop(found)
        pivot = [entry / row[index] for entry in row]
        table = [
            [a - other[index] * b for a, b in zip(other, pivot, strict=True)] for other in table
        ]
        table.insert(rank, pivot)
        basis.append(form)
    return basis, [as_integers([row[i] for row in table[: len(basis)]]) for i in range(len(forms))]

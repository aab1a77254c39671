"""The public functions `arrangement` and `irredundant`.

An *arrangement* is the set of cells into which some hyperplanes cut space. Given a space, the work
is done in its `ReducedSpace`.
"""

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError, require_choice
from exactune._numbers import Number, as_integers, exact, whole_dot
from exactune.geometry._cells import MAX_CELLS
from exactune.geometry._reduced_space import Point, ReducedSpace, as_point, centre_of, homogeneous
from exactune.geometry._space import Form, Space, require_space

_Row: TypeAlias = list[int]


def arrangement(
    rows: Iterable[Iterable[Number]], space: Space | None = None, *, method: str = "auto"
) -> Arrangement:
    """Find the open cells into which some hyperplanes cut a space.

    Args:
        rows: The hyperplanes `b + a . x = 0`, each given as `[b, a1, ..., ad]`. A float means the
            decimal that it prints as.
        space: The space to cut. Its parameters are the coordinates, in order. Without one, the
            cells fill all of space, and some are unbounded.
        method: "auto" cuts cells that are held by their vertices. "walk" is the paper's search.

    Returns:
        An `Arrangement`, which has a length and iterates over its cells. Each has `signs`, a
        `point`, `halfspaces` and `neighbours`.

    Raises:
        InputError: If the rows differ in length, do not fit the space, or hold no finite numbers.
        LimitError: If there are more than 6 dimensions or 1,000,000 cells.

    Example:
        >>> from exactune.geometry import arrangement
        >>> cells = arrangement([[0, 1, 0], [0, 0, 1], [-1, 1, 1]])  # x = 0, y = 0, x + y = 1
        >>> len(cells)
        7
        >>> triangle = next(cell for cell in cells if cell.signs == (1, 1, -1))
        >>> len(triangle.neighbours)
        3
    """
    require_choice("method for arrangements", method, ["auto", "walk"])
    if space is not None:
        require_space(space)
    try:
        return Arrangement(
            _checked_forms(rows), ReducedSpace(space) if space else None, method == "walk"
        )
    except _native.TooManyCellsError:
        raise LimitError(
            f"the arrangement has more than {MAX_CELLS:,} cells; pass fewer rows or a smaller space"
        ) from None


class Arrangement:
    """The cells that `arrangement` found, with a length and an iterator over `Region`s."""

    def __init__(self, rows: list[Form], reduced: ReducedSpace | None, by_walk: bool) -> None:
        self._reduced = reduced
        width = len(rows[0]) if rows else 1
        if reduced and rows and width != len(reduced.space.names) + 1:
            raise InputError(
                f"a row has {width} entries, but needs b and one for each of the space's "
                f"{len(reduced.space.names)} parameters"
            )
        self._dimension = len(reduced.free) if reduced else width - 1
        _require_few_dimensions(self._dimension)
        self._forms = [as_integers(reduced.pulled_back(row) if reduced else row) for row in rows]

        # The cells as the walk found them, which also know their neighbours. None without a walk.
        self._walked = None
        # For a cell's number, forms that are positive on the cell, with all its facets among them.
        self._bounds: Callable[[int], list[list[int]]]
        if by_walk:
            walls = reduced.polytope.facets() if reduced else []
            # The walk starts at the space's centre, or else at the origin.
            start = homogeneous(centre_of(reduced.polytope)) if reduced else [1] + [0] * (width - 1)
            self._walked = _native.walk_arrangement(
                self._forms, walls, start, MAX_CELLS, never_stop
            )
            self._size, self._bounds = len(self._walked), self._walked.facets
        else:
            cut = _CutCells(self._forms, reduced.polytope if reduced else None)
            self._size, self._bounds = len(cut), cut.bounds

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Region]:
        return (Region(self, index) for index in range(self._size))

    def __repr__(self) -> str:
        return f"<Arrangement of {len(self._forms):,} hyperplanes: {self._size:,} cells>"

    @cached_property
    def _by_signs(self) -> dict[tuple[int, ...], int]:
        return {cell.signs: index for index, cell in enumerate(self)}


@dataclass(unsafe_hash=True, repr=False)
class Region:
    """One cell of an `Arrangement`."""

    _owner: Arrangement
    _index: int

    @cached_property
    def _inside(self) -> list[int]:
        """A point strictly inside, in homogeneous form."""
        found = _native.find_inside(self._owner._bounds(self._index), self._owner._dimension)
        assert found, "every cell has an interior"
        return found

    @cached_property
    def _facets(self) -> list[list[int]]:
        bounds = self._owner._bounds(self._index)
        return [as_integers(bounds[index]) for index in _facets_among(bounds, self._inside)]

    @cached_property
    def signs(self) -> tuple[int, ...]:
        """The side of each row on which the cell lies: 1 or -1, or 0 if the row is 0 everywhere."""
        values = (whole_dot(form, self._inside) for form in self._owner._forms)
        return tuple((value > 0) - (value < 0) for value in values)

    @property
    def point(self) -> Point:
        """A point strictly inside the cell."""
        point, reduced = as_point(self._inside), self._owner._reduced
        return tuple(reduced.setting(point).values()) if reduced else point

    @property
    def halfspaces(self) -> list[Form]:
        """A row `[b, a1, ..., ad]` for each facet, with `b + a . x >= 0` on the cell."""
        reduced = self._owner._reduced
        return [
            reduced.lifted(row) if reduced else tuple(map(Fraction, row)) for row in self._facets
        ]

    @property
    def neighbours(self) -> list[Region]:
        """The cells that share a facet with this one."""
        owner = self._owner
        if owner._walked:
            found = owner._walked.neighbours(self._index)
        else:
            # Beyond a facet of the space itself no sign flips, and there is no neighbour.
            flips = map(self._signs_beyond, self._facets)
            found = [owner._by_signs[s] for s in flips if s != self.signs and s in owner._by_signs]
        return [Region(owner, index) for index in sorted(found)]

    def _signs_beyond(self, facet: list[int]) -> tuple[int, ...]:
        """Return the signs of the cell on the other side of a facet."""
        pairs = zip(self.signs, self._owner._forms, strict=True)
        return tuple(-sign if [sign * a for a in form] == facet else sign for sign, form in pairs)

    def __repr__(self) -> str:
        return f"<Region with the signs {''.join('0+-'[sign] for sign in self.signs)}>"


class _CutCells:
    """The cells into which forms cut the polytope `within`, or all of space if that is None."""

    def __init__(self, forms: list[_Row], within: _native.Polytope | None) -> None:
        self._forms = forms
        # For each polytope that was cut, its own facets and its cells.
        self._parts: list[tuple[list[_Row], _native.CutCells]] = []
        # The number of each part's first cell, and at the end the count of all cells.
        self._starts = [0]
        if within is not None:
            self._cut(within, forms, within.facets())
        elif forms:
            self._cut_orthants()
        else:
            # With no forms all of space is one cell, for which a polytope of no dimensions stands.
            self._cut(ReducedSpace(Space.box()).polytope, [], [])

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

        Take the values y1, ..., yk of these basis forms as coordinates. Every form is then linear
        in y with no constant, so its sign is the same along any ray from 0. It is therefore enough
        to cut the simplex |y1| + ... + |yk| = 1 of each orthant. No cell is unbounded there, and no
        bounding box adds cuts of its own.
        """
        one = [1] + [0] * (len(self._forms[0]) - 1)
        basis, coordinates = _span(self._forms)
        # Unless all planes share a point, the constant 1 is a combination of the forms. That
        # constant then joins the basis, and the orthants where it would be negative are skipped.
        signs: list[tuple[int, ...]] = [(1, -1)] * len(basis)
        if len(_span([*basis, one])[0]) == len(basis):
            basis, (_, *coordinates) = _span([one, *self._forms])
            signs[0] = (1,)
        simplex = ReducedSpace(Space.simplex(map(str, range(max(len(basis), 1))))).polytope
        for orthant in itertools.product(*signs):
            walls = [[sign * a for a in form] for sign, form in zip(orthant, basis, strict=True)]
            forms = []
            for row in coordinates:
                # The simplex's last coordinate is 1 minus the others, which gives the form a
                # constant.
                *others, last = [sign * a for sign, a in zip(orthant, row, strict=True)] or [0]
                forms.append([last, *(a - last for a in others)])
            self._cut(simplex, forms, walls)


def _span(forms: Sequence[_Row]) -> tuple[list[_Row], list[_Row]]:
    """Return the first independent forms, and each form's coefficients in them, up to a factor.

    The method is Gauss-Jordan elimination on a table with one column per form.
    """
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


def irredundant(rows: Iterable[Iterable[Number]]) -> list[int]:
    """Find which of some linear constraints bound their region, so that the rest can be dropped.

    Args:
        rows: The constraints `b + a . x >= 0`, each given as `[b, a1, ..., ad]`. Their region may
            be unbounded, but must have an interior.

    Returns:
        The indices of the rows that are facets, in rising order. Of several rows that give one
        facet, the first counts.

    Raises:
        InputError: If the rows differ in length, or no point satisfies all of them strictly.
        LimitError: If there are more than 6 dimensions.

    Example:
        >>> from exactune.geometry import irredundant
        >>> irredundant([[0, 1], [5, -1], [3, -1]])  # x >= 0, x <= 5, x <= 3
        [0, 2]
    """
    forms = _checked_forms(rows)
    if not forms:
        return []
    _require_few_dimensions(dimension := len(forms[0]) - 1)
    whole = list(map(as_integers, forms))
    if (inside := _native.find_inside(whole, dimension)) is None:
        raise InputError(
            "no point satisfies all the constraints strictly, so there are no facets; "
            "check the signs, and eliminate any equality"
        )
    return _facets_among(whole, inside)


def _facets_among(forms: Sequence[Sequence[int]], inside: Sequence[int]) -> list[int]:
    """Return the indices of the facets, given a point strictly inside in `homogeneous` form."""
    used = [index for index, form in enumerate(forms) if any(form)]
    found = _native.find_facets([forms[index] for index in used], inside, never_stop)
    return sorted(used[position] for position in found)


def _checked_forms(rows: Iterable[Iterable[Number]]) -> list[Form]:
    try:
        forms = [
            tuple(exact(entry, f"each entry of row {index}") for entry in row)
            for index, row in enumerate(rows)
        ]
    except TypeError:
        raise InputError("pass a list of rows, each [b, a1, ..., ad]") from None
    for index, form in enumerate(forms):
        if not form or len(form) != len(forms[0]):
            raise InputError(
                f"row {index} has {len(form)} entries; each row needs b and one per dimension"
            )
    return forms


def _require_few_dimensions(dimension: int) -> None:
    if dimension > _native.MAX_DIMENSION:
        raise LimitError(
            f"{dimension} dimensions are more than the limit of {_native.MAX_DIMENSION}"
        )

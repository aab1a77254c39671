"""The cells of a set of hyperplanes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError, require_choice
from exactune._numbers import Number, as_integers
from exactune.geometry._cells import MAX_CELLS
from exactune.geometry._cutting import CutCells
from exactune.geometry._frame import Frame, Point, as_point, centre_of, homogeneous
from exactune.geometry._halfspaces import checked_forms, facets_among, require_few_dimensions
from exactune.geometry._space import Form, Space, require_space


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
        return Arrangement(checked_forms(rows), Frame(space) if space else None, method == "walk")
    except _native.TooManyCellsError:
        raise LimitError(
            f"the arrangement has more than {MAX_CELLS:,} cells; pass fewer rows or a smaller space"
        ) from None


class Arrangement:
    """The cells that `arrangement` found. It has a length, and iterates over `Region`s."""

    def __init__(self, rows: list[Form], frame: Frame | None, by_walk: bool) -> None:
        self._frame = frame
        width = len(rows[0]) if rows else 1
        if frame and rows and width != len(frame.space.names) + 1:
            raise InputError(
                f"a row has {width} entries, but needs b and one for each of the space's "
                f"{len(frame.space.names)} parameters"
            )
        self._dimension = len(frame.free) if frame else width - 1
        require_few_dimensions(self._dimension)
        self._forms = [as_integers(frame.pulled_back(row) if frame else row) for row in rows]

        self._walked = None
        self._bounds: Callable[[int], list[list[int]]]
        if by_walk:
            walls = frame.polytope.facets() if frame else []
            start = homogeneous(centre_of(frame.polytope)) if frame else [1] + [0] * (width - 1)
            self._walked = _native.walk_arrangement(
                self._forms, walls, start, MAX_CELLS, never_stop
            )
            self._size, self._bounds = len(self._walked), self._walked.facets
        else:
            cut = CutCells(self._forms, frame.polytope if frame else None)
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


class Region:
    """One cell of an `Arrangement`."""

    def __init__(self, owner: Arrangement, index: int) -> None:
        self._owner = owner
        self._index = index

    @cached_property
    def _inside(self) -> list[int]:
        found = _native.find_inside(self._owner._bounds(self._index), self._owner._dimension)
        assert found, "every cell has an interior"
        return found

    @cached_property
    def _facets(self) -> list[list[int]]:
        bounds = self._owner._bounds(self._index)
        return [as_integers(bounds[index]) for index in facets_among(bounds, self._inside)]

    @cached_property
    def signs(self) -> tuple[int, ...]:
        """The side of each row on which the cell lies: 1 or -1, or 0 if the row is 0 everywhere."""
        values = (sum(map(int.__mul__, form, self._inside)) for form in self._owner._forms)
        return tuple((value > 0) - (value < 0) for value in values)

    @property
    def point(self) -> Point:
        """A point strictly inside the cell."""
        point, frame = as_point(self._inside), self._owner._frame
        return tuple(frame.setting(point).values()) if frame else point

    @property
    def halfspaces(self) -> list[Form]:
        """A row `[b, a1, ..., ad]` for each facet, with `b + a . x >= 0` on the cell."""
        frame = self._owner._frame
        return [frame.lifted(row) if frame else tuple(map(Fraction, row)) for row in self._facets]

    @property
    def neighbours(self) -> list[Region]:
        """The cells that share a facet with it."""
        owner = self._owner
        if owner._walked:
            found = owner._walked.neighbours(self._index)
        else:
            flips = map(self._signs_beyond, self._facets)
            found = [owner._by_signs[s] for s in flips if s != self.signs and s in owner._by_signs]
        return [Region(owner, index) for index in sorted(found)]

    def _signs_beyond(self, facet: list[int]) -> tuple[int, ...]:
        pairs = zip(self.signs, self._owner._forms, strict=True)
        return tuple(-sign if [sign * a for a in form] == facet else sign for sign, form in pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and (self._owner, self._index) == (
            other._owner,
            other._index,
        )

    def __hash__(self) -> int:
        return hash((self._owner, self._index))

    def __repr__(self) -> str:
        return f"<Region with the signs {''.join('0+-'[sign] for sign in self.signs)}>"

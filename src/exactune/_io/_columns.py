"""One column of a table, which is turned into text only if someone asks for its text."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._io._numerals import MISSING
from exactune._numbers import Floats


class StoredNumber(str):
    """The text of a cell that its source holds as a number, so its point is a decimal point."""


class Column:
    """A column of cells as text. Subclasses give the same answers faster, from a library's data."""

    # A data frame's own fractions, which no decimal spells exactly.
    fractions: Sequence[Fraction] | None = None

    def __init__(self, cells: list[str]) -> None:
        self.cells = cells

    def cell(self, row: int) -> str:
        return self.cells[row]

    @property
    def is_plain(self) -> bool:
        """Whether all cells are known to be bare finite numbers, without a look at each."""
        return False

    @cached_property
    def is_stored(self) -> bool:
        """Whether the source holds all filled cells as numbers."""
        return all(isinstance(cell, StoredNumber) for cell in self.cells if cell)

    def witnesses(self) -> Collection[str]:
        """Return cells, in order, that show every way in which this column writes its numbers."""
        return dict.fromkeys(self.cells)

    def longer_than(self, length: int) -> list[str]:
        """Return the distinct cells above this length, which may have more digits than a float."""
        return [cell for cell in dict.fromkeys(self.cells) if len(cell) > length]

    def floats(self, mark: str, *, as_printed: bool) -> Floats | None:
        """Return the numbers under that decimal mark, or None if they must be read cell by cell."""
        return None

    def without_gaps(self) -> tuple["Column", NDArray[np.bool_]]:
        """Return this column with 0 in each cell that is missing, and which cells those are."""
        gaps = {cell for cell in set(self.cells) if MISSING.fullmatch(cell)}
        is_gap = [cell in gaps for cell in self.cells]
        pairs = zip(self.cells, is_gap, strict=True)
        return Column([StoredNumber(0) if gap else cell for cell, gap in pairs]), np.array(is_gap)

    def codes(self) -> NDArray[np.intp]:
        """Return a number from 0 for each cell, the same for equal cells."""
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(cell, len(seen)) for cell in self.cells], dtype=np.intp)


class NumberColumn(Column):
    """A column held as an array of numbers, in which NaN is an empty cell."""

    is_stored = True

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values

    @cached_property
    def cells(self) -> list[str]:  # type: ignore[override]
        if self._values.dtype.kind != "f":
            return list(map(StoredNumber, self._values.tolist()))
        return list(map(spelled, self._values))

    def cell(self, row: int) -> str:
        return spelled(self._values[row])

    @cached_property
    def is_plain(self) -> bool:
        return bool(np.isfinite(self._values).all())

    def witnesses(self) -> Collection[str]:
        return [] if self.is_plain else [self.cell(int(np.isfinite(self._values).argmin()))]

    def longer_than(self, length: int) -> list[str]:
        return []

    def floats(self, mark: str, *, as_printed: bool) -> Floats | None:
        if as_printed and self._values.dtype in (np.float16, np.float32):
            distinct, places = np.unique(self._values, return_inverse=True)
            return distinct.astype(str).astype(np.float64)[places]
        return self._values.astype(np.float64)

    def without_gaps(self) -> tuple[Column, NDArray[np.bool_]]:
        is_gap = np.isnan(self._values)
        return NumberColumn(np.where(is_gap, 0, self._values)), is_gap

    def codes(self) -> NDArray[np.intp]:
        return np.unique(self._values, return_inverse=True)[1]


def spelled(number: Any) -> str:
    """Return the text of a cell that holds this number. NaN gives an empty cell."""
    return StoredNumber(str(number).removesuffix(".0")) if number == number else ""

"""The cells of a text file or a worksheet."""

import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import LimitError
from exactune._io._columns import Column
from exactune._io._numerals import is_number

_HEADER_DEPTH = 50
# A table's rectangle may have so many cells, and so many more for each that the file holds.
_FREE_CELLS, _CELLS_PER_FILLED = 10**6, 50


class Row(NamedTuple):
    """One line of a table, as text."""

    # As an editor or a spreadsheet shows it.
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1]), 0)


class Bulk(NamedTuple):
    """Rows that a library has read as columns, with their numbers."""

    numbers: NDArray[np.intp]
    columns: list[Column]


@dataclass(frozen=True)
class Grid:
    """All the rows of a file, empty ones too, with the spaces in their cells tidied."""

    rows: list[Row]
    # A worksheet has none.
    delimiter: str | None = None
    # The regular rows in the middle of a large file, which `rows` then leaves out.
    bulk: Bulk | None = None

    def unabridged(self) -> "Grid":
        """Return the grid with the rows of its `bulk` listed among the others."""
        if self.bulk is None:
            return self
        cells = map(list, zip(*(column.cells for column in self.bulk.columns), strict=True))
        rows = [*self.rows, *map(Row, self.bulk.numbers.tolist(), cells)]
        return Grid(sorted(rows, key=lambda row: row.number), self.delimiter)

    @property
    def prefers_point(self) -> bool:
        """In a worksheet's numbers and between commas, a point is a decimal point."""
        return self.delimiter in (None, ",", " ")


def check_extent(height: int, width: int, filled: int) -> None:
    """Refuse a few cells that span a huge rectangle, before that is allocated."""
    if height * width > _FREE_CELLS + _CELLS_PER_FILLED * filled:
        raise LimitError(
            f"its {filled:,} cells reach to row {height:,} and column {width:,}; delete the stray "
            "cells outside the table"
        )


def tidy(cell: str) -> str:
    if not cell.isascii():
        # Text pasted from a web page brings spaces of no width.
        cell = unicodedata.normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(cell.split())


def comparable(name: str) -> str:
    """Return a header in a form that ignores case, spacing and underscores."""
    return tidy(name.replace("_", " ")).casefold()


def rows_naming(header: str | None, rows: list[Row]) -> list[Row]:
    """Return the rows near the top in which a cell is that header.

    A number is not looked for, since it would be found among the data.
    """
    if header is None or is_number(header):
        return []
    return [row for row in rows[:_HEADER_DEPTH] if comparable(header) in map(comparable, row.cells)]

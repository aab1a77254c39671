"""The cells of a text file or a worksheet."""

import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

_HEADER_DEPTH = 50


class Row(NamedTuple):
    # As an editor or a spreadsheet shows it.
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1]), 0)


@dataclass(frozen=True)
class Grid:
    """Every row, empty ones too, without differences of spacing that do not show."""

    rows: list[Row]
    # A worksheet has none.
    delimiter: str | None = None

    @property
    def prefers_point(self) -> bool:
        """In a worksheet's numbers and between commas, a point is a decimal point."""
        return self.delimiter in (None, ",", " ")


def tidy(cell: str) -> str:
    if not cell.isascii():
        # Text pasted from a web page brings spaces of no width.
        cell = unicodedata.normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(cell.split())


def comparable(name: str) -> str:
    """A header without the differences that people overlook."""
    return tidy(name.replace("_", " ")).casefold()


def rows_naming(header: str | None, rows: list[Row]) -> list[Row]:
    """The rows near the top in which a cell is that header."""
    if header is None:
        return []
    return [row for row in rows[:_HEADER_DEPTH] if comparable(header) in map(comparable, row.cells)]

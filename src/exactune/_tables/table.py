"""A grid as named columns of text or numbers."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from exactune._errors import InputError, listing
from exactune._tables.grid import Grid, Row, comparable, rows_naming
from exactune._tables.numerals import MARK_NAMES, MARKS, MISSING, literal


def without_titles(grid: Grid, expected: str | None = None) -> list[Row]:
    """The rows that are not empty, from the first that could be a header.

    A header is about as wide as the rows under it. One that has the `expected` name is preferred.
    """
    rows = [row for row in grid.rows if row.filled]
    tally = Counter(row.filled for row in rows)
    width = max(tally, key=lambda filled: (tally[filled], filled))
    wide = [row for row in rows if row.filled >= min(width, max(width - 1, 2))]
    header, *_ = rows_naming(expected, wide) or wide
    return rows[rows.index(header) :]


class Table:
    """`decimal` is the decimal mark; without it, the numbers themselves must settle which it is."""

    def __init__(
        self, names: Sequence[str], rows: Sequence[Row], *, decimal: str | None, prefers_point: bool
    ) -> None:
        if not rows:
            raise InputError("there are no rows below the header")
        for row in rows:
            if any(row.cells[len(names) :]):
                raise InputError(
                    f"row {row.number} has {len(row.cells)} cells, but the table has {len(names)} "
                    "columns; put quotes around any cell that holds the separator"
                )
        self.names = list(names)
        self.row_numbers = [row.number for row in rows]
        self._columns = [
            [row.cells[column] if column < len(row.cells) else "" for row in rows]
            for column in range(len(names))
        ]
        self._marks = MARKS if decimal is None else (decimal,)
        self._prefers_point = prefers_point
        self._literal = cache(literal)

    @classmethod
    def with_header(cls, grid: Grid, *, expected: str | None, decimal: str | None) -> "Table":
        header, *rows = without_titles(grid, expected)
        return cls(header.cells, rows, decimal=decimal, prefers_point=grid.prefers_point)

    def find(self, name: str) -> int:
        found = [i for i, own in enumerate(self.names) if own == name.strip()] or [
            i for i, own in enumerate(self.names) if comparable(own) == comparable(name)
        ]
        if not found:
            raise InputError(f"there is no column {name!r}; the header has {listing(self.names)}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}; rename all but one")
        return found[0]

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def place(self, row: int, column: int) -> str:
        name = repr(self.names[column]) if self.names[column] else column + 1
        return f"row {self.row_numbers[row]}, column {name}"

    def text(self, column: int) -> list[str]:
        return self._columns[column]

    def holds_numbers(self, column: int) -> bool:
        """Whether at least half of the cells that are not missing are numbers."""
        present = [cell for cell in self._columns[column] if not MISSING.fullmatch(cell)]
        numbers = sum(any(self._literal(cell, mark) for mark in MARKS) for cell in present)
        return 2 * numbers >= len(present) > 0

    def numbers(self, columns: Sequence[int]) -> list[list[str]]:
        """Each column's numbers, exactly, spelled for `float` or `Fraction`."""
        readings = [self._readings(column) for column in columns]
        settled = {mark for reading in readings if len(reading) == 1 for mark in reading}
        return [
            self._choose(column, reading, settled)
            for column, reading in zip(columns, readings, strict=True)
        ]

    def _readings(self, column: int) -> dict[str, list[str]]:
        """The column under each decimal mark that fits all of it."""
        cells = self._columns[column]
        readings: dict[str, list[str]] = {mark: [] for mark in self._marks}
        for mark, numbers in readings.items():
            for cell in cells:
                if (number := self._literal(cell, mark)) is None:
                    break
                numbers.append(number)
        row = max(map(len, readings.values()))
        if row == len(cells):
            return {mark: numbers for mark, numbers in readings.items() if len(numbers) == row}
        if not cells[row]:
            fault = "is empty; fill it in"
        elif any(literal(cells[row], mark) for mark in MARKS):
            fault = f"holds {cells[row]!r}, with the other decimal mark; correct it"
        else:
            fault = f"holds {cells[row]!r}, which is not a finite number; correct it"
        raise InputError(
            f"{self.place(row, column)} {fault}, remove the row, or choose others with --columns"
        )

    def _choose(self, column: int, readings: dict[str, list[str]], settled: set[str]) -> list[str]:
        first, *others = readings.values()
        if not others or others == [first]:
            return first
        row = next(i for i, number in enumerate(first) if number != others[0][i])
        cell = self._columns[column][row]
        evidence = settled | ({"."} if self._prefers_point and "." in cell else set())
        if len(evidence) == 1:
            return readings[evidence.pop()]
        choices = " or ".join(
            f"--decimal {MARK_NAMES[mark]} for {float(numbers[row]):.12g}"
            for mark, numbers in readings.items()
        )
        raise InputError(
            f"{self.place(row, column)} holds {cell!r}, which can be read two ways; pass {choices}"
        )

"""A grid as named columns of text or numbers."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TypeVar

from exactune._errors import InputError, listing
from exactune.tables._grid import Row, comparable
from exactune.tables._header import counts_from
from exactune.tables._numerals import MARK_NAMES, MARKS, MISSING, check_digits, is_number, literal

_ID_NAME = re.compile(r"|(.*[ .-])?(id|uuid)|id .*|idx|index|row|row names|#|unnamed: [\d.]+")
SUMMARY = re.compile(r"(grand |sub ?)?totals?:?|sum|summe|gesamt|average|mean", re.I)
_CAMEL_ID = re.compile(r".*[a-z]I[Dd]")
_SERIAL_NAME = re.compile(r"(.*[ .-])?(no|nr|num|number|code|key|#)\.?")

_Name = TypeVar("_Name", bound=Hashable)


class Table:
    """`decimal` is the decimal mark; without it, the numbers themselves must settle which it is."""

    def __init__(
        self,
        names: Sequence[str],
        rows: Sequence[Row],
        header: Row | None,
        *,
        decimal: str | None,
        prefers_point: bool,
    ) -> None:
        if not rows:
            raise InputError("there are no rows below the header")
        for row in rows:
            if any(row.cells[len(names) :]):
                raise InputError(
                    f"row {row.number} has {len(row.cells)} cells, but the table has {len(names)} "
                    "columns; name every column, and put quotes around any cell that holds the "
                    "separator"
                )
        _refuse_summaries(rows)
        self.names = list(names)
        self.header = header
        self.row_numbers = [row.number for row in rows]
        self._columns = [
            [row.cells[column] if column < len(row.cells) else "" for row in rows]
            for column in range(len(names))
        ]
        self._marks = MARKS if decimal is None else (decimal,)
        self._prefers_point = prefers_point
        # The marks that the columns read so far have shown.
        self._settled: set[str] = set()

    def named(self, name: str) -> list[int]:
        return [i for i, own in enumerate(self.names) if own == name.strip()] or [
            i for i, own in enumerate(self.names) if comparable(own) == comparable(name)
        ]

    def find(self, name: str) -> int:
        if not (found := self.named(name)):
            raise InputError(f"there is no column {name!r}; the header has {listing(self.names)}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}; rename all but one")
        return found[0]

    def other_than(self, reserved: Collection[int | None]) -> list[int]:
        """The remaining columns that have a name or any content."""
        return [
            column
            for column, name in enumerate(self.names)
            if column not in reserved and (name or any(self._columns[column]))
        ]

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def place(self, row: int, column: int) -> str:
        name = repr(self.names[column]) if self.names[column] else column + 1
        return f"row {self.row_numbers[row]}, column {name}"

    def text(self, column: int) -> list[str]:
        return self._columns[column]

    def filled(self, column: int) -> list[str]:
        """The text of a column that may have no gaps."""
        if "" in (cells := self._columns[column]):
            raise InputError(f"{self.place(cells.index(''), column)} is empty; fill it in")
        return cells

    def categories(self, column: int) -> list[str]:
        """The same, for a column whose equal cells tie their rows together."""
        warn_of_twins(cells := self.filled(column), f"names in the column {self.title(column)!r}")
        return cells

    def holds_numbers(self, column: int) -> bool:
        """Whether at least half of the cells that are not missing are numbers."""
        cells = self._columns[column]
        if all(map(is_number, cells[: len(cells) // 2 + 1])):
            return True
        present = [cell for cell in cells if not MISSING.fullmatch(cell)]
        return 2 * sum(map(is_number, present)) >= len(present) > 0

    def holds_ids(self, column: int) -> bool:
        name, cells = self.names[column], self._columns[column]
        if _ID_NAME.fullmatch(comparable(name)) or _CAMEL_ID.fullmatch(name):
            return True
        if _SERIAL_NAME.fullmatch(comparable(name)):
            return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
        return column == 0 and len(cells) >= 10 and (counts_from(0, cells) or counts_from(1, cells))

    def keys(self, columns: Sequence[int]) -> dict[str, list[str]]:
        """By title, those columns of ids or text that tell all rows apart."""
        return {
            self.title(column): cells
            for column in columns
            if len(set(cells := self._columns[column])) == len(cells)
            and (self.holds_ids(column) or not self.holds_numbers(column))
        }

    def numbers(self, columns: Sequence[int]) -> list[list[str]]:
        """Each column's numbers, exactly, spelled for `float` or `Fraction`."""
        readings = [self._readings(column) for column in columns]
        self._settled |= {mark for reading in readings if len(reading) == 1 for mark in reading}
        return list(map(self._choose, columns, readings))

    def _readings(self, column: int) -> dict[str, list[str]]:
        """The column under each decimal mark that fits all of it."""
        cells = self._columns[column]
        readings: dict[str, list[str]] = {mark: [] for mark in self._marks}
        for mark, numbers in readings.items():
            for cell in cells:
                if (number := literal(cell, mark)) is None:
                    break
                numbers.append(number)
        row = max(map(len, readings.values()))
        if row == len(cells):
            return {mark: numbers for mark, numbers in readings.items() if len(numbers) == row}
        check_digits(cells[row], self.place(row, column))
        if not cells[row]:
            fault = "is empty; fill it in"
        elif is_number(cells[row]):
            fault = f"holds {cells[row]!r}, with the other decimal mark; correct it"
        else:
            fault = f"holds {cells[row]!r}, which is not a finite number; correct it"
        raise InputError(
            f"{self.place(row, column)} {fault}, remove the row, or choose others with --columns"
        )

    def _choose(self, column: int, readings: dict[str, list[str]]) -> list[str]:
        first, *others = readings.values()
        if not others or others == [first]:
            return first
        row = next(i for i, number in enumerate(first) if number != others[0][i])
        cell = self._columns[column][row]
        evidence = self._settled or ({"."} if self._prefers_point and "." in cell else set())
        if len(evidence) == 1:
            return readings[min(evidence)]
        choices = " or ".join(
            f"--decimal {MARK_NAMES[mark]} for {float(numbers[row]):.12g}"
            for mark, numbers in readings.items()
        )
        raise InputError(
            f"{self.place(row, column)} holds {cell!r}, which can be read two ways; pass {choices}"
        )


def rows_by_name(names: Sequence[_Name]) -> dict[_Name, list[int]]:
    rows: dict[_Name, list[int]] = {}
    for row, name in enumerate(names):
        rows.setdefault(name, []).append(row)
    return rows


def warn_of_twins(names: Iterable[str], what: str) -> None:
    """They are kept apart, since "a" and "A" may well be two classes."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        key = comparable(unicodedata.normalize("NFKC", name)).rstrip(".,;:")
        spellings.setdefault(key, []).append(name)
    if twins := [name for alike in spellings.values() if len(alike) > 1 for name in alike]:
        warnings.warn(
            f"{listing(twins)} are read as different {what}; spell alike those that are the same",
            stacklevel=1,
        )


def _refuse_summaries(rows: Sequence[Row]) -> None:
    firsts = [next(filter(None, row.cells)) for row in rows]
    for first, count in Counter(firsts).items():
        # A label or a grade may be "average" too, but then in several rows.
        if SUMMARY.fullmatch(first) and ("total" in first.lower() or count == 1):
            raise InputError(
                f"row {rows[firsts.index(first)].number} is named {first!r}, like a summary of "
                "other rows; remove it, or rename it if it is none"
            )

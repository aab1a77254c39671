"""Named columns of text or numbers, and the rules that hold for all, from files or frames.

Rows and columns go by their indices from 0. `row_numbers` are only for messages.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io._cells import (
    BROKEN,
    CURRENCY,
    MARK_NAMES,
    MARKS,
    NESTED,
    check_digits,
    comparable,
    holds_no_value,
    is_number,
    literal,
    refuse_broken,
    refuse_twins,
    without_zero_decimals,
)
from exactune._io._columns import Column
from exactune._io._doubts import refuse_codes
from exactune._io._layout import RawRow, RawTable, counts_from, is_about_the_response
from exactune._numbers import Floats

# The titles of ids, in `comparable` form: none at all, "user id", "row no", pandas' "unnamed: 0"
# and R's "...1".
_ID_NAME = re.compile(
    r"|(.*[ .-])?(id|uuid)|id .*|idx|index|\.?row ?(index|id|names?|number|num|no)?|#"
    r"|unnamed: [\d.]+|\.\.\.\d+"
)
# A title such as "userId", as it is written.
_CAMEL_ID = re.compile(r".*[a-z]I[Dd]")
# Under these titles, only distinct whole numbers are ids.
_SERIAL_NAME = re.compile(r"(.*[ .-])?(no|nr|num|number|code|key|#)\.?")
# These titles leave no doubt, even above numbers that repeat.
_PLAINLY_ID = re.compile(r"(.*[ .-])?(id|uuid)|id .*|index|unnamed: [\d.]+")
# A first column that runs 0, 1, 2, ... or 1, 2, 3, ... for at least this many rows holds ids.
_LEAST_COUNTED = 10
# So many first rows show what kind of column it is.
_FIRST_ROWS = 100

_Name = TypeVar("_Name", bound=Hashable)


class LazyList(Sequence[str]):
    """Texts that are made only when they are read, since millions take longer than their file."""

    def __init__(self, size: int, entry: Callable[[Any], Any]) -> None:
        self._size, self._entry = size, entry

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        return self._entry(index)


@dataclass(eq=False, repr=False)
class Table:
    """Named columns from a file or a data frame, to be read as text, ids or numbers."""

    names: list[str]
    columns: Sequence[Column]
    row_numbers: Sequence[int]
    header: RawRow | None
    as_given: bool
    # The decimal mark. Without it, the numbers themselves must settle which it is.
    decimal: str | None = None
    _: KW_ONLY
    # Whether the whole table was a data frame, whose columns may still be text.
    is_frame: bool = False
    # The number of columns in front that were a pandas index.
    index_width: int = 0
    # Whether a survey tool exported the table. Such tools add columns about each response, such as
    # its duration, which `measured` leaves out.
    is_survey_export: bool = False
    # If true, 1.299 has a decimal point unless other columns show a decimal comma.
    prefers_point: bool = True
    # If true, no refusal suggests --columns, since this reader's users cannot choose them.
    needs_every_column: bool = False
    # The marks that the columns read so far have shown.
    _settled: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if not self.size:
            raise InputError("there are no rows below the header")

    @property
    def size(self) -> int:
        return len(self.row_numbers)

    def as_raw_table(self) -> RawTable:
        """Return the header and the rows as a text file would give them."""
        rows = [self.names, *map(list, zip(*(own.cells for own in self.columns), strict=True))]
        return RawTable([RawRow(number, cells) for number, cells in enumerate(rows, 1)])

    def with_rows(self, rows: Sequence[int]) -> Self:
        """Return the table of only these rows, such as those in which a column has no gap."""
        columns = [Column([each.cell(row) for row in rows]) for each in self.columns]
        return replace(self, columns=columns, row_numbers=[self.row_numbers[row] for row in rows])

    def named(self, name: str) -> list[int]:
        return places_named(self.names, name)

    def find(self, name: str) -> int:
        """Return the column of a title or, since not every column has one, of a number from 1."""
        # A frame's index is not counted among its columns.
        counted = range(self.index_width if self.is_frame else 0, len(self.names))
        found = self.named(name) or [c for n, c in enumerate(counted, 1) if name == str(n)]
        if not found:
            raise InputError(f"there is no column {name!r}; the header has {listing(self.names)}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}; rename all but one")
        return found[0]

    def other_than(self, reserved: Collection[int | None]) -> list[int]:
        """Return the columns that are not reserved, and have a name or any content."""
        taken = set(reserved)
        return [
            column
            for column, name in enumerate(self.names)
            if column not in taken
            and (name or self.columns[column].is_plain or any(self.cells(column)))
        ]

    def title(self, column: int) -> str:
        """Return what messages call a column, which may have no name."""
        return self.names[column] or f"column {column + 1}"

    def place(self, row: int, column: int) -> str:
        """Return what messages call a cell."""
        name = repr(self.names[column]) if self.names[column] else column + 1
        return f"{self.row_names()[row]}, column {name}"

    def row_names(self) -> Sequence[str]:
        """Return what messages call the rows."""
        numbers, origin = self.row_numbers, " (counting from 0)" if self.is_frame else ""
        return LazyList(self.size, lambda row: f"row {numbers[row]}{origin}")

    def first_cells(self, column: int) -> list[str]:
        """Return enough of a column's first cells to tell what kind of column it is."""
        return [self.cell(row, column) for row in range(min(self.size, _FIRST_ROWS))]

    def cell(self, row: int, column: int) -> str:
        return self.columns[column].cell(row)

    def cells(self, column: int) -> list[str]:
        """Return a column's text unchecked, to look at it. `text` is for a column that is used."""
        return self.columns[column].cells

    def codes(self, column: int) -> NDArray[np.intp]:
        """Return a number from 0 for each cell, the same for equal cells."""
        return self.columns[column].codes()

    def text(self, column: int) -> list[str]:
        """Return a column's text, and refuse a spreadsheet's error or a nested value."""
        refuse_broken(cells := self.cells(column), lambda row: self.place(row, column))
        if NESTED in cells:
            place = self.place(cells.index(NESTED), column)
            raise InputError(f"{place} holds a list or a record; give each cell one value")
        return cells

    def filled(self, column: int) -> list[str]:
        """Return a column's text, and refuse an empty cell."""
        if "" in (cells := self.text(column)):
            raise InputError(f"{self.place(cells.index(''), column)} is empty; fill it in")
        return cells

    def categories(self, column: int) -> list[str]:
        """Return a column of labels or groups as `filled` does, and refuse near-equal names."""
        cells = self.filled(column)
        refuse_twins(cells, f"names in the column {self.title(column)!r}", as_given=self.as_given)
        return cells

    def holds_numbers(self, column: int) -> bool:
        """Tell whether at least half of the cells that are not missing are numbers."""
        if self.columns[column].is_plain:
            return True
        counts = Counter(self.cells(column))
        present = [cell for cell in counts if not holds_no_value(cell)]
        if not present:
            # A column of broken formulas must be refused, and not be passed over.
            return any(map(BROKEN.fullmatch, counts))
        # `lead` is the numbers less the other cells so far. The count stops once the cells that are
        # left cannot change its sign.
        lead, left = 0, sum(counts[cell] for cell in present)
        for cell in present:
            # A column of numbers such as 7.75- must be refused, and not be passed over as text.
            lead += counts[cell] if is_number(cell.removesuffix("-")) else -counts[cell]
            left -= counts[cell]
            if abs(lead) > left:
                break
        return lead >= 0

    def holds_ids(self, column: int) -> bool:
        """Tell ids by their title, or as a first column that counts the rows."""
        name, size = self.names[column], self.size
        if (
            column < self.index_width
            or _ID_NAME.fullmatch(comparable(name))
            or _CAMEL_ID.fullmatch(name)
        ):
            return True
        if _SERIAL_NAME.fullmatch(comparable(name)):
            return all(map(str.isdigit, self.cells(column))) and self.is_distinct(column)
        # A program's columns x, v1 or 0 are values, even if they happen to count.
        has_generated_title = self.is_frame and re.fullmatch(r".|.*\d", name)
        if column > 0 or size < _LEAST_COUNTED or has_generated_title:
            return False
        top = self.first_cells(column)
        return any(counts_from(n, top) and counts_from(n, self.cells(column)) for n in (0, 1))

    def measured(self, columns: Iterable[int]) -> list[int]:
        """Return those columns that hold numbers, other than ids and a survey tool's records."""
        return [
            column
            for column in columns
            if not (self.is_survey_export and is_about_the_response(self.names[column]))
            and self.holds_values(column)
        ]

    def refuse_unused(self, columns: Iterable[int]) -> None:
        """Raise a doubt if one of these columns, which the caller leaves out, may hold values.

        Only stored columns count. One passes if it is empty, if its title plainly means ids, or if
        its title suggests ids and its cells are distinct.
        """
        for column in (column for column in columns if self.columns[column].is_stored):
            name = comparable(title := self.names[column])
            is_titled = _ID_NAME.fullmatch(name) or _SERIAL_NAME.fullmatch(name)
            is_sure = _PLAINLY_ID.fullmatch(name) or _CAMEL_ID.fullmatch(title)
            are_ids = is_sure or (is_titled and self.is_distinct(column))
            if not are_ids and any(self.cells(column)):
                refuse_doubt(
                    f"the data frame's column {title!r} would be left out as ids, but may hold "
                    "values; drop it, or pass an array to use every column",
                    as_given=self.as_given,
                )

    def is_distinct(self, column: int) -> bool:
        return bool(self.codes(column).max() + 1 == self.size)

    def may_hold_names(self, column: int) -> bool:
        """Tell whether a column has text or whole numbers, by its first rows."""
        names = without_zero_decimals(self.first_cells(column))
        return not any(
            name == NESTED or (is_number(name) and not name.lstrip("-").isdigit()) for name in names
        )

    def may_be_a_key(self, column: int) -> bool:
        """Tell whether a column is titled as ids, or has text or whole numbers that all differ."""
        return self.holds_ids(column) or (self.may_hold_names(column) and self.is_distinct(column))

    def holds_values(self, column: int) -> bool:
        """Tell whether a column holds numbers that are no ids."""
        return not self.holds_ids(column) and self.holds_numbers(column)

    def numbers(self, columns: Sequence[int]) -> list[list[str]]:
        """Return each column's numbers exactly, spelled for `float` or `Fraction`."""
        return list(map(self._literals, columns, self._decimal_marks(columns)))

    def floats(
        self, columns: Sequence[int], *, as_printed: bool = False, are_answers: bool = True
    ) -> Floats:
        """Return the numbers, row by row, and refuse any that look like a code for no answer.

        `as_printed` reads a float32 as the decimal that it shows. `are_answers=False` skips the
        check for codes, for numbers such as the prices that a survey asks about, where 999 is real.
        """
        values = np.empty((len(columns), self.size))
        for own, column, mark in zip(values, columns, self._decimal_marks(columns), strict=True):
            ready = self.columns[column].floats(mark, as_printed=as_printed)
            own[:] = list(map(float, self._literals(column, mark))) if ready is None else ready
        as_given = self.as_given or not are_answers
        refuse_codes(values, lambda row, at: self.place(row, columns[at]), as_given=as_given)
        return values.T

    def floats_with_gaps(self, columns: Sequence[int]) -> Floats:
        """Return the numbers as `floats` does, with NaN for each cell that is empty or missing."""
        # Read a copy of the table with 0 in its gaps, and then put NaN there.
        closed, gaps = list(self.columns), np.zeros((self.size, len(columns)), dtype=bool)
        for place, column in enumerate(columns):
            if not closed[column].is_plain:
                closed[column], gaps[:, place] = closed[column].without_gaps()
        values = replace(self, columns=closed).floats(columns)
        values[gaps] = np.nan
        return values

    def currencies(self, columns: Sequence[int]) -> list[str]:
        """Return the currency signs and codes that occur in these columns."""
        written = " ".join(" ".join(self.columns[column].witnesses()) for column in columns)
        return sorted(set(re.findall(CURRENCY, written)))

    def long_numbers(self, column: int, length: int) -> dict[str, str]:
        """Return the cells of more than that length, each with its number as `numbers` gives it."""
        if not (cells := self.columns[column].longer_than(length)):
            return {}
        (mark,) = self._decimal_marks([column])
        return {cell: literal(cell, mark) or "" for cell in cells}

    def _literals(self, column: int, mark: str) -> list[str]:
        cells = self.cells(column)
        spellings = {cell: literal(cell, mark) or "" for cell in set(cells)}
        # A number beyond the limits, such as 1e-9999, can get this far since Arrow reads it as 0.
        for cell in (cell for cell, spelling in spellings.items() if not spelling):
            check_digits(cell, self.place(cells.index(cell), column))
        return [spellings[cell] for cell in cells]

    def _decimal_marks(self, columns: Sequence[int]) -> list[str]:
        """Return each column's mark. Columns that fit only one settle those that fit both."""
        fitting = [self._fitting_marks(column) for column in columns]
        self._settled |= {marks[0] for marks in fitting if len(marks) == 1}
        return list(map(self._choose_mark, columns, fitting))

    def _fitting_marks(self, column: int) -> list[str]:
        """Return the decimal marks under which every cell is a number, or refuse the column."""
        own = self.columns[column]
        cells = list(own.witnesses())
        # By mark, the index of the first witness that is no number under it.
        reach = {
            mark: next((i for i, cell in enumerate(cells) if not literal(cell, mark)), len(cells))
            for mark in (MARKS if own.is_stored or not self.decimal else [self.decimal])
        }
        if (furthest := max(reach.values())) == len(cells):
            return [mark for mark in reach if reach[mark] == furthest]
        cell = cells[furthest]
        place = self.place(own.cells.index(cell), column)
        refuse_broken([cell], lambda _: place)
        check_digits(cell, place)
        if not cell:
            fault = f"is {'missing (NaN or null)' if self.is_frame else 'empty'}; fill it in"
        elif is_number(cell):
            fault = f"holds {cell!r}, with the other decimal mark; correct it"
        else:
            fault = f"holds {cell!r}, which is not a finite number; correct it"
        if self.needs_every_column:
            raise InputError(f"{place} {fault}, or remove the row")
        other = "drop the column" if self.is_frame else "choose others with --columns"
        raise InputError(f"{place} {fault}, remove the row, or {other}")

    def _choose_mark(self, column: int, marks: list[str]) -> str:
        """Settle a column such as 1,299 by the marks of the other columns, or refuse it."""
        own = self.columns[column]
        if len(marks) == 1 or own.is_stored:
            return marks[0]
        cell = next((c for c in own.witnesses() if literal(c, ".") != literal(c, ",")), None)
        if cell is None:
            return marks[0]
        evidence = self._settled or ({"."} if self.prefers_point and "." in cell else set())
        if len(evidence) == 1:
            return min(evidence)
        choices = " or ".join(
            f"--decimal {MARK_NAMES[mark]} for {float(literal(cell, mark) or 0):.12g}"
            for mark in marks
        )
        raise InputError(
            f"{self.place(own.cells.index(cell), column)} holds {cell!r}, which can be read two "
            f"ways; {'convert the column to numbers' if self.is_frame else f'pass {choices}'}"
        )


def places_named(titles: Sequence[str], name: str) -> list[int]:
    """Return the columns with exactly this title, or else with a `comparable` one."""
    exact = [i for i, title in enumerate(titles) if title == name.strip()]
    return exact or [i for i, title in enumerate(titles) if comparable(title) == comparable(name)]


def rows_by_name(names: Sequence[_Name]) -> dict[_Name, list[int]]:
    rows: dict[_Name, list[int]] = {}
    for row, name in enumerate(names):
        rows.setdefault(name, []).append(row)
    return rows

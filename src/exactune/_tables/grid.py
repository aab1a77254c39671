"""The cells of a text file or a worksheet."""

import csv
import io
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import clevercsv
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from exactune._errors import InputError, listing
from exactune._tables.numerals import is_number
from exactune._text import read_text

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_DELIMITERS = [",", ";", "\t", "|"]
_DIALECT_SAMPLE = 50_000
_HEADER_DEPTH = 50


class Row(NamedTuple):
    # As an editor or a spreadsheet shows it.
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Grid:
    """Every row, empty ones too, without differences of spacing that do not show."""

    rows: list[Row]
    # In a worksheet's numbers and between commas, a point is a decimal point.
    prefers_point: bool
    delimiter: str | None = None


def comparable(name: str) -> str:
    """A header without the differences that people overlook."""
    return _tidy(name.replace("_", " ")).casefold()


def read_grid(
    path: Path,
    *,
    sheet: str | None,
    expected: str | None = None,
    spaces: bool = False,
    decimal: str | None = None,
) -> Grid:
    """If no sheet is named, it is the only one that is in use or that has the `expected` header.

    `spaces` says whether they may separate the cells of a text file.
    """
    try:
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            grid = _read_sheet(path, sheet, expected)
        else:
            text = read_text(path)
            grid = _split(text, _delimiter(text, spaces, decimal))
    except (OSError, CalamineError, csv.Error, clevercsv.Error) as error:
        raise InputError(f"cannot be read: {error}") from None
    if not any(row.filled for row in grid.rows):
        raise InputError("the file is empty")
    return grid


def _split(text: str, delimiter: str) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    for cells in reader:
        start = rows[-1].number + 1 if rows else 1
        # A cell may hold a line break, but one that holds whole rows comes from a stray quote.
        if reader.line_num > start and any(_holds_rows(cell, delimiter) for cell in cells):
            raise InputError(f"row {start} opens a quote that does not close there; remove it")
        rows.append(Row(reader.line_num, list(map(_tidy, cells))))
    return Grid(rows, prefers_point=delimiter in ", ", delimiter=delimiter)


def _delimiter(text: str, spaces: bool, decimal: str | None) -> str:
    # Only in quotes can a decimal comma stand between commas.
    choices = _DELIMITERS[1:] if decimal == "," and '"' not in text else _DELIMITERS
    *_, last_line = text[-_DIALECT_SAMPLE:].rstrip().splitlines() or [""]
    if spaces and len(words := list(filter(None, last_line.split(" ")))) > 1:
        are_numbers = all(is_number(word) and not word.endswith(",") for word in words)
        if are_numbers or set(choices).isdisjoint(last_line):
            return " "
    dialect = clevercsv.Detector().detect(text[:_DIALECT_SAMPLE], delimiters=choices)
    return (dialect and dialect.delimiter) or choices[0]


def _holds_rows(cell: str, delimiter: str) -> bool:
    """Whether a later line of the cell has a number between separators."""
    later = cell.splitlines()[1:]
    parts = (line.split(delimiter) for line in later if delimiter in line)
    return any(is_number(part) for line in parts for part in line)


def _read_sheet(path: Path, sheet: str | None, expected: str | None) -> Grid:
    with CalamineWorkbook.from_path(path) as workbook:
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {sheet!r}, only {listing(names)}")
        sheets = {
            name: _sheet_rows(workbook.get_sheet_by_name(name))
            for name in ([sheet] if sheet else names)
        }
    used = [name for name, rows in sheets.items() if any(row.filled for row in rows)]
    used = [name for name in used if rows_naming(expected, sheets[name])] or used
    if len(used) > 1:
        raise InputError(f"the workbook has the sheets {listing(used)}; choose one with --sheet")
    return Grid(sheets[used[0]] if used else [], prefers_point=True)


def _sheet_rows(sheet: CalamineSheet) -> list[Row]:
    cells = [list(map(_as_text, values)) for values in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged downward speaks for all of its rows.
    for (top, column), (bottom, last_column) in sheet.merged_cell_ranges or []:
        for row in cells[top + 1 : bottom + 1]:
            if column == last_column and column < len(row):
                row[column] = cells[top][column]
    return [Row(number, row) for number, row in enumerate(cells, start=1)]


def rows_naming(header: str | None, rows: list[Row]) -> list[Row]:
    """The rows near the top in which a cell is that header."""
    if header is None:
        return []
    return [row for row in rows[:_HEADER_DEPTH] if comparable(header) in map(comparable, row.cells)]


def _as_text(value: object) -> str:
    # A spreadsheet shows 15 digits, and what a formula leaves beyond them is rounding noise.
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return _tidy(str(value))


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())

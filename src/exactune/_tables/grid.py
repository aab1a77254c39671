"""The cells of a text file or a worksheet."""

import csv
import io
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import clevercsv
from python_calamine import CalamineError, CalamineWorkbook

from exactune._errors import InputError, listing
from exactune._text import read_text

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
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


def comparable(name: str) -> str:
    """A header without the differences that people overlook."""
    return _tidy(name.replace("_", " ")).casefold()


def read_grid(
    path: Path, *, sheet: str | None, expected: str | None = None, delimiters: str = ",;\t|"
) -> Grid:
    """If no sheet is named, it is the only one that is in use or that has the `expected` header."""
    try:
        is_workbook = path.suffix.lower() in _WORKBOOK_SUFFIXES
        grid = _read_sheet(path, sheet, expected) if is_workbook else _read_text(path, delimiters)
    except (OSError, CalamineError, csv.Error, clevercsv.Error) as error:
        raise InputError(f"cannot be read: {error}") from None
    if not any(row.filled for row in grid.rows):
        raise InputError("the file is empty")
    return grid


def _read_text(path: Path, delimiters: str) -> Grid:
    text = read_text(path)
    dialect = clevercsv.Detector().detect(text[:_DIALECT_SAMPLE], delimiters=list(delimiters))
    delimiter = (dialect and dialect.delimiter) or delimiters[0]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(reader.line_num, list(map(_tidy, cells))) for cells in reader]
    return Grid(rows, prefers_point=delimiter in ", ")


def _read_sheet(path: Path, sheet: str | None, expected: str | None) -> Grid:
    with CalamineWorkbook.from_path(path) as workbook:
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {sheet!r}, only {listing(names)}")
        sheets = {
            name: [
                Row(number, list(map(_as_text, values)))
                for number, values in enumerate(
                    workbook.get_sheet_by_name(name).to_python(skip_empty_area=False), start=1
                )
            ]
            for name in ([sheet] if sheet else names)
        }
    used = [name for name, rows in sheets.items() if any(row.filled for row in rows)]
    used = [name for name in used if rows_naming(expected, sheets[name])] or used
    if len(used) > 1:
        raise InputError(f"the workbook has the sheets {listing(used)}; choose one with --sheet")
    return Grid(sheets[used[0]] if used else [], prefers_point=True)


def rows_naming(header: str | None, rows: list[Row]) -> list[Row]:
    """The rows near the top in which a cell is that header."""
    if header is None:
        return []
    return [row for row in rows[:_HEADER_DEPTH] if comparable(header) in map(comparable, row.cells)]


def _as_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else _tidy(str(value))


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())

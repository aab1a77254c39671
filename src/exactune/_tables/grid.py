"""The cells of a text file or a worksheet."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import clevercsv
from python_calamine import CalamineError, CalamineWorkbook

from exactune._errors import InputError, listing

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_DIALECT_SAMPLE = 50_000


class Row(NamedTuple):
    # As an editor or a spreadsheet shows it.
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Grid:
    """Every row, empty ones too, with the spaces around each cell removed."""

    rows: list[Row]
    # In a worksheet's numbers and between commas, a point is a decimal point.
    prefers_point: bool


def read_grid(path: Path, *, sheet: str | None = None, delimiters: str = ",;\t|") -> Grid:
    try:
        is_workbook = path.suffix.lower() in _WORKBOOK_SUFFIXES
        grid = _read_sheet(path, sheet) if is_workbook else _read_text(path, delimiters)
    except (OSError, CalamineError, csv.Error) as error:
        raise InputError(f"cannot be read: {error}") from None
    if not any(row.filled for row in grid.rows):
        raise InputError("the file is empty")
    return grid


def _read_text(path: Path, delimiters: str) -> Grid:
    decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise InputError("this is not text in a known encoding; save it as UTF-8 CSV or as xlsx")
    text = str(decoded)
    dialect = clevercsv.Detector().detect(text[:_DIALECT_SAMPLE], delimiters=list(delimiters))
    delimiter = (dialect and dialect.delimiter) or delimiters[0]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return Grid(rows, prefers_point=delimiter in ", ")


def _read_sheet(path: Path, sheet: str | None) -> Grid:
    with CalamineWorkbook.from_path(path) as workbook:
        names = workbook.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {sheet!r}, only {listing(names)}")
        sheets = {name: workbook.get_sheet_by_name(name) for name in ([sheet] if sheet else names)}
        used = [name for name, each in sheets.items() if each.height]
        if len(used) > 1:
            raise InputError(
                f"the workbook has the sheets {listing(used)}; choose one with --sheet"
            )
        values = sheets[used[0]].to_python(skip_empty_area=False) if used else []
    rows = [Row(number, list(map(_as_text, row))) for number, row in enumerate(values, start=1)]
    return Grid(rows, prefers_point=True)


def _as_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()

"""The cells of a workbook's sheet."""

import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from exactune._errors import InputError, listing
from exactune._text import check_size
from exactune.tables._broken_cells import Broken, broken_cells
from exactune.tables._columns import StoredNumber
from exactune.tables._grid import Grid, Row, rows_naming, tidy
from exactune.tables._numerals import is_number

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_MOST_ROWS, _MOST_COLUMNS = 2**20, 2**14
# zipfile raises RuntimeError for a part that is encrypted, or packed in a way that it lacks.
_ZIP_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    KeyError,
    ValueError,
    ParseError,
)


def read_sheet(path: Path, sheet: str | None, expected: str | None) -> Grid:
    """Read the sheet of this name, or else the only visible one that can be meant.

    A sheet with the `expected` header is preferred, then one with numbers, then one with any
    content.
    """
    sheets = _read_sheets(path, sheet)
    used = [name for name, rows in sheets.items() if any(row.filled for row in rows)]
    used = (
        [name for name in used if rows_naming(expected, sheets[name])]
        or [name for name in used if any(is_number(c) for row in sheets[name] for c in row.cells)]
        or used
    )
    if len(used) > 1:
        raise InputError(f"the workbook has the sheets {listing(used)}; choose one with --sheet")
    return Grid(sheets[used[0]] if used else [])


def _read_sheets(path: Path, sheet: str | None) -> dict[str, list[Row]]:
    try:
        _check_unpacked_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            names = workbook.sheet_names
            if sheet is not None and sheet not in names:
                raise InputError(f"there is no sheet {sheet!r}, only {listing(names)}")
            shown = [
                s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            ]
            return {
                name: _rows(workbook.get_sheet_by_name(name), broken_cells(path, name))
                for name in ([sheet] if sheet else shown)
            }
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read: {error}") from None
    except (CalamineError, *_ZIP_DAMAGE) as error:
        raise InputError(
            f"cannot be read as a workbook ({error}); save it again or, if it is text, end its "
            "name in .csv"
        ) from None


def _check_unpacked_size(path: Path) -> None:
    check_size(path.stat().st_size)
    if not path.is_file():
        raise InputError("cannot be read: a workbook must be a file, not a folder, pipe or device")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(part.file_size for part in archive.infolist()))
            # A part that is longer than the archive says fails its checksum.
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")


def _rows(sheet: CalamineSheet, broken: Broken) -> list[Row]:
    # One stray cell can bring a million empty rows.
    cells = [
        [""] * len(values) if values.count("") == len(values) else list(map(_as_text, values))
        for values in sheet.to_python(skip_empty_area=False)
    ]
    for number, column, text in broken:
        if not (0 <= number < _MOST_ROWS and 0 <= column < _MOST_COLUMNS):
            raise ValueError("a cell lies outside the sheet")
        cells += [[] for _ in range(number + 1 - len(cells))]
        cells[number] += [""] * (column + 1 - len(cells[number]))
        cells[number][column] = text
    # A cell that is merged downward speaks for all of its rows.
    for (top, column), (bottom, last_column) in sheet.merged_cell_ranges or []:
        for row in cells[top + 1 : bottom + 1]:
            if column == last_column and column < min(len(row), len(cells[top])):
                row[column] = cells[top][column]
    return [Row(number, row) for number, row in enumerate(cells, start=1)]


def _as_text(value: object) -> str:
    # A spreadsheet shows 15 digits, and what a formula leaves beyond them is rounding noise.
    if isinstance(value, float):
        return StoredNumber(int(value) if value.is_integer() else f"{value:.15g}")
    return tidy(str(value))

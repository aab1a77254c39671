"""The cells of a workbook's sheet."""

import zipfile
import zlib
from contextlib import nullcontext
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from exactune._errors import InputError, listing, located
from exactune._io._columns import StoredNumber
from exactune._io._grid import Grid, Row, check_extent, rows_naming, tidy
from exactune._io._markup import Markup, check_binary_extents, ods_markup, xlsx_markup
from exactune._io._numerals import BROKEN
from exactune._text import check_size

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# zipfile raises RuntimeError for a part that is encrypted, or packed in a way that it lacks.
_ZIP_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    LookupError,
    ParseError,
)


def read_sheet(path: Path, sheet: str | None, expected: str | None) -> Grid:
    """Read the sheet of this name, or else the only visible one that can be meant.

    A sheet with the `expected` header is preferred, then one with numbers, then one with any
    content.
    """
    try:
        sheets = _read_sheets(path, sheet)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read: {error}") from None
    except (CalamineError, *_ZIP_DAMAGE) as error:
        raise InputError(
            f"cannot be read as a workbook ({error}); save it again or, if it is text, end its "
            "name in .csv"
        ) from None
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"a date or time is out of range, or the workbook is damaged ({error}); format such "
            "cells as numbers, and save it again"
        ) from None
    used = [name for name, rows in sheets.items() if any(row.filled for row in rows)]
    used = (
        [name for name in used if rows_naming(expected, sheets[name])]
        or [name for name in used if any(row.has_numbers for row in sheets[name])]
        or used
    )
    if len(used) > 1:
        raise InputError(f"the workbook has the sheets {listing(used)}; choose one with --sheet")
    return Grid(sheets[used[0]] if used else [])


def _read_sheets(path: Path, sheet: str | None) -> dict[str, list[Row]]:
    check_size(path.stat().st_size)
    if not path.is_file():
        raise InputError("cannot be read: a workbook must be a file, not a folder, pipe or device")
    # An xls file is no archive, though one may be embedded in it.
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    with zipfile.ZipFile(path) if is_archive else nullcontext() as archive:
        parts = _checked_parts(archive) if archive else []
        check_binary_extents(path, archive)
        ods = ods_markup(archive) if archive and "content.xml" in parts else {}
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {}
            for name in _sheets_to_read(workbook, sheet):
                with located(f"sheet {name!r}"):
                    markup = ods.get(name, Markup({}, []))
                    if archive and "xl/workbook.xml" in parts:
                        markup = xlsx_markup(archive, name)
                    cells = workbook.get_sheet_by_name(name, load_merged_cells=not ods)
                    markup.merged.extend([] if ods else cells.merged_cell_ranges)
                    sheets[name] = _rows(cells, markup)
            return sheets


def _checked_parts(archive: zipfile.ZipFile) -> list[str]:
    check_size(sum(part.file_size for part in archive.infolist()))
    # A part that is longer than the archive says fails its checksum.
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(f"{damaged} is damaged")
    return archive.namelist()


def _sheets_to_read(workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    if sheet is None:
        return [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if sheet not in workbook.sheet_names:
        raise InputError(f"there is no sheet {sheet!r}, only {listing(workbook.sheet_names)}")
    return [sheet]


def _rows(sheet: CalamineSheet, markup: Markup) -> list[Row]:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    cells = [list(map(_as_text, values)) for values in rows]
    filled = sum(map(len, cells)) + len(markup.broken)
    for (number, column), text in markup.broken.items():
        check_extent(number + 1, column + 1, filled)
        cells += [[] for _ in range(number + 1 - len(cells))]
        cells[number] += [""] * (column + 1 - len(cells[number]))
        cells[number][column] = _as_error(text)
    # A cell that is merged downward speaks for all of its rows.
    for (top, column), (bottom, last_column) in markup.merged:
        for row in cells[top + 1 : bottom + 1]:
            if column == last_column and column < min(len(row), len(cells[top])):
                row[column] = cells[top][column]
    return [Row(number, row) for number, row in enumerate(cells, start=1)]


def _as_text(value: object) -> str:
    # A spreadsheet shows 15 digits, and what a formula leaves beyond them is rounding noise.
    if isinstance(value, float):
        return StoredNumber(int(value) if value.is_integer() else f"{value:.15g}")
    return _as_error(value.value) if isinstance(value, CellError) else tidy(str(value))


def _as_error(text: str) -> str:
    return text if BROKEN.fullmatch(text) else "#ERROR"

"""The cells of a workbook's sheet, through calamine.

calamine allocates a sheet's whole rectangle at once, and reports no formula that lacks a value.
So each format's own markup is read first, for the extent and for those formulas.

The *extent* is the rectangle that a sheet's filled cells span. One stray cell far away can make it
too large for memory. xlsx and ods files are zip archives of XML *parts*, xlsb is such an archive of
binary records, and xls is binary records with no archive.
"""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, TypeAlias
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from exactune._errors import InputError, listing, located
from exactune._io._cells import BROKEN, NO_STORED_VALUE, tidy
from exactune._io._columns import StoredNumber
from exactune._io._layout import RawRow, RawTable, check_extent, rows_naming
from exactune._text import check_size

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

# A row and a column, from 0.
_Place: TypeAlias = tuple[int, int]

# In xlsx, the opening tag of a formula, <f>, with or without a namespace prefix.
_FORMULA = re.compile(rb"[<:]f[ >/]")
# In xlsx, the reference of a cell that has content, as in <c r="B7"><v>. The groups are B and 7.
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>\s*<[^/]""")
# The XML namespace of an ods file's tables.
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# The record that opens a worksheet in an xls file.
_XLS_SHEET = re.compile(rb"(?=\x09\x08[\x08\x10]\0\0[\x05\x06]\x10\0)")
# Kinds of xls record: the end of a sheet, a run of numbers, and those that fill one cell.
_XLS_END, _XLS_NUMBERS, _XLS_CELLS = 0x0A, 0xBD, {0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}
_XLS_COLUMNS = 256
# Kinds of xlsb record: the start of a row, and those that fill one cell.
_XLSB_ROW, _XLSB_CELLS = 0, range(2, 12)


class _Markup(NamedTuple):
    """The facts about one sheet that calamine does not report."""

    # The cells that calamine reads as empty or 0, with what to call them.
    broken: dict[_Place, str]
    # The first and last cell of each merged range.
    merged: list[tuple[_Place, _Place]]


def read_sheet(path: Path, sheet: str | None, expected: str | None) -> RawTable:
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
    return RawTable(sheets[used[0]] if used else [])


def _read_sheets(path: Path, sheet: str | None) -> dict[str, list[RawRow]]:
    """Return the rows of the named sheet, or of all visible ones, by name."""
    check_size(path.stat().st_size)
    if not path.is_file():
        raise InputError("cannot be read: a workbook must be a file, not a folder, pipe or device")
    # An xls file is no archive, though one may be embedded in it.
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    with zipfile.ZipFile(path) if is_archive else nullcontext() as archive:
        parts = archive.namelist() if archive else []
        if archive:
            check_size(sum(part.file_size for part in archive.infolist()))
            # A part that is longer than the archive says fails its checksum.
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
        _check_binary_extents(path, archive)
        ods = _ods_markup(archive) if archive and "content.xml" in parts else {}
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {}
            for name in _sheets_to_read(workbook, sheet):
                with located(f"sheet {name!r}"):
                    markup = ods.get(name, _Markup({}, []))
                    if archive and "xl/workbook.xml" in parts:
                        markup = _xlsx_markup(archive, name)
                    cells = workbook.get_sheet_by_name(name, load_merged_cells=not ods)
                    markup.merged.extend([] if ods else cells.merged_cell_ranges)
                    sheets[name] = _rows(cells, markup)
            return sheets


def _sheets_to_read(workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    if sheet is None:
        return [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if sheet not in workbook.sheet_names:
        raise InputError(f"there is no sheet {sheet!r}, only {listing(workbook.sheet_names)}")
    return [sheet]


def _rows(sheet: CalamineSheet, markup: _Markup) -> list[RawRow]:
    """Return a sheet's rows as text, with its broken cells marked and its merged cells filled."""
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
    return [RawRow(number, row) for number, row in enumerate(cells, start=1)]


def _as_text(value: object) -> str:
    # A spreadsheet shows 15 digits, and what a formula leaves beyond them is rounding noise.
    if isinstance(value, float):
        return StoredNumber(int(value) if value.is_integer() else f"{value:.15g}")
    return _as_error(value.value) if isinstance(value, CellError) else tidy(str(value))


def _as_error(text: str) -> str:
    return text if BROKEN.fullmatch(text) else "#ERROR"


def _xlsx_markup(archive: zipfile.ZipFile, sheet: str) -> _Markup:
    """Check an xlsx sheet's extent, and find its formulas that have no stored value."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    # The workbook gives the sheet's name an id, and the links give that id the path of a part.
    entries = [each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet]
    ids = [value for each in entries for key, value in each.items() if key.endswith("}id")]
    parts = [link.attrib["Target"] for link in links if link.get("Id") in ids]
    content = b"".join(archive.read(p[1:] if p[:1] == "/" else f"xl/{p}") for p in parts[:1])
    if filled := _FILLED_CELL.findall(content):
        width = max(_column_number(each.decode()) for each in {each for each, _ in filled}) + 1
        check_extent(max(int(row) for _, row in filled), width, len(filled))
    values = dict(_formula_values(content)) if _FORMULA.search(content) else {}
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to work them out.
    asks = book.find(".//{*}calcPr[@fullCalcOnLoad='1']") is not None
    # The stored values that mean "not worked out". 0 is one only if no formula has another value.
    stand_ins = {None, "0"} if asks and set(values.values()) <= {None, "0"} else {None}
    return _Markup({at: NO_STORED_VALUE for at, value in values.items() if value in stand_ins}, [])


def _formula_values(content: bytes) -> Iterator[tuple[_Place, str | None]]:
    """Yield the place of each formula in an xlsx sheet, and its stored value or None."""
    row = -1
    for _, line in ElementTree.iterparse(io.BytesIO(content)):
        if line.tag.rpartition("}")[2] != "row":
            continue
        # The attribute r counts from 1. A row or a cell without it follows the one before.
        row, column = int(line.get("r", row + 2)) - 1, -1
        for cell in line:
            column = _column_number(cell.get("r", "")) if cell.get("r") else column + 1
            if cell.find("{*}f") is not None:
                is_text = cell.get("t") in ("str", "inlineStr")
                yield (row, column), cell.findtext("{*}v") or ("" if is_text else None)
        line.clear()


def _column_number(reference: str) -> int:
    """Return the column of a reference, from 0: A1 gives 0, and AA7 gives 26."""
    letters = reversed(reference.rstrip("0123456789").upper())
    return sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(letters)) - 1


def _ods_markup(archive: zipfile.ZipFile) -> dict[str, _Markup]:
    """Return the markup of all sheets by name, since calamine loads them all at once."""
    sheets = {}
    for table in ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table"):
        name = table.get(f"{_TABLE}name", "")
        with located(f"sheet {name!r}"):
            sheets[name] = _ods_sheet(table)
    return sheets


def _ods_sheet(table: ElementTree.Element) -> _Markup:
    """Check an ods sheet's extent, and find its broken formulas and merged cells."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    markup, row, height, width, filled = _Markup({}, []), 0, 0, 0, 0
    for line in table.iter(f"{_TABLE}table-row"):
        column, next_row = 0, row + count(line, "rows-repeated")
        for cell in line:
            place, column = (row, column), column + count(cell, "columns-repeated")
            kinds = [value for key, value in cell.items() if key.endswith("}value-type")]
            if (formula := cell.get(f"{_TABLE}formula")) or kinds:
                height, width, filled = next_row, max(width, column), filled + 1
            if formula and ("error" in kinds or not (kinds or len(cell))):
                markup.broken[place] = "".join(cell.itertext()).strip() or NO_STORED_VALUE
            if (rows := count(cell, "rows-spanned")) > 1:
                last = row + rows - 1, place[1] + count(cell, "columns-spanned") - 1
                markup.merged.append((place, last))
        row = next_row
    check_extent(height, width, filled)
    return markup


def _check_binary_extents(path: Path, archive: zipfile.ZipFile | None) -> None:
    """Check the extent of each sheet of an xlsb file or, with no archive, of an xls file."""
    if archive:
        parts = filter(re.compile(r"xl/worksheets/[^/]+\.bin").fullmatch, archive.namelist())
        sheets = map(_xlsb_places, map(archive.read, parts))
    else:
        sheets = map(_xls_places, _XLS_SHEET.split(path.read_bytes())[1:])
    for places in sheets:
        height = width = filled = 0
        for row, column in places:
            height, width, filled = max(height, row + 1), max(width, column + 1), filled + 1
        check_extent(height, width, filled)


def _xls_places(sheet: bytes) -> Iterator[_Place]:
    """Yield the filled cells of an xls sheet.

    A record starts with its kind and size, of 2 bytes each. A cell's record goes on with its row
    and column.
    """
    start = 0
    while start + 8 <= len(sheet):
        kind, size, row, column = struct.unpack_from("<4H", sheet, start)
        if kind == _XLS_END:
            return
        # A run of numbers has 6 bytes for each, and 6 for the run.
        count = size // 6 - 1 if kind == _XLS_NUMBERS else int(kind in _XLS_CELLS)
        yield from ((row, own) for own in range(column, min(column + count, _XLS_COLUMNS)))
        start += 4 + size


def _xlsb_places(sheet: bytes) -> Iterator[_Place]:
    """Yield the filled cells. A row's record opens with its number, a cell's with its column."""
    stream, row = io.BytesIO(sheet), 0

    def varint(most_bytes: int) -> int:
        """Read a number with 7 bits per byte, lowest first. A high bit means that more follow."""
        byte = int.from_bytes(stream.read(1))
        return byte % 128 + (varint(most_bytes - 1) * 128 if byte > 127 and most_bytes > 1 else 0)

    while stream.tell() < len(sheet):
        kind, size = varint(2), varint(4)
        number = int.from_bytes(stream.read(size)[:4], "little")
        if kind == _XLSB_ROW:
            row = number
        elif kind in _XLSB_CELLS:
            yield row, number

"""The cells of a workbook that calamine reads as empty: errors, and formulas with no value."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree

from exactune.tables._numerals import NO_STORED_VALUE

# A cell's row and column, from 0, and what to call it.
Broken: TypeAlias = Iterator[tuple[int, int, str]]

_SUSPECT = re.compile(rb"t=.e[\"']|[<:]f[ >/]")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def broken_cells(path: Path, sheet: str) -> Broken:
    if not zipfile.is_zipfile(path) or path.read_bytes()[:2] != b"PK":
        yield from _in_xls(path, sheet)
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            yield from _in_xlsx(archive, sheet)
        elif "content.xml" in archive.namelist():
            yield from _in_ods(archive.read("content.xml"), sheet)


def _in_xls(path: Path, sheet: str) -> Broken:
    import xlrd

    try:
        cells = xlrd.open_workbook(path, logfile=io.StringIO()).sheet_by_name(sheet)
    # xlrd raises errors of many kinds on a damaged file.
    except Exception as error:
        raise zipfile.BadZipFile(error) from None
    for row in range(cells.nrows):
        for column, cell in enumerate(cells.row(row)):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                yield row, column, xlrd.error_text_from_code.get(cell.value, "#ERROR")


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Broken:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entries = [each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet]
    ids = [value for each in entries for key, value in each.items() if key.endswith("}id")]
    parts = [link.attrib["Target"] for link in links if link.get("Id") in ids]
    content = b"".join(archive.read(p[1:] if p[:1] == "/" else f"xl/{p}") for p in parts[:1])
    if not _SUSPECT.search(content):
        return
    zeros, row, has_results = [], -1, False
    for _, line in ElementTree.iterparse(io.BytesIO(content)):
        if line.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(line.get("r", row + 2)) - 1, -1
        for cell in line:
            column = _column_number(cell.get("r", "")) if cell.get("r") else column + 1
            value, is_formula = cell.findtext("{*}v"), cell.find("{*}f") is not None
            if cell.get("t") == "e":
                yield row, column, value or "#ERROR"
            elif is_formula and not value and cell.get("t") not in ("str", "inlineStr"):
                yield row, column, NO_STORED_VALUE
            elif is_formula and value == "0":
                zeros.append((row, column, NO_STORED_VALUE))
            else:
                has_results |= is_formula
        line.clear()
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to work them out.
    if not has_results and book.find(".//{*}calcPr[@fullCalcOnLoad='1']") is not None:
        yield from zeros


def _column_number(reference: str) -> int:
    letters = reversed(reference.rstrip("0123456789").upper())
    return sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(letters)) - 1


def _in_ods(content: bytes, sheet: str) -> Broken:
    if b"formula=" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    own = [table for table in tables if table.get(f"{_TABLE}name") == sheet]
    row = 0
    for line in (line for table in own for line in table.iter(f"{_TABLE}table-row")):
        column = 0
        for cell in line:
            kinds = [value for key, value in cell.items() if key.endswith("}value-type")]
            if cell.get(f"{_TABLE}formula") and ("error" in kinds or not (kinds or len(cell))):
                yield row, column, "".join(cell.itertext()).strip() or NO_STORED_VALUE
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row += int(line.get(f"{_TABLE}number-rows-repeated", 1))

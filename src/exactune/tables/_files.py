"""A file as a grid, or as a table."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from exactune._errors import InputError
from exactune._text import read_text
from exactune.tables._delimited import split_text
from exactune.tables._grid import Grid, Row
from exactune.tables._header import column_names, numbered_columns
from exactune.tables._notes import without_notes
from exactune.tables._numerals import is_number
from exactune.tables._table import Table
from exactune.tables._workbook import WORKBOOK_SUFFIXES, read_sheet

# Says whether the first row is a header for the others.
HeaderTest: TypeAlias = Callable[[Row, list[Row]], bool]


def read_grid(
    path: Path,
    *,
    sheet: str | None = None,
    expected: str | None = None,
    spaces: bool = False,
    decimal: str | None = None,
) -> Grid:
    """`expected` is a column's name, and `spaces` says whether they may separate cells."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        grid = read_sheet(path, sheet, expected)
    else:
        grid = split_text(read_text(path), spaces=spaces, decimal=decimal)
    if not any(row.filled for row in grid.rows):
        raise InputError("the file is empty")
    return grid


def as_table(
    grid: Grid, *, decimal: str | None, expected: str | None, has_header: HeaderTest | None = None
) -> Table:
    """Without `has_header`, there must be one. Columns with no header go by their numbers."""
    first, *rest = rows = without_notes(grid, expected)
    if has_header is None or (has_header(first, rest) if rest else _is_text(first)):
        names = column_names(first, rest, grid.delimiter)
        return Table(names, rest, first, decimal=decimal, prefers_point=grid.prefers_point)
    names = numbered_columns(rows)
    return Table(names, rows, None, decimal=decimal, prefers_point=grid.prefers_point)


def header_name(column: str | None) -> str | None:
    """A column that goes by a number may have no header above it."""
    return None if column is None or column.isdigit() else column


def _is_text(row: Row) -> bool:
    return not any(map(is_number, row.cells))

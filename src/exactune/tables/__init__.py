"""Tables as people and spreadsheets save them, for every family's readers."""

from exactune.tables._arrays import is_array_file, read_array
from exactune.tables._files import as_table, header_name, read_grid
from exactune.tables._grid import Grid, Row, comparable
from exactune.tables._header import counts_from, is_header
from exactune.tables._notes import without_notes
from exactune.tables._numerals import (
    CURRENCY,
    MARK_NAMES,
    MISSING,
    check_digits,
    is_number,
    literal,
)
from exactune.tables._table import SUMMARY, Table, rows_by_name, warn_of_twins
from exactune.tables._workbook import WORKBOOK_SUFFIXES

__all__ = [
    "CURRENCY",
    "MARK_NAMES",
    "MISSING",
    "SUMMARY",
    "WORKBOOK_SUFFIXES",
    "Grid",
    "Row",
    "Table",
    "as_table",
    "check_digits",
    "comparable",
    "counts_from",
    "header_name",
    "is_array_file",
    "is_header",
    "is_number",
    "literal",
    "read_array",
    "read_grid",
    "rows_by_name",
    "warn_of_twins",
    "without_notes",
]

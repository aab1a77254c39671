"""Tables as people and spreadsheets save them, for every family's readers."""

from exactune.tables._arrays import is_array_file, read_array
from exactune.tables._doubts import SUMMARY, refuse_codes, refuse_twins
from exactune.tables._files import as_table, frame_table, header_name, read_grid, read_table
from exactune.tables._frames import (
    frame_names,
    in_row_order,
    is_frame,
    ordered_categories,
    row_index,
)
from exactune.tables._grid import Grid, Row, comparable
from exactune.tables._header import counts_from, is_header
from exactune.tables._matching import Rows, matching_rows
from exactune.tables._notes import without_notes
from exactune.tables._numerals import (
    CURRENCY,
    MARK_NAMES,
    MISSING,
    check_digits,
    is_number,
    literal,
    without_zero_decimals,
)
from exactune.tables._reading import Reading, ReadList, ReadOptions, reading_of
from exactune.tables._roles import GROUP, KEY, LABEL, WEIGHT, Data, Role, Source
from exactune.tables._several import ArraySource, row_ids, rows_in_order
from exactune.tables._surveys import is_about_the_response
from exactune.tables._table import Table, refuse_broken, rows_by_name
from exactune.tables._workbook import WORKBOOK_SUFFIXES
from exactune.tables._writing import TABLE_ENDINGS, Entry, OutputTable, workbook_of

__all__ = [
    "CURRENCY",
    "GROUP",
    "KEY",
    "LABEL",
    "MARK_NAMES",
    "MISSING",
    "SUMMARY",
    "TABLE_ENDINGS",
    "WEIGHT",
    "WORKBOOK_SUFFIXES",
    "ArraySource",
    "Data",
    "Entry",
    "Grid",
    "OutputTable",
    "ReadList",
    "ReadOptions",
    "Reading",
    "Role",
    "Row",
    "Rows",
    "Source",
    "Table",
    "as_table",
    "check_digits",
    "comparable",
    "counts_from",
    "frame_names",
    "frame_table",
    "header_name",
    "in_row_order",
    "is_about_the_response",
    "is_array_file",
    "is_frame",
    "is_header",
    "is_number",
    "literal",
    "matching_rows",
    "ordered_categories",
    "read_array",
    "read_grid",
    "read_table",
    "reading_of",
    "refuse_broken",
    "refuse_codes",
    "refuse_twins",
    "row_ids",
    "row_index",
    "rows_by_name",
    "rows_in_order",
    "without_notes",
    "without_zero_decimals",
    "workbook_of",
]

"""Tables as people and spreadsheets save them, for every family's readers."""

from exactune._io._arrays import is_array_file, read_array
from exactune._io._doubts import SUMMARY, refuse_codes, refuse_twins
from exactune._io._files import as_table, frame_table, header_name, read_grid, read_table
from exactune._io._frames import (
    frame_names,
    in_row_order,
    is_frame,
    ordered_categories,
    row_index,
)
from exactune._io._grid import Grid, Row, comparable
from exactune._io._header import counts_from, is_header
from exactune._io._matching import Rows, matching_rows
from exactune._io._notes import without_notes
from exactune._io._numerals import (
    CURRENCY,
    MARK_NAMES,
    MISSING,
    check_digits,
    is_number,
    literal,
    without_zero_decimals,
)
from exactune._io._reading import Reading, ReadList, ReadOptions, reading_of
from exactune._io._roles import GROUP, KEY, LABEL, WEIGHT, Data, Role, Source
from exactune._io._several import ArraySource, row_ids, rows_in_order
from exactune._io._surveys import is_about_the_response
from exactune._io._table import Table, refuse_broken, rows_by_name
from exactune._io._workbook import WORKBOOK_SUFFIXES
from exactune._io._writing import TABLE_ENDINGS, Entry, OutputTable, workbook_of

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

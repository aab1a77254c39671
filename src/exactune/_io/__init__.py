"""Tables as people and spreadsheets save them, for every family's readers."""

from exactune._io._arrays import is_array_file, is_path, read_array
from exactune._io._columns import Column
from exactune._io._doubts import SUMMARY, refuse_codes, refuse_twins
from exactune._io._files import (
    Data,
    HeaderTest,
    ReadOptions,
    as_table,
    frame_table,
    header_name,
    input_name,
    load,
    named_inputs,
    read_grid,
)
from exactune._io._frames import (
    frame_names,
    in_row_order,
    is_frame,
    ordered_categories,
    row_index,
)
from exactune._io._grid import Grid, Row, comparable
from exactune._io._header import counts_from, is_header
from exactune._io._matching import key_holding, matching_rows, row_ids, rows_in_order
from exactune._io._notes import without_notes
from exactune._io._numerals import (
    CURRENCY,
    MARK_NAMES,
    MISSING,
    check_digits,
    is_number,
    literal,
    loose_id,
    without_zero_decimals,
)
from exactune._io._reading import Reading, ReadList, reading_of
from exactune._io._roles import GROUP, KEY, LABEL, WEIGHT, Role, Source
from exactune._io._surveys import is_about_the_response
from exactune._io._table import Table, rows_by_name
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
    "Column",
    "Data",
    "Entry",
    "Grid",
    "HeaderTest",
    "OutputTable",
    "ReadList",
    "ReadOptions",
    "Reading",
    "Role",
    "Row",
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
    "input_name",
    "is_about_the_response",
    "is_array_file",
    "is_frame",
    "is_header",
    "is_number",
    "is_path",
    "key_holding",
    "literal",
    "load",
    "loose_id",
    "matching_rows",
    "named_inputs",
    "ordered_categories",
    "read_array",
    "read_grid",
    "reading_of",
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

"""Opening an input: a file, a data frame, a mapping of columns or an array.

Opening takes two steps. `read_input` gives a `Table` if the input knows its header, and otherwise a
`RawTable` of all cells. `as_table` then finds the header and the data among those cells.
"""

import math
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, require_choice
from exactune._io._cells import MARK_NAMES, refuse_broken
from exactune._io._columns import (
    Column,
    frame_columns,
    is_frame,
    mapping_columns,
    only_counts,
    row_index,
)
from exactune._io._delimited import split_text
from exactune._io._doubts import refuse_summaries
from exactune._io._layout import (
    BulkRows,
    RawRow,
    RawTable,
    check_extent,
    column_names,
    numbered_columns,
    with_one_header,
    without_notes,
)
from exactune._io._table import Table
from exactune._text import as_utf8, check_size, read_bytes

# A file's path, a data frame, or a mapping from titles to columns.
Data: TypeAlias = Any
# A function that says whether the first row is a header for the others.
HeaderTest: TypeAlias = Callable[[RawRow, list[RawRow]], bool]

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# The limit for an .npy file: twice the size of the largest distance matrix that can be clustered.
_MAX_ARRAY_BYTES = 4 * 10**9


@dataclass(frozen=True)
class ReadOptions:
    """How to open a table. The user gives the first three options, and the reader the others."""

    sheet: str | None = None
    # "point" or "comma", or the mark itself. Without it, the numbers must show their decimal mark.
    decimal: str | None = None
    # If true, values that look wrong for their role are used and not refused.
    as_given: bool = False
    # A column's title, which shows the sheet and the row in which the table begins.
    expected: str | None = None
    # If true, spaces may separate a text file's cells.
    spaces: bool = False
    # Without a test, the first row is a header. Columns with no header go by their numbers.
    has_header: HeaderTest | None = None
    # Names, such as the classes, that mark no row as a summary.
    known_rows: Collection[str] = ()
    # If true, a pandas index that does more than count becomes the table's first columns.
    with_index: bool = False

    @property
    def mark(self) -> str | None:
        """The decimal mark itself, if one was named."""
        if self.decimal is None or self.decimal in MARK_NAMES:
            return self.decimal
        marks = {name: mark for mark, name in MARK_NAMES.items()}
        require_choice("decimal mark", self.decimal, list(marks))
        return marks[self.decimal]


def input_name(data: Data) -> str:
    """Return what messages call an input, and refuse one that can be no table."""
    if not _may_be_a_table(data):
        kind = type(data).__name__
        raise InputError(f"a table is a file, a frame or a mapping of columns, not {kind}")
    return str(data) if is_path(data) else "the data frame"


def _may_be_a_table(data: Data) -> bool:
    return is_path(data) or isinstance(data, Mapping) or is_frame(data)


def named_inputs(data: Data) -> list[tuple[str | None, Data]]:
    """List one or several inputs, each with its name or None.

    Several are a mapping by name, or a list of inputs, of such mappings or of (name, input).
    """
    if isinstance(data, list | tuple) and data:
        pairs: list[Any] = []
        for own in data:
            pairs += [own] if isinstance(own, tuple) and len(own) == 2 else named_inputs(own)
        return pairs
    values = list(data.values()) if isinstance(data, Mapping) else []
    are_arrays = values and all(getattr(own, "ndim", 0) == 2 for own in values)
    if are_arrays or any(map(_may_be_a_table, values)):
        return [(str(name), own) for name, own in data.items()]
    return [(None, data)]


def read_input(
    data: Data, options: ReadOptions, *, in_bulk: bool = True, content: bytes | None = None
) -> Table | RawTable:
    """Read an input. A frame or Parquet knows its header and gives a table; others give cells.

    With `in_bulk`, a large text file is far quicker to read, but most of its rows are in `bulk`.
    A caller that has read a text file passes its `content` in UTF-8, since a pipe is read once.
    """
    if not is_path(data):
        return _frame_table(data, options)
    if (path := Path(data)).suffix.lower() in WORKBOOK_SUFFIXES:
        from exactune._io._workbook import read_sheet

        raw = read_sheet(path, options.sheet, options.expected)
    # Parquet starts with PAR1. A text file might too, but has no NUL byte.
    elif content is None and (stored := read_bytes(path)).startswith(b"PAR1") and b"\0" in stored:
        from exactune._io._arrow import read_parquet

        return read_parquet(stored, options.mark, as_given=options.as_given)
    else:
        content = as_utf8(stored) if content is None else content
        raw = split_text(content, spaces=options.spaces, decimal=options.mark, in_bulk=in_bulk)
    if not any(row.filled for row in raw.rows):
        raise InputError("the file is empty")
    return raw


def read_raw_table(path: Path, **options: Any) -> RawTable:
    """Read all of a file's cells, with any titles, header and notes. See `ReadOptions`."""
    found = read_input(path, ReadOptions(**options), in_bulk=False)
    return found.as_raw_table() if isinstance(found, Table) else found


def frame_table(frame: Any, *, as_given: bool = False) -> Table:
    """Return a data frame of pandas, polars or Arrow, or a mapping of columns, as a table."""
    return as_table(_frame_table(frame, options := ReadOptions(as_given=as_given)), options)


def _frame_table(frame: Any, options: ReadOptions) -> Table:
    """Convert a frame or a mapping. A pandas index that is left out is still checked for totals."""
    index, index_width = row_index(frame), 0
    is_wanted = options.with_index and index is not None and not only_counts(index)
    if is_wanted and set(index.names).isdisjoint(frame.columns):
        frame, index_width = frame.reset_index(allow_duplicates=True), index.nlevels
    elif index is not None and index.dtype.kind == "O":
        side = [Column(list(map(str, index)))]
        refuse_summaries(side, range(len(index)), options.known_rows, as_given=options.as_given)
    if isinstance(frame, Mapping):
        names, columns, size = mapping_columns(frame)
    else:
        (names, columns), size = frame_columns(frame), len(frame)
    layout = names, columns, range(size), RawRow(0, names)
    return Table(*layout, options.as_given, is_frame=True, index_width=index_width)


def as_table(loaded: Table | RawTable, options: ReadOptions) -> Table:
    """Make a table of what `read_input` has returned, and refuse any rows of totals in it."""
    table = loaded if isinstance(loaded, Table) else _table_in(loaded, options)
    # A word such as "Total" may be in a pandas index or in the first columns after it.
    for columns in table.columns[: table.index_width], table.columns[table.index_width :]:
        refuse_summaries(columns, table.row_numbers, options.known_rows, as_given=table.as_given)
    return table


def _table_in(raw: RawTable, options: ReadOptions) -> Table:
    """Find the table among a file's cells: drop titles and notes, and name the columns."""
    bulk, test = raw.bulk, options.has_header
    survey = with_one_header([row for row in raw.rows if row.filled])
    first, *rest = rows = survey or without_notes(raw, options.expected)
    # A header test may count the rows, so copies of the first one stand in for the bulk.
    counted = rest[:1] * len(bulk.numbers) + rest if bulk else rest
    if survey or test is None:
        has_header = True
    else:
        has_header = test(first, counted) if rest else not first.has_numbers
    if has_header:
        refuse_broken(first.cells, lambda column: f"row {first.number}, column {column + 1}")
        names, header, rows = column_names(first, rest, raw.delimiter), first, rest
    else:
        names, header = numbered_columns(rows), None
    columns = _columns(rows, len(names))
    numbers: Any = [row.number for row in rows]
    if bulk:
        if not _continues(bulk, numbers, len(names)):
            return _table_in(raw.unabridged(), options)
        # Merge the few rows that were split one by one into the bulk's columns, by row number.
        places = np.searchsorted(bulk.numbers, numbers)
        pairs = zip(bulk.columns, columns, strict=False)
        columns = [many.with_cells(few.cells, places) for many, few in pairs]  # type: ignore[attr-defined]
        numbers = np.insert(bulk.numbers, places, numbers)
    table = Table(names, columns, numbers, header, options.as_given, options.mark)
    table.prefers_point, table.is_survey_export = raw.prefers_point, survey is not None
    return table


def _columns(rows: list[RawRow], width: int) -> list[Column]:
    """Turn rows into `width` columns. Short rows are padded, and longer ones refused."""
    for row in (row for row in rows if any(row.cells[width:])):
        raise InputError(
            f"row {row.number} has {len(row.cells)} cells, but the table has {width} columns; "
            "name every column, and put quotes around any cell that holds the separator"
        )
    check_extent(len(rows), width, width + sum(len(row.cells) for row in rows))
    return [
        Column([row.cells[column] if column < len(row.cells) else "" for row in rows])
        for column in range(width)
    ]


def _continues(bulk: BulkRows, numbers: Sequence[int], width: int) -> bool:
    """Tell whether the rows in bulk lie within the table that the other rows show."""
    is_inside = bool(numbers) and numbers[0] < bulk.numbers[0] and bulk.numbers[-1] < numbers[-1]
    is_wider = any(any(column.cells) for column in bulk.columns[width:])
    return is_inside and width <= len(bulk.columns) and not is_wider


def header_name(column: str | None) -> str | None:
    """Return the header that the user's choice of a column implies, or None for a number.

    A column that goes by its number may have no header above it.
    """
    return None if column is None or column.isdigit() else column


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def is_array_file(data: Any) -> bool:
    return is_path(data) and Path(data).suffix.lower() == ".npy"


def read_array(path: Path) -> NDArray[Any]:
    """Read an .npy file, and refuse one that is damaged, pickled or too large."""
    try:
        with path.open("rb") as file:
            check_size(_claimed_bytes(file), _MAX_ARRAY_BYTES)
            file.seek(0)
            array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
        if array.dtype.kind == "U":
            # NumPy does not check that its strings are valid Unicode. Decoding raises if not.
            array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
        return array
    except LimitError:
        raise
    # NumPy parses the header as Python, which fails in many ways.
    except Exception as error:
        raise InputError(f"cannot be read as an array of numbers or text: {error}") from None


def _claimed_bytes(file: BinaryIO) -> int:
    """Return the array's size by its header, which NumPy allocates before it reads any entry."""
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    # Empty rows and empty texts take no room in the file, but do once they are listed.
    return math.prod(max(length, 1) for length in (*shape, dtype.itemsize))

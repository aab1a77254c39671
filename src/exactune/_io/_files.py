"""A file or a data frame as a table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._io._columns import Column
from exactune._io._delimited import split_text
from exactune._io._doubts import refuse_summaries
from exactune._io._frames import frame_columns, mapping_columns, row_index
from exactune._io._grid import Bulk, Grid, Row, check_extent
from exactune._io._header import column_names, numbered_columns
from exactune._io._notes import without_notes
from exactune._io._numerals import is_number
from exactune._io._surveys import with_one_header
from exactune._io._table import Table, refuse_broken
from exactune._io._workbook import WORKBOOK_SUFFIXES, read_sheet
from exactune._text import decoded, read_bytes, refuse_nul

# Says whether the first row is a header for the others.
HeaderTest: TypeAlias = Callable[[Row, list[Row]], bool]


def read_table(
    path: Path,
    *,
    sheet: str | None = None,
    expected: str | None = None,
    spaces: bool = False,
    decimal: str | None = None,
    has_header: HeaderTest | None = None,
    as_given: bool = False,
    known_rows: Collection[str] = (),
) -> Table:
    """Read the table in a text file, a workbook or Parquet. See `read_grid` and `as_table`."""
    grid = read_grid(
        path, sheet=sheet, expected=expected, spaces=spaces, decimal=decimal, in_bulk=True
    )
    return as_table(
        grid,
        decimal=decimal,
        expected=expected,
        has_header=has_header,
        as_given=as_given,
        known_rows=known_rows,
    )


def frame_table(frame: Any, *, as_given: bool = False, known_rows: Collection[str] = ()) -> Table:
    """Return a data frame of pandas, polars or Arrow, or a mapping of columns, as a table."""
    if isinstance(frame, Mapping):
        names, columns, size = mapping_columns(frame)
    else:
        (names, columns), size = frame_columns(frame), len(frame)
    if (index := row_index(frame)) is not None and index.dtype.kind == "O":
        refuse_summaries(
            [Column(list(map(str, index)))], range(len(index)), known_rows, as_given=as_given
        )
    return Table(
        names,
        columns,
        range(size),
        Row(0, names),
        is_frame=True,
        as_given=as_given,
        known_rows=known_rows,
    )


def index_table(frame: Any) -> Table | None:
    """Return the index of a pandas frame as columns of ids, unless it only counts the rows."""
    if (index := row_index(frame)) is None or np.array_equal(index, range(len(index))):
        return None
    titles = [name or "" for name in index.names]
    levels = index.set_names([None] * len(titles)).to_frame(index=False)
    table = frame_table(levels.set_axis(titles, axis=1), as_given=True)
    table.index_width = len(titles)
    return table


def read_grid(
    path: Path,
    *,
    sheet: str | None = None,
    expected: str | None = None,
    spaces: bool = False,
    decimal: str | None = None,
    in_bulk: bool = False,
) -> Grid:
    """Read a file's cells as they stand, with any titles, header and notes among them.

    `expected` is a column's name, and `spaces` says whether they may separate cells. With
    `in_bulk`, a large file is far quicker to read, but most of its rows are in the grid's `bulk`.
    """
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        grid = read_sheet(path, sheet, expected)
    elif (content := read_bytes(path)).startswith(b"PAR1") and b"\0" in content:
        from exactune._io._arrow import read_parquet

        grid = read_parquet(content) if in_bulk else read_parquet(content).unabridged()
    else:
        refuse_nul(text := decoded(content))
        # Such a file is its own UTF-8, which spares a copy.
        is_ascii = text.isascii() and len(text) == len(content)
        if not is_ascii:
            content = text.encode()
        del text
        grid = split_text(content, spaces=spaces, decimal=decimal, in_bulk=in_bulk)
    if not any(row.filled for row in grid.rows):
        raise InputError("the file is empty")
    return grid


def as_table(
    grid: Grid,
    *,
    decimal: str | None,
    expected: str | None,
    has_header: HeaderTest | None = None,
    as_given: bool = False,
    known_rows: Collection[str] = (),
) -> Table:
    """Find the table in a grid: drop titles and notes, and name the columns.

    `has_header` tells whether the first row is a header, and by default it is. Columns with no
    header go by their numbers.
    """
    new_table = partial(Table, decimal=decimal, as_given=as_given, known_rows=known_rows)
    if (bulk := grid.bulk) and bulk.is_typed:
        table = new_table(grid.rows[0].cells, bulk.columns, _listed(bulk.numbers), grid.rows[0])
        table.index_width = bulk.index_width
        return table
    export = with_one_header([row for row in grid.rows if row.filled])
    first, *rest = rows = export or without_notes(grid, expected)
    # A test may count the rows, so those in bulk have stand-ins.
    counted = rest[:1] * len(bulk.numbers) + rest if bulk else rest
    if export or has_header is None or (has_header(first, counted) if rest else _is_text(first)):
        refuse_broken(first.cells, lambda column: f"row {first.number}, column {column + 1}")
        names, header, rows = column_names(first, rest, grid.delimiter), first, rest
    else:
        names, header = numbered_columns(rows), None
    columns = _columns(rows, len(names))
    numbers: Sequence[int] = [row.number for row in rows]
    if bulk:
        if not _continues(bulk, numbers, len(names)):
            whole = grid.unabridged()
            return as_table(
                whole,
                decimal=decimal,
                expected=expected,
                has_header=has_header,
                as_given=as_given,
                known_rows=known_rows,
            )
        places = np.searchsorted(bulk.numbers, numbers)
        pairs = zip(bulk.columns, columns, strict=False)
        columns = [many.with_cells(few.cells, places) for many, few in pairs]  # type: ignore[attr-defined]
        numbers = _listed(np.insert(bulk.numbers, places, numbers))
    table = new_table(names, columns, numbers, header, prefers_point=grid.prefers_point)
    table.is_survey_export = export is not None
    return table


def _columns(rows: list[Row], width: int) -> list[Column]:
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


def _listed(numbers: NDArray[np.intp]) -> Sequence[int]:
    """Return rising row numbers as a list or, if they have no gaps, as a range to save memory."""
    has_gaps = not len(numbers) or numbers[-1] - numbers[0] >= len(numbers)
    return numbers.tolist() if has_gaps else range(numbers[0], numbers[-1] + 1)


def _continues(bulk: Bulk, numbers: Sequence[int], width: int) -> bool:
    """Tell whether the rows in bulk lie within the table that the other rows show."""
    is_inside = bool(numbers) and numbers[0] < bulk.numbers[0] and bulk.numbers[-1] < numbers[-1]
    is_wider = any(any(column.cells) for column in bulk.columns[width:])
    return is_inside and width <= len(bulk.columns) and not is_wider


def header_name(column: str | None) -> str | None:
    """Return the header that the user's choice of a column implies, or None for a number.

    A column that goes by its number may have no header above it.
    """
    return None if column is None or column.isdigit() else column


def _is_text(row: Row) -> bool:
    return not any(map(is_number, row.cells))

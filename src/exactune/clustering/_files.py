"""Points and distance matrices from the files that users have."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._numbers import Floats
from exactune.clustering._label_files import labels_and_groups
from exactune.clustering._matrices import ABSENT_PAIRS, checked_points, checked_square
from exactune.clustering._pair_lists import read_pair_list
from exactune.clustering._records import Layout, Records
from exactune.clustering._triangles import as_square
from exactune.tables import (
    MISSING,
    Row,
    Table,
    as_table,
    frame_names,
    frame_table,
    header_name,
    is_array_file,
    is_header,
    is_number,
    read_array,
    read_grid,
    row_index,
)


def read_records(path: Path, layout: Layout, *, distances: bool, has_labels: bool) -> Records:
    """Read a file of points or distances. `has_labels` says whether it has the label column."""
    with located(str(path)):
        if is_array_file(path):
            if has_labels:
                raise InputError("an .npy file has no label column; pass the labels with --labels")
            if layout.columns:
                raise InputError("an .npy file has no column names for --columns to choose from")
            array = read_array(path)
            values = checked_square(array) if distances else checked_points(array)
            return Records(values, [f"row {i} (counting from 0)" for i in range(len(values))])
        return _read_table(path, layout, distances=distances, has_labels=has_labels)


def _read_table(path: Path, layout: Layout, *, distances: bool, has_labels: bool) -> Records:
    if has_labels and layout.label is None:
        raise InputError("name the label column with --label, or a file of labels with --labels")
    expected = header_name(layout.label) if has_labels else None
    grid = read_grid(
        path,
        sheet=layout.sheet,
        expected=expected,
        spaces=True,
        decimal=layout.decimal,
        in_bulk=True,
    )
    if distances and not has_labels:
        if square := as_square(grid):
            grid = square
        elif records := read_pair_list(grid, layout):
            return records
    has_header = None if expected else partial(_is_header, distances=distances)
    table = as_table(grid, decimal=layout.decimal, expected=expected, has_header=has_header)
    labels, groups = labels_and_groups(table, layout) if has_labels else (None, None)
    if not has_labels and layout.group and table.named(layout.group):
        groups = table.categories(table.find(layout.group))
    # In a file of their own, the labels' column may have the number of a feature here.
    names = [n for n in (layout.label, layout.group) if n and (has_labels or not n.isdigit())]
    reserved = [column for name in names for column in table.named(name)]

    others = table.other_than(reserved)
    if layout.columns:
        used = list(dict.fromkeys(table.find(name) for name in layout.columns))
        for column in set(used).intersection(reserved):
            raise InputError(
                f"{table.title(column)!r} holds the labels or groups; leave it out of --columns"
            )
    else:
        used = _matrix_columns(table, others) if distances else _feature_columns(table, others)
    values = table.floats(used)

    def entry(row: int, column: int) -> str:
        return table.place(row, used[column])

    values = checked_square(values, entry) if distances else checked_points(values, entry)
    unused = [column for column in others if column not in used]
    titles = [table.title(column) for column in used]
    keys = table.keys(unused)
    if distances and len(set(titles)) == len(titles) and not any(map(is_number, titles)):
        keys["the header"] = titles
    rows = table.row_names("row {}")
    return Records(values, rows, labels, groups, keys, titles, list(map(table.title, unused)))


def frame_points(frame: Any, labels: Any) -> tuple[Floats, list[int]]:
    """Return a data frame's features, and the positions of their columns."""
    table = frame_table(frame)
    name = getattr(labels, "name", None)
    own = table.named(name) if isinstance(name, str) else []
    # The labels may have been taken from the frame, and left in it.
    reserved = [c for c in own if np.array_equal(frame[frame_names(frame)[c]], labels)]
    others = table.other_than(reserved)
    used = _feature_columns(table, others)
    table.warn_of_unused(column for column in others if column not in used)
    return checked_points(table.floats(used), lambda i, j: table.place(i, used[j])), used


def frame_distances(frame: Any, *, has_gaps: bool) -> Floats:
    """Return a data frame's square of distances, with its columns in the order of its rows."""
    index = row_index(frame)
    if index is not None and index.is_unique and Counter(index) == Counter(frame.columns):
        frame = frame[index]
    table = frame_table(frame)
    columns = _matrix_columns(table, table.other_than([]))
    square = table.floats_with_gaps(columns) if has_gaps else table.floats(columns)
    # pandas gives 0 for what its sparse columns leave out.
    if hasattr(frame, "sparse") and np.count_nonzero(square == 0) > len(square):
        raise InputError(f"{ABSENT_PAIRS}, with the matrix from the frame's sparse.to_coo()")
    return square


def _is_header(first: Row, rest: list[Row], *, distances: bool) -> bool:
    if not distances:
        return is_header(first, rest)
    # A matrix's names may be any numbers, and then only its shape tells.
    width = rest[-1].filled
    corner = first.cells[0]
    is_damaged_zero = "0" in corner or (len(corner) > 1 and MISSING.fullmatch(corner))
    is_corner = not is_number(corner) and not is_damaged_zero
    is_square = len(rest) == width or (len(rest) + 1 == width and is_corner)
    return is_square or (is_header(first, rest) and not all(map(is_number, first.cells)))


def _matrix_columns(table: Table, columns: list[int]) -> list[int]:
    """Return the columns of distances, in the order of the rows."""
    size = len(table.row_numbers)
    by_name = {table.names[column]: column for column in columns}
    for column in columns:
        if table.cell(0, column) not in by_name or table.cell(size - 1, column) not in by_name:
            continue
        row_names = table.cells(column)
        if table.names[column] not in row_names and len(by_name.keys() & row_names) == size:
            return [by_name[name] for name in row_names]
    numeric = [column for column in columns if table.holds_numbers(column)]
    if len(numeric) not in (size, size + 1):
        raise InputError(
            f"distances are a square, a triangle or a list of pairs, but there are {size} rows and "
            f"{len(numeric)} columns of numbers; for coordinates, leave --distances out"
        )
    has_zero_diagonal = all(
        set(table.cell(row, column)) <= set("0.,e+") for row, column in enumerate(numeric[:size])
    )
    return numeric[:size] if has_zero_diagonal else numeric[-size:]


def _feature_columns(table: Table, columns: list[int]) -> list[int]:
    used = table.measured(columns)
    if not used:
        raise InputError(
            f"no column looks like a feature among {listing(map(table.title, columns)) or 'none'}; "
            + ("pass them as an array" if table.is_frame else "name the features with --columns")
        )
    return used

"""Points and distance matrices from the files that users have."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial.distance import squareform

from exactune._errors import InputError, listing, located
from exactune.clustering._label_files import labels_and_groups
from exactune.clustering._matrices import checked_distances, checked_points
from exactune.clustering._records import Layout, Records
from exactune.tables import (
    MISSING,
    Grid,
    Row,
    Table,
    as_table,
    header_name,
    is_array_file,
    is_header,
    is_number,
    read_array,
    read_grid,
)


def read_records(path: Path, layout: Layout, *, distances: bool, has_labels: bool) -> Records:
    """`has_labels` says whether the label and group columns are in this file."""
    with located(str(path)):
        if is_array_file(path):
            if has_labels:
                raise InputError("an .npy file has no label column; pass the labels with --labels")
            if layout.columns:
                raise InputError("an .npy file has no column names for --columns to choose from")
            array = read_array(path)
            values = squareform(checked_distances(array)) if distances else checked_points(array)
            return Records(values, [f"row {i} (counting from 0)" for i in range(len(values))])
        return _read_table(path, layout, distances=distances, has_labels=has_labels)


def _read_table(path: Path, layout: Layout, *, distances: bool, has_labels: bool) -> Records:
    if has_labels and layout.label is None:
        raise InputError("name the label column with --label, or a file of labels with --labels")
    expected = header_name(layout.label) if has_labels else None
    grid = read_grid(
        path, sheet=layout.sheet, expected=expected, spaces=True, decimal=layout.decimal
    )
    if distances:
        _refuse_a_triangle(grid)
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
    values = np.array(table.numbers(used), dtype=np.float64).T

    def entry(row: int, column: int) -> str:
        return table.place(row, used[column])

    values = (
        squareform(checked_distances(values, entry)) if distances else checked_points(values, entry)
    )
    unused = [column for column in others if column not in used]
    titles = [table.title(column) for column in used]
    keys = table.keys(unused)
    if distances and len(set(titles)) == len(titles) and not any(map(is_number, titles)):
        keys["the header"] = titles
    rows = [f"row {number}" for number in table.row_numbers]
    return Records(values, rows, labels, groups, keys, titles, list(map(table.title, unused)))


def _refuse_a_triangle(grid: Grid) -> None:
    counts = [row.filled for row in grid.rows if row.filled][1:]
    steps = {below - above for above, below in pairwise(counts)}
    if len(counts) > 2 and steps in ({1}, {-1}):
        raise InputError("the matrix has only one triangle; fill in the other and the diagonal")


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
    """The columns of distances, in the order of the rows."""
    size = len(table.row_numbers)
    by_name = {table.names[column]: column for column in columns}
    for column in columns:
        row_names = table.text(column)
        if table.names[column] not in row_names and len(by_name.keys() & row_names) == size:
            return [by_name[name] for name in row_names]
    numeric = [column for column in columns if table.holds_numbers(column)]
    if len(numeric) not in (size, size + 1):
        raise InputError(
            f"a distance matrix is square, with both triangles, but there are {size} rows and "
            f"{len(numeric)} columns of numbers; for coordinates, leave --distances out"
        )
    has_zero_diagonal = all(
        set(table.text(column)[row]) <= set("0.,e+") for row, column in enumerate(numeric[:size])
    )
    return numeric[:size] if has_zero_diagonal else numeric[-size:]


def _feature_columns(table: Table, columns: list[int]) -> list[int]:
    used = [each for each in columns if table.holds_numbers(each) and not table.holds_ids(each)]
    if not used:
        raise InputError(
            f"no column looks like a feature among {listing(map(table.title, columns)) or 'none'}; "
            "name the features with --columns"
        )
    return used

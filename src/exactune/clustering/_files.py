"""Points, distance matrices and labels from the files that users have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from exactune._errors import InputError, listing, located
from exactune._tables.grid import Grid, Row, comparable, read_grid
from exactune._tables.numerals import MARKS, MISSING, literal
from exactune._tables.table import Table, without_titles
from exactune.clustering._matrices import Floats, checked_distances, checked_points

_ID_NAME = re.compile(r"|(.*[ .-])?(id|uuid)|id .*|idx|index|row|row names|#|unnamed: \d+")
_WITH_SPACES = ",;\t| "


@dataclass(frozen=True)
class Layout:
    """What the user said about the files."""

    label: str | None = None
    group: str | None = None
    columns: Sequence[str] | None = None
    sheet: str | None = None
    decimal: str | None = None


@dataclass
class Records:
    """One file's points or square distances, and what is known of each row."""

    values: Floats
    rows: list[str]
    labels: list[str] | None = None
    groups: list[str] | None = None
    used_columns: list[str] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)


def read_records(path: Path, layout: Layout, *, distances: bool, has_labels: bool) -> Records:
    """`has_labels` says whether the label and group columns are in this file."""
    with located(str(path)):
        if path.suffix.lower() == ".npy":
            if has_labels:
                raise InputError("an .npy file has no label column; pass the labels with --labels")
            if layout.columns:
                raise InputError("an .npy file has no column names for --columns to choose from")
            array = _load_array(path)
            values = squareform(checked_distances(array)) if distances else checked_points(array)
            return Records(values, [f"row {i} (counting from 0)" for i in range(len(values))])
        return _read_table(path, layout, distances=distances, has_labels=has_labels)


def read_labels(path: Path, layout: Layout, into: Records) -> None:
    """Take labels, and groups if asked, from a file with one row per point."""
    count = len(into.values)
    with located(str(path)):
        if layout.label is not None and path.suffix.lower() != ".npy":
            grid = read_grid(path, sheet=layout.sheet, expected=layout.label)
            table = Table.with_header(grid, expected=layout.label, decimal=None)
            into.labels, into.groups = _labels_and_groups(table, layout)
        elif layout.group is not None:
            raise InputError("--group needs a table of labels, with --label naming its column")
        elif path.suffix.lower() == ".npy":
            into.labels = _array_labels(_load_array(path))
        else:
            into.labels = _listed_labels(read_grid(path, sheet=layout.sheet), count)
        if len(into.labels) != count:
            raise InputError(f"there are {len(into.labels)} labels for {count} points")


def _load_array(path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
            return array
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read as an array of numbers or text: {error}") from None


def _array_labels(array: NDArray[Any]) -> list[str]:
    if array.ndim == 0 or array.size != len(array):
        raise InputError(f"labels need one value per point, but the shape is {array.shape}")
    return ["" if label != label else str(label) for label in array.ravel().tolist()]


def _listed_labels(grid: Grid, count: int) -> list[str]:
    """One label per line. An empty line is a point with no label, if that makes the count right."""
    if any(any(row.cells[1:]) for row in grid.rows):
        raise InputError("there are several columns; name the one with the labels by --label")
    lines = [row.cells[0] if row.cells else "" for row in grid.rows]
    filled = [line for line in lines if line]
    for labels in (lines, filled):
        has_header = len(labels) == count + 1 and labels[-1] and labels[0] not in labels[1:]
        if has_header or len(labels) == count:
            return labels[-count:]
    return filled


def _read_table(path: Path, layout: Layout, *, distances: bool, has_labels: bool) -> Records:
    if has_labels:
        if layout.label is None:
            raise InputError(
                "name the label column with --label, or a file of labels with --labels"
            )
        grid = read_grid(path, sheet=layout.sheet, expected=layout.label)
        table = Table.with_header(grid, expected=layout.label, decimal=layout.decimal)
        labels, groups = _labels_and_groups(table, layout)
        reserved = {table.find(name) for name in (layout.label, layout.group) if name is not None}
    else:
        grid = read_grid(path, sheet=layout.sheet, delimiters=_WITH_SPACES)
        table = _unlabelled_table(grid, layout, distances=distances)
        labels, groups, reserved = None, None, set()

    others = [
        column
        for column, name in enumerate(table.names)
        if column not in reserved and (name or any(table.text(column)))
    ]
    if layout.columns:
        used = list(dict.fromkeys(table.find(name) for name in layout.columns))
    else:
        used = _matrix_columns(table, others) if distances else _feature_columns(table, others)
    values = np.array(table.numbers(used), dtype=np.float64).T

    def entry(row: int, column: int) -> str:
        return table.place(row, used[column])

    values = (
        squareform(checked_distances(values, entry)) if distances else checked_points(values, entry)
    )
    return Records(
        values,
        [f"row {number}" for number in table.row_numbers],
        labels,
        groups,
        [table.title(column) for column in used],
        [table.title(column) for column in others if column not in used],
    )


def _unlabelled_table(grid: Grid, layout: Layout, *, distances: bool) -> Table:
    """A table that may have no header."""
    first, *rest = without_titles(grid)
    has_header = bool(rest) and _is_header(first, rest, distances=distances)
    names = first.cells if has_header else [f"{i + 1}" for i in range(first.filled)]
    rows = rest if has_header else [first, *rest]
    return Table(names, rows, decimal=layout.decimal, prefers_point=grid.prefers_point)


def _is_header(first: Row, rest: list[Row], *, distances: bool) -> bool:
    def is_number(cell: str) -> bool:
        return any(literal(cell, mark) for mark in MARKS)

    for cell, below in zip(first.cells, rest[-1].cells, strict=False):
        if is_number(below) and not is_number(cell) and not MISSING.fullmatch(cell):
            return True
    # The names are numbers, as pandas writes them by default.
    if distances:
        width = rest[-1].filled
        return len(rest) == width or (len(rest) + 1 == width and not is_number(first.cells[0]))
    names = [cell for cell in first.cells if cell]
    return len(names) > 1 and names == [str(i) for i in range(len(names))]


def _labels_and_groups(table: Table, layout: Layout) -> tuple[list[str], list[str] | None]:
    labels = table.text(table.find(layout.label or ""))
    if layout.group is None:
        return labels, None
    column = table.find(layout.group)
    groups = table.text(column)
    if "" in groups:
        raise InputError(f"{table.place(groups.index(''), column)} is empty; give each row a group")
    return labels, groups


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
            f"a distance matrix is square, but there are {size} rows and {len(numeric)} columns of "
            "numbers; for coordinates, leave --distances out"
        )
    return numeric[-size:]


def _feature_columns(table: Table, columns: list[int]) -> list[int]:
    """The columns of numbers that are not ids."""
    counts = [[str(start + i) for i in range(len(table.row_numbers))] for start in (0, 1)]

    def is_id(column: int) -> bool:
        numbers_the_rows = column == 0 and len(counts[0]) >= 10 and table.text(column) in counts
        return numbers_the_rows or bool(_ID_NAME.fullmatch(comparable(table.names[column])))

    used = [column for column in columns if table.holds_numbers(column) and not is_id(column)]
    if not used:
        raise InputError(
            f"no column looks like a feature among {listing(map(table.title, columns)) or 'none'}; "
            "name the features with --columns"
        )
    return used

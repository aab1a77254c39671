"""A table's columns as points, distances or labels. The examples and the readers share these."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import MISSING, Table, frame_names, frame_table, refuse_twins, row_index
from exactune._numbers import Floats
from exactune.clustering._matrices import ABSENT_PAIRS, checked_points


def table_points(table: Table, columns: list[int]) -> Floats:
    return checked_points(
        table.floats(columns), lambda i, j: table.place(i, columns[j]), as_given=table.as_given
    )


def frame_points(frame: Any, labels: Any, *, as_given: bool) -> tuple[Floats, list[int]]:
    """Return a data frame's features, and the positions of their columns."""
    table = frame_table(frame, as_given=as_given)
    name = getattr(labels, "name", None)
    own = table.named(name) if isinstance(name, str) else []
    # The labels may have been taken from the frame, and left in it.
    reserved = [c for c in own if np.array_equal(frame[frame_names(frame)[c]], labels)]
    others = table.other_than(reserved)
    if not (used := table.measured(others)):
        titles = listing(map(table.title, others)) or "none"
        raise InputError(f"no column looks like a feature among {titles}; pass them as an array")
    table.refuse_unused(column for column in others if column not in used)
    return table_points(table, used), used


def frame_distances(frame: Any, *, has_gaps: bool, as_given: bool) -> Floats:
    """Return a data frame's square of distances, with its columns in the order of its rows."""
    index = row_index(frame)
    if index is not None and index.is_unique and Counter(index) == Counter(frame.columns):
        frame = frame[index]
    table = frame_table(frame, as_given=as_given)
    columns = matrix_columns(table, table.other_than([]))
    square = table.floats_with_gaps(columns) if has_gaps else table.floats(columns)
    # pandas gives 0 for what its sparse columns leave out.
    if hasattr(frame, "sparse") and np.count_nonzero(square == 0) > len(square):
        raise InputError(f"{ABSENT_PAIRS}, with the matrix from the frame's sparse.to_coo()")
    return square


def matrix_columns(table: Table, columns: list[int]) -> list[int]:
    """Return the columns of distances, in the order of the rows."""
    size = table.size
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


def refuse_doubtful_labels(
    labels: list[Any], place: Callable[[int], str], *, as_given: bool
) -> None:
    """Refuse a label such as NA, which may be no label, and labels that differ only in case."""
    names = [str(name) for name in dict.fromkeys(labels) if isinstance(name, str) and name]
    for name in filter(MISSING.fullmatch, names):
        doubt = f"{place(labels.index(name))} holds {name!r}, which looks like a missing label"
        refuse_doubt(f"{doubt}; for no label, leave it empty", as_given=as_given)
    refuse_twins(names, "labels", as_given=as_given)

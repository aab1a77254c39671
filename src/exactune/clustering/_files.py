"""One input's points or distance matrix, with its labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._numbers import Floats
from exactune.clustering._inputs import Titles, is_npy, is_path, open_source, take_named, titles_in
from exactune.clustering._label_files import labels_in, read_labels
from exactune.clustering._matrices import ABSENT_PAIRS, checked_points, checked_square
from exactune.clustering._pair_lists import first_name_column, read_pair_list
from exactune.clustering._triangles import as_square
from exactune.tables import (
    GROUP,
    KEY,
    LABEL,
    MISSING,
    Data,
    Grid,
    ReadOptions,
    Role,
    Row,
    Rows,
    Source,
    Table,
    as_table,
    counts_from,
    frame_names,
    frame_table,
    header_name,
    is_header,
    is_number,
    matching_rows,
    read_array,
    read_grid,
    row_index,
    without_zero_decimals,
)

# A list of pairs has at most an index, two names and a few measures.
_WIDEST_LIST = 8


class NoGroupsError(InputError):
    """Raised where no input has the column of groups, which new data may do without."""


@dataclass
class Records:
    """One input's points or square distances, and what is known of each row."""

    rows: Rows
    source: Source | None = None
    values: Floats = field(default_factory=lambda: np.empty(0))
    # The names of the points' columns, if they have any.
    columns: list[str] = field(default_factory=list)
    labels: list[str] | None = None
    groups: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def read_records(
    data: Data,
    labels: Data,
    named: Mapping[Role, str | None],
    columns: Titles,
    options: ReadOptions,
    *,
    distances: bool,
) -> Records:
    """Read points or distances. `labels` is their file of labels, if they have one."""
    label = named[LABEL] if labels is None else None
    if is_npy(data):
        with located(str(data)):
            if label or columns:
                raise InputError("an .npy file has no columns to name; for labels, pass --labels")
            array = read_array(Path(data))
            values = (
                checked_square(array)
                if distances
                else checked_points(array, as_given=options.as_given)
            )
        records = Records(Rows(str(data), len(values)), None, values)
    else:
        records = _from_table(data, named, columns, options, labels is None, distances=distances)
    source = records.source
    # A table of labels may show that a column of whole numbers is the key, and so no feature.
    if has_table := labels is not None and bool(named[LABEL] or not is_path(labels)):
        _match_labels(records, labels, named, options, may_give_features=not (columns or distances))
    if source and not distances:
        with source.located() as table:
            used = take_named(source, columns, "a feature")
            records.columns, records.values = list(used), _points(table, list(used.values()))
    if labels is not None and not has_table:
        _match_labels(records, labels, named, options, may_give_features=False)
    if named[GROUP] and records.groups is None:
        raise NoGroupsError(f"{records.rows.name}: there is no column {named[GROUP]!r} for --group")
    # The columns that a matrix uses are only its points again.
    records.notes += source.notes()[distances:] if source else []
    return records


def _from_table(
    data: Data,
    named: Mapping[Role, str | None],
    columns: Titles,
    options: ReadOptions,
    holds_labels: bool,
    *,
    distances: bool,
) -> Records:
    """Read a table's labels and groups, and any distances. Points wait until the key is known."""
    label = named[LABEL] if holds_labels else None
    if distances:
        source, first = _open_matrix(data, label, options)
    else:
        test = None if (expected := header_name(label)) else is_header
        source, first = open_source(data, options, expected=expected, has_header=test), None
    with source.located() as table:
        if first is not None:
            rows, values = read_pair_list(source, first, titles_in(columns))
            return Records(rows, source, values)
        # Other titles may be those of another file, and so are numbers beside a file of labels.
        own = [LABEL, GROUP] * bool(label) + [KEY] * (holds_labels and not distances)
        here = {
            t for t in named.values() if t and table.named(t) and (holds_labels or not t.isdigit())
        }
        source.assign({role: t for role, t in named.items() if t and (role in own or t in here)})
        records = Records(Rows(source.name, 0), source)
        records.labels = labels_in(source) if label else None
        records.groups = (groups := source.categories(GROUP)) and without_zero_decimals(groups)
        used = []
        if distances:
            candidates = sorted(source.free + ([source[KEY]] if KEY in source else []))
            used = list(map(table.find, titles_in(columns))) or _matrix_columns(table, candidates)
            square = table.floats(source.use_as_values(used))
            records.values = checked_square(square, lambda i, j: table.place(i, used[j]))
        records.rows = _rows(source, list(map(table.title, used)), titles_in(columns))
    return records


def _rows(source: Source, header: list[str], chosen: Sequence[str]) -> Rows:
    """Describe a table's rows. A matrix's `header` names them, unless a column does."""
    table = source.table
    rows = source.rows([table.names[source[r]] for r in (LABEL, GROUP) if r in source])
    keys = [column for column in rows.keys if column not in map(table.find, chosen)]
    has_side = (
        any(not counts_from(0, table.cells(c)) and not counts_from(1, table.cells(c)) for c in keys)
        if header
        else True
    )
    if has_side or len(set(header)) < len(header) or any(map(is_number, header)):
        # Ids and text go before whole numbers that may be a feature.
        return rows._replace(keys=sorted(keys, key=lambda column: bool(table.measured([column]))))
    return Rows.named(source.name, header, "the header")


def _match_labels(
    records: Records,
    data: Data,
    named: Mapping[Role, str | None],
    options: ReadOptions,
    *,
    may_give_features: bool,
) -> None:
    rows, labels, groups = read_labels(data, named, records.rows.size, options)
    own = records.rows
    if may_give_features and records.source and rows.table:
        features = (table := records.source.table).measured(records.source.free)
        # Where the labels stand in a copy of the whole table, a feature in both is no key.
        if all(rows.table.named(table.names[column]) for column in features):
            own = own._replace(keys=[column for column in own.keys if column not in features])
    order, note = matching_rows(own, rows, as_given=options.as_given)
    records.labels = [labels[row] for row in order]
    records.groups = [groups[row] for row in order] if groups else records.groups
    records.notes.append(note)


def _open_matrix(data: Data, label: str | None, options: ReadOptions) -> tuple[Source, int | None]:
    """Return a table of distances and, if it is a list of pairs, its first column of names."""
    if not is_path(data):
        table = (source := open_source(data, options)).table
        if label or len(table.names) > _WIDEST_LIST:
            return source, None
        cells = zip(*map(table.cells, range(len(table.names))), strict=True)
        rows = [Row(number, list(own)) for number, own in enumerate([table.names, *cells])]
        return source, first_name_column(Grid(rows))
    with located(str(data)):
        how: dict[str, Any] = {"expected": header_name(label), "decimal": options.mark}
        grid = read_grid(Path(data), sheet=options.sheet, spaces=True, in_bulk=True, **how)
        square = None if label else as_square(grid)
        first = None if label or square else first_name_column(grid)
        if not how["expected"]:
            how["has_header"] = _heads_a_matrix if first is None else _heads_a_list
        return Source(as_table(square or grid, as_given=options.as_given, **how), str(data)), first


def _points(table: Table, columns: list[int]) -> Floats:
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
    return _points(table, used), used


def frame_distances(frame: Any, *, has_gaps: bool, as_given: bool) -> Floats:
    """Return a data frame's square of distances, with its columns in the order of its rows."""
    index = row_index(frame)
    if index is not None and index.is_unique and Counter(index) == Counter(frame.columns):
        frame = frame[index]
    table = frame_table(frame, as_given=as_given)
    columns = _matrix_columns(table, table.other_than([]))
    square = table.floats_with_gaps(columns) if has_gaps else table.floats(columns)
    # pandas gives 0 for what its sparse columns leave out.
    if hasattr(frame, "sparse") and np.count_nonzero(square == 0) > len(square):
        raise InputError(f"{ABSENT_PAIRS}, with the matrix from the frame's sparse.to_coo()")
    return square


def _heads_a_list(first: Row, _: list[Row]) -> bool:
    return not any(map(is_number, first.cells))


def _heads_a_matrix(first: Row, rest: list[Row]) -> bool:
    # A matrix's names may be any numbers, and then only its shape tells.
    width = rest[-1].filled
    corner = first.cells[0]
    is_damaged_zero = "0" in corner or (
        len(corner) > 1 and (corner[0] == "#" or MISSING.fullmatch(corner))
    )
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

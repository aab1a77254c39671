"""One input's points or distance matrix, with its labels."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._io import (
    GROUP,
    KEY,
    LABEL,
    MISSING,
    Data,
    Grid,
    ReadOptions,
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
from exactune._numbers import Floats
from exactune.clustering._inputs import Titles, is_npy, is_path, open_source, take_named, titles_in
from exactune.clustering._label_files import labels_in, read_label_list
from exactune.clustering._matrices import ABSENT_PAIRS, checked_points, checked_square
from exactune.clustering._pair_lists import first_name_column, read_pair_list
from exactune.clustering._triangles import as_square

# A list of pairs has at most an index, two names and a few measures.
_WIDEST_LIST = 8


class NoGroupsError(InputError):
    """Raised where no input has the column of groups, which new data may do without."""


@dataclass
class Records:
    """One input's points or square distances, and what is known of each row."""

    rows: Rows
    values: Floats
    source: Source | None = None
    # The names of the points' columns, if they have any.
    columns: list[str] = field(default_factory=list)
    labels: list[str] | None = None
    groups: list[str] | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RecordReader:
    """Reads inputs by the columns that the user named. `labels` is an input's file of labels."""

    label: str | None
    group: str | None
    key: str | None
    columns: Titles
    options: ReadOptions

    def points(self, data: Data, labels: Data) -> Records:
        if is_npy(data):
            return self._array(
                data, labels, partial(checked_points, as_given=self.options.as_given)
            )
        expected = header_name(self.label) if labels is None else None
        test = None if expected else is_header
        source = open_source(data, self.options, expected=expected, has_header=test)
        with source.located() as table:
            self._assign(source, labels, needs_key=True)
            used = take_named(source, self.columns, "a feature") if self.columns else {}
            features = list(used.values()) or table.measured(source.free)
            values = _points(table, features or source.take_values([], "a feature"))
            records = self._records(source, values)
        # Matching may show that a column of whole numbers is the key, and so no feature.
        self._add_labels(records, labels, features)
        with source.located():
            used = used or take_named(source, None, "a feature")
        if len(used) != len(features):
            records.values = values[:, list(map(features.index, used.values()))]
        records.columns, records.notes = list(used), records.notes + source.notes()
        return records

    def matrix(self, data: Data, labels: Data) -> Records:
        if is_npy(data):
            return self._array(data, labels, checked_square)
        source, first = _open_matrix(data, self.label if labels is None else None, self.options)
        with source.located() as table:
            if first is not None:
                records = Records(*read_pair_list(source, first, titles_in(self.columns)), source)
            else:
                self._assign(source, labels, needs_key=False)
                others = table.other_than([source[r] for r in (LABEL, GROUP) if r in source])
                used = list(map(table.find, titles_in(self.columns))) or _matrix_columns(
                    table, others
                )
                square = table.floats(source.use_as_values(used))
                records = self._records(
                    source, checked_square(square, lambda i, j: table.place(i, used[j]))
                )
                # The header names the points, unless a column does more than count them.
                header, sides = list(map(table.title, used)), map(table.cells, records.rows.keys)
                is_named = len(set(header)) == len(header) and not any(map(is_number, header))
                if is_named and all(counts_from(0, own) or counts_from(1, own) for own in sides):
                    records.rows = Rows.named(source.name, header, "the header")
        # The columns that a matrix uses are only its points again.
        records.notes += source.notes()[1:]
        return self._add_labels(records, labels, [])

    def _array(self, path: Data, labels: Data, check: Callable[[Any], Floats]) -> Records:
        with located(str(path)):
            if self.columns or (self.label and labels is None):
                raise InputError("an .npy file has no columns to name; for labels, pass --labels")
            values = check(read_array(Path(path)))
        return self._add_labels(Records(Rows(str(path), len(values)), values), labels, [])

    def _assign(self, source: Source, labels: Data, *, needs_key: bool) -> None:
        """Give out the roles. A title that the table lacks may be another file's."""
        for role, title in {LABEL: self.label, GROUP: self.group, KEY: self.key}.items():
            is_needed = labels is None and (needs_key if role is KEY else self.label)
            # Beside a file of labels, a number is a column of that file.
            is_here = (
                title and source.table.named(title) and (labels is None or not title.isdigit())
            )
            if title and (is_needed or is_here):
                source.assign({role: title})

    def _records(self, source: Source, values: Floats) -> Records:
        rows = source.rows([source.table.names[source[r]] for r in (LABEL, GROUP) if r in source])
        labels = labels_in(source) if LABEL in source else None
        groups = without_zero_decimals(source.categories(GROUP) or []) or None
        return Records(rows, values, source, [], labels, groups)

    def _add_labels(self, records: Records, data: Data, features: list[int]) -> Records:
        """Take the labels and any groups from their own file, if there is one."""
        own, label = records.rows, self.label
        if data is not None and (not is_path(data) or (label and not is_npy(data))):
            expected = header_name(label)
            test = None if expected else lambda *top: len(top[1]) >= own.size or is_header(*top)
            source = open_source(data, self.options, expected=expected, has_header=test)
            with source.located() as table:
                # The groups may stand beside the points instead.
                group = None if records.groups and not table.named(self.group or "") else self.group
                source.assign({LABEL: label, GROUP: group, KEY: self.key}, optional=[GROUP, KEY])
                other = self._records(source, records.values)
            # A feature is the last choice for a key, and none where the labels' table has them all.
            is_copy = own.table and all(table.named(own.table.names[c]) for c in features)
            spare = [column for column in own.keys if column in features and not is_copy]
            own = own._replace(keys=[c for c in own.keys if c not in features] + spare)
        elif data is not None:
            listed = read_label_list(Path(data), own.size, self.options)
            other = Records(Rows(str(data), own.size), records.values, labels=listed)
        if data is not None and other.labels:
            order, note = matching_rows(own, other.rows, as_given=self.options.as_given)
            records.labels = [other.labels[row] for row in order]
            records.groups = [other.groups[i] for i in order] if other.groups else records.groups
            records.notes.append(note)
        if self.group and records.groups is None:
            raise NoGroupsError(f"{own.name}: there is no column {self.group!r} for --group")
        return records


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
    is_gap = len(corner) > 1 and (corner[0] == "#" or MISSING.fullmatch(corner))
    # A first cell that is a damaged zero is no corner.
    is_corner = not (is_number(corner) or is_gap or "0" in corner)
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

"""One input's points or distance matrix, with its labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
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
    Source,
    Table,
    as_table,
    counts_from,
    frame_names,
    frame_table,
    header_name,
    input_name,
    is_array_file,
    is_header,
    is_number,
    is_path,
    load,
    matching_rows,
    read_array,
    row_index,
)
from exactune._numbers import Floats
from exactune.clustering._inputs import Titles, open_source, take_named, titles_in
from exactune.clustering._label_files import labels_in, open_label_list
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

    # The input or, if no column of a matrix names its points, a list of their names.
    source: Source
    labels: list[str] | None = None
    groups: list[str] | None = None
    values: Floats = field(init=False)
    # The names of the points' columns, and the titles of the columns with no use.
    columns: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: Source) -> "Records":
        """Read the labels and the groups, if columns have those roles."""
        return cls(source, labels_in(source) if LABEL in source else None, source.categories(GROUP))


@dataclass(frozen=True)
class RecordReader:
    """The user's options for reading inputs. In each method, `labels` is a file of labels."""

    label: str | None
    group: str | None
    key: str | None
    columns: Titles
    options: ReadOptions

    def points(self, data: Data, labels: Data) -> Records:
        if is_array_file(data):
            check = partial(checked_points, as_given=self.options.as_given)
            return self._array(data, labels, check)
        source = open_source(data, self.options, self.label if labels is None else None, is_header)
        with source.located() as table:
            records = self._assign(source, labels, needs_key=True)
            used = take_named(source, self.columns, "a feature") if self.columns else {}
        # Matching comes first, since a column of whole numbers may be the key, and so no feature.
        self._add_labels(records, labels, [] if used else table.measured(source.free))
        with source.located():
            used = used or take_named(source, None, "a feature")
            records.values = _points(table, list(used.values()))
        records.columns, records.unused = list(used), source.unused_titles
        records.notes += source.notes()
        return records

    def matrix(self, data: Data, labels: Data) -> Records:
        if is_array_file(data):
            return self._array(data, labels, checked_square)
        source, first = _open_matrix(data, self.label if labels is None else None, self.options)
        chosen = titles_in(self.columns)
        with source.located():
            if first is None:
                records = self._assign(source, labels, needs_key=False)
                records.source, records.values = _read_square(source, chosen)
            else:
                records = Records(source)
                records.source, records.values = read_pair_list(source, first, chosen)
        # The first note lists the columns used, which in a matrix are only its points again.
        records.notes += source.notes()[1:]
        self._add_labels(records, labels)
        records.unused = source.unused_titles
        return records

    def _array(self, path: Data, labels: Data, check: Callable[[Any], Floats]) -> Records:
        with located(str(path)):
            if self.columns or (self.label and labels is None):
                raise InputError("an .npy file has no columns to name; for labels, pass --labels")
            values = check(read_array(Path(path)))
        rows = Table([], [], range(len(values)), None, self.options.as_given, is_frame=True)
        records = Records(Source(rows, str(path)))
        records.values = values
        self._add_labels(records, labels)
        return records

    def _assign(self, source: Source, labels: Data, *, needs_key: bool) -> Records:
        """Give out the roles. A title that the table lacks may be another file's."""
        for role, title in {LABEL: self.label, GROUP: self.group, KEY: self.key}.items():
            is_needed = labels is None and (needs_key if role is KEY else self.label)
            # Beside a file of labels, a number is a column of that file.
            is_elsewhere = labels is not None and not header_name(title)
            if title and (is_needed or (source.table.named(title) and not is_elsewhere)):
                source.assign({role: title})
        return Records.of(source)

    def _add_labels(self, records: Records, data: Data, features: Sequence[int] = ()) -> None:
        """Take the labels and any groups from their own file, if there is one."""
        own = records.source
        if data is not None:
            with (source := self._open_labels(data, records)).located() as table:
                other = Records.of(source)
            # A table of labels that has all the features is a copy, in which they are no keys.
            is_copy = all(table.named(own.table.names[column]) for column in features)
            order, note = matching_rows(own, source, [LABEL, GROUP], features if is_copy else ())
            records.labels = other.labels and [other.labels[row] for row in order]
            records.groups = [other.groups[i] for i in order] if other.groups else records.groups
            records.notes.append(note)
        if self.group and records.groups is None:
            raise NoGroupsError(f"{own.name}: there is no column {self.group!r} for --group")

    def _open_labels(self, data: Data, records: Records) -> Source:
        size = records.source.table.size
        if is_array_file(data) or (is_path(data) and not self.label):
            return open_label_list(Path(data), size, self.options)

        def has_header(first: Row, rest: list[Row]) -> bool:
            return len(rest) >= size or is_header(first, rest)

        source = open_source(data, self.options, self.label, has_header)
        with source.located() as table:
            # The groups may stand beside the points instead.
            group = None if records.groups and not table.named(self.group or "") else self.group
            source.assign({LABEL: self.label, GROUP: group, KEY: self.key}, optional=[GROUP, KEY])
        return source


def _open_matrix(data: Data, label: str | None, options: ReadOptions) -> tuple[Source, int | None]:
    """Return a table of distances and, if it is a list of pairs, its first column of names."""
    options = replace(options, expected=label, spaces=True, with_index=True)
    with located(name := input_name(data)):
        loaded, first = load(data, options), None
        if isinstance(loaded, Grid) and not label:
            square = as_square(loaded)
            loaded, first = (square, None) if square else (loaded, first_name_column(loaded))
        elif isinstance(loaded, Table) and not label:
            # Turning a large square into text would take long.
            may_be_a_list = len(loaded.names) <= max(_WIDEST_LIST, loaded.size - 1)
            first = first_name_column(loaded.as_grid()) if may_be_a_list else None
        test = None if header_name(label) else _heads_a_matrix if first is None else _heads_a_list
        return Source(as_table(loaded, replace(options, has_header=test)), name), first


def _read_square(source: Source, chosen: Sequence[str]) -> tuple[Source, Floats]:
    """Return the points of a square table, and their distances."""
    table = source.table
    others = table.other_than([source[role] for role in (LABEL, GROUP) if role in source])
    used = source.use_as_values(list(map(table.find, chosen)) or _matrix_columns(table, others))
    square = checked_square(table.floats(used), lambda i, j: table.place(i, used[j]))
    # The header names the points, unless a column does more than count them.
    header, sides = list(map(table.title, used)), map(table.cells, source.key_columns())
    is_named = len(set(header)) == len(header) and not any(map(is_number, header))
    if is_named and all(counts_from(0, own) or counts_from(1, own) for own in sides):
        return Source.of_names(source.name, "the header", header, as_given=table.as_given), square
    return source, square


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
    return not first.has_numbers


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

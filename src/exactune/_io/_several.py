"""Several tables or arrays that describe the same rows, such as one per model."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError, located
from exactune._io._arrays import is_array_file, read_array
from exactune._io._columns import Column, NumberColumn
from exactune._io._matching import Rows, matching_rows
from exactune._io._roles import KEY, Data, Role, Source
from exactune._io._table import Table

_WIDEST_ARRAY = 10_000
_FIRST_ROWS = 100


class ArraySource(Source):
    """An array as a table with no header, whose rows can only be matched by position."""

    @classmethod
    def of(cls, data: Data, *, as_given: bool) -> "ArraySource | None":
        """Open an array or an .npy file. Return None for anything else."""
        is_a_file = isinstance(data, str | os.PathLike) and is_array_file(Path(data))
        if not (is_a_file or isinstance(data, np.ndarray)):
            return None
        with located(name := str(data) if is_a_file else "the array"):
            array = np.atleast_1d(read_array(Path(data)) if is_a_file else data)
            if array.ndim > 2 or not 0 < array.size <= _WIDEST_ARRAY * len(array):
                raise InputError(f"its shape is {array.shape}, which is no table's")
            if array.ndim == 2 and array.dtype == bool:
                array = array.astype(int)
            columns = list(map(_column, array.reshape(len(array), -1).T))
            names = [str(number) for number in range(1, len(columns) + 1)]
            return cls(
                Table(names, columns, range(1, len(array) + 1), None, as_given=as_given), name
            )

    def rows(self, shared: Collection[str | None] = ()) -> Rows:
        return Rows(self.name, len(self.table.row_numbers))

    def notes(self) -> list[str]:
        return []


def rows_in_order(
    leader: Source, sources: Sequence[Source], shared: Role
) -> tuple[list[Any], list[str]]:
    """Return an index that puts each source's rows in the leader's order, and notes on how.

    The columns that have the `shared` role must agree.
    """

    def rows(source: Source) -> Rows:
        return source.rows()._replace(shared=[source[shared]] if shared in source else [])

    if not (others := {each: rows(each) for each in sources if each is not leader}):
        return [slice(None)] * len(sources), []
    first, as_given = rows(leader), leader.table.as_given
    found = {each: matching_rows(first, own, as_given=as_given) for each, own in others.items()}
    keyed = [own for own in others.values() if own.keys or own.index_table]
    for own in [] if first.keys or first.index_table else keyed[1:]:
        if (np.diff(matching_rows(keyed[0], own, as_given=as_given).order) < 0).any():
            raise InputError(
                f"{keyed[0].name} and {own.name} have their rows in different orders, and "
                f"{first.name} has no ids to follow; add those, or sort all alike"
            )
    orders = [found[each].order if each in found else slice(None) for each in sources]
    return orders, [match.note for match in found.values()]


def row_ids(source: Source) -> tuple[Sequence[str] | None, dict[str, str]]:
    """Return the `ids` of a `Reading`, and its `facts` with their title."""
    if (column := _id_column(source)) is None:
        return None, {}
    table = source.table
    return _Ids(table._columns[column], len(table.row_numbers)), {"id_title": table.title(column)}


class _Ids(Sequence[str]):
    """A column's cells, made only when one is read. Millions take longer than their whole file."""

    def __init__(self, column: Column, size: int) -> None:
        self._column, self._size = column, size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: Any) -> Any:
        return self._column.cells[row]


def _id_column(source: Source) -> int | None:
    """Return the column that names the rows best, if any does."""
    if KEY in source:
        return source[KEY]
    table = source.table

    def unfitness(column: int) -> tuple[bool, bool, bool]:
        top = [table.cell(row, column) for row in range(min(len(table.row_numbers), _FIRST_ROWS))]
        is_an_index = table.names[column].lower() in ("", "unnamed: 0", "index")
        return len(set(top)) < len(top), is_an_index, not table.holds_ids(column)

    keys = filter(table.may_be_a_key, source.free)
    names = (c for c in keys if table.holds_ids(c) or not table.holds_numbers(c))
    return min(names, key=unfitness, default=None)


def _column(values: Any) -> Column:
    if values.dtype.kind in "fiu":
        return NumberColumn(values)
    entries = values.tolist()
    return Column([x.decode(errors="replace") if type(x) is bytes else str(x) for x in entries])

"""Tables of candidate pairs: two records' ids in each row, and a column for each distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from exactune._errors import InputError, listing, located
from exactune._numbers import Floats
from exactune.clustering._examples import Distances, Missing
from exactune.clustering._label_files import labels_and_groups, without_zero_decimals
from exactune.clustering._pair_lists import refuse_similarities
from exactune.clustering._records import Layout
from exactune.clustering._sparse import Indices
from exactune.tables import Table, header_name, read_table, refuse_twins

_VERDICTS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass
class Candidates:
    """The pairs of one table. Records are numbered in the order in which the table names them."""

    ids: list[str]
    first: Indices
    second: Indices
    distances: dict[str, Floats]
    unused_columns: list[str]
    # Each record's entity, or "" if that is not known.
    labels: list[str] | None = None

    def example(self, missing: Missing) -> Distances:
        ends, shape = (self.first, self.second), (len(self.ids),) * 2
        matrices = {name: coo_array((own, ends), shape) for name, own in self.distances.items()}
        return Distances(matrices, self.labels, missing)

    def name_distances(self, names: Sequence[str]) -> None:
        """Give the distances the names that they had in another table, however it spelled them."""
        if len(names) != len(self.distances):
            raise InputError(f"it was tuned on the columns {listing(names)}; pass as many")
        self.distances = dict(zip(names, self.distances.values(), strict=True))


def read_candidates(path: Path, id_columns: Sequence[str], layout: Layout) -> Candidates:
    """Read a table of pairs. With `layout.label`, that column says which pairs are matches."""
    with located(str(path)):
        table = _read(path, layout, header_name(next(iter(id_columns), None)))
        sides = [_find(table, name) for name in id_columns]
        if not len(sides) == len(set(sides)) == 2:
            raise InputError("--pairs names the two columns of ids, as in --pairs left,right")
        verdicts = [table.find(layout.label)] if layout.label else []
        others = table.other_than(sides + verdicts)
        used = _distance_columns(table, layout, others)
        ids, first, second = _numbered(*map(table.filled, sides))
        values = table.floats_with_gaps(used)
        _check_distances(table, used, values, first == second)
        rows = _distinct_rows(table, values, first, second)
        names = list(map(table.title, used))
        return Candidates(
            ids,
            np.minimum(first, second)[rows],
            np.maximum(first, second)[rows],
            {name: own[rows] for name, own in zip(names, values.T, strict=True)},
            [table.title(column) for column in others if column not in used],
            _entities(table, verdicts[0], first, second) if verdicts else None,
        )


def read_entities(path: Path, layout: Layout, into: Candidates) -> None:
    """Take the labels from a table with a row per record, and add the records of no pair."""
    with located(str(path)):
        table = _read(path, layout, layout.label)
        labels, _ = labels_and_groups(table, layout)
        column = _id_column(table, table.find(layout.label or ""), set(into.ids))
        by_id: dict[str, str] = {}
        for row, name in enumerate(without_zero_decimals(table.filled(column))):
            if by_id.setdefault(name, labels[row]) != labels[row]:
                raise InputError(
                    f"{table.place(row, column)} repeats {name!r} with another label; keep one"
                )
    refuse_twins(labels, "labels", as_given=False)
    into.ids = list(dict.fromkeys(chain(into.ids, by_id)))
    into.labels = [by_id.get(name, "") for name in into.ids]


def _read(path: Path, layout: Layout, expected: str | None) -> Table:
    sheet, decimal = layout.sheet, layout.decimal
    return read_table(path, sheet=sheet, expected=expected, spaces=True, decimal=decimal)


def _find(table: Table, name: str) -> int:
    """Return the column of a name or, since pandas leaves an index unnamed, of a number."""
    is_a_place = name.isdecimal() and 1 <= int(name) <= len(table.names) and not table.named(name)
    return int(name) - 1 if is_a_place else table.find(name)


def _distance_columns(table: Table, layout: Layout, others: list[int]) -> list[int]:
    used = list(dict.fromkeys(map(table.find, layout.columns or []))) or table.measured(others)
    if not used or not set(used) <= set(others):
        titles = listing(map(table.title, others)) or "none"
        raise InputError(f"name the distances with --columns; the other columns are {titles}")
    for column in used:
        # This refuses a name that stands twice.
        refuse_similarities(table, table.find(table.names[column]))
    return used


def _numbered(left: list[str], right: list[str]) -> tuple[list[str], Indices, Indices]:
    """Return the distinct ids, and each row's two records by number."""
    spellings = list(dict.fromkeys(chain.from_iterable(zip(left, right, strict=True))))
    numbers: dict[str, int] = {}
    places = {
        spelling: numbers.setdefault(name, len(numbers))
        for spelling, name in zip(spellings, without_zero_decimals(spellings), strict=True)
    }
    first, second = (np.fromiter(map(places.get, side), np.int32) for side in (left, right))
    return list(numbers), first, second


def _check_distances(
    table: Table, used: list[int], values: Floats, is_loop: NDArray[np.bool_]
) -> None:
    for is_faulty, rule in (
        (values < 0, "distances cannot be negative"),
        (
            is_loop[:, None] & (values > 0),
            "the row pairs a record with itself; if the ids are those of two tables, give each "
            "table's a prefix, and if these are similarities, turn them into distances",
        ),
    ):
        for row, place in np.argwhere(is_faulty)[:1].tolist():
            raise InputError(
                f"{table.place(row, used[place])} is {values[row, place]:g}, but {rule}"
            )


def _distinct_rows(table: Table, values: Floats, first: Indices, second: Indices) -> Indices:
    """Return one row for each pair. Two rules for candidates often find the same one."""
    keys = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    _, rows, pairs = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(rows[pairs] != np.arange(len(keys)))
    earlier = rows[pairs[repeats]]
    agrees = np.isclose(values[repeats], values[earlier], rtol=1e-6, atol=0, equal_nan=True)
    for at in np.flatnonzero(~agrees.all(axis=1))[:1]:
        raise InputError(
            f"rows {table.row_numbers[earlier[at]]} and {table.row_numbers[repeats[at]]} give one "
            "pair different distances; keep one"
        )
    return np.asarray(rows[first[rows] != second[rows]])


def _entities(table: Table, column: int, first: Indices, second: Indices) -> list[str]:
    """Return each record's label: the number of the set that the matching pairs connect."""
    cells = without_zero_decimals(table.text(column))
    for row in (row for row, cell in enumerate(cells) if cell.lower() not in _VERDICTS):
        raise InputError(
            f"{table.place(row, column)} holds {cells[row]!r}; write 1 for a match and 0 for none, "
            "or give each record's entity in a table of its own, with --labels"
        )
    is_match = np.array([_VERDICTS[cell.lower()] for cell in cells])
    shape = (max(first.max(), second.max()) + 1,) * 2
    links = coo_array((np.ones(is_match.sum()), (first[is_match], second[is_match])), shape)
    entities = connected_components(links, directed=False)[1]
    for row in np.flatnonzero(~is_match & (entities[first] == entities[second]))[:1].tolist():
        raise InputError(
            f"{table.place(row, column)} says that the two records differ, but the matches in "
            "other rows connect them; correct one of these"
        )
    return list(map(str, entities.tolist()))


def _id_column(table: Table, label: int, ids: set[str]) -> int:
    """Return the column of a table of records that holds the pairs' ids."""
    columns = {tuple(table.cells(column)): column for column in table.other_than([label])}
    found = {
        column: len(ids.intersection(without_zero_decimals(cells)))
        for cells, column in columns.items()
    }
    if not (most := max(found.values(), default=0)):
        raise InputError(f"no column has the ids of the pairs, such as {min(ids)!r}; add one")
    # Row numbers from 0 and ids from 1 have nearly all of their values in common.
    least = most if most == len(ids) else most / 2
    fitting = [column for column, count in found.items() if count >= least]
    # pandas writes its row numbers in a column with no name.
    if len(fitting := [column for column in fitting if table.names[column]] or fitting) > 1:
        raise InputError(
            f"the ids of the pairs could be those of {listing(map(table.title, fitting))}; keep "
            "only one of these columns"
        )
    return fitting[0]

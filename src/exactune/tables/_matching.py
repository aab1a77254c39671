"""Matching the rows of two inputs: by a key that they share, or else by position."""

import enum
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, refuse_doubt
from exactune.tables._columns import Column
from exactune.tables._grid import Row, comparable
from exactune.tables._header import counts_from
from exactune.tables._numerals import without_zero_decimals
from exactune.tables._table import Table

# What pandas and R call the row numbers that they write unasked.
_WRITTEN_INDEX = re.compile(r"|index|x|unnamed: [\d.]+|\.\.\.\d+")


class Rows(NamedTuple):
    """The rows of one input, with what can tell them apart. An array has only a count."""

    # The input's, for messages.
    name: str
    size: int
    table: Table | None = None
    # The columns that may be a key, and whether the user has named that.
    keys: Sequence[int] = ()
    is_key_named: bool = False
    # The columns, such as labels, that must agree with any of the same title in the other input.
    shared: Sequence[int] = ()
    # Is told the column that turns out to be the key, so that it is not read as values too.
    take_key: Callable[[int], object] = lambda _: None

    @classmethod
    def named(cls, name: str, names: Sequence[str], title: str = "id") -> "Rows":
        """Describe rows whose names are in no column, such as those of a matrix."""
        table = Table([title], [Column(list(names))], range(1, len(names) + 1), Row(0, [title]))
        return cls(name, len(names), table, keys=[0])


class Match(NamedTuple):
    """The other input's row for each of the first one's, and a sentence on how they were found."""

    order: NDArray[np.intp]
    note: str


class _Key:
    """A column that may name the rows of its input."""

    def __init__(self, rows: Rows, column: int) -> None:
        assert rows.table
        self.rows, self.column, self.title = rows, column, rows.table.title(column)
        self.heading = comparable(rows.table.names[column])
        self.names = without_zero_decimals(rows.table.cells(column))
        self.distinct = set(self.names)
        self.is_titled_as_id = rows.is_key_named or rows.table.holds_ids(column)
        self.is_written_index = not rows.is_key_named and bool(
            column < rows.table.index_width or _WRITTEN_INDEX.fullmatch(self.heading)
        )

    @property
    def only_counts(self) -> bool:
        return counts_from(0, self.names) or counts_from(1, self.names)

    @property
    def is_sorted(self) -> bool:
        by_length = [(len(name), name) for name in self.names]
        return sorted(self.names) == self.names or sorted(by_length) == by_length


_KeyPair: TypeAlias = tuple[_Key, _Key]


class _Trust(enum.IntEnum):
    """How surely two columns are one key. The user's own columns go before a program's."""

    NONE = 0
    WRITTEN_INDEX = 1
    MEANT_AS_IDS = 2
    ONE_CONTENT = 3
    ONE_TITLE = 4


def matching_rows(first: Rows, other: Rows, *, as_given: bool) -> Match:
    """Find the other input's row for each row of the first, or refuse where that is in doubt."""
    ours, theirs = ([_Key(rows, column) for column in rows.keys] for rows in (first, other))
    if pairs := _fitting(_shared_keys(ours, theirs), as_given=as_given):
        (own, their), order = pairs[0], _common_order(pairs)
        first.take_key(own.column)
        other.take_key(their.column)
        how = " and ".join(dict.fromkeys([repr(own.title), repr(their.title)]))
    elif first.size == other.size:
        order, how = np.arange(first.size), "position"
    else:
        raise InputError(
            f"{other.name} has {other.size:,} rows, but {first.name} has {first.size:,}; "
            "give both the same rows"
        )
    is_confirmed = _compare_shared_columns(first, other, order, as_given=as_given)
    if not pairs and not is_confirmed and first.table and other.table:
        _refuse_a_lone_key([*ours, *theirs], first, other, as_given=as_given)
    return Match(order, f"The rows of {other.name} are matched to those of {first.name} by {how}")


def _shared_keys(ours: list[_Key], theirs: list[_Key]) -> list[_KeyPair]:
    """Return the pairs of columns that are meant as one key, of the most trusted kind."""
    rated = [(_trust(*pair), pair) for pair in product(ours, theirs)]
    best = max((trust for trust, _ in rated), default=_Trust.NONE)
    return [pair for trust, pair in rated if trust == best > _Trust.NONE]


def _trust(own: _Key, their: _Key) -> _Trust:
    are_ids = own.is_titled_as_id and their.is_titled_as_id
    have_one_title, have_one_content = own.heading == their.heading, own.distinct == their.distinct
    if own.is_written_index or their.is_written_index:
        # Row numbers that a program wrote in order say no more than the position does.
        if any(key.is_written_index and key.only_counts for key in (own, their)):
            are_ids = have_one_content = have_one_content and own.names != their.names
        return _Trust.WRITTEN_INDEX if are_ids or have_one_content else _Trust.NONE
    if have_one_title and (are_ids or have_one_content):
        return _Trust.ONE_TITLE
    if have_one_content:
        return _Trust.ONE_CONTENT
    overlap = have_one_title and 2 * len(own.distinct & their.distinct) > len(own.distinct)
    are_meant = overlap or (are_ids and not (own.only_counts and their.only_counts))
    return _Trust.MEANT_AS_IDS if are_meant else _Trust.NONE


def _fitting(pairs: list[_KeyPair], *, as_given: bool) -> list[_KeyPair]:
    """Return the pairs that hold the same names, and refuse keys of which no pair does."""
    fitting = [(own, their) for own, their in pairs if own.distinct == their.distinct]
    if pairs and not fitting:
        own, their = pairs[0]
        strays = own.distinct ^ their.distinct
        has, lacks = (own, their) if min(strays) in own.distinct else (their, own)
        fault = (
            f"{has.rows.name} has the {has.title} {min(strays)!r}, which {lacks.rows.name} lacks "
            f"({len(strays):,} such in all); give both the same rows, or name the key with --key"
        )
        if own.rows.size != their.rows.size or own.rows.is_key_named:
            raise InputError(fault)
        refuse_doubt(fault, as_given=as_given)
    # An id may repeat, as a patient's does, where another column tells the rows apart.
    return [pair for pair in fitting if len(pair[0].distinct) == pair[0].rows.size] or fitting


def _common_order(pairs: list[_KeyPair]) -> NDArray[np.intp]:
    (own, their), *others = pairs
    order = _order(own, their)
    for rival in (pair for pair in others if not np.array_equal(_order(*pair), order)):
        titles = (own, rival[0]) if own is not rival[0] else (their, rival[1])
        raise InputError(
            f"{titles[0].title!r} and {titles[1].title!r} match the rows of {own.rows.name} and "
            f"{their.rows.name} in different ways; name the key with --key"
        )
    return order


def _order(own: _Key, their: _Key) -> NDArray[np.intp]:
    if own.names == their.names:
        return np.arange(len(own.names))
    for key in (key for key in (own, their) if len(key.distinct) < len(key.names)):
        raise InputError(
            f"{key.rows.name} has the id {Counter(key.names).most_common(1)[0][0]!r} more than "
            f"once in {key.title!r}; give each row its own"
        )
    places = {name: row for row, name in enumerate(their.names)}
    return np.fromiter(map(places.__getitem__, own.names), np.intp, len(own.names))


def _compare_shared_columns(
    first: Rows, other: Rows, order: NDArray[np.intp], *, as_given: bool
) -> bool:
    """Refuse matched rows that differ in a shared column. Return whether there is such a column."""
    if not (first.table and other.table):
        return False
    pairs = [
        (own, their)
        for own, their in product(first.shared, other.shared)
        if comparable(first.table.names[own]) == comparable(other.table.names[their])
    ]
    for own, their in pairs:
        ours = without_zero_decimals(first.table.cells(own))
        theirs = without_zero_decimals(other.table.cells(their))
        matched = [theirs[row] for row in order.tolist()]
        if ours != matched:
            row = next(row for row, cell in enumerate(ours) if cell != matched[row])
            refuse_doubt(
                f"{other.name}: {other.table.place(int(order[row]), their)} holds "
                f"{matched[row]!r}, but the same row of {first.name} holds {ours[row]!r}; give "
                "both files a column of the same ids, and the same value for each id",
                as_given=as_given,
            )
    return bool(pairs)


def _refuse_a_lone_key(keys: list[_Key], first: Rows, other: Rows, *, as_given: bool) -> None:
    """Refuse to go by position where ids show that one table is not in its natural order."""
    for key in (key for key in keys if key.is_titled_as_id and not key.is_sorted):
        without = other if key.rows is first else first
        if without.table and without.table.header:
            refuse_doubt(
                f"{key.rows.name} names its rows in {key.title!r}, but {without.name} does not, so "
                "their order may differ; add that column",
                as_given=as_given,
            )

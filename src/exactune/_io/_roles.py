"""Which column of a table plays which role, such as the label or the query.

A role goes to the column that the user's option names, or else to the one column with a known
title. Nothing falls back on a guess. A column is *free* until it gets a role or is used as values.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._io._cells import comparable, without_zero_decimals
from exactune._io._columns import Column, array_columns
from exactune._io._layout import RawRow
from exactune._io._opening import (
    Data,
    ReadOptions,
    as_table,
    input_name,
    is_array_file,
    read_array,
    read_input,
)
from exactune._io._table import Table

# The most columns that an array may have.
_WIDEST_ARRAY = 10_000


class Role(NamedTuple):
    """The purpose of a column, with the option and the titles by which it is found."""

    # The role's name in messages, as in "the column of the query".
    name: str
    # The reader's keyword that names the column. The command's flag is spelled alike.
    option: str
    # Patterns of the titles that give a column this role unasked, in `comparable` form. A title
    # that fits an earlier pattern wins, as `docno` does over `docid`.
    titles: Sequence[str] = ()

    def __hash__(self) -> int:
        return hash(self.option)

    @property
    def flag(self) -> str:
        """The command's option that names the column, such as --label."""
        return f"--{self.option.replace('_', '-')}"


LABEL = Role("label", "label")
GROUP = Role("group", "group")
WEIGHT = Role("weight", "weight")
KEY = Role("key", "key")


class Source:
    """One table of input, with the roles that its columns have been given so far."""

    # An array has neither titles nor keys, so its rows can be matched only by position.
    is_array = False
    # False for rows with no order of their own, such as the points in a list of pairs.
    has_order = True

    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name = table, name
        self._roles: dict[Role, int] = {}
        # The columns of values. A dictionary keeps their order, and is quick to search.
        self._values: dict[int, None] = {}

    @classmethod
    def open(
        cls, data: Data, options: ReadOptions, content: bytes | None = None, **more_options: Any
    ) -> Self:
        """Read a file, a frame or a mapping of columns. The keywords are fields of `options`.

        `content` is a text file's UTF-8, if the caller has read it already.
        """
        options = replace(options, **more_options)
        with located(name := input_name(data)):
            return cls(as_table(read_input(data, options, content=content), options), name)

    @classmethod
    def of_array(cls, data: Data, options: ReadOptions) -> Self | None:
        """Open an array or an .npy file as a table with no header. Return None for other data."""
        if not ((is_a_file := is_array_file(data)) or isinstance(data, np.ndarray)):
            return None
        with located(name := str(data) if is_a_file else "the array"):
            array = np.atleast_1d(read_array(Path(data)) if is_a_file else data)
            if array.ndim > 2 or not 0 < array.size <= _WIDEST_ARRAY * len(array):
                raise InputError(f"its shape is {array.shape}, which is no table's")
        columns = array_columns(array)
        names = [str(number) for number in range(1, len(columns) + 1)]
        source = cls(Table(names, columns, range(1, len(array) + 1), None, options.as_given), name)
        source.is_array = True
        return source

    @classmethod
    def of_names(cls, name: str, title: str, names: list[str], *, as_given: bool) -> Self:
        """Describe rows whose names are in no column, such as the points of a matrix."""
        numbers = range(1, len(names) + 1)
        source = cls(Table([title], [Column(names)], numbers, RawRow(0, [title]), as_given), name)
        source.take_key(0)
        return source

    @contextmanager
    def located(self) -> Iterator[Table]:
        """Give the table, and put this input's name in front of any refusal raised meanwhile."""
        with located(self.name):
            yield self.table

    def assign(self, named: Mapping[Role, str | None], *, optional: Collection[Role] = ()) -> None:
        """Give each role its column: the one that the user named, or else one by its title.

        `named` has the user's choice for each role, or None. A role that finds no column is
        refused, unless it is `optional`.
        """
        for role, title in named.items():
            if title is not None:
                self.give(role, self.table.find(title))
        for role in (role for role, title in named.items() if title is None):
            if (column := self._known_by_title(role)) is not None:
                self.give(role, column)
            elif role not in optional:
                raise InputError(
                    f"no column is known to hold the {role.name}; name it with {role.flag}; "
                    f"the header has {listing(self.table.names)}"
                )

    def give(self, role: Role, column: int) -> None:
        self._require_free(column, role.flag)
        self._roles[role] = column

    def __contains__(self, role: Role) -> bool:
        return role in self._roles

    def __getitem__(self, role: Role) -> int:
        return self._roles[role]

    @property
    def free(self) -> list[int]:
        """The columns that have no use yet."""
        return self.table.other_than([*self._roles.values(), *self._values])

    def titled(self, pattern: str) -> list[int]:
        """Return the free columns whose titles fit a pattern."""
        return [c for c in self.free if re.fullmatch(pattern, comparable(self.table.names[c]))]

    def take_values(self, titles: Sequence[str] | None, what: str) -> list[int]:
        """Use the named columns as values or, with no names, all free numbers that are no ids."""
        columns = list(map(self.table.find, titles or ())) or self.table.measured(self.free)
        if not columns:
            others = listing(map(self.table.title, self.free)) or "none"
            raise InputError(
                f"no column looks like {what} among {others}; name them with --columns"
            )
        return self.use_as_values(columns)

    def use_as_values(self, columns: Sequence[int]) -> list[int]:
        """Record that these free columns hold the numbers to tune on."""
        for column in columns:
            self._require_free(column, "--columns")
            self._values[column] = None
        return list(columns)

    def weights(self) -> list[Fraction] | None:
        """Return the rows' weights, if a column has that role."""
        if WEIGHT not in self:
            return None
        numbers = self.table.numbers([self[WEIGHT]])[0]
        fractions = {number: Fraction(number) for number in set(numbers)}
        weights = [fractions[number] for number in numbers]
        if (least := min(fractions.values())) < 0:
            place = self.table.place(weights.index(least), self[WEIGHT])
            raise InputError(f"{place} is {float(least):g}, but a weight cannot be negative")
        return weights

    def categories(self, role: Role) -> list[str] | None:
        """Return the names in a column such as the groups', if a column has that role."""
        return without_zero_decimals(self.table.categories(self[role])) if role in self else None

    def key_columns(self) -> list[int]:
        """Return the key that the user named, or else all columns that may tell the rows apart."""
        if KEY in self:
            return [self[KEY]]
        # The keys that `take_key` has recorded.
        taken = [column for role, column in self._roles.items() if role.name == KEY.name]
        return [] if self.is_array else [*taken, *filter(self.table.may_be_a_key, self.free)]

    def take_key(self, column: int) -> None:
        """Record that a column names the rows, so that it is not read as values too."""
        if column in self.free:
            # Each key gets a role of its own, since this input may share different keys with
            # different inputs. `KEY` itself is kept for the user's choice.
            self._roles[Role(KEY.name, f"key {column}")] = column

    def id_columns(self) -> list[int]:
        """Return the `key_columns`, less those that may as well be values."""
        keys, free = self.key_columns(), self.free
        return [c for c in keys if c not in free or not self.table.holds_values(c)]

    @property
    def used_titles(self) -> list[str]:
        """The titles of the columns of values."""
        return list(map(self.table.title, self._values))

    @property
    def unused_titles(self) -> list[str]:
        return list(map(self.table.title, self.free))

    def notes(self) -> list[str]:
        """Say which columns were used, for what, and which were not."""
        title = self.table.title
        roles = ", ".join(f"{title(c)!r} as the {role.name}" for role, c in self._roles.items())
        parts = {
            "Columns used": "; ".join(filter(None, [listing(self.used_titles, most=40), roles])),
            "Columns not used": listing(self.unused_titles, most=40),
        }
        notes = [f"{heading}: {text}" for heading, text in parts.items() if text]
        return [] if self.is_array else notes

    def _known_by_title(self, role: Role) -> int | None:
        for pattern in role.titles if self.table.header else ():
            if len(found := self.titled(pattern)) > 1:
                raise InputError(
                    f"{listing(map(self.table.title, found))} may each be the {role.name}; "
                    f"name one with {role.flag}"
                )
            if found:
                return found[0]
        return None

    def _require_free(self, column: int, flag: str) -> None:
        """Refuse a column that is already in use. `flag` is the option that asks for it now."""
        title = self.table.title(column)
        for role in (role for role, own in self._roles.items() if own == column):
            raise InputError(f"{title!r} holds the {role.name}, so {flag} cannot name it too")
        if column in self._values:
            raise InputError(f"{title!r} is among the --columns, so {flag} cannot name it again")

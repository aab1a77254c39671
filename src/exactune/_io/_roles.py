"""Which column of a table plays which role, such as the label or the query.

A family declares its roles. A role goes to the column that the user's option names, or else to the
one column with a known title. Nothing falls back on a guess.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

from exactune._errors import InputError, listing, located
from exactune._io._files import HeaderTest, frame_table, index_table, read_table
from exactune._io._frames import is_frame
from exactune._io._grid import comparable
from exactune._io._matching import Rows
from exactune._io._reading import ReadOptions
from exactune._io._table import Table

# A file's path, a data frame, or a mapping from titles to columns.
Data: TypeAlias = Any


class Role(NamedTuple):
    """What a column is for."""

    # As in "the column of the query".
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
        return f"--{self.option.replace('_', '-')}"


LABEL = Role("label", "label")
GROUP = Role("group", "group")
WEIGHT = Role("weight", "weight")
KEY = Role("key", "key")


class Source:
    """One table of input, with the roles that its columns have been given so far."""

    def __init__(self, table: Table, name: str, frame: Any = None) -> None:
        self.table, self.name, self._frame = table, name, frame
        self._roles: dict[Role, int] = {}
        # A dictionary keeps the order, and is quick to search in a wide table.
        self._values: dict[int, None] = {}

    @classmethod
    def open(
        cls,
        data: Data,
        options: ReadOptions,
        *,
        expected: str | None = None,
        spaces: bool = False,
        has_header: HeaderTest | None = None,
        known_rows: Collection[str] = (),
    ) -> Self:
        """Read a file, a frame or a mapping of columns. The keywords are those of `read_table`."""
        if isinstance(data, str | os.PathLike):
            with located(name := str(data)):
                table = read_table(
                    Path(data),
                    sheet=options.sheet,
                    decimal=options.mark,
                    expected=expected,
                    spaces=spaces,
                    has_header=has_header,
                    as_given=options.as_given,
                    known_rows=known_rows,
                )
        elif is_frame(data) or isinstance(data, Mapping):
            with located(name := "the data frame"):
                table = frame_table(data, as_given=options.as_given, known_rows=known_rows)
        else:
            raise InputError(
                f"a table is a file, a frame or a mapping of columns, not {type(data).__name__}"
            )
        return cls(table, name, data)

    @contextmanager
    def located(self) -> Iterator[Table]:
        """Give the table, and put this input's name in front of any refusal raised meanwhile."""
        with located(self.name):
            yield self.table

    def assign(self, named: Mapping[Role, str | None], *, optional: Collection[Role] = ()) -> None:
        """Give each role its column: the one that the user named, or else one by its title."""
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
        """Give a role to a column that has none."""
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
        return self.table.categories(self[role]) if role in self else None

    def rows(self, shared: Collection[str | None] = ()) -> Rows:
        """Describe the rows for `matching_rows`. Call this before `take_values` takes a key.

        `shared` names the columns, such as the labels, that must agree wherever a file has them.
        """
        table = self.table
        titled = [c for title in shared if title and table.header for c in table.named(title)]
        checked = [column for column in titled if not self._holds_the_values(column)]
        free = [column for column in self.free if column not in titled]
        return Rows(
            self.name,
            len(table.row_numbers),
            table,
            keys=[self[KEY]] if KEY in self else list(filter(table.may_be_a_key, free)),
            is_key_named=KEY in self,
            shared=checked,
            take_key=self._take_key,
            others=free,
            index_table=None if KEY in self else index_table(self._frame),
        )

    def _holds_the_values(self, column: int) -> bool:
        """Tell a model's output from labels, which have the same title in Kaggle's files."""
        if self._values or column not in self.free:
            return column in self._values
        return self.table.measured(self.free) == [column]

    def _take_key(self, column: int) -> None:
        if column in self.free:
            # A third file may share another key with this one than the second does.
            self._roles[Role("key", f"key {column}") if KEY in self else KEY] = column

    @property
    def used_titles(self) -> list[str]:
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
        return [f"{heading}: {text}" for heading, text in parts.items() if text]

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
        title = self.table.title(column)
        for role in (role for role, own in self._roles.items() if own == column):
            raise InputError(f"{title!r} holds the {role.name}, so {flag} cannot name it too")
        if column in self._values:
            raise InputError(f"{title!r} is among the --columns, so {flag} cannot name it again")

"""What is read from one file, and how the rows of two files are matched."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from exactune._errors import InputError
from exactune._numbers import Floats
from exactune.tables import comparable

# Each row's name, by the title of the column that holds it.
Keys: TypeAlias = Mapping[str, list[str]]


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
    rows: Sequence[str]
    labels: list[str] | None = None
    groups: list[str] | None = None
    keys: Keys = field(default_factory=dict)
    used_columns: list[str] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    # A list of pairs gives its points no order of their own.
    has_order: bool = True


def matching_rows(first: Records, other: Keys) -> list[int]:
    """Return the other file's row for each of `first`: by shared names, or else by position."""
    by_position = list(range(len(first.values)))
    orders = set()
    for title, names in first.keys.items():
        for other_title, other_names in other.items():
            places = {name: place for place, name in enumerate(other_names)}
            strays = [name for name in names if name not in places]
            if not strays:
                orders.add(tuple(places[name] for name in names))
            elif len(strays) < len(names) and comparable(title) == comparable(other_title):
                raise InputError(f"{title!r} has {strays[0]!r} in one file, but not in the other")
    is_named_twice = not set(map(comparable, first.keys)).isdisjoint(map(comparable, other))
    if not orders and (is_named_twice or not first.has_order):
        warnings.warn(
            "the files have no names in common for their rows, so these are matched by position; "
            "give both a column of the same names",
            stacklevel=1,
        )
    orders.discard(tuple(by_position))
    if len(orders) > 1:
        raise InputError("the files' columns of names match the rows in different ways; keep one")
    return list(next(iter(orders), by_position))

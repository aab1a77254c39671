"""Distances as a list with a row for each pair of names, as Mash and mothur write them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import MISSING, Grid, Source, Table, comparable, is_number, without_notes
from exactune._numbers import Floats
from exactune.clustering._matrices import checked_square

_DISTANCE = re.compile(r".*(dist|dissimilarity).*|d")
_SIMILARITY = re.compile(
    r"(?!.*(dist|dissim))(.*(similarity|identity|correlation).*|ani|(.* )?sim"
    # Splink's and dedupe's measures of agreement.
    r"|(gamma|bf) .*|match (weight|probability)|confidence( score)?)"
)


def read_pair_list(source: Source, first: int, chosen: Sequence[str]) -> tuple[Source, Floats]:
    """Return the points and their square of distances. `first` is the first column of names."""
    table = source.table
    column = _distance_column(table, chosen, first)
    source.use_as_values([first, first + 1, column])
    left, right = table.filled(first), table.filled(first + 1)
    names = _in_matrix_order(left, right)
    places = {name: place for place, name in enumerate(names)}
    i, j = (np.array([places[name] for name in side]) for side in (left, right))
    if (count := len(names) * (len(names) - 1) // 2) > len(i):
        raise _absent(names, i, j, count)
    listed = table.floats([column])[:, 0]
    rows = np.full((len(names),) * 2, -1)
    rows[j, i] = np.arange(len(i))
    rows[i, j] = np.arange(len(i))
    for row in np.flatnonzero(listed[rows[i, j]] != listed)[:1]:
        raise InputError(
            f"{table.place(row, column)} and {table.place(rows[i[row], j[row]], column)} give "
            f"{left[row]!r} and {right[row]!r} different distances; keep one"
        )
    if np.triu(rows < 0, 1).any():
        raise _absent(names, i, j, count)
    square = np.where(rows < 0, 0, listed[rows])
    values = checked_square(square, lambda a, b: table.place(rows[a, b], column))
    points = Source.of_names(source.name, "name", names, as_given=table.as_given)
    points.has_order = all(map(str.isdigit, names))
    return points, values


def first_name_column(grid: Grid) -> int | None:
    """Return the first of two neighbouring columns that draw on the same names, if any do."""
    rows = without_notes(grid, None)
    width = rows[-1].extent
    body = [row.cells for row in rows if row.has_numbers and len(row.cells) >= width]
    for first in range(min(width - 1, 3)) if width > 2 and len(body) > 2 else []:
        pairs = [cells[first : first + 2] for cells in body]
        if not all(pairs[0]):
            continue
        left, right = zip(*pairs, strict=True)
        shared = {name for name in set(left) & set(right) if not MISSING.fullmatch(name)}
        # Numbers may be a matrix's own entries, unless the table is far from square.
        are_numbers = any(map(is_number, shared))
        is_tall = (
            first == (not rows[0].cells[0])
            and first + 2 < width <= first + 5
            and len(rows) > width + 1
            and len(set(left)) < len(left)
        )
        if shared and (not are_numbers or (is_tall and all(map(str.isdigit, shared)))):
            return first
    return None


def _distance_column(table: Table, chosen: Sequence[str], first: int) -> int:
    others = table.measured(table.other_than([first, first + 1]))
    named = [c for c in others if _DISTANCE.fullmatch(comparable(table.names[c]))]
    found = (
        list(map(table.find, chosen))
        or named
        or (others if table.header else [c for c in others if c > first][:1] or others)
    )
    if len(found) != 1:
        titles = listing(map(table.title, others))
        raise InputError(f"name the one column of distances among {titles} with --columns")
    refuse_similarities(table, found[0])
    return found[0]


def refuse_similarities(table: Table, column: int) -> None:
    """Refuse a column whose name says that it holds similarities."""
    if _SIMILARITY.fullmatch(comparable(table.names[column])):
        refuse_doubt(
            f"{table.title(column)!r} holds similarities; turn them into distances first, such "
            "as by 1 - similarity, or choose others with --columns",
            as_given=table.as_given,
        )


def _in_matrix_order(left: list[str], right: list[str]) -> list[str]:
    """Return the names in the order of the listed matrix, whichever triangle was listed."""
    sides = (right, left) if right[0] == right[1] else (left, right)
    names = list(dict.fromkeys(name for pair in zip(*sides, strict=True) for name in pair))
    are_numbers = all(map(str.isdigit, names))
    return sorted(names, key=lambda name: (len(name), name)) if are_numbers else names


def _absent(names: list[str], i: NDArray[Any], j: NDArray[Any], count: int) -> InputError:
    partners = ({a, *j[i == a].tolist(), *i[j == a].tolist()} for a in range(len(names)))
    a, known = next((a, own) for a, own in enumerate(partners) if len(own) < len(names))
    other = next(name for b, name in enumerate(names) if b not in known)
    return InputError(
        f"there is no distance between {names[a]!r} and {other!r}; list all {count:,} pairs, with "
        "a large distance for those that are far apart, or read candidate pairs with --pairs"
    )

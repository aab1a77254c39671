"""Reading a file of distances in any of its usual forms, as a square matrix.

- A *square* has a row and a column for each point, and may name them on its top and side.
- A *triangle* is the lower or upper half of that, with or without the diagonal.
- *PHYLIP's form* gives the number of points, and then each point's name and distances.
- A *list of pairs* has a row for each pair: two names in neighbouring columns, and a distance.

`open_matrix` recognises the form, and fills out a triangle or PHYLIP's form to a square of cells.
The caller then gets the numbers from `read_square` or `read_pair_list`.

A `RawTable` is rows of text cells whose header is not yet known. A row's `filled` counts its cells
that are not empty, and its `extent` counts all cells up to the last of those.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import (
    GROUP,
    LABEL,
    MISSING,
    Data,
    RawRow,
    RawTable,
    ReadOptions,
    Source,
    Table,
    as_table,
    comparable,
    counts_from,
    header_name,
    input_name,
    is_header,
    is_number,
    literal,
    read_input,
    without_notes,
)
from exactune._numbers import Floats
from exactune.clustering._matrices import NOISE, checked_square, matrix_columns

# A list of pairs has at most an index, two names and a few measures.
_WIDEST_LIST = 8

# The titles of columns of distances, and of columns of similarities.
_DISTANCE = re.compile(r".*(dist|dissimilarity).*|d")
_SIMILARITY = re.compile(
    r"(?!.*(dist|dissim))(.*(similarity|identity|correlation).*|ani|(.* )?sim"
    # Splink's and dedupe's measures of agreement.
    r"|(gamma|bf) .*|match (weight|probability)|confidence( score)?)"
)

# A matrix's shape gives the columns that row i of n has.
_Shape: TypeAlias = Callable[[int, int], range]

# The lower and the upper triangle, first with the diagonal and then without.
_TRIANGLES: list[_Shape] = [
    lambda i, n: range(i + 1),
    lambda i, n: range(i, n),
    lambda i, n: range(i),
    lambda i, n: range(i + 1, n),
]
_STRICTLY_LOWER, _STRICTLY_UPPER = _TRIANGLES[2:]
_PHYLIP_NAME_LENGTH = 10
# So many rows show whether a file may hold a triangle.
_FIRST_ROWS = 20


def open_matrix(data: Data, label: str | None, options: ReadOptions) -> tuple[Source, int | None]:
    """Return a table of distances and, for a list of pairs, the first of its two columns of names.

    For a square, the second value is None. A table with a `label` column is always a square.
    """
    options = replace(options, expected=label, spaces=True, with_index=True)
    with located(name := input_name(data)):
        loaded, first = read_input(data, options), None
        if isinstance(loaded, RawTable) and not label:
            square = _as_square(loaded)
            loaded, first = (square, None) if square else (loaded, _first_name_column(loaded))
        elif isinstance(loaded, Table) and not label:
            # Turning a large square into text would take long.
            may_be_a_list = len(loaded.names) <= max(_WIDEST_LIST, loaded.size - 1)
            first = _first_name_column(loaded.as_raw_table()) if may_be_a_list else None
        test = _heads_a_matrix if first is None else _heads_a_list
        options = replace(options, has_header=None if header_name(label) else test)
        return Source(as_table(loaded, options), name), first


def read_square(source: Source, chosen: Sequence[str]) -> tuple[Source, Floats]:
    """Return the points of a square table, and their distances."""
    table = source.table
    others = table.other_than([source[role] for role in (LABEL, GROUP) if role in source])
    used = source.use_as_values(list(map(table.find, chosen)) or matrix_columns(table, others))
    square = checked_square(table.floats(used), lambda i, j: table.place(i, used[j]))
    # The header names the points, unless a column does more than count them.
    header, sides = list(map(table.title, used)), map(table.cells, source.key_columns())
    is_named = len(set(header)) == len(header) and not any(map(is_number, header))
    if is_named and all(counts_from(0, own) or counts_from(1, own) for own in sides):
        return Source.of_names(source.name, "the header", header, as_given=table.as_given), square
    return source, square


def _heads_a_list(first: RawRow, _: list[RawRow]) -> bool:
    return not first.has_numbers


def _heads_a_matrix(first: RawRow, rest: list[RawRow]) -> bool:
    """Tell whether the first row is a header.

    The points' names may be numbers, and then only the shape tells. The rows below must make a
    square, either alone or with a column of names under a *corner* cell.
    """
    width = rest[-1].filled
    corner = first.cells[0]
    is_gap = len(corner) > 1 and (corner[0] == "#" or MISSING.fullmatch(corner))
    # A first cell that is a damaged zero is no corner.
    is_corner = not (is_number(corner) or is_gap or "0" in corner)
    is_square = len(rest) == width or (len(rest) + 1 == width and is_corner)
    return is_square or (is_header(first, rest) and not all(map(is_number, first.cells)))


def read_pair_list(source: Source, first: int, chosen: Sequence[str]) -> tuple[Source, Floats]:
    """Return the points and their square of distances. `first` is the first column of names."""
    table = source.table
    column = _distance_column(table, chosen, first)
    source.use_as_values([first, first + 1, column])
    left, right = table.filled(first), table.filled(first + 1)
    names = _in_matrix_order(left, right)
    places = {name: place for place, name in enumerate(names)}
    i, j = (np.array([places[name] for name in side]) for side in (left, right))
    _refuse_absent_pairs(names, i, j)
    listed = table.floats([column])[:, 0]
    # For each entry of the square, the row of the list that gives it, or -1.
    rows = np.full((len(names),) * 2, -1)
    # A row serves both directions, unless another row lists the reverse pair.
    rows[j, i] = np.arange(len(i))
    rows[i, j] = np.arange(len(i))
    for row in np.flatnonzero(listed[rows[i, j]] != listed)[:1]:
        raise InputError(
            f"{table.place(row, column)} and {table.place(rows[i[row], j[row]], column)} give "
            f"{left[row]!r} and {right[row]!r} different distances; keep one"
        )
    square = np.where(rows < 0, 0, listed[rows])
    values = checked_square(square, lambda a, b: table.place(rows[a, b], column))
    points = Source.of_names(source.name, "name", names, as_given=table.as_given)
    # Only numbered points have an order, by which another file's rows could be matched to them.
    points.has_order = all(map(str.isdigit, names))
    return points, values


def _first_name_column(raw: RawTable) -> int | None:
    """Return the first of two neighbouring columns that draw on the same names, if any do."""
    rows = without_notes(raw, None)
    width = rows[-1].extent
    body = [row.cells for row in rows if row.has_numbers and len(row.cells) >= width]
    # The names start in one of the first three columns.
    for first in range(min(width - 1, 3)) if width > 2 and len(body) > 2 else []:
        pairs = [cells[first : first + 2] for cells in body]
        if not all(pairs[0]):
            continue
        left, right = zip(*pairs, strict=True)
        shared = {name for name in set(left) & set(right) if not MISSING.fullmatch(name)}
        # Numbers may be a matrix's own entries, unless the table is far from square.
        are_numbers = any(map(is_number, shared))
        # A list has its names first or after an index, then 1 to 3 measures, and repeats its names.
        # An empty first cell shows the index.
        index_width = 0 if rows[0].cells[0] else 1
        is_tall = (
            first == index_width
            and first + 2 < width <= first + 5
            and len(rows) > width + 1
            and len(set(left)) < len(left)
        )
        if shared and (not are_numbers or (is_tall and all(map(str.isdigit, shared)))):
            return first
    return None


def _distance_column(table: Table, chosen: Sequence[str], first: int) -> int:
    """Return the column of distances in a list of pairs: the chosen one, or one so titled.

    Failing those it is the only other column of numbers or, with no header, the first after the
    names.
    """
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
    # A list that runs down the columns starts with the same right name twice.
    sides = (right, left) if right[0] == right[1] else (left, right)
    names = list(dict.fromkeys(name for pair in zip(*sides, strict=True) for name in pair))
    are_numbers = all(map(str.isdigit, names))
    return sorted(names, key=lambda name: (len(name), name)) if are_numbers else names


def _refuse_absent_pairs(names: list[str], i: NDArray[Any], j: NDArray[Any]) -> None:
    keys = np.minimum(i, j) * len(names) + np.maximum(i, j)
    if len(np.unique(keys[i != j])) == (count := math.comb(len(names), 2)):
        return
    partners = ({a, *j[i == a].tolist(), *i[j == a].tolist()} for a in range(len(names)))
    a, known = next((a, own) for a, own in enumerate(partners) if len(own) < len(names))
    other = next(name for b, name in enumerate(names) if b not in known)
    raise InputError(
        f"there is no distance between {names[a]!r} and {other!r}; list all {count:,} pairs, with "
        "a large distance for those that are far apart, or read candidate pairs with --pairs"
    )


class _Line(NamedTuple):
    """One point's line of distances, with its number in the file."""

    number: int
    name: str
    entries: list[str]


def _as_square(raw: RawTable) -> RawTable | None:
    """Fill out a triangle or PHYLIP's form to a square table. Return None for any other form."""
    top = [row for row in raw.rows if row.filled][:_FIRST_ROWS]
    counts = [len(_entries(row.cells)) for row in top]
    # A triangle's rows differ in length by 1. PHYLIP's form, whose rows may wrap, has a lone number
    # near its top.
    is_sloped = any(abs(above - below) == 1 for above, below in pairwise(counts[-2:]))
    if not is_sloped and 1 not in counts[:3]:
        return None
    rows = [row for row in raw.unabridged().rows if row.filled]
    square = _from_phylip(rows) or _from_triangle(rows)
    # `bulk` holds the middle rows of a large file apart, and the square now includes them.
    return replace(raw, rows=square, bulk=None) if square else None


def _entries(cells: list[str]) -> list[str]:
    """Return the cells that are neither empty nor, like the other triangle, marked as missing."""
    return [cell for cell in cells if cell and (cell[0].isdigit() or not MISSING.fullmatch(cell))]


def _from_phylip(rows: list[RawRow]) -> list[RawRow] | None:
    """Read PHYLIP's form: the number of points, then each name and its wrapped distances."""
    start = next((i for i, row in enumerate(rows) if row.has_numbers), 0)
    first, *rest = rows[start:]
    stated = " ".join(filter(None, first.cells))
    if not re.fullmatch("[0-9]{1,9}", stated) or not 1 < (size := int(stated)) <= len(rest):
        return None
    lines: list[_Line] = []
    for row in rest:
        words = " ".join(row.cells).split()
        # With more rows than points, a row that starts with a number continues the one above.
        if lines and len(rest) > size and is_number(words[0]):
            lines[-1].entries.extend(words)
        else:
            # The name ends before the first later word that starts like a number.
            numbers = (i for i in range(1, len(words)) if words[i][0] in "-.0123456789")
            end = next(numbers, len(words))
            lines.append(_Line(row.number, " ".join(words[:end]), words[end:]))
    has_names = not any(is_number(line.name) for line in lines)
    # Try the full square, and then each triangle.
    for shape in [lambda i, n: range(n), *_TRIANGLES] if len(lines) == size else []:
        fitted = [_with_whole_name(line, len(shape(i, size))) for i, line in enumerate(lines)]
        if square := _filled_out(fitted, shape):
            return square
    if has_names:
        raise InputError(
            f"row {first.number} announces {size} points, but the {len(lines)} named rows are "
            "neither their square nor a triangle with 0 on the diagonal; give each pair a distance"
        )
    return None


def _with_whole_name(line: _Line, count: int) -> _Line:
    """Mend a line whose name ends in a number, such as 'Strain 12', which is no distance."""
    if len(line.entries) == count + 1 and line.entries[0].isdigit() and not is_number(line.name):
        name = f"{line.name} {line.entries[0]}"
        if len(name) <= _PHYLIP_NAME_LENGTH:
            return _Line(line.number, name, line.entries[1:])
    return line


def _from_triangle(rows: list[RawRow]) -> list[RawRow] | None:
    """Read a triangle. Titles and a header may stand above it, and notes below."""
    filled = [i for i, row in enumerate(rows) if row.has_numbers]
    if len(filled) < 2:
        return None
    # A header may be of numbers, and one point's row has no distance if the diagonal is left out.
    for start in (filled[0] - 1, filled[0], filled[0] + 1):
        for end in (filled[-1] + 2, filled[-1] + 1):
            if start >= 0 and end <= len(rows):
                above = rows[start - 1].cells if start else []
                has_numbers_above = start > filled[0]
                square = _from_body(rows[start:end], list(filter(None, above)), has_numbers_above)
                if square:
                    return square
    return None


def _from_body(rows: list[RawRow], header: list[str], needs_header: bool) -> list[RawRow] | None:
    """Try each shape of triangle on these rows, which may open with the points' names.

    `header` has the filled cells of the row above. With `needs_header` that row holds numbers, and
    so must be long enough to be the points' names, or data would be dropped.
    """
    firsts = [row.cells[0] for row in rows]
    # The first cells are names if they are words, recur in the header, or count from 1.
    is_named = all(firsts) and (
        not (any(map(is_number, firsts)) or all(map(MISSING.fullmatch, firsts)))
        or (len(header) >= len(rows) and set(firsts[1:-1]) <= set(header))
        or (len(rows) > 3 and counts_from(1, firsts))
    )
    size = len(rows)
    names = firsts if is_named else header[-size:] if len(header) == size else [""] * size
    if needs_header and len(header) < size:
        return None
    lines = [
        _Line(row.number, name, _entries(row.cells[1:] if is_named else row.cells))
        for row, name in zip(rows, names, strict=True)
    ]
    if not all(is_number(entry) for line in (lines[0], lines[-1]) for entry in line.entries[:1]):
        return None
    readings = [(lines, shape) for shape in _TRIANGLES]
    # Without the diagonal, the first or the last point's row is empty, and R leaves it out. So also
    # try the lines with such a row put back.
    if not is_named:
        names = header if len(header) == size + 1 else [""] * (size + 1)
        for at, shape in ((0, _STRICTLY_LOWER), (size, _STRICTLY_UPPER)):
            more = [*lines[:at], _Line(lines[0].number, "", []), *lines[at:]]
            readings.append(([a._replace(name=b) for a, b in zip(more, names, strict=True)], shape))
    elif len(header) >= size:
        readings.append(([_Line(lines[0].number, header[-size], []), *lines], _STRICTLY_LOWER))
        readings.append(([*lines, _Line(lines[-1].number, header[-1], [])], _STRICTLY_UPPER))
    for own, shape in readings:
        order = [line.name for line in own]
        if square := len(own) > 2 and _filled_out(own, shape):
            if is_named and [n for n in header if n in order] != [n for n in order if n in header]:
                raise InputError(
                    "a triangle's rows and columns must be in one order; sort them alike"
                )
            return square
    return None


def _filled_out(lines: list[_Line], shape: _Shape) -> list[RawRow] | None:
    """Return the rows of the square, or None if the lines do not have this shape."""
    size, names = len(lines), [line.name for line in lines]
    spans = [shape(i, size) for i in range(size)]
    if list(map(len, spans)) != [len(line.entries) for line in lines]:
        return None
    if any(names) and len(set(names)) < size:
        return None
    square = [["0"] * size for _ in lines]
    is_whole = all(len(span) == size for span in spans)
    for i, (line, span) in enumerate(zip(lines, spans, strict=True)):
        square[i][span.start : span.stop] = line.entries
        for j, entry in zip(() if is_whole else span, line.entries, strict=False):
            square[j][i] = entry
    # A diagonal that is not 0 shows the wrong shape, or similarities if it is all 1 or all 100.
    diagonal = [_size(row[i]) for i, row in enumerate(square)]
    if max(diagonal) > NOISE * min(max(map(_size, square[0])), 1) and not is_whole:
        if len(set(diagonal)) == 1 and size > 3 and diagonal[0] in (1, 100):
            raise InputError(
                f"the diagonal is {square[0][0]}, but a point's distance to itself is 0; turn "
                "similarities into distances first, such as by 1 - similarity"
            )
        return None
    if not any(names):
        return [RawRow(line.number, row) for line, row in zip(lines, square, strict=True)]
    rows = (RawRow(line.number, [line.name, *row]) for line, row in zip(lines, square, strict=True))
    return [RawRow(0, ["", *names]), *rows]


def _size(cell: str) -> float:
    """Return a number's absolute value, or 1 for other text."""
    return abs(float(literal(cell, ".") or literal(cell, ",") or 1))

"""Distance matrices with one triangle, or in PHYLIP's form, filled out to a square."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from exactune._errors import InputError
from exactune._io import MISSING, Grid, Row, counts_from, is_number, literal
from exactune.clustering._matrices import NOISE

# The columns that row i of n has.
_Shape: TypeAlias = Callable[[int, int], range]

_TRIANGLES: list[_Shape] = [
    lambda i, n: range(i + 1),
    lambda i, n: range(i, n),
    lambda i, n: range(i),
    lambda i, n: range(i + 1, n),
]
_PHYLIP_NAME_LENGTH = 10
_FIRST_ROWS = 20


class _Line(NamedTuple):
    """One point's line of distances, with its number in the file."""

    number: int
    name: str
    entries: list[str]


def as_square(grid: Grid) -> Grid | None:
    """Return the grid as a square table, or None if it is in neither form."""
    top = [row for row in grid.rows if row.filled][:_FIRST_ROWS]
    counts = [len(_entries(row.cells)) for row in top]
    is_sloped = any(abs(above - below) == 1 for above, below in pairwise(counts[-2:]))
    if not is_sloped and 1 not in counts[:3]:
        return None
    rows = [row for row in grid.unabridged().rows if row.filled]
    square = _from_phylip(rows) or _from_triangle(rows)
    return replace(grid, rows=square, bulk=None) if square else None


def _entries(cells: list[str]) -> list[str]:
    """Return the cells that are neither empty nor, like the other triangle, marked as missing."""
    return [cell for cell in cells if cell and (cell[0].isdigit() or not MISSING.fullmatch(cell))]


def _from_phylip(rows: list[Row]) -> list[Row] | None:
    """Read PHYLIP's form: the number of points, then each name and its wrapped distances."""
    start = next((i for i, row in enumerate(rows) if row.has_numbers), 0)
    first, *rest = rows[start:]
    stated = " ".join(filter(None, first.cells))
    if not re.fullmatch("[0-9]{1,9}", stated) or not 1 < (size := int(stated)) <= len(rest):
        return None
    lines: list[_Line] = []
    for row in rest:
        words = " ".join(row.cells).split()
        if lines and len(rest) > size and is_number(words[0]):
            lines[-1].entries.extend(words)
        else:
            numbers = (i for i in range(1, len(words)) if words[i][0] in "-.0123456789")
            end = next(numbers, len(words))
            lines.append(_Line(row.number, " ".join(words[:end]), words[end:]))
    has_names = not any(is_number(line.name) for line in lines)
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


def _from_triangle(rows: list[Row]) -> list[Row] | None:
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


def _from_body(rows: list[Row], header: list[str], needs_header: bool) -> list[Row] | None:
    firsts = [row.cells[0] for row in rows]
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
        _Line(row.number, name, _entries(row.cells[is_named:]))
        for row, name in zip(rows, names, strict=True)
    ]
    if not all(is_number(entry) for line in (lines[0], lines[-1]) for entry in line.entries[:1]):
        return None
    readings = [(lines, shape) for shape in _TRIANGLES]
    # The point whose row would be empty may be left out, as R does.
    if not is_named:
        names = header if len(header) == size + 1 else [""] * (size + 1)
        for at, shape in ((0, _TRIANGLES[2]), (size, _TRIANGLES[3])):
            more = [*lines[:at], _Line(lines[0].number, "", []), *lines[at:]]
            readings.append(([a._replace(name=b) for a, b in zip(more, names, strict=True)], shape))
    elif len(header) >= size:
        readings.append(([_Line(lines[0].number, header[-size], []), *lines], _TRIANGLES[2]))
        readings.append(([*lines, _Line(lines[-1].number, header[-1], [])], _TRIANGLES[3]))
    for own, shape in readings:
        order = [line.name for line in own]
        if square := len(own) > 2 and _filled_out(own, shape):
            if is_named and [n for n in header if n in order] != [n for n in order if n in header]:
                raise InputError(
                    "a triangle's rows and columns must be in one order; sort them alike"
                )
            return square
    return None


def _filled_out(lines: list[_Line], shape: _Shape) -> list[Row] | None:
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
    diagonal = [_size(row[i]) for i, row in enumerate(square)]
    if max(diagonal) > NOISE * min(max(map(_size, square[0])), 1) and not is_whole:
        if len(set(diagonal)) == 1 and size > 3 and diagonal[0] in (1, 100):
            raise InputError(
                f"the diagonal is {square[0][0]}, but a point's distance to itself is 0; turn "
                "similarities into distances first, such as by 1 - similarity"
            )
        return None
    if not any(names):
        return [Row(line.number, row) for line, row in zip(lines, square, strict=True)]
    rows = (Row(line.number, [line.name, *row]) for line, row in zip(lines, square, strict=True))
    return [Row(0, ["", *names]), *rows]


def _size(cell: str) -> float:
    """Return a number's absolute value, or 1 for other text."""
    return abs(float(literal(cell, ".") or literal(cell, ",") or 1))

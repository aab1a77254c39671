"""Which row of a grid is the header, and what it calls the columns."""

from collections import Counter

from exactune._tables.grid import Grid, Row, rows_naming
from exactune._tables.numerals import MISSING, is_number


def without_titles(grid: Grid, expected: str | None = None) -> list[Row]:
    """The rows that are not empty, from the first that could be a header.

    A header is about as wide as the rows under it. One that has the `expected` name is preferred.
    """
    rows = [row for row in grid.rows if row.filled]
    tally = Counter(row.filled for row in rows)
    width = max(tally, key=lambda filled: (tally[filled], filled))
    least = min(width, max(width - 1, 2))
    # The corner above the rows' names is often empty.
    wide = [row for row in rows if row.filled + (not row.cells[0]) >= least]
    header, *_ = rows_naming(expected, wide) or wide
    return rows[rows.index(header) :]


def column_names(header: Row, rows: list[Row], delimiter: str | None) -> list[str]:
    first, *others = header.cells
    widths = {len(row.cells) for row in rows}
    # NumPy writes its header as a comment.
    if first == "#" and delimiter == " " and widths == {len(others)}:
        return others
    # R leaves out the corner. Between commas, a decimal comma would look the same.
    if widths == {len(header.cells) + 1} and delimiter != "," and _have_names(rows):
        return ["", *header.cells]
    return [first.removeprefix("# "), *others]


def _have_names(rows: list[Row]) -> bool:
    names = [row.cells[0] for row in rows]
    are_plain = all(name.isdigit() or not is_number(name) for name in names)
    return are_plain and len(set(names)) == len(rows) and any(row.cells[-1] for row in rows)


def is_header(first: Row, rest: list[Row]) -> bool:
    """Whether it has words above numbers, or counts the columns from 0 as pandas does."""
    for cell, below in zip(first.cells, rest[-1].cells, strict=False):
        if is_number(below) and not is_number(cell) and not MISSING.fullmatch(cell):
            return True
    names = [cell for cell in first.cells if cell]
    return first.cells[0] == "#" or (len(names) > 1 and counts_from(0, names))


def counts_from(start: int, cells: list[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))

"""Telling a table from the titles, comments and notes around it."""

from exactune._io._grid import Grid, Row, rows_naming
from exactune._io._header import commonest, counts_from
from exactune._io._numerals import holds_no_value, is_number


def without_notes(grid: Grid, expected: str | None) -> list[Row]:
    """Return the rows that are not empty, without the titles above them and the notes below.

    A header is about as wide as the rows under it. One that has the `expected` name is preferred.
    """
    rows = [row for row in grid.rows if row.filled]
    if grid.delimiter == " ":
        rows = _without_comments(rows)
    width = commonest(row.filled for row in rows)
    least = min(width, max(width - 1, 2))
    wide = [row for row in rows if _breadth(row) >= least]
    named = rows_naming(expected, wide)
    rows = rows[rows.index(named[0]) if named else _start(rows, rows.index(wide[0])) :]
    return rows[: _end(rows)] if width > 1 else rows


def _without_comments(rows: list[Row]) -> list[Row]:
    """Drop the # comments of a file whose cells are separated by spaces.

    The last comment above the data stays as its header, if it is as wide.
    """
    plain = [row for row in rows if set(row.cells[0]) != {"#"}]
    if not plain:
        return rows
    above = rows[: rows.index(plain[0])][-1:]
    names = [cell for row in above for cell in row.cells if cell not in ("", "#")]
    # The # may itself head a column that numbers the rows.
    widths = {plain[0].filled, plain[0].filled - counts_from(1, [row.cells[0] for row in plain])}
    return above + plain if len(names) in widths and not _are_words(plain[0]) else plain


def _breadth(row: Row) -> int:
    """Count a row's filled cells and an empty first one, as a header's corner often is."""
    return row.filled + (not row.cells[0])


def _start(rows: list[Row], first_wide: int) -> int:
    """Return the index of the table's first row, given that of the first wide one."""
    first, *rest = rows[first_wide:]
    # Captions over groups of columns stand above the header proper.
    if rest[1:] and _breadth(first) < rest[0].filled and _are_words(first) and _are_words(rest[0]):
        return first_wide + (not _are_words(rest[1]))
    # Numbers with gaps among them are data, and must not vanish as a title.
    start = first_wide
    while start and _are_numbers(first) and _are_numbers(above := rows[start - 1]):
        if len(above.cells) != len(first.cells):
            break
        start -= 1
    return start


def _end(rows: list[Row]) -> int:
    """Return the index at which the notes below a table begin.

    A note is a phrase alone in its row, after an empty row or a #.
    """
    end = last = len(rows)
    while last > 2 and rows[last - 1].filled == 1 and _are_words(rows[last - 1]):
        last -= 1
        note = "".join(rows[last].cells)
        if note.startswith("#") or (" " in note and rows[last].number > rows[last - 1].number + 1):
            end = last
    return end


def _are_words(row: Row) -> bool:
    # A single word such as #12 is an id, and no comment.
    singles = [cell for cell in row.cells if cell and " " not in cell]
    return not row.has_numbers and not any(c[0] == "#" or holds_no_value(c) for c in singles)


def _are_numbers(row: Row) -> bool:
    return all(is_number(cell) for cell in row.cells if cell)

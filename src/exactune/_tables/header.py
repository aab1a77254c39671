"""Which row of a grid is the header, and what it calls the columns."""

from collections import Counter
from collections.abc import Iterable

from exactune._tables.grid import Grid, Row, rows_naming
from exactune._tables.numerals import MISSING, is_number

# Enough to get past a row with gaps.
_LOWEST_ROWS = 10


def without_notes(grid: Grid, expected: str | None) -> list[Row]:
    """The rows that are not empty, without the titles above them and the notes below.

    A header is about as wide as the rows under it. One that has the `expected` name is preferred.
    """
    rows = [row for row in grid.rows if row.filled]
    if grid.delimiter == " ":
        rows = _without_comments(rows)
    width = _commonest(row.filled for row in rows)
    least = min(width, max(width - 1, 2))
    wide = [row for row in rows if _breadth(row) >= least]
    named = rows_naming(expected, wide)
    rows = rows[rows.index(named[0]) if named else _start(rows, rows.index(wide[0])) :]
    return rows[: _end(rows)] if width > 1 else rows


def _without_comments(rows: list[Row]) -> list[Row]:
    """Spaces split a comment into cells. The last on top may be a header, if it is as wide."""
    plain = [row for row in rows if set(row.cells[0]) != {"#"}]
    if not plain:
        return rows
    above = rows[: rows.index(plain[0])][-1:]
    names = [cell for row in above for cell in row.cells if cell not in ("", "#")]
    # The # may itself head a column that numbers the rows.
    widths = {plain[0].filled, plain[0].filled - counts_from(1, [row.cells[0] for row in plain])}
    return above + plain if len(names) in widths and not _are_words(plain[0]) else plain


def _commonest(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def _breadth(row: Row) -> int:
    """The corner above the rows' names is often empty."""
    return row.filled + (not row.cells[0])


def _start(rows: list[Row], first_wide: int) -> int:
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
    """A note is a phrase alone in its row, after an empty row or a #."""
    end = last = len(rows)
    while last > 2 and rows[last - 1].filled == 1 and _are_words(rows[last - 1]):
        last -= 1
        note = "".join(rows[last].cells)
        if note.startswith("#") or (" " in note and rows[last].number > rows[last - 1].number + 1):
            end = last
    return end


def _are_words(row: Row) -> bool:
    cells = [cell for cell in row.cells if cell]
    return not any(is_number(c) or (" " not in c and MISSING.fullmatch(c)) for c in cells)


def _are_numbers(row: Row) -> bool:
    return all(is_number(cell) for cell in row.cells if cell)


def numbered_columns(rows: list[Row]) -> list[str]:
    width = max(rows[0].extent, _commonest(row.extent for row in rows))
    return [str(number) for number in range(1, width + 1)]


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
    body = max(rest[-_LOWEST_ROWS:], key=lambda row: sum(map(is_number, row.cells)))
    above = [cell for cell, own in zip(first.cells, body.cells, strict=False) if is_number(own)]
    words = [cell for cell in above if not is_number(cell) and not MISSING.fullmatch(cell)]
    # Among numbers, a lone word with a digit is a mistyped number.
    is_slip = len(words) == 1 < sum(map(is_number, above)) and any(map(str.isdigit, words[0]))
    if words and not is_slip:
        return True
    names = [cell for cell in first.cells if cell]
    return first.cells[0] == "#" or (len(names) > 1 and counts_from(0, names))


def counts_from(start: int, cells: list[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))

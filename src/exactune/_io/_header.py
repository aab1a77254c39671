"""Whether a table has a header, and what it calls the columns."""

from collections import Counter
from collections.abc import Iterable

from exactune._io._grid import Row
from exactune._io._numerals import holds_no_value, is_number

# Enough to get past a row with gaps.
_LOWEST_ROWS = 10


def commonest(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def numbered_columns(rows: list[Row]) -> list[str]:
    width = max(rows[0].extent, commonest(row.extent for row in rows))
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
    """Tell whether a row is a header: it has words above numbers, or counts from 0 like pandas."""
    body = max(rest[-_LOWEST_ROWS:], key=lambda row: sum(map(is_number, row.cells)))
    above = [cell for cell, own in zip(first.cells, body.cells, strict=False) if is_number(own)]
    words = [cell for cell in above if not is_number(cell) and not holds_no_value(cell)]
    # Among numbers, a lone word with a digit is a mistyped number.
    is_slip = len(words) == 1 < sum(map(is_number, above)) and any(map(str.isdigit, words[0]))
    if words and not is_slip:
        return True
    names = [cell for cell in first.cells if cell]
    return first.cells[0] == "#" or (len(names) > 1 and counts_from(0, names))


def counts_from(start: int, cells: list[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))

"""Labels and groups, from a table's columns or from a file of their own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from exactune._errors import InputError, located, refuse_doubt
from exactune._io import (
    LABEL,
    MISSING,
    Column,
    Grid,
    ReadOptions,
    Row,
    Source,
    Table,
    comparable,
    is_number,
    read_grid,
    refuse_twins,
    without_zero_decimals,
)

_HEADER_WORDS = {"label", "labels", "class", "cluster", "target", "species", "category", "kind"}
_MOST_TITLES = 10


def refuse_doubtful_labels(
    labels: list[Any], place: Callable[[int], str], *, as_given: bool
) -> None:
    """Refuse a label such as NA, which may be no label, and labels that differ only in case."""
    names = [str(name) for name in dict.fromkeys(labels) if isinstance(name, str) and name]
    for name in filter(MISSING.fullmatch, names):
        doubt = f"{place(labels.index(name))} holds {name!r}, which looks like a missing label"
        refuse_doubt(f"{doubt}; for no label, leave it empty", as_given=as_given)
    refuse_twins(names, "labels", as_given=as_given)


def labels_in(source: Source) -> list[str]:
    table, column = source.table, source[LABEL]
    labels = without_zero_decimals(table.text(column))
    refuse_doubtful_labels(labels, lambda row: table.place(row, column), as_given=table.as_given)
    return labels


def open_label_list(path: Path, count: int, options: ReadOptions) -> Source:
    """Open an array of labels, or a text file with one in each line, for `count` points."""
    source = Source.of_array(path, options)
    with located(str(path)):
        if source is None:
            rows = _label_rows(read_grid(path, sheet=options.sheet), count)
            cells, numbers = ["".join(row.cells) for row in rows], [row.number for row in rows]
            table = Table([""], [Column(cells)], numbers, None, options.as_given)
            source = Source(table, str(path))
        if (width := len(source.table.names)) > 1:
            raise InputError(f"labels need one value per point, but each row has {width}")
        if source.table.size != count:
            raise InputError(
                f"there are {source.table.size} labels for {count} points; "
                "give each point one, in a row of its own"
            )
    source.give(LABEL, 0)
    return source


def _label_rows(grid: Grid, count: int) -> list[Row]:
    """Return the rows below any header. An empty row is no label, if that makes the count right."""
    for row in (row for row in grid.rows if row.extent > 1):
        raise InputError(
            f"row {row.number} has several cells; name the labels' column with --label, or write "
            "one label in each row"
        )
    filled = [row for row in grid.rows if row.filled]
    first, *rest = lines = [row.cells[0] for row in filled]
    if (header := _header(lines, count)) is not None:
        below = grid.rows[grid.rows.index(filled[header]) + 1 :]
        return below if len(below) == count else filled[header + 1 :]
    # pandas calls an unnamed column 0.
    may_be_header = first not in rest or first == "0"
    for rows in (grid.rows, filled):
        if len(rows) == count or (len(rows) == count + 1 and rows[-1].filled and may_be_header):
            return rows[-count:]
    return filled


def _header(lines: list[str], count: int) -> int | None:
    """Find the line that is plainly a header. Titles may stand above it, given spare lines."""
    for place, line in enumerate(lines[: max(len(lines) - count, 1)][:_MOST_TITLES]):
        if comparable(line) in _HEADER_WORDS and lines.count(line) == 1:
            return place
    first, *rest = lines
    is_word = not is_number(first) and not MISSING.fullmatch(first)
    return 0 if is_word and len(rest) > 1 and all(map(is_number, rest)) else None

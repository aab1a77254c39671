"""Labels and groups, from a table's columns or from a file of their own."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from exactune._errors import InputError, located
from exactune.clustering._records import Keys, Layout, Records, matching_rows
from exactune.tables import (
    MISSING,
    Grid,
    Table,
    comparable,
    is_array_file,
    is_number,
    read_array,
    read_grid,
    read_table,
    refuse_broken,
)

_ZERO_DECIMALS = re.compile(r"^(-?\d+)\.0+(e\+00)?$")
_HEADER_WORDS = {"label", "labels", "class", "cluster", "target", "species", "category", "kind"}
_MOST_TITLES = 10


def labels_and_groups(table: Table, layout: Layout) -> tuple[list[str], list[str] | None]:
    labels = without_zero_decimals(table.text(table.find(layout.label or "")))
    if layout.group is None:
        return labels, None
    return labels, without_zero_decimals(table.categories(table.find(layout.group)))


def read_labels(path: Path, layout: Layout, into: Records) -> None:
    """Take labels, and groups if asked, from a file with one row per point."""
    count = len(into.values)
    groups = None
    keys: Keys = {}
    with located(str(path)):
        if layout.label is not None and not is_array_file(path):
            table = read_table(path, sheet=layout.sheet, expected=layout.label)
            labels, groups = labels_and_groups(table, layout)
            keys = table.keys(table.other_than([table.find(layout.label)]))
        elif layout.group is not None:
            raise InputError("--group needs a table of labels, with --label naming its column")
        elif is_array_file(path):
            labels = _array_labels(read_array(path))
        else:
            labels = without_zero_decimals(
                _listed_labels(read_grid(path, sheet=layout.sheet), count)
            )
        if len(labels) != count:
            raise InputError(
                f"there are {len(labels)} labels for {count} points; "
                "give each point one, in a row of its own"
            )
        order = matching_rows(into, keys)
    into.labels = [labels[row] for row in order]
    into.groups = groups and [groups[row] for row in order]


def without_zero_decimals(labels: Iterable[str]) -> list[str]:
    """Return the labels with 1 for 1.0, which a program writes once its column has a gap."""
    return [_ZERO_DECIMALS.sub(r"\1", label) if "." in label else label for label in labels]


def _array_labels(array: NDArray[Any]) -> list[str]:
    if array.ndim == 0 or array.size != len(array):
        raise InputError(f"labels need one value per point, but the shape is {array.shape}")
    labels = array.ravel().tolist()
    if array.dtype.kind == "S":
        return [label.decode(errors="backslashreplace") for label in labels]
    return without_zero_decimals(["" if label != label else str(label) for label in labels])


def _listed_labels(grid: Grid, count: int) -> list[str]:
    """Read one label per line. An empty line is no label, if that makes the count right."""
    for row in (row for row in grid.rows if row.extent > 1):
        raise InputError(
            f"row {row.number} has several cells; name the labels' column with --label, or write "
            "one label in each row"
        )
    lines = [row.cells[0] if row.cells else "" for row in grid.rows]
    refuse_broken(lines, lambda line: f"row {grid.rows[line].number}")
    first, *rest = filled = [line for line in lines if line]
    is_odd = first not in rest
    if (header := _header(filled, count)) is not None:
        lines = lines[lines.index(header) + 1 :]
        return lines if len(lines) == count else list(filter(None, lines))
    for labels in (lines, filled):
        # pandas calls an unnamed column 0.
        has_header = len(labels) == count + 1 and labels[-1] and (is_odd or first == "0")
        if has_header or len(labels) == count:
            return labels[-count:]
    return filled


def _header(lines: list[str], count: int) -> str | None:
    """Return the line that is plainly a header. Titles may stand above it, given spare lines."""
    for line in lines[: max(len(lines) - count, 1)][:_MOST_TITLES]:
        if comparable(line) in _HEADER_WORDS and lines.count(line) == 1:
            return line
    first, *rest = lines
    is_word = not is_number(first) and not MISSING.fullmatch(first)
    return first if is_word and len(rest) > 1 and all(map(is_number, rest)) else None

"""Labels and groups, from a table's columns or from a file of their own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from exactune._errors import InputError, located, refuse_doubt
from exactune._io import (
    LABEL,
    MISSING,
    Grid,
    ReadOptions,
    Source,
    comparable,
    is_array_file,
    is_number,
    read_array,
    read_grid,
    refuse_broken,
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


def read_label_list(path: Path, count: int, options: ReadOptions) -> list[str]:
    """Read an array of labels, or a text file with one in each line, for `count` points."""
    with located(str(path)):
        if is_array_file(path):
            labels = _array_labels(read_array(path))
        else:
            labels = _listed_labels(read_grid(path, sheet=options.sheet), count)
        if len(labels) != count:
            raise InputError(
                f"there are {len(labels)} labels for {count} points; "
                "give each point one, in a row of its own"
            )
        refuse_doubtful_labels(labels, lambda at: f"entry {at + 1}", as_given=options.as_given)
    return without_zero_decimals(labels)


def _array_labels(array: NDArray[Any]) -> list[str]:
    if array.ndim == 0 or array.size != len(array):
        raise InputError(f"labels need one value per point, but the shape is {array.shape}")
    labels = array.ravel().tolist()
    if array.dtype.kind == "S":
        return [label.decode(errors="backslashreplace") for label in labels]
    return ["" if label != label else str(label) for label in labels]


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

"""Labels and groups, from a table's columns or from a file of their own."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from exactune._errors import InputError, located, refuse_doubt
from exactune.clustering._inputs import is_npy, is_path, open_source
from exactune.tables import (
    GROUP,
    KEY,
    LABEL,
    MISSING,
    Data,
    Grid,
    ReadOptions,
    Role,
    Rows,
    Source,
    comparable,
    header_name,
    is_header,
    is_number,
    read_array,
    read_grid,
    refuse_broken,
    without_zero_decimals,
)

_HEADER_WORDS = {"label", "labels", "class", "cluster", "target", "species", "category", "kind"}
_MOST_TITLES = 10


def refuse_missing_labels(
    labels: Sequence[Any], place: Callable[[int], str], *, as_given: bool
) -> None:
    """Refuse a label such as NA, which may be no label as well as a cluster's name."""
    for name in dict.fromkeys(labels):
        if isinstance(name, str) and name and MISSING.fullmatch(name.strip()):
            refuse_doubt(
                f"{place(labels.index(name))} holds {str(name)!r}, which looks like a missing "
                "label; for no label, leave it empty",
                as_given=as_given,
            )


def labels_in(source: Source) -> list[str]:
    table, column = source.table, source[LABEL]
    labels = without_zero_decimals(table.text(column))
    refuse_missing_labels(labels, lambda row: table.place(row, column), as_given=table.as_given)
    return labels


def read_labels(
    data: Data, named: Mapping[Role, str | None], count: int, options: ReadOptions
) -> tuple[Rows, list[str], list[str] | None]:
    """Return the rows of a file of labels for `count` points, its labels and any groups."""
    label, group = named[LABEL], named[GROUP]
    if not is_path(data) or (label and not is_npy(data)):
        test = None if header_name(label) else lambda *top: len(top[1]) >= count or is_header(*top)
        source = open_source(data, options, expected=header_name(label), has_header=test)
        with source.located() as table:
            # The groups may stand beside the points instead.
            own = group if group and (group.isdigit() or table.named(group)) else None
            source.assign({**named, GROUP: own}, optional=[GROUP, KEY])
            groups = source.categories(GROUP)
            return (
                source.rows([label, own]),
                labels_in(source),
                groups and without_zero_decimals(groups),
            )
    with located(str(data)):
        if is_npy(data):
            labels = _array_labels(read_array(Path(data)))
        else:
            labels = _listed_labels(read_grid(Path(data), sheet=options.sheet), count)
        if len(labels) != count:
            raise InputError(
                f"there are {len(labels)} labels for {count} points; "
                "give each point one, in a row of its own"
            )
        refuse_missing_labels(labels, lambda at: f"entry {at + 1}", as_given=options.as_given)
    return Rows(str(data), count), without_zero_decimals(labels), None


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

"""What all readers of clustering share: opening inputs, choosing columns and reading labels.

A `Source` is an open table that records the use of each column. A *title* is a column's name.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from exactune._errors import InputError, located
from exactune._io import (
    LABEL,
    MISSING,
    Column,
    Data,
    HeaderTest,
    RawRow,
    RawTable,
    ReadOptions,
    Source,
    Table,
    comparable,
    header_name,
    is_number,
    read_raw_table,
    without_zero_decimals,
)
from exactune.clustering._matrices import refuse_doubtful_labels

# The titles of the columns to use, or a mapping from the names that they are to get to the titles.
Titles: TypeAlias = Sequence[str] | Mapping[str, str] | None

# The usual headers of a list of labels, and the most lines of titles that may stand above one.
_HEADER_WORDS = {"label", "labels", "class", "cluster", "target", "species", "category", "kind"}
_MOST_TITLES = 10


def listed(data: Data) -> list[Data]:
    """Return one input or a list of inputs as a list."""
    if isinstance(data, list | tuple) and not data:
        raise InputError("the list of inputs is empty")
    return list(data) if isinstance(data, list | tuple) else [data]


def with_labels(inputs: Sequence[Any], labels: Data) -> Iterator[tuple[Any, Data]]:
    """Pair each input with its file of labels, or with None."""
    files = [None] * len(inputs) if labels is None else listed(labels)
    if len(files) != len(inputs):
        raise InputError(f"there are {len(files)} --labels files for {len(inputs)} inputs")
    return zip(inputs, files, strict=True)


def open_source(
    data: Data, options: ReadOptions, title: str | None, test: HeaderTest | None = None
) -> Source:
    """Open a table. The `test` looks for a header, unless a column's `title` implies one."""
    test = None if header_name(title) else test
    return Source.open(data, options, expected=title, has_header=test, spaces=True, with_index=True)


def titles_in(columns: Titles) -> list[str]:
    return list(dict.fromkeys(columns.values() if isinstance(columns, Mapping) else columns or ()))


def take_named(source: Source, columns: Titles, what: str) -> dict[str, int]:
    """Use the chosen columns or else all numbers, and return them by the names that they get."""
    table, titles = source.table, titles_in(columns)
    used = source.take_values(titles, what)
    if not isinstance(columns, Mapping) or not columns:
        # `find` is there to refuse a title that two columns share.
        return {table.title(table.find(table.names[c]) if table.names[c] else c): c for c in used}
    # A tuned column such as "2" must be found by its title, as `named` does. `find` would also take
    # it for the second column.
    for title in (own for name, own in columns.items() if name == own and not table.named(own)):
        raise InputError(f"no column is named {title!r}; name those to use with --columns")
    return {name: used[titles.index(title)] for name, title in columns.items()}


def labels_in(source: Source) -> list[str]:
    """Return the checked labels of a source's rows, with "" for a row that has none."""
    table, column = source.table, source[LABEL]
    labels = without_zero_decimals(table.text(column))
    refuse_doubtful_labels(labels, lambda row: table.place(row, column), as_given=table.as_given)
    return labels


def open_label_list(path: Path, count: int, options: ReadOptions) -> Source:
    """Open an array of labels, or a text file with one in each line, for `count` points."""
    source = Source.of_array(path, options)
    with located(str(path)):
        if source is None:
            rows = _label_rows(read_raw_table(path, sheet=options.sheet), count)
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
    # The table's only column holds the labels.
    source.give(LABEL, 0)
    return source


def _label_rows(raw: RawTable, count: int) -> list[RawRow]:
    """Return the rows below any header. An empty row is no label, if that makes the count right."""
    for row in (row for row in raw.rows if row.extent > 1):
        raise InputError(
            f"row {row.number} has several cells; name the labels' column with --label, or write "
            "one label in each row"
        )
    filled = [row for row in raw.rows if row.filled]
    first, *rest = lines = [row.cells[0] for row in filled]
    if (header := _header(lines, count)) is not None:
        below = raw.rows[raw.rows.index(filled[header]) + 1 :]
        return below if len(below) == count else filled[header + 1 :]
    # A header does not recur among the labels, except 0, which pandas calls an unnamed column.
    may_be_header = first not in rest or first == "0"
    # With no plain header the count decides, and one row too many is taken for a header.
    for rows in (raw.rows, filled):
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

"""What the readers of points, distances and pairs do alike with their inputs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from exactune._errors import InputError
from exactune._io import Data, HeaderTest, ReadOptions, Source, header_name

# The titles of the columns to use, or a mapping from the names that they are to get to the titles.
Titles: TypeAlias = Sequence[str] | Mapping[str, str] | None


def listed(data: Data) -> list[Data]:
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
        return {table.title(table.find(table.names[c]) if table.names[c] else c): c for c in used}
    # A number that was a column's name in one table need not be its place in another.
    for title in (own for name, own in columns.items() if name == own and not table.named(own)):
        raise InputError(f"no column is named {title!r}; name those to use with --columns")
    return {name: used[titles.index(title)] for name, title in columns.items()}

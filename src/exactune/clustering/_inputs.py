"""What the readers of points, distances and pairs do alike with their inputs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from exactune._errors import InputError
from exactune._io import Data, ReadOptions, Source, is_array_file, row_index

# The titles of the columns to use, or a mapping from the names that they are to get to the titles.
Titles: TypeAlias = Sequence[str] | Mapping[str, str] | None


def is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def is_npy(data: Data) -> bool:
    return is_path(data) and is_array_file(Path(data))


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


def open_source(data: Data, options: ReadOptions, **keywords: Any) -> Source:
    """Open a table. A pandas index that does more than count becomes its first columns."""
    index = row_index(data)
    if index is None or index.tolist() == list(range(len(index))):
        return Source.open(data, options, spaces=True, **keywords)
    source = Source.open(data.reset_index(allow_duplicates=True), options)
    source.table.index_width = index.nlevels
    return source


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

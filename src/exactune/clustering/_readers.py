"""The readers of points and of distance matrices: one example per input, group or subsample."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._io import (
    GROUP,
    KEY,
    LABEL,
    Data,
    Reading,
    ReadList,
    ReadOptions,
    Source,
    Table,
    comparable,
    matching_rows,
    rows_by_name,
)
from exactune._numbers import checked_seed, whole
from exactune.clustering._examples import Distances, Example, Origin, Points
from exactune.clustering._files import RecordReader, Records
from exactune.clustering._inputs import Titles, listed, with_labels

_PARTS = 5


class _Matrices(dict[str, Data]):
    """One set of points, as a matrix of distances for each metric."""


def read_points(
    data: Data,
    *,
    label: str | None = None,
    labels: Data = None,
    group: str | None = None,
    columns: Titles = None,
    key: str | None = None,
    subsample: int | None = None,
    examples: int = 30,
    seed: int = 0,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> ReadList[Any]:
    """Read a row per point: with labels for `tune`, or without them for `apply`.

    Args:
        data: A table's or an .npy array's path, a data frame, a mapping of columns, or a list of
            these. Each is one example, unless `group` or `subsample` splits it.
        label, group: The columns of the true clusters, and of the examples.
        labels: For each input, a file or a frame that holds the labels in its place.
        columns: The features, or a mapping from new names to them. By default all numbers but ids.
        key: The column that matches the rows of `labels` to the points.
        subsample, examples, seed: Draw so many examples of `subsample` random rows per input.
        sheet, decimal, as_given: The options of every reader; see "Files" in the manual.

    Returns:
        The examples, in a list whose `reading.notes` say how they were read. Without labels,
        `reading.facts["rows"]` has columns that name the rows, in the order of `apply`'s clusters.

    Raises:
        InputError: If an input is damaged, or a column's role or the order of rows is in doubt.

    Example:
        >>> from exactune.clustering import read_points
        >>> read_points({"id": [7, 8, 9], "x": [0, 1, 5], "tree": list("aab")}, label="tree")
        [<Points: 3 points, 2 labels>]
    """
    if subsample and group:
        raise InputError("--group and --subsample both split the table; choose one")
    reader = RecordReader(label, group, key, columns, ReadOptions(sheet, decimal, as_given))
    inputs, rng = listed(data), np.random.default_rng(checked_seed(seed))
    found, read = list[Example](), list[Records]()
    for index, (each, own_labels) in enumerate(with_labels(inputs, labels)):
        records, matrices = _read(reader, each, own_labels)
        _order_columns(records, next((own.columns for own in read if own.columns), []))
        start = sum(len(own.values) for own in read)
        # A page names the examples, and must not give away their folders.
        name = Path(records.source.name).name + f" (input {index + 1})" * (len(inputs) > 1)
        for suffix, rows, part in _split(records, subsample, examples, rng):
            with located(records.source.name + suffix):
                found.append(example := _example(records, matrices, rows, as_given=as_given))
            names = [] if matrices else _row_names(records.source.table, rows)
            example._origin = Origin(name + suffix, names, start + np.array(rows))
            example.group = None if part is None else (index, part)
        read.append(records)
    kept = {"decimal": reader.options.mark, "group": group}
    return ReadList(found, _reading(read, [example._size for example in found], kept))


def read_distances(data: Data, **options: Any) -> ReadList[Distances]:
    """Read distance matrices: squares, triangles, PHYLIP's form or lists of all pairs.

    `data` maps each metric's name to a path or a data frame, or to a list with one for each set of
    points. A matrix with no name is "euclidean". The options are those of `read_points`.

    Example:
        >>> from pathlib import Path
        >>> from exactune.clustering import read_distances
        >>> _ = Path("trees.phy").write_text("3\\nash\\nelm 0.2\\noak 0.9 0.8\\n")
        >>> read_distances({"dna": "trees.phy"}).reading.facts["rows"]
        {'column 1': ['ash', 'elm', 'oak']}
    """
    given = data if isinstance(data, Mapping) else {"euclidean": data}
    counts = {metric: len(listed(each)) for metric, each in given.items()}
    if len(set(counts.values())) != 1:
        raise InputError(f"each metric needs as many files as the others, but they have {counts}")
    sets = zip(*map(listed, given.values()), strict=True)
    return read_points([_Matrices(zip(given, own, strict=True)) for own in sets], **options)


def _read(reader: RecordReader, data: Data, labels: Data) -> tuple[Records, dict[str, Any]]:
    """Read one input. Its matrices, if it has any, get the order of the first."""
    if not isinstance(data, _Matrices):
        return reader.points(data, labels), {}
    metric, *others = data
    first = reader.matrix(data[metric], labels)
    matrices, rest = {metric: first.values}, replace(reader, label=None, group=None)
    for metric in others:
        other = (reader if labels is None else rest).matrix(data[metric], None)
        order, note = matching_rows(first.source, other.source, [LABEL, GROUP])
        if other.labels and [other.labels[row] for row in order] != first.labels:
            raise InputError(f"{other.source.name} has other labels than {first.source.name}")
        matrices[metric] = other.values[np.ix_(order, order)]
        first.notes += [note, *other.notes]
    return first, matrices


def _example(records: Records, matrices: Any, rows: list[int], *, as_given: bool) -> Example:
    labels = records.labels and [records.labels[row] for row in rows]
    if own := {metric: square[np.ix_(rows, rows)] for metric, square in matrices.items()}:
        return Distances(own, labels, as_given=as_given)
    is_whole = len(rows) == len(records.values)
    points = Points(records.values if is_whole else records.values[rows], labels, as_given=as_given)
    points._column_names = records.columns
    return points


def _row_names(table: Table, rows: list[int]) -> Sequence[str]:
    names = table.row_names()
    return names if len(rows) == len(names) else [names[row] for row in rows]


def _order_columns(records: Records, earlier: list[str]) -> None:
    """Give points the order and the spelling that their columns have in the first table."""
    if not earlier or records.columns in ([], earlier):
        return
    own = list(map(comparable, records.columns))
    if sorted(own) != sorted(map(comparable, earlier)) or len(set(own)) < len(own):
        raise InputError(
            f"{records.source.name}: the features are {listing(records.columns)}, but in the first "
            f"file {listing(earlier)}; name those to use with --columns"
        )
    records.values = records.values[:, [own.index(comparable(name)) for name in earlier]]
    records.columns = earlier


def _split(
    records: Records, subsample: int | None, examples: int, rng: np.random.Generator
) -> Iterator[tuple[str, list[int], int | None]]:
    """Yield for each example the words that tell it from the others, its rows, and its part."""
    size = len(records.values)
    if subsample is not None:
        if not 0 < (points := whole(subsample, "subsample")) <= size:
            raise InputError(f"--subsample {points} is below 1, or more than the {size} rows")
        # Held-out scores need examples that share no row, so each comes from one part of the table.
        parts = np.array_split(rng.permutation(size), min(size // points, _PARTS))
        for i, part in zip(range(whole(examples, "examples")), cycle(parts)):
            rows = sorted(rng.choice(part, points, replace=False))
            yield f", subsample {i + 1}", rows, i % len(parts)
    elif records.groups is None:
        yield "", list(range(size)), None
    else:
        for name, rows in rows_by_name(records.groups).items():
            yield f", group {name!r}", rows, None


def _reading(read: list[Records], sizes: list[int], options: dict[str, Any]) -> Reading:
    notes = list(dict.fromkeys(note for each in read for note in each.notes))
    columns = options["columns"] = next((each.columns for each in read if each.columns), [])
    unused = dict.fromkeys(title for each in read for title in each.unused)
    facts = {"examples": len(sizes), "columns": columns, "unused_columns": list(unused)}
    if not (labels := [label for each in read for label in each.labels or []]):
        keys = [_key(each.source) for each in read]
        rows = {keys[0][0]: [name for _, names in keys for name in names]}
        if options["group"]:
            rows[options["group"]] = [group for each in read for group in each.groups or []]
        return Reading(notes, facts=facts | {"rows": rows}, options=options)
    least, most, distinct = min(sizes, default=0), max(sizes, default=0), sorted(set(labels) - {""})
    points = f"{least}" if least == most else f"{least} to {most}"
    counts = [f"Examples: {len(sizes)}, of {points} points", f"Labels: {listing(distinct)}"]
    if unlabelled := labels.count(""):
        counts.append(f"Rows with no label, clustered but not scored: {unlabelled}")
    facts |= {"labels": distinct, "unlabelled_rows": unlabelled}
    return Reading(counts + notes, facts=facts, options=options)


def _key(source: Source) -> tuple[str, Sequence[Any]]:
    """Return a title and a name for each row: the input's own, or else numbers from 1."""
    for column in source.id_columns():
        if KEY in source or source.table.is_distinct(column):
            return source.table.title(column), source.table.cells(column)
    return "point", range(1, source.table.size + 1)

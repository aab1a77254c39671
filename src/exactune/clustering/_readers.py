"""The readers of points and of distance matrices: one example per input, group or subsample."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._numbers import checked_seed, whole
from exactune.clustering._examples import Distances, Example, Origin, Points
from exactune.clustering._files import Records, read_records
from exactune.clustering._inputs import Titles, listed, with_labels
from exactune.tables import (
    GROUP,
    KEY,
    LABEL,
    Data,
    Reading,
    ReadList,
    ReadOptions,
    Role,
    comparable,
    matching_rows,
    rows_by_name,
)

_PARTS = 5


class _Subsampling(NamedTuple):
    """How many random examples to draw from each input, and of how many points."""

    points: int | None
    examples: int
    seed: int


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
) -> ReadList[Points]:
    """Read a row per point: with labels for `tune`, or without them for `apply`.

    Args:
        data: A table's or an .npy array's path, a data frame, a mapping of columns, or a list of
            these. Each is one example, unless `group` or `subsample` splits it.
        label, group: The columns of the true clusters, and of the examples.
        labels: For each input, a file or a frame that holds the labels in its place.
        columns: The features, or a mapping from new names to them. By default all numbers but ids.
        key: The column that matches the rows of `labels` to the points.
        subsample, examples, seed: Draws so many examples of `subsample` random rows per input.
        sheet, decimal: A workbook's sheet, and "point" or "comma".
        as_given: Uses input that looks wrong, such as a label "NA".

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
    named, options = {LABEL: label, GROUP: group, KEY: key}, ReadOptions(sheet, decimal, as_given)
    inputs = [{None: each} for each in listed(data)]
    return _read(inputs, labels, named, columns, options, _Subsampling(subsample, examples, seed))


def read_distances(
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
) -> ReadList[Distances]:
    """Read distance matrices: squares, triangles, PHYLIP's form or lists of all pairs.

    `data` maps each metric's name to a path or a data frame, or to a list with one for each set of
    points. A matrix with no name is "euclidean". All else is as for `read_points`.

    Example:
        >>> from pathlib import Path
        >>> from exactune.clustering import read_distances
        >>> _ = Path("trees.phy").write_text("3\\nash\\nelm 0.2\\noak 0.9 0.8\\n")
        >>> read_distances({"dna": "trees.phy"}).reading.facts["rows"]
        {'the header': ['ash', 'elm', 'oak']}
    """
    named, options = {LABEL: label, GROUP: group, KEY: key}, ReadOptions(sheet, decimal, as_given)
    given = data if isinstance(data, Mapping) else {"euclidean": data}
    counts = {metric: len(listed(each)) for metric, each in given.items()}
    if len(set(counts.values())) != 1:
        raise InputError(f"each metric needs as many files as the others, but they have {counts}")
    sets = zip(*map(listed, given.values()), strict=True)
    inputs = [dict(zip(given, each, strict=True)) for each in sets]
    return _read(inputs, labels, named, columns, options, _Subsampling(subsample, examples, seed))


def _read(
    inputs: Sequence[Mapping[Any, Data]],
    labels: Data,
    named: dict[Role, str | None],
    columns: Titles,
    options: ReadOptions,
    subsampling: _Subsampling,
) -> ReadList[Any]:
    """Read each input's matrices by metric or, under the key None, its points."""
    if subsampling.points and named[GROUP]:
        raise InputError("--group and --subsample both split the table; choose one")
    distances, rng = None not in inputs[0], np.random.default_rng(checked_seed(subsampling.seed))
    examples: list[Example] = []
    read: list[Records] = []
    for index, (by_metric, label_data) in enumerate(with_labels(inputs, labels)):
        (metric, data), *others = by_metric.items()
        first = read_records(data, label_data, named, columns, options, distances=distances)
        matrices = {metric: first.values}
        for metric, data in others:
            roles = named if labels is None else named | {LABEL: None, GROUP: None}
            other = read_records(data, None, roles, columns, options, distances=True)
            order, note = matching_rows(first.rows, other.rows, as_given=options.as_given)
            if other.labels and [other.labels[row] for row in order] != first.labels:
                raise InputError(
                    f"{other.rows.name} and {first.rows.name} label the rows otherwise"
                )
            matrices[metric] = other.values[np.ix_(order, order)]
            first.notes += [note, *other.notes]
        _order_columns(first, next((each.columns for each in read if each.columns), []))
        start = sum(each.rows.size for each in read)
        # A page names the examples, and must not give away their folders.
        name = Path(first.rows.name).name + f" (input {index + 1})" * (len(inputs) > 1)
        for suffix, rows, part in _split(first, subsampling, rng):
            with located(first.rows.name + suffix):
                example = _example(first, matrices, rows, as_given=options.as_given)
            example._origin = Origin(name + suffix, _row_names(first, rows), start + np.array(rows))
            example.group = None if part is None else (index, part)
            examples.append(example)
        read.append(first)
    kept = {"decimal": options.mark, "distances": distances, "group": named[GROUP]}
    return ReadList(examples, _reading(read, [example._size for example in examples], kept))


def _example(
    records: Records, matrices: Mapping[Any, Any], rows: list[int], *, as_given: bool
) -> Example:
    labels = records.labels and [records.labels[row] for row in rows]
    if None not in matrices:
        own = {metric: square[np.ix_(rows, rows)] for metric, square in matrices.items()}
        return Distances(own, labels, as_given=as_given)
    is_whole = len(rows) == records.rows.size
    points = Points(records.values if is_whole else records.values[rows], labels, as_given=as_given)
    points._column_names = records.columns
    return points


def _row_names(records: Records, rows: list[int]) -> Sequence[str]:
    if records.source is None:
        return [f"row {row} (counting from 0)" for row in rows]
    names = records.source.table.row_names("row {}")
    return names if len(rows) == len(names) else [names[row] for row in rows if records.columns]


def _order_columns(records: Records, earlier: list[str]) -> None:
    """Give points the order and the spelling that their columns have in the first table."""
    if not earlier or records.columns in ([], earlier):
        return
    own = list(map(comparable, records.columns))
    if sorted(own) != sorted(map(comparable, earlier)) or len(set(own)) < len(own):
        raise InputError(
            f"{records.rows.name}: the features are {listing(records.columns)}, but in the first "
            f"file {listing(earlier)}; name those to use with --columns"
        )
    records.values = records.values[:, [own.index(comparable(name)) for name in earlier]]
    records.columns = earlier


def _split(
    records: Records, subsampling: _Subsampling, rng: np.random.Generator
) -> Iterator[tuple[str, list[int], int | None]]:
    """Yield for each example the words that tell it from the others, its rows, and its part."""
    size = records.rows.size
    if subsampling.points is not None:
        if not 0 < (points := whole(subsampling.points, "subsample")) <= size:
            raise InputError(f"--subsample {points} is below 1, or more than the {size} rows")
        # Held-out scores need examples that share no row, so each comes from one part of the table.
        parts = np.array_split(rng.permutation(size), min(size // points, _PARTS))
        for i, part in zip(range(whole(subsampling.examples, "examples")), cycle(parts)):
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
    unused = dict.fromkeys(t for each in read if each.source for t in each.source.unused_titles)
    facts = {"examples": len(sizes), "columns": columns, "unused_columns": list(unused)}
    if not (labels := [label for each in read for label in each.labels or []]):
        keys = [_key(each) for each in read]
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


def _key(records: Records) -> tuple[str, Sequence[Any]]:
    """Return a title and a name for each row: the input's own, or else numbers from 1."""
    rows = records.rows
    if rows.table and records.source and rows.table is not records.source.table:
        return rows.table.title(0), rows.table.cells(0)
    own = rows.table.keys(rows.keys) if rows.table else {}
    return next(iter(own.items()), ("point", range(1, rows.size + 1)))

"""Reading points and distance matrices: one example per input, group or subsample.

An *input* is one table, array or set of matrices, and becomes a `_Dataset`. Its rows are then split
into *examples*, the sets of points that are clustered together. A `Source` is an open table that
records each column's *role*: the label (the true cluster), the group (the example), or the key (a
row's name). The columns with no role yet are `free`, and may become *features*, the coordinates.
Labels may come from a second file, whose rows are matched by key or by position.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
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
    RawRow,
    Reading,
    ReadList,
    ReadOptions,
    Source,
    Table,
    comparable,
    header_name,
    is_array_file,
    is_header,
    is_path,
    matching_rows,
    read_array,
    rows_by_name,
)
from exactune._numbers import Floats, checked_seed, whole
from exactune.clustering._examples import Distances, Example, Origin, Points
from exactune.clustering._matrices import checked_points, checked_square, table_points
from exactune.clustering._readers._inputs import (
    Titles,
    labels_in,
    listed,
    open_label_list,
    open_source,
    take_named,
    titles_in,
    with_labels,
)
from exactune.clustering._readers._matrix_files import open_matrix, read_pair_list, read_square

# A table is divided into at most this many disjoint parts, and each subsample is drawn from one.
# The parts then serve as folds for held-out scores.
_PARTS = 5


class NoGroupsError(InputError):
    """Raised where no input has the column of groups, which new data may do without."""


@dataclass
class _Dataset:
    """One input's points or square distances, and what is known of each row."""

    # The table that names the points, for matching. For a matrix it may be made up of just names.
    source: Source
    labels: list[str] | None = None
    groups: list[str] | None = None
    values: Floats = field(init=False)
    # For distances, the square of each metric, with its points in the order of `source`.
    matrices: dict[str, Floats] = field(default_factory=dict)
    # The names of the features.
    columns: list[str] = field(default_factory=list)
    # The titles of the columns that have no use.
    unused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: Source) -> "_Dataset":
        """Read the labels and the groups, if columns have those roles."""
        return cls(source, labels_in(source) if LABEL in source else None, source.categories(GROUP))

    def example(self, rows: list[int], name: str, start: int) -> Example:
        """Make an example of these rows. `start` counts the rows of the earlier inputs."""
        table, labels = self.source.table, self.labels and [self.labels[row] for row in rows]
        example: Example
        values, names = self.values, [] if self.matrices else table.row_names()
        if squares := {metric: own[np.ix_(rows, rows)] for metric, own in self.matrices.items()}:
            example = Distances(squares, labels, as_given=table.as_given)
        else:
            if len(rows) < len(values):
                values, names = values[rows], [names[row] for row in rows]
            example = Points(values, labels, as_given=table.as_given)
            example._column_names = self.columns
        example._origin = Origin(name, names, start + np.array(rows))
        return example


@dataclass(frozen=True)
class _DatasetReader:
    """The user's options for reading inputs.

    `label`, `group` and `key` are titles of columns. A method's argument `labels` is a separate
    file of labels, or None.
    """

    label: str | None
    group: str | None
    key: str | None
    columns: Titles
    options: ReadOptions

    def points(self, data: Data, labels: Data) -> _Dataset:
        """Read an input that has a row of coordinates for each point."""
        if is_array_file(data):
            check = partial(checked_points, as_given=self.options.as_given)
            return self._array(data, labels, check)
        source = open_source(data, self.options, self.label if labels is None else None, is_header)
        with source.located() as table:
            dataset = self._assign(source, labels, needs_key=True)
            chosen = take_named(source, self.columns, "a feature") if self.columns else {}
            # Unless the user chose them, the features stay free for now, as one may be the key.
            # `measured` picks the columns of numbers that are no ids.
            features = list(chosen.values()) or table.measured(source.free)
            # With no features, `take_values` raises the refusal.
            dataset.values = table_points(table, features or source.take_values([], "a feature"))
        # Matching the labels may give a column the role of the key, which is then no feature.
        self._add_labels(dataset, labels, features)
        with source.located():
            used = chosen or take_named(source, None, "a feature")
        if len(used) != len(features):
            dataset.values = dataset.values[:, list(map(features.index, used.values()))]
        dataset.columns, dataset.unused = list(used), source.unused_titles
        dataset.notes += source.notes()
        return dataset

    def matrices(self, data: Mapping[str, Data], labels: Data) -> _Dataset:
        """Read a matrix for each metric, and put the points of all in the order of the first."""
        metric, *others = data
        first = self._matrix(data[metric], labels)
        first.matrices[metric] = first.values
        # A file of labels is matched to the first matrix, so the others need no label or group.
        reader = self if labels is None else replace(self, label=None, group=None)
        for metric in others:
            other = reader._matrix(data[metric], None)
            order, note = matching_rows(first.source, other.source, [LABEL, GROUP])
            if other.labels and [other.labels[row] for row in order] != first.labels:
                raise InputError(f"{other.source.name} has other labels than {first.source.name}")
            first.matrices[metric] = other.values[np.ix_(order, order)]
            first.notes += [note, *other.notes]
        return first

    def _matrix(self, data: Data, labels: Data) -> _Dataset:
        """Read an input that has the distances between all points, as a square or as pairs."""
        if is_array_file(data):
            return self._array(data, labels, checked_square)
        label = self.label if labels is None else None
        source, pair_column = open_matrix(data, label, self.options)
        chosen = titles_in(self.columns)
        with source.located():
            # Only a list of pairs has a column at which the two names of a pair begin.
            if pair_column is None:
                dataset = self._assign(source, labels, needs_key=False)
                dataset.source, dataset.values = read_square(source, chosen)
            else:
                dataset = _Dataset(source)
                dataset.source, dataset.values = read_pair_list(source, pair_column, chosen)
        # The first note lists the columns used, which in a matrix are only its points again.
        dataset.notes += source.notes()[1:]
        self._add_labels(dataset, labels)
        dataset.unused = source.unused_titles
        return dataset

    def _array(self, path: Data, labels: Data, check: Callable[[Any], Floats]) -> _Dataset:
        """Read an .npy file. `check` says whether it holds points or a square of distances."""
        with located(str(path)):
            if self.columns or (self.label and labels is None):
                raise InputError("an .npy file has no columns to name; for labels, pass --labels")
            values = check(read_array(Path(path)))
        # A table with no columns gives the rows their number and their names in messages.
        rows = Table([], [], range(len(values)), None, self.options.as_given, is_frame=True)
        dataset = _Dataset(Source(rows, str(path)))
        dataset.values = values
        self._add_labels(dataset, labels)
        return dataset

    def _assign(self, source: Source, labels: Data, *, needs_key: bool) -> _Dataset:
        """Give the user's titles their roles, and read any labels and groups in this input.

        A title that the input lacks is refused only if it is required here. Otherwise it may belong
        to the file of labels, or new data may do without it.
        """
        for role, title in {LABEL: self.label, GROUP: self.group, KEY: self.key}.items():
            if not title:
                continue
            is_here = bool(source.table.named(title))
            if labels is not None:
                # Beside a file of labels, a column that is given by number is one of that file.
                is_assigned = is_here and header_name(title) is not None
            elif role is KEY:
                is_assigned = is_here or needs_key
            else:
                # Labelled data must have its label and group. New data has no `label`.
                is_assigned = is_here or bool(self.label)
            if is_assigned:
                source.assign({role: title})
        return _Dataset.of(source)

    def _add_labels(self, dataset: _Dataset, data: Data, features: Sequence[int] = ()) -> None:
        """Take the labels and any groups from their own file, if there is one."""
        own = dataset.source
        if data is not None:
            with (source := self._open_labels(data, dataset)).located() as table:
                other = _Dataset.of(source)
            # A feature of distinct whole numbers can serve as the key, but is tried last. If the
            # labels' table has all the features too, it is a copy of the points, and shared
            # features do not show a key.
            is_copy = all(table.named(own.table.names[column]) for column in features)
            keys = [c for c in own.key_columns() if not (is_copy and c in features)]
            keys.sort(key=features.__contains__)
            order, note = matching_rows(own, source, [LABEL, GROUP], keys)
            dataset.labels = other.labels and [other.labels[row] for row in order]
            dataset.groups = [other.groups[i] for i in order] if other.groups else dataset.groups
            dataset.notes.append(note)
        if self.group and dataset.groups is None:
            raise NoGroupsError(f"{own.name}: there is no column {self.group!r} for --group")

    def _open_labels(self, data: Data, dataset: _Dataset) -> Source:
        """Open the labels as a bare list or, if `label` names a column, as a table."""
        size = dataset.source.table.size
        if is_array_file(data) or (is_path(data) and not self.label):
            return open_label_list(Path(data), size, self.options)

        def has_header(first: RawRow, rest: list[RawRow]) -> bool:
            # If the rows below the first are enough for all points, the first is a header.
            return len(rest) >= size or is_header(first, rest)

        source = open_source(data, self.options, self.label, has_header)
        with source.located() as table:
            # The groups may stand beside the points instead.
            group = None if dataset.groups and not table.named(self.group or "") else self.group
            source.assign({LABEL: self.label, GROUP: group, KEY: self.key}, optional=[GROUP, KEY])
        return source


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
            The input is first split into up to five parts, so that held-out examples share no row
            with the others.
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
    reader = _DatasetReader(label, group, key, columns, ReadOptions(sheet, decimal, as_given))
    inputs, rng = listed(data), np.random.default_rng(checked_seed(seed))
    found, read = list[Example](), list[_Dataset]()
    for index, (each, own) in enumerate(with_labels(inputs, labels)):
        dataset = (reader.matrices if isinstance(each, _Matrices) else reader.points)(each, own)
        _order_columns(dataset, next((other.columns for other in read if other.columns), []))
        start = sum(len(other.values) for other in read)
        # A page names the examples, and must not give away their folders.
        name = Path(dataset.source.name).name
        if len(inputs) > 1:
            name += f" (input {index + 1})"
        for suffix, rows, part in _split(dataset, subsample, examples, rng):
            with located(dataset.source.name + suffix):
                found.append(example := dataset.example(rows, name + suffix, start))
            example.group = None if part is None else (index, part)
        read.append(dataset)
    # The options that a result keeps, so that `exactune apply` reads new files alike.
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


def _order_columns(dataset: _Dataset, earlier: list[str]) -> None:
    """Give points the order and the spelling that their columns have in the first table."""
    if not earlier or dataset.columns in ([], earlier):
        return
    own = list(map(comparable, dataset.columns))
    if sorted(own) != sorted(map(comparable, earlier)) or len(set(own)) < len(own):
        raise InputError(
            f"{dataset.source.name}: the features are {listing(dataset.columns)}, but in the first "
            f"file {listing(earlier)}; name those to use with --columns"
        )
    dataset.values = dataset.values[:, [own.index(comparable(name)) for name in earlier]]
    dataset.columns = earlier


def _split(
    dataset: _Dataset, subsample: int | None, examples: int, rng: np.random.Generator
) -> Iterator[tuple[str, list[int], int | None]]:
    """Yield for each example a suffix for its name, its rows, and its part of the table.

    Only subsamples have a part, which is one of the `_PARTS`.
    """
    size = len(dataset.values)
    if subsample is not None:
        if not 0 < (points := whole(subsample, "subsample")) <= size:
            raise InputError(f"--subsample {points} is below 1, or more than the {size} rows")
        # Held-out scores need examples that share no row, so each comes from one part of the table.
        parts = np.array_split(rng.permutation(size), min(size // points, _PARTS))
        for i, part in zip(range(whole(examples, "examples")), cycle(parts)):
            rows = sorted(rng.choice(part, points, replace=False))
            yield f", subsample {i + 1}", rows, i % len(parts)
    elif dataset.groups is None:
        yield "", list(range(size)), None
    else:
        for name, rows in rows_by_name(dataset.groups).items():
            yield f", group {name!r}", rows, None


def _reading(read: list[_Dataset], sizes: list[int], options: dict[str, Any]) -> Reading:
    """Report the counts of labelled examples, or the names of new rows."""
    notes = list(dict.fromkeys(note for each in read for note in each.notes))
    columns = options["columns"] = next((each.columns for each in read if each.columns), [])
    unused = dict.fromkeys(title for each in read for title in each.unused)
    facts = {"examples": len(sizes), "columns": columns, "unused_columns": list(unused)}
    if not (labels := [label for each in read for label in each.labels or []]):
        # One column names the rows of all inputs, under the title that it has in the first.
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

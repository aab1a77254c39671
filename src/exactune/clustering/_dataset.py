"""Files turned into examples: by group, by file, or by subsample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._numbers import Floats
from exactune.clustering._examples import Distances, Example, Origin, Points
from exactune.clustering._files import read_records
from exactune.clustering._label_files import read_labels
from exactune.clustering._records import Layout, Records, matching_rows
from exactune.tables import comparable, refuse_twins, rows_by_name

_PARTS = 5


@dataclass(frozen=True)
class Subsampling:
    """How many random examples to draw from each file, and of how many points."""

    points: int
    examples: int
    seed: int


@dataclass
class Dataset:
    """The examples from some files, with what the command reports about those."""

    examples: list[Example] = field(default_factory=list)
    used_columns: list[str] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)
    unlabelled_rows: int = 0

    @property
    def sizes(self) -> list[int]:
        return [example._size for example in self.examples]


def load_dataset(
    sources: Sequence[Mapping[str, Path]],
    label_files: Sequence[Path],
    layout: Layout,
    *,
    distances: bool,
    standardize: bool,
    subsampling: Subsampling | None,
) -> Dataset:
    """Read examples. Each source is a file of coordinates, or a matrix file for each metric."""
    if len(label_files) not in (0, len(sources)):
        raise InputError(f"there are {len(label_files)} --labels files for {len(sources)} inputs")
    dataset = Dataset()
    rng = np.random.default_rng(subsampling.seed if subsampling else 0)
    for index, paths in enumerate(sources):
        name = str(next(iter(paths.values())))
        parts = read_source(paths, layout, distances=distances, has_labels=not label_files)
        records = next(iter(parts.values()))
        if label_files:
            read_labels(label_files[index], layout, records)
        labels = records.labels or []
        with located(name):
            _record_columns(dataset, records, distances=distances)
        dataset.labels.update(filter(None, labels))
        dataset.unlabelled_rows += labels.count("")

        for number, (suffix, rows) in enumerate(_split(records, subsampling, rng).items()):
            own_labels = [labels[row] for row in rows]
            with located(name + suffix):
                example = as_example(
                    parts, rows, own_labels, distances=distances, standardize=standardize
                )
            if isinstance(example, Points):
                example._column_names = _as_in_first_file(records.used_columns, dataset)
            example._origin = Origin(name + suffix, [records.rows[row] for row in rows])
            if subsampling:
                example.group = (index, number % _part_count(len(labels), subsampling))
            dataset.examples.append(example)
    refuse_twins(sorted(dataset.labels), "labels", as_given=False)
    return dataset


def read_source(
    paths: Mapping[str, Path], layout: Layout, *, distances: bool, has_labels: bool
) -> dict[str, Records]:
    """Read each metric's file, with its rows in the order of the first."""
    parts = {
        metric: read_records(path, layout, distances=distances, has_labels=has_labels)
        for metric, path in paths.items()
    }
    (first_metric, first), *others = parts.items()
    for metric, part in others:
        with located(str(paths[metric])):
            if len(part.values) != len(first.values):
                raise InputError(
                    f"it has {len(part.values)} points, but {paths[first_metric]} has "
                    f"{len(first.values)}; give every metric the same points"
                )
            order = matching_rows(first, part.keys)
            part.values = part.values[np.ix_(order, order)]
            if part.labels and [part.labels[row] for row in order] != first.labels:
                raise InputError(f"{paths[first_metric]} labels the rows otherwise; use one order")
    return parts


def as_example(
    parts: Mapping[str, Records],
    rows: list[int],
    labels: list[str] | None,
    *,
    distances: bool,
    standardize: bool,
) -> Distances | Points:
    if distances:
        return Distances({m: part.values[np.ix_(rows, rows)] for m, part in parts.items()}, labels)
    points = next(iter(parts.values())).values[rows]
    return Points(_standardized(points) if standardize else points, labels)


def _record_columns(dataset: Dataset, records: Records, *, distances: bool) -> None:
    dataset.unused_columns = list(dict.fromkeys(dataset.unused_columns + records.unused_columns))
    if distances or not records.used_columns:
        return
    earlier = dataset.used_columns = dataset.used_columns or records.used_columns
    if set(map(comparable, earlier)) != set(map(comparable, records.used_columns)):
        raise InputError(
            f"the features are {listing(records.used_columns)}, but in the first file "
            f"{listing(earlier)}; name those to use with --columns"
        )


def _as_in_first_file(columns: list[str], dataset: Dataset) -> list[str]:
    spellings = {comparable(name): name for name in dataset.used_columns}
    return [spellings[comparable(name)] for name in columns]


def _split(
    records: Records, subsampling: Subsampling | None, rng: np.random.Generator
) -> dict[str, list[int]]:
    """Return the rows of each example, by the words that tell it from the others of its file."""
    size = len(records.values)
    if subsampling is not None:
        if subsampling.points > size:
            raise InputError(f"--subsample {subsampling.points} is more than the {size} rows")
        # Held-out scores need examples that share no row, so each comes from one part of the table.
        parts = np.array_split(rng.permutation(size), _part_count(size, subsampling))
        return {
            f", subsample {i + 1}": sorted(rng.choice(part, subsampling.points, replace=False))
            for i, part in zip(range(subsampling.examples), cycle(parts))
        }
    if records.groups is None:
        return {"": list(range(size))}
    return {f", group {name!r}": rows for name, rows in rows_by_name(records.groups).items()}


def _part_count(size: int, subsampling: Subsampling) -> int:
    return min(size // subsampling.points, _PARTS)


def _standardized(points: Floats) -> Floats:
    # A constant column's spread is rounding noise, not always zero.
    spread = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), np.inf)
    scores: Floats = (points - points.mean(axis=0)) / spread
    return scores

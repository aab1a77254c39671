"""A saved clustering on files of new points."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from exactune._errors import InputError, listing, located
from exactune._io import OutputTable, ReadList, is_array_file
from exactune._numbers import Setting
from exactune.cli._new_data import NewData, tell
from exactune.cli._values import named_file
from exactune.clustering import read_distances, read_points, read_record_pairs
from exactune.clustering.internal import ClusteringDefinition, NoGroupsError


def by_metric(files: Sequence[str]) -> dict[str, list[Path]]:
    """Gather the arguments [METRIC=]FILE by their metrics."""
    paths: dict[str, list[Path]] = {}
    for metric, path in map(named_file, files):
        paths.setdefault(metric or "euclidean", []).append(path)
    return paths


def cluster(family: ClusteringDefinition, setting: Setting, data: NewData) -> OutputTable:
    if family.model.has_threshold != (data.clusters is None):
        raise InputError(
            "the tuned threshold decides the number of clusters; leave out --clusters"
            if data.clusters is not None
            else "say how many clusters to make, with --clusters"
        )
    examples = _read(family, data)
    tell(list(examples.reading.notes))
    options = {} if data.clusters is None else {"n_clusters": data.clusters}
    clusters = family.apply(examples, setting, **options).tolist()
    table = examples.reading.facts["rows"] | {"cluster": clusters}
    return OutputTable(list(table), list(zip(*table.values(), strict=True)))


def _read(family: ClusteringDefinition, data: NewData) -> ReadList[Any]:
    """Read new data in the form, and by the columns, that the result was tuned on."""
    tuned: Sequence[str] = data.reading.get("columns") or family.columns or []
    if tuned and data.columns and len(tuned) != len(data.columns):
        raise InputError(f"it was tuned on the columns {listing(tuned)}; pass as many")
    columns = dict(zip(tuned, data.columns or tuned, strict=False)) or data.columns
    how: dict[str, Any] = {"sheet": data.sheet, "decimal": data.decimal}
    how |= {"key": data.key, "as_given": data.as_given}
    if "pairs" in data.reading:
        if data.group:
            raise InputError("the pairs decide what is clustered together; leave out --group")
        pairs, missing = data.reading["pairs"], data.reading["missing"]
        return read_record_pairs(data.only_file(), pairs, missing=missing, columns=columns, **how)
    if family.takes_points:
        is_array = is_array_file(path := data.only_file())
        read = partial(read_points, path, columns=data.columns if is_array else columns, **how)
    else:
        if any(len(paths) > 1 for paths in by_metric(data.files).values()):
            data.only_file()
        matrices = partial(read_distances, by_metric(data.files), columns=data.columns, **how)
        read = located("it was tuned on Distances")(matrices)
    try:
        return read(group=data.group)
    except NoGroupsError:
        if data.needs_group:
            raise
    examples = read()
    tell([f"There is no column {data.group!r}, so all rows are clustered together"])
    return examples

"""A saved clustering on files of new points."""

from collections.abc import Iterable

import numpy as np

from exactune._errors import InputError, listing, located
from exactune._numbers import Setting
from exactune.cli._new_data import NewData, tell
from exactune.cli._pairs import cluster_records
from exactune.cli._summary import column_notes
from exactune.cli._values import sources
from exactune.clustering.internal import (
    ClusteringDefinition,
    Layout,
    as_example,
    name_columns,
    read_source,
)
from exactune.tables import Entry, OutputTable, is_array_file, rows_by_name


def cluster(family: ClusteringDefinition, setting: Setting, data: NewData) -> OutputTable:
    if family.model.has_threshold != (data.clusters is None):
        raise InputError(
            "the tuned threshold decides the number of clusters; leave out --clusters"
            if data.clusters is not None
            else "say how many clusters to make, with --clusters"
        )
    if "pairs" in data.reading:
        return cluster_records(family, setting, data)
    distances = data.reading.get("distances", False)
    if not (distances or family.takes_points):
        tell(["It was tuned on Distances in Python; here the file is read as points"])
    paths, *others = sources(data.files, distances=distances)
    if others:
        data.only_file()
    first_path = next(iter(paths.values()))
    tuned_columns = data.reading.get("columns", [])
    columns = data.columns or ([] if is_array_file(first_path) else tuned_columns)
    layout = Layout(group=data.group, columns=columns, sheet=data.sheet, decimal=data.decimal)
    parts = read_source(paths, layout, distances=distances, has_labels=False)
    records = next(iter(parts.values()))

    if not distances and tuned_columns and len(tuned_columns) != records.values.shape[1]:
        raise InputError(f"it was tuned on the columns {listing(tuned_columns)}; pass as many")
    if data.group and records.groups is None:
        if data.needs_group:
            raise InputError(f"{first_path}: there is no column {data.group!r} for --group")
        tell([f"There is no column {data.group!r}, so all rows are clustered together"])
    tell(column_notes([] if distances else records.used_columns, records.unused_columns))

    options = {} if data.clusters is None else {"n_clusters": data.clusters}
    standardize = data.reading.get("standardize", False)
    groups = records.groups or [""] * len(records.rows)
    labels = np.zeros(len(groups), dtype=int)
    for group, rows in rows_by_name(groups).items():
        with located(f"{first_path}, group {group!r}" if group else str(first_path)):
            if (data.clusters or 0) > len(rows):
                raise InputError(f"--clusters {data.clusters} is more than its {len(rows)} points")
            example = as_example(parts, rows, None, distances=distances, standardize=standardize)
            name_columns(example, tuned_columns or records.used_columns)
            labels[rows] = family.apply(example, setting, **options)
    title, names = next(iter(records.keys.items()), ("point", range(1, len(records.rows) + 1)))
    table: dict[str, Iterable[Entry]] = {
        title: names,
        **({data.group or "": groups} if records.groups else {}),
        "cluster": labels.tolist(),
    }
    return OutputTable(list(table), list(zip(*table.values(), strict=True)))

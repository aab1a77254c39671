"""`exactune clustering`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from exactune._errors import InputError, listing
from exactune.cli._choices import choice_option, choices
from exactune.cli._new_data import Applier
from exactune.cli._options import decimal_option, sheet_option, tuning_options
from exactune.cli._values import comma_list, sources
from exactune.tables import MISSING, TABLE_ENDINGS

if TYPE_CHECKING:
    from exactune.cli._tuning import Tuning
    from exactune.clustering.internal import Dataset

_COUNT = click.IntRange(min=1)
_DEFAULT_SUBSAMPLES = 30


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--label", metavar="COLUMN", help="The true clusters. An empty cell is no label.")
@click.option(
    "--labels",
    "label_files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the labels from this file; once for each input.",
)
@click.option("--group", metavar="COLUMN", help="Make one example of each of its values.")
@click.option("--subsample", type=_COUNT, metavar="N", help="Make examples of N random rows each.")
@click.option(
    "--examples", type=_COUNT, metavar="N", help=f"How many.  [default: {_DEFAULT_SUBSAMPLES}]"
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For --subsample.")
@click.option("--columns", metavar="A,B,...", help="The features.  [default: all numbers but ids]")
@click.option("--standardize", is_flag=True, help="Give each column variance 1 in each example.")
@click.option("--distances", is_flag=True, help="FILES are distance matrices, each [METRIC=]FILE.")
@sheet_option
@decimal_option
@choice_option(
    "--mix",
    default="ward,single",
    metavar="LINKAGE[:METRIC],...",
    help="Of single, complete, average, ward and median_low.",
)
@click.option(
    "--cut",
    type=click.Choice(["count", "threshold", "best"]),
    default="count",
    show_default=True,
    help="Stop at the number of labels or at a tuned height, or take the best pruning.",
)
@click.option(
    "--loss",
    type=click.Choice(["hamming", "ari", "pair_f1"]),
    default="hamming",
    show_default=True,
    help="The share of misplaced points, 1 - adjusted Rand index, or 1 - F1 of pairs.",
)
@click.option("--linkage", metavar="NAME", help="Link one mix of the metrics named by --mix.")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME=METRIC:A,B,...",
    help="A metric over some columns, whose names may hold *.",
)
@click.option("--scale/--no-scale", default=True, help="Divide each metric by its mean.")
@tuning_options
def clustering(
    tuning: Tuning,
    files: Sequence[str],
    label: str | None,
    label_files: Sequence[Path],
    group: str | None,
    subsample: int | None,
    examples: int | None,
    seed: int,
    columns: str | None,
    standardize: bool,
    distances: bool,
    sheet: str | None,
    decimal: str | None,
    mix: Sequence[str],
    cut: str,
    loss: str,
    linkage: str | None,
    metrics: Sequence[str],
    scale: bool,
) -> int:
    """Find the best mix of linkages and metrics for labelled points.

    FILES are tables (CSV, xlsx or Parquet) or .npy arrays, with one row per point. Each file is one
    example, unless --group or --subsample splits it.
    """
    # These are slow to load, and --help does not need them.
    from exactune.clustering import Linkage, MixedMetric
    from exactune.clustering.internal import Layout, Subsampling, load_dataset

    if subsample and group:
        raise InputError("--group and --subsample both split the table; choose one")
    if examples and not subsample:
        raise InputError("--examples counts subsamples, so it needs --subsample N")
    if standardize and distances:
        raise InputError("--standardize works on coordinates, not on --distances")
    dataset = load_dataset(
        sources(files, distances=distances),
        label_files,
        Layout(label, group, comma_list(columns or ""), sheet, decimal),
        distances=distances,
        standardize=standardize,
        subsampling=Subsampling(subsample, examples or _DEFAULT_SUBSAMPLES, seed)
        if subsample
        else None,
    )
    defined = dict(_metric(text, dataset.used_columns) for text in metrics)

    def family(mix: str) -> Linkage | MixedMetric:
        names = comma_list(mix)
        if linkage is None:
            return Linkage(names, cut=cut, loss=loss, scale=scale, metrics=defined)
        mixed = {name: defined.get(name, name) for name in names}
        return MixedMetric(linkage, mixed, cut=cut, loss=loss, scale=scale)

    facts = {
        "examples": len(dataset.examples),
        "labels": sorted(dataset.labels),
        "unlabelled_rows": dataset.unlabelled_rows,
        "columns": dataset.used_columns,
        "unused_columns": dataset.unused_columns,
    }
    reading = {
        "columns": dataset.used_columns,
        "standardize": standardize,
        "distances": distances,
        "group": group,
        "decimal": decimal,
    }
    summary = tuning.run(choices(family, mix=mix), dataset.examples, reading=reading)
    return tuning.show(summary, _notes(dataset, standardize=standardize), facts)


def _metric(text: str, columns: Sequence[str]) -> tuple[str, tuple[str, list[str]]]:
    from exactune.tables import comparable

    if not (parts := re.fullmatch(r"([^=]+)=([^:]+):(.+)", text)):
        raise InputError(
            f"--metric takes NAME=METRIC:COLUMN,..., as in text=cosine:e*, not {text!r}"
        )
    chosen = []
    for pattern in comma_list(parts[3]):
        wanted = re.escape(comparable(pattern)).replace(r"\*", ".*")
        if not (found := [each for each in columns if re.fullmatch(wanted, comparable(each))]):
            raise InputError(f"--metric names {pattern!r}, but the columns are {listing(columns)}")
        chosen += found
    return parts[1].strip(), (parts[2].strip(), list(dict.fromkeys(chosen)))


def _notes(dataset: Dataset, *, standardize: bool) -> list[str]:
    # These are slow to load, and --help does not need them.
    from exactune.cli._summary import column_notes

    sizes = sorted(dataset.sizes)
    points = f"{sizes[0]}" if sizes[0] == sizes[-1] else f"{sizes[0]} to {sizes[-1]}"
    notes = [
        f"Examples: {len(sizes)}, of {points} points",
        f"Labels: {listing(sorted(dataset.labels))}",
    ]
    if suspects := sorted(filter(MISSING.fullmatch, dataset.labels)):
        notes.append(f"Read as labels: {listing(suspects)}; for no label, leave the cell empty")
    if dataset.unlabelled_rows:
        notes.append(f"Rows with no label, clustered but not scored: {dataset.unlabelled_rows}")
    treatment = ", standardised" if standardize else ""
    return notes + column_notes(dataset.used_columns, dataset.unused_columns, treatment)


def applier() -> Applier:
    from exactune.cli._new_points import cluster

    return Applier(TABLE_ENDINGS, cluster, takes_clusters=True)

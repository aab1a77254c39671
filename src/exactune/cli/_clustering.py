"""`exactune clustering`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exactune._errors import InputError, listing
from exactune.cli._choices import choice_option, choices
from exactune.cli._new_data import Applier
from exactune.cli._options import decimal_option, sheet_option, tuning_options
from exactune.cli._values import comma_list, sources
from exactune.tables import MISSING, TABLE_ENDINGS

if TYPE_CHECKING:
    from exactune.cli._pairs import Inputs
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
@click.option(
    "--pairs",
    metavar="LEFT,RIGHT",
    help="FILES list candidate pairs: these columns of ids, and a column per distance.",
)
@click.option(
    "--missing",
    metavar="[COLUMN=]DISTANCE,...",
    help="With --pairs, the distance for empty cells and for the pairs that are not listed.",
)
@sheet_option
@decimal_option
@choice_option(
    "--mix",
    metavar="LINKAGE[:METRIC],...",
    help="Of single, complete, average, median_low, ward and centroid. By default ward,single, "
    "or with --pairs average on each column.",
)
@click.option(
    "--cut",
    type=click.Choice(["count", "threshold", "best"]),
    help="Stop at the number of labels or at a tuned height, or take the best pruning.  "
    "[default: count; with --pairs, threshold]",
)
@click.option(
    "--loss",
    type=click.Choice(["hamming", "ari", "pair_f1", "pooled_pair_f1"]),
    help="The share of misplaced points, 1 - adjusted Rand index, or 1 - F1 of the pairs of each "
    "example or of all together.  [default: hamming; with --pairs, pooled_pair_f1]",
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
    pairs: str | None,
    missing: str | None,
    sheet: str | None,
    decimal: str | None,
    mix: Sequence[str | None],
    cut: str | None,
    loss: str | None,
    linkage: str | None,
    metrics: Sequence[str],
    scale: bool,
) -> int:
    """Find the best mix of linkages and metrics for labelled points.

    FILES are tables (CSV, xlsx or Parquet) or .npy arrays, with one row per point. Each file is one
    example, unless --group or --subsample splits it. With --pairs, each block of records that the
    pairs connect is one example.
    """
    # These are slow to load, and --help does not need them.
    from exactune.cli._pairs import pair_scores, read_blocks
    from exactune.clustering import Linkage, MixedMetric
    from exactune.clustering.internal import Layout, Subsampling, load_dataset

    layout = Layout(label, group, comma_list(columns or ""), sheet, decimal)
    if examples and not subsample:
        raise InputError("--examples counts subsamples, so it needs --subsample N")
    if pairs is not None:
        for_points = {"--group": group, "--subsample": subsample, "--standardize": standardize}
        for flag in (flag for flag, given in (for_points | {"--metric": metrics}).items() if given):
            raise InputError(f"{flag} is for points or matrices, not for --pairs")
        if cut not in (None, "threshold"):
            raise InputError("the number of entities in a block is unknown; leave out --cut")
        inputs = read_blocks(files, label_files, layout, pairs, missing)
        cut, loss = "threshold", loss or "pooled_pair_f1"
    else:
        if missing is not None:
            raise InputError("--missing is for a table of candidate pairs, so it needs --pairs")
        if subsample and group:
            raise InputError("--group and --subsample both split the table; choose one")
        if standardize and distances:
            raise InputError("--standardize works on coordinates, not on --distances")
        count = examples or _DEFAULT_SUBSAMPLES
        dataset = load_dataset(
            sources(files, distances=distances),
            label_files,
            layout,
            distances=distances,
            standardize=standardize,
            subsampling=Subsampling(subsample, count, seed) if subsample else None,
        )
        inputs = _points(
            dataset, {"standardize": standardize, "distances": distances, "group": group}
        )
    defined = dict(_metric(text, inputs.columns) for text in metrics)

    def family(mix: str | None) -> Linkage | MixedMetric:
        names = comma_list(mix or "ward,single") if mix or pairs is None else inputs.columns
        options: dict[str, Any] = {"cut": cut or "count", "loss": loss or "hamming", "scale": scale}
        are_columns = pairs is not None and set(names) <= set(inputs.columns)
        if linkage is None and not are_columns:
            return Linkage(names, metrics=defined, **options)
        mixed = {name: defined.get(name, name) for name in names}
        return MixedMetric(linkage or "average", mixed, **options)

    reading = {"columns": inputs.columns, "decimal": decimal, **inputs.reading}
    families = choices(family, mix=mix)
    summary = tuning.run(families, inputs.examples, reading=reading)
    table, scores = pair_scores(families[summary.choice], inputs.examples, summary)
    facts = {"examples": len(inputs.examples), "columns": inputs.columns, **inputs.facts, **scores}
    return tuning.show(summary, inputs.notes, facts, answer=summary.as_text() + table)


def _points(dataset: Dataset, reading: dict[str, Any]) -> Inputs:
    from exactune.cli._pairs import Inputs

    facts = {
        "labels": sorted(dataset.labels),
        "unlabelled_rows": dataset.unlabelled_rows,
        "unused_columns": dataset.unused_columns,
    }
    notes = _notes(dataset, standardize=reading["standardize"])
    return Inputs(dataset.examples, dataset.used_columns, notes, facts, reading)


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

"""The command `exactune clustering`, which tunes a mix of linkages and metrics.

The examples are labelled points, distance matrices (--distances), or candidate pairs of records
(--pairs). The command reads them, builds a family for each --mix, and leaves the search and the
printing to the shared `Tuner`.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError, listing
from exactune._io import comparable
from exactune.cli._options import (
    as_given_option,
    choice_option,
    choices,
    decimal_option,
    key_option,
    sheet_option,
)
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import comma_list, named_file, one_or_by_name
from exactune.clustering import Linkage, MixedMetric, read_distances, read_points, read_record_pairs

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--label", metavar="COLUMN", help="The true clusters. An empty cell is no label.")
@click.option(
    "--labels",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the labels from this file; once for each input.",
)
@click.option("--group", metavar="COLUMN", help="Make one example of each of its values.")
@click.option("--subsample", type=_COUNT, metavar="N", help="Make examples of N random rows each.")
@click.option("--examples", type=_COUNT, metavar="N", help="How many.  [default: 30]")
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
@key_option
@sheet_option
@decimal_option
@as_given_option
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
@click.option(
    "--scale/--no-scale",
    default=None,
    help="Divide each metric by its mean, and Ward's height by the root of the number of points.",
)
@tuner_options
def clustering(
    tuner: Tuner,
    files: Sequence[str],
    standardize: bool,
    distances: bool,
    pairs: str | None,
    missing: str | None,
    mix: Sequence[str | None],
    cut: str | None,
    loss: str | None,
    linkage: str | None,
    metrics: Sequence[str],
    scale: bool | None,
    **reading: Any,
) -> int:
    """Find the best mix of linkages and metrics for labelled points.

    FILES are tables (CSV, xlsx or Parquet) or .npy arrays, with one row per point. Each file is one
    example, unless --group or --subsample splits it. With --pairs, each block of records that the
    pairs connect is one example.
    """
    if reading["label"] is None and not reading["labels"]:
        raise InputError("name the label column with --label, or a file of labels with --labels")
    if reading["examples"] and not reading["subsample"]:
        raise InputError("--examples counts subsamples, so it needs --subsample N")
    reading["columns"] = comma_list(reading["columns"] or "")
    reading = {option: given for option, given in reading.items() if given}
    if pairs is not None:
        reading.pop("seed", None)
        given = reading | {"standardize": standardize, "metric": metrics}
        for flag in ("group", "subsample", "standardize", "metric"):
            if given.get(flag):
                raise InputError(f"--{flag} is for points or matrices, not for --pairs")
        if cut not in (None, "threshold"):
            raise InputError("the number of entities in a block is unknown; leave out --cut")
        fill = None if missing is None else one_or_by_name([missing], "--missing", [])
        examples: Any = read_record_pairs(files, comma_list(pairs), missing=fill, **reading)
        cut, loss = "threshold", loss or "pooled_pair_f1"
    else:
        if missing is not None:
            raise InputError("--missing is for a table of candidate pairs, so it needs --pairs")
        if standardize and distances:
            raise InputError("--standardize works on coordinates, not on --distances")
        if distances:
            examples = read_distances(_by_metric(files), **reading)
        else:
            examples = read_points(files, **reading)
    # `used` names the columns that were read, and `defined` holds each --metric by its name.
    used = examples.reading.facts["columns"]
    defined = dict(_metric(text, used) for text in metrics)

    def family(mix: str | None) -> Linkage | MixedMetric:
        default = ["ward", "single"] if pairs is None else used
        names = comma_list(mix) if mix else default
        options: dict[str, Any] = {"cut": cut or "count", "loss": loss or "hamming", "scale": scale}
        options["standardize"] = standardize
        # A mix of a pair table's columns is a mix of metrics, under one linkage.
        are_columns = pairs is not None and set(names) <= set(used)
        if linkage is None and not are_columns:
            return Linkage(names, metrics=defined, **options)
        mixed = {name: defined.get(name, name) for name in names}
        return MixedMetric(linkage or "average", mixed, **options)

    return tuner.show(tuner.run(choices(family, mix=mix), examples))


def _by_metric(files: Sequence[str]) -> dict[str, list[Path]]:
    """Gather the arguments [METRIC=]FILE by their metrics."""
    paths: dict[str, list[Path]] = {}
    for metric, path in map(named_file, files):
        paths.setdefault(metric or "euclidean", []).append(path)
    return paths


def _metric(text: str, columns: Sequence[str]) -> tuple[str, tuple[str, list[str]]]:
    """Parse NAME=METRIC:A,B,..., and match its patterns against the columns that were read."""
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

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
    choice_option,
    choices,
    key_option,
    list_option,
    option,
    table_options,
)
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import comma_list, named_file, one_or_by_name
from exactune.clustering import Linkage, MixedMetric, read_distances, read_points, read_record_pairs

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("files", nargs=-1, required=True)
@option("--label COLUMN", "The true clusters. A row with an empty one is clustered but not scored.")
@option("--labels FILE", "Take the labels from this file; once for each input.", multiple=True)
@option("--group COLUMN", "Make one example of each of its values.")
@option("--subsample N", "Make examples of N random rows each.", type=_COUNT)
@option("--examples N", "How many subsamples of each file.  [default: 30]", type=_COUNT)
@option("--seed N", "For --subsample.", type=click.IntRange(min=0), default=0)
@list_option("--columns A,B,...", "The features.  [default: all numbers but ids]")
@option("--standardize", "Give each column mean 0 and variance 1 in each example, and in new data.")
@option("--distances", "FILES are distance matrices, each [METRIC=]FILE, one per metric and input.")
@option("--pairs LEFT,RIGHT", "FILES list candidate pairs: these ids, and a column per distance.")
@option("--missing [COLUMN=]DISTANCE,...", "With --pairs, for empty cells and unlisted pairs.")
@key_option
@table_options
@choice_option(
    "--mix LINKAGE[:METRIC],...",
    "Of single, complete, average, median_low, ward and centroid. By default ward,single, "
    "or with --pairs average on each column.",
)
@option(
    "--cut count|threshold|best",
    "Stop at the number of labels or at a tuned height, or take the best pruning.  "
    "[default: count; with --pairs, threshold]",
)
@option(
    "--loss hamming|ari|pair_f1|pooled_pair_f1",
    "The share of misplaced points, 1 - adjusted Rand index, or 1 - F1 of the pairs of each "
    "example or of all together.  [default: hamming; with --pairs, pooled_pair_f1]",
)
@option("--linkage NAME", "Link one mix of the metrics named by --mix.")
@option("--metric NAME=METRIC:A,B,...", "A metric on these columns; * is any text.", multiple=True)
@option(
    "--scale/--no-scale",
    "Divide each metric by its mean, and Ward's height by the root of the number of points.",
    default=None,
)
@tuner_options
def clustering(
    tuner: Tuner,
    files: Sequence[str],
    distances: bool,
    pairs: str | None,
    missing: str | None,
    mix: Sequence[str | None],
    linkage: str | None,
    metric: Sequence[str],
    **given: Any,
) -> int:
    """Find the best mix of linkages and metrics for labelled points.

    FILES are tables (CSV, xlsx or Parquet) or .npy arrays, with one row per point. Each file is one
    example, unless --group or --subsample splits it. With --pairs, each block of records that the
    pairs connect is one example.
    """
    if given["label"] is None and not given["labels"]:
        raise InputError("name the label column with --label, or a file of labels with --labels")
    if given["examples"] and not given["subsample"]:
        raise InputError("--examples counts subsamples, so it needs --subsample N")
    # The other options that were given are the reader's.
    options = {name: given.pop(name) for name in ("cut", "loss", "scale", "standardize")}
    reading = {name: value for name, value in given.items() if value}
    if pairs is not None:
        reading.pop("seed", None)
        for flag in ("group", "subsample", "standardize", "metric"):
            if (given | options | {"metric": metric})[flag]:
                raise InputError(f"--{flag} is for points or matrices, not for --pairs")
        if options["cut"] not in (None, "threshold"):
            raise InputError("the number of entities in a block is unknown; leave out --cut")
        fill = None if missing is None else one_or_by_name([missing], "--missing", [])
        examples: Any = read_record_pairs(files, comma_list(pairs), missing=fill, **reading)
    elif missing is not None:
        raise InputError("--missing is for a table of candidate pairs, so it needs --pairs")
    elif distances:
        if options["standardize"]:
            raise InputError("--standardize works on coordinates, not on --distances")
        examples = read_distances(_by_metric(files), **reading)
    else:
        examples = read_points(files, **reading)
    cut, loss = ("count", "hamming") if pairs is None else ("threshold", "pooled_pair_f1")
    options |= {"cut": options["cut"] or cut, "loss": options["loss"] or loss}
    # `used` names the columns that were read, and `defined` holds each --metric by its name.
    used = examples.reading.facts["columns"]
    defined = dict(_metric(text, used) for text in metric)

    def family(mix: str | None) -> Linkage | MixedMetric:
        default = ["ward", "single"] if pairs is None else used
        names = comma_list(mix) if mix else default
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

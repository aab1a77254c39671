"""The command `exactune ranking`, which tunes the weights that fuse several search rankings.

A *run* is one retriever's scored documents for each query, and the *qrels* are the judgments of
their relevance. The command reads both, builds a `Fusion` for each --normalize or else for
min-max and for ranks, and leaves the search and the printing to the shared `Tuner`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from exactune.cli._options import (
    as_given_option,
    choice_option,
    choices,
    decimal_option,
    list_option,
    run_column_options,
    sheet_option,
)
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import named_file, parse_number
from exactune.ranking import Fusion, read_runs


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("--qrels", required=True, metavar="FILE", help="The relevance judgments.")
@click.option(
    "--metric",
    default="ndcg@10",
    show_default=True,
    metavar="NAME@K",
    help="ndcg, mrr, map, recall, precision or success.",
)
@choice_option(
    "--normalize",
    type=click.Choice(["min-max", "z-score", "l2", "none", "rank"]),
    help="Per query and run; by default, the better of min-max and rank.",
)
@click.option(
    "--relevant",
    default="1",
    show_default=True,
    metavar="GRADE",
    help="The least that counts, except in nDCG.",
)
@click.option(
    "--rank-constant", default="60", show_default=True, metavar="C", help="In 1 / (C + rank)."
)
@run_column_options
@list_option("--grade", "The judgments' column of grades.", "COLUMN")
@list_option("--columns", "The runs, in a table with a column per run.")
@sheet_option
@decimal_option
@as_given_option
@tuner_options
def ranking(
    tuner: Tuner,
    runs: Sequence[str],
    qrels: str,
    metric: str,
    normalize: Sequence[str | None],
    relevant: str,
    rank_constant: str,
    **reading: Any,
) -> int:
    """Find the weights under which the fused RUNS rank the relevant documents best.

    Each run is NAME=FILE, or a file, which gives it its name. A table with the columns query and
    document may hold a column per run.
    """
    fusion = partial(
        Fusion,
        metric=metric,
        relevant=parse_number(relevant, "--relevant"),
        rank_constant=parse_number(rank_constant, "--rank-constant"),
    )
    # Bad options are refused before large files are read.
    fusion(["any"])
    inputs = [{name: path} if name else path for name, path in map(named_file, runs)]
    queries = read_runs(inputs, qrels, **reading)
    names = queries.reading.facts["runs"]
    if not any(normalize) and queries.reading.facts["order_only"]:
        normalize = ["rank"]
    elif not any(normalize):
        # Only held-out scores can choose. Weights that the user gives are those of min-max.
        is_compared = tuner.validate and not tuner.at and len(names) > 1
        normalize = ["min-max", "rank"] if is_compared else ["min-max"]
        tuner.present_choice = "--normalize min-max"
    families = choices(partial(fusion, names), normalize=normalize)
    return tuner.show(tuner.run(families, queries))

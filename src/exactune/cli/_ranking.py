"""The command `exactune ranking`, which tunes the weights that fuse several search rankings.

A *run* is one retriever's scored documents for each query, and the *qrels* are the judgments of
their relevance.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from exactune.cli._options import (
    choice_option,
    choices,
    list_option,
    option,
    run_column_options,
    table_options,
)
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import named_file, parse_number
from exactune.ranking import Fusion, read_runs


@click.command()
@click.argument("runs", nargs=-1, required=True)
@option("--qrels FILE", "The relevance judgments.", required=True)
@option("--metric NAME@K", "ndcg, mrr, map, recall, precision or success.", default="ndcg@10")
@choice_option("--normalize min-max|z-score|l2|none|rank", "Per query and run.")
@option("--relevant GRADE", "The least that counts, except in nDCG.", parse_number, default="1")
@option("--rank-constant C", "In 1 / (C + rank).", parse_number, default="60")
@run_column_options
@list_option("--grade COLUMN", "The judgments' column of grades.")
@list_option("--columns A,B,...", "The runs, in a table with a column per run.")
@table_options
@tuner_options
def ranking(
    tuner: Tuner, runs: Sequence[str], metric: str, normalize: Sequence[str | None], **options: Any
) -> int:
    """Find the weights under which the fused RUNS rank the relevant documents best.

    Each run is NAME=FILE, or a file, which gives it its name. A table with the columns query and
    document may hold a column per run.

    Without --normalize, min-max is compared with rank, so the advice is never worse on held-out
    queries than plain reciprocal rank fusion. --baseline, --at and --no-validate then go with
    min-max. If a run has ranks and no scores, rank is used alone.
    """
    relevant, constant = options.pop("relevant"), options.pop("rank_constant")
    fusion = partial(Fusion, metric=metric, relevant=relevant, rank_constant=constant)
    # Bad options are refused before large files are read.
    fusion(["any"])
    inputs = [{name: path} if name else path for name, path in map(named_file, runs)]
    queries = read_runs(inputs, **options)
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

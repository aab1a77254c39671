"""`exactune ranking`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from exactune._io import TABLE_ENDINGS
from exactune.cli._choices import choice_option
from exactune.cli._new_data import Applier
from exactune.cli._options import (
    as_given_option,
    decimal_option,
    run_column_options,
    sheet_option,
    titles_option,
    tuning_options,
)
from exactune.cli._outputs import TREC_RUN
from exactune.cli._values import parse_number

if TYPE_CHECKING:
    from exactune.cli._tuning import Tuning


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
    default="min-max",
    help="Per query and run.",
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
@titles_option("--grade", "The judgments' column of grades.")
@titles_option("--columns", "The runs, in a table with a column per run.")
@sheet_option
@decimal_option
@as_given_option
@tuning_options
def ranking(
    tuning: Tuning,
    runs: Sequence[str],
    qrels: str,
    metric: str,
    normalize: Sequence[str],
    relevant: str,
    rank_constant: str,
    **reading: Any,
) -> int:
    """Find the weights under which the fused RUNS rank the relevant documents best.

    Each run is NAME=FILE, or a file, which gives it its name. A table with the columns query and
    document may hold a column per run.
    """
    # It is slow to load, and --help does not need it.
    from exactune.cli._fusing import tune_fusion

    least, constant = (
        parse_number(relevant, "--relevant"),
        parse_number(rank_constant, "--rank-constant"),
    )
    options = {"metric": metric, "relevant": least, "rank_constant": constant}
    return tune_fusion(tuning, runs, qrels, reading, normalize, **options)


def applier() -> Applier:
    from exactune.cli._fusing import fused_run

    return Applier(TREC_RUN + TABLE_ENDINGS, fused_run)

"""The command `exactune rescore`, which tunes the weights that choose among lists of candidates."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from exactune.cli._options import list_option, option, table_options
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import parse_number, parse_range, parse_requirements
from exactune.geometry.internal import Range, distinct_names
from exactune.ranking import Rescoring, read_candidates


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@option("--list COLUMN", "The name of each candidate's list.")
@list_option(
    "--features A,B,...",
    "The first has the weight 1, unless some are given as A=-1 or A=0:2.  [default: all numbers]",
)
@option("--gains COLUMN", "What each candidate is worth, or its grade.")
@option("--errors COLUMN", "In place of gains: less is better.")
@option("--length COLUMN", "The reference's length, for an error rate.")
@option("--metric NAME@K", "As for exactune ranking.  [default: only the first candidate counts]")
@option("--weight COLUMN", "How much each list counts.")
@option("--group COLUMN", "Lists that are held out together.")
@table_options
@tuner_options
def rescore(
    tuner: Tuner, file: Path, features: Sequence[str], metric: str | None, **reading: Any
) -> int:
    """Find the weights under which a sum of features puts the best candidates first.

    FILE is a table with a row per candidate, or an SVMlight or RankLib file with qid. --require
    limits the mean of any column over the first candidates, as in "cost<=0.002".
    """
    pairs = list(map(_name_and_weight, features))
    names, weights = [name for name, _ in pairs], dict(pairs)
    # Bad options are refused before a large file is read.
    Rescoring(distinct_names(names or ["any"], "--features"), metric=metric)
    amounts = list(parse_requirements(tuner.require, "--require"))
    lists = read_candidates(file, features=names, amounts=amounts, **reading)
    is_a_list = all(weight is None for weight in weights.values())
    family = Rescoring(lists.reading.facts["features"] if is_a_list else weights, metric=metric)
    return tuner.show(tuner.run(family, lists))


def _name_and_weight(text: str) -> tuple[str, Fraction | Range | None]:
    """Parse NAME, NAME=WEIGHT or NAME=LOW:HIGH."""
    name, equals, weight = text.rpartition("=")
    parse = parse_range if ":" in weight else parse_number
    return (name.strip(), parse(weight, "--features")) if equals else (text, None)

"""The options of `exactune cuts` and `exactune blend`."""

from collections.abc import Callable
from pathlib import Path

import click

from exactune.cli._options import (
    as_given_option,
    decimal_option,
    key_option,
    sheet_option,
    tuning_options,
    weight_option,
)

_OPTIONS = [
    click.argument("files", nargs=-1, required=True),
    click.option("--label", metavar="COLUMN", help="The true classes."),
    click.option(
        "--labels",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The file that has them.  [default: the first]",
    ),
    click.option(
        "--classes", metavar="A,B,...", help="From lowest to highest, or the positive one last."
    ),
    click.option("--columns", metavar="A,B,...", help="The columns with the predictions."),
    click.option(
        "--metric",
        metavar="NAME",
        help="Or balanced_accuracy, f1, f1_macro or qwk.  [default: accuracy]",
    ),
    click.option(
        "--costs",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="In place of a metric: a table of costs, true class by predicted.",
    ),
    weight_option,
    click.option("--group", metavar="COLUMN", help="Rows that are held out together."),
    key_option,
    sheet_option,
    decimal_option,
    as_given_option,
]


def classifier_options(command: Callable[..., int]) -> Callable[..., int]:
    decorated = tuning_options(command)
    for option in reversed(_OPTIONS):
        option(decorated)
    return decorated

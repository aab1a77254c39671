"""The options that `exactune tariff` and `exactune items` share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError
from exactune.cli._options import (
    as_given_option,
    decimal_option,
    output_option,
    sheet_option,
    weight_option,
)
from exactune.cli._outputs import IMAGE, WORKBOOK
from exactune.cli._values import comma_list, parse_number


def column_option(flag: str, what: str) -> Callable[..., Any]:
    return click.option(flag, metavar="COLUMN", help=f"The column of {what}.")


_OPTIONS = [
    column_option("--buyer", "the buyers' names"),
    column_option("--value", "the values, in the long form"),
    weight_option,
    sheet_option,
    decimal_option,
    as_given_option,
    click.option(
        "--rivals",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A table of other sellers' prices, a row each.",
    ),
    column_option("--rival", "the sellers' names in --rivals"),
    click.option(
        "--min-share",
        default="0",
        metavar="SHARE",
        callback=lambda _context, _option, text: _share(text),
        help="Serve at least so many of the buyers, as 0.6 or 60%.",
    ),
    click.option(
        "--ending",
        multiple=True,
        metavar="[NAME=]ENDING",
        help="Prices end in it, as .99, or are 0.",
    ),
    click.option("--real", is_flag=True, help="Search all prices, not whole cents."),
    click.option(
        "--ties",
        type=click.Choice(["seller", "worst"]),
        default="seller",
        show_default=True,
        help="Indifferent buyers choose what earns you most, or least.",
    ),
    output_option("--workbook", WORKBOOK, "Write the price list and the purchases, as xlsx."),
    output_option(
        "--share-plot", IMAGE, "Write a plot of profit by the share served: png, svg, pdf."
    ),
]


@dataclass(frozen=True)
class Terms:
    """What the user said about the tables, the market, the prices and the files to write."""

    columns: str | None
    form: str | None
    buyer: str | None
    value: str | None
    weight: str | None
    sheet: str | None
    decimal: str | None
    as_given: bool
    rivals: Path | None
    rival: str | None
    min_share: Fraction
    ending: Sequence[str]
    real: bool
    ties: str
    workbook: Path | None
    share_plot: Path | None

    @property
    def for_rivals(self) -> dict[str, Any]:
        """The options for a reader of rivals."""
        return {"rival": self.rival, "decimal": self.decimal, "as_given": self.as_given}

    @property
    def for_buyers(self) -> dict[str, Any]:
        """The options for a reader of buyers."""
        names = ("form", "buyer", "value", "weight", "sheet", "decimal", "as_given")
        return {"columns": comma_list(self.columns or ""), **{n: getattr(self, n) for n in names}}


def price_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options, which reach the command as its argument `terms`."""

    @wraps(command)
    def gather(*arguments: Any, **options: Any) -> int:
        terms = Terms(**{field.name: options.pop(field.name) for field in fields(Terms)})
        return command(*arguments, terms=terms, **options)

    for option in reversed(_OPTIONS):
        option(gather)
    return gather


def _share(text: str) -> Fraction:
    number = text.strip().removesuffix("%")
    share = parse_number(number, "--min-share") / (1 if number == text.strip() else 100)
    if not 0 <= share <= 1:
        raise InputError(f"--min-share takes a share such as 0.6 or 60%, not {text!r}")
    return share

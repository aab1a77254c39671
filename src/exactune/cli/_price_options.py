"""The options that `exactune tariff` and `exactune items` share, and the run that they ask for.

`price_options` adds them to a command, which gets their values as `PriceOptions`. Its `run` wraps
the shared `Tuner` with what is special about prices: whole cents or an *ending* such as .99, a
workbook and a plot. `Present` is today's prices as (family, setting) where the tuned family cannot
express them, and otherwise None.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError
from exactune._io import reading_of
from exactune._numbers import as_text
from exactune._results import Family
from exactune.cli._options import (
    as_given_option,
    decimal_option,
    option_group,
    output_option,
    sheet_option,
    weight_option,
)
from exactune.cli._outputs import IMAGE, WORKBOOK
from exactune.cli._tuner import Tuner, parameter_names
from exactune.cli._values import comma_list, one_or_by_name, parse_number
from exactune.geometry.internal import by_name
from exactune.pricing.internal import (
    Present,
    write_share_plot,
    write_summary_workbook,
)

_CENT = Fraction(1, 100)


def column_option(flag: str, what: str) -> Callable[..., Any]:
    return click.option(flag, metavar="COLUMN", help=f"The column of {what}.")


_shared_options = option_group(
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
)


@dataclass(frozen=True)
class PriceOptions:
    """What the user said about the tables, the market, the prices and the files to write."""

    # Each command declares --columns and --form itself. The others are the options above.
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

    def run(
        self,
        tuner: Tuner,
        families: Mapping[str, Family],
        buyers: Iterable[Any],
        rivals: object,
        present: Present,
    ) -> int:
        """Tune, write the files, print the answer, and return the exit status."""
        self._set_steps(tuner, families.values())
        if tuner.at and self.share_plot:
            raise InputError("--at does not tune, so it takes no --share-plot")
        notes = reading_of(rivals).notes
        summary = tuner.run(families, buyers, notes=notes, present=present, as_json=tuner.as_json)
        if self.workbook:
            with tuner.output("there is no workbook"):
                write_summary_workbook(summary, self.workbook, present)
        if self.share_plot and tuner.result:
            with tuner.output("there is no plot"):
                write_share_plot(summary, tuner.result, self.share_plot)
        return tuner.show(summary)

    def _set_steps(self, tuner: Tuner, families: Iterable[Family]) -> None:
        """Make prices whole cents by default or, with an ending, the next power of ten apart."""
        if self.real and (tuner.step or self.ending):
            raise InputError("--real searches all prices, so it takes no --step or --ending")
        if self.real and self.ties == "worst" and not tuner.at:
            raise InputError("under --ties worst no real prices are best, so leave out --real")
        if tuner.at and self.ending:
            raise InputError("--at scores one setting, so it takes no --ending")
        # Without an ending, --real and a named --method get no default step.
        if (self.real or tuner.method != "auto") and not self.ending:
            return
        names = parameter_names(families)
        given = one_or_by_name(self.ending, "--ending", names)
        tuner.offsets = endings = given if isinstance(given, dict) else dict.fromkeys(names, given)
        by_name(names, endings, "--ending")  # Refuses a name that is no price.
        # An ending of .99 has the step 1, and one of 9.99 the step 10.
        powers = {n: Fraction(10 ** len(str(int(x))) if x >= 1 else 1) for n, x in endings.items()}
        tuner.default_steps = dict.fromkeys(names, _CENT) | powers
        steps = one_or_by_name(tuner.step, "--step", names)
        for name, ending in endings.items():
            step = steps.get(name, powers[name]) if isinstance(steps, dict) else steps
            if not 0 <= ending < step:
                raise InputError(
                    f"--ending must be at least 0 and below the step of {as_text(step)}, but is "
                    f"{as_text(ending)}"
                )


def price_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options, which reach the command as its argument `prices`."""

    @wraps(command)
    def gather(*arguments: Any, **options: Any) -> int:
        prices = PriceOptions(
            **{field.name: options.pop(field.name) for field in fields(PriceOptions)}
        )
        return command(*arguments, prices=prices, **options)

    return _shared_options(gather)


def _share(text: str) -> Fraction:
    number = text.strip().removesuffix("%")
    share = parse_number(number, "--min-share") / (1 if number == text.strip() else 100)
    if not 0 <= share <= 1:
        raise InputError(f"--min-share takes a share such as 0.6 or 60%, not {text!r}")
    return share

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

from exactune._errors import InputError
from exactune._io import reading_of
from exactune._numbers import as_text
from exactune._results import Family
from exactune.cli._options import option, option_group, output_option, table_options, weight_option
from exactune.cli._outputs import IMAGE, WORKBOOK
from exactune.cli._tuner import Tuner, parameter_names
from exactune.cli._values import one_or_by_name, parse_number
from exactune.geometry.internal import by_name
from exactune.pricing.internal import Present, write_share_plot, write_summary_workbook

_CENT = Fraction(1, 100)


def _share(text: str, flag: str) -> Fraction:
    if not 0 <= (share := parse_number(text, flag)) <= 1:
        raise InputError(f"{flag} takes a share such as 0.6 or 60%, not {text!r}")
    return share


_shared_options = option_group(
    option("--buyer COLUMN", "The buyers' names."),
    option("--value COLUMN", "The values, in the long form."),
    weight_option,
    table_options,
    option("--rivals FILE", "A table of other sellers' prices, a row each."),
    option("--rival COLUMN", "The sellers' names in --rivals."),
    option("--min-share SHARE", "Serve so many of the buyers, as 0.6 or 60%.", _share, default="0"),
    option("--ending [NAME=]ENDING", "Prices end in it, as .99, or are 0.", multiple=True),
    option("--real", "Search all prices, not whole cents. A --method does so too."),
    option("--ties seller|worst", "Indifferent buyers earn you most, or least.", default="seller"),
    output_option("--workbook", WORKBOOK, "Write the advised prices and each purchase, as xlsx."),
    output_option("--share-plot", IMAGE, "Write profit by the share served, as png, svg or pdf."),
)


@dataclass(frozen=True)
class PriceOptions:
    """What the user said about the rivals, the prices and the files to write."""

    rivals: str | None
    min_share: Fraction
    ending: Sequence[str]
    real: bool
    ties: str
    workbook: Path | None
    share_plot: Path | None
    # The keywords for the reader of the rivals.
    for_rivals: Mapping[str, Any]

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
    """Add the options. Those for reading the buyers reach the command, and the rest as `prices`."""

    @wraps(command)
    def gather(**options: Any) -> int:
        columns = [name for name in options if name.split("_")[0] == "rival"]
        for_rivals = {name.removeprefix("rival_"): options.pop(name) for name in columns}
        options["for_rivals"] = for_rivals | {n: options[n] for n in ("decimal", "as_given")}
        prices = PriceOptions(*(options.pop(field.name) for field in fields(PriceOptions)))
        return command(prices=prices, **options)

    return _shared_options(gather)

"""The command `exactune tariff`, which finds the most profitable fee and price per unit.

A *menu* offers several such tariffs, and a tariff's *allowance* is the units that its fee includes.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError
from exactune._results import definition_of
from exactune.cli._options import choice_option, choices, list_option, option
from exactune.cli._price_options import PriceOptions, price_options
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import assignments, comma_list, parse_number, parse_setting
from exactune.pricing import Tariff, read_tariff_buyers, read_tariff_rivals
from exactune.pricing.internal import Present


def _numbers(text: str, flag: str) -> list[Fraction] | None:
    return [parse_number(each, flag) for each in comma_list(text)] or None


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@option(
    "--values total|marginal",
    "Whether a value is for all the units up to there, or for the step up to there. A survey needs "
    "neither.",
)
@choice_option("--menu N", "Tariffs to offer.", 1, type=int)
@choice_option("--included N[,N...]", "The units that the fee covers, or each tariff's fee.", "0")
@option("--unit-cost AMOUNT", "What each unit costs you.", parse_number, default="0")
@option("--max-units N", "Sell no buyer more.", parse_number)
@option("--quantities N,N,...", "Those of the columns.  [default: as the header says]", _numbers)
@option(
    "--form wide|long|survey",
    "A row per buyer; (buyer, quantity, value); or (buyer, price, quantity).",
)
@list_option("--columns A,B,...", "The values by quantity, or the three of --form.")
@option("--quantity COLUMN", "The quantities, in the long form or a survey.")
@option("--price COLUMN", "A survey's prices.")
@option("--rival-fee COLUMN", "The fees in --rivals.")
@option("--rival-unit COLUMN", "The unit prices in --rivals.")
@option("--rival-included COLUMN", "The allowances in --rivals.")
@price_options
@tuner_options
def tariff(
    tuner: Tuner,
    prices: PriceOptions,
    file: Path,
    menu: Sequence[int],
    included: Sequence[str],
    unit_cost: Fraction,
    **reading: Any,
) -> int:
    """Find the two-part tariff, or the menu of them, that earns most from the buyers in FILE.

    FILE is a table (CSV, xlsx or Parquet) of what each buyer would pay for each quantity, such as
    1, 2 and 5 GB, or a demand survey. Prices are multiples of 0.01 unless --step, --ending or
    --real says otherwise.

    If today's plan includes other units, say so in --baseline, as included=0. That plan is then
    compared, but has no part in the advice.
    """
    buyers = read_tariff_buyers(file, **reading)
    rivals = prices.rivals and read_tariff_rivals(prices.rivals, **prices.for_rivals)

    def plan(menu: int, included: str) -> Tariff:
        return Tariff(
            menu,
            unit_cost=unit_cost,
            ties=prices.ties,
            included=_allowances(included, menu),
            rivals=rivals or (),
            min_share=prices.min_share,
            max_units=reading["max_units"],
            quantities=reading["quantities"],
        )

    present = _present_plan(tuner.baseline, included, plan)
    plans = choices(plan, menu=menu, included=included)
    # `present` is today's (family, setting), or None. It is an ordinary baseline if its family is
    # the tuned one. Otherwise it is scored apart.
    if present and all(repr(each) == repr(present[0]) for each in plans.values()):
        tuner.baseline, present = [f"{name}={x}" for name, x in present[1].items()], None
    elif present:
        tuner.baseline = []
    return prices.run(tuner, plans, buyers, rivals, present)


def _allowances(text: str, menu: int) -> list[Fraction]:
    """Parse --included: one number for all tariffs of the menu, or one for each."""
    counts = _numbers(text, "--included") or []
    if len(counts) not in (1, menu):
        raise InputError(
            f"--included {text} has {len(counts)} numbers for a menu of {menu}; pass --menu "
            f"{len(counts)}, or repeat --included to compare allowances"
        )
    return counts * (menu // len(counts))


def _present_plan(
    baseline: Sequence[str], included: Sequence[str], plan: Callable[[int, str], Tariff]
) -> Present:
    """Return today's plan if --baseline names its allowances, which need not be the tuned ones."""
    given = assignments(baseline, "--baseline", [])
    allowances = {name: given.pop(name) for name in list(given) if name.startswith("included")}
    if not allowances:
        if given and len(set(included)) > 1:
            raise InputError(
                "to compare allowances with today's prices, say what these include, as in "
                "--baseline fee=10,unit=3,included=0"
            )
        return None
    # Each tariff has two prices: a fee and a unit price.
    menu = max(len(given) // 2, 1)
    names = ["included"] if len(allowances) == 1 else [f"included{n + 1}" for n in range(menu)]
    if set(allowances) != set(names) or not given:
        raise InputError(
            "--baseline takes the prices with included=N, or with included1=N and so on for "
            "every tariff"
        )
    family = plan(menu, ",".join(allowances[name] for name in names))
    prices = [f"{name}={price}" for name, price in given.items()]
    return family, parse_setting(prices, "--baseline", definition_of(family)) or {}

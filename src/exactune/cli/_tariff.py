"""The command `exactune tariff`, which finds the most profitable fee and price per unit.

A *menu* offers several such tariffs, and a tariff's *allowance* is the units that its fee includes.
The command reads the buyers and any rivals, and builds a `Tariff` for each --menu and --included.
The options that it shares with `exactune items` arrive as `PriceOptions`, which also runs the
search.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import click

from exactune._errors import InputError
from exactune._results import definition_of
from exactune.cli._options import choice_option, choices
from exactune.cli._price_options import PriceOptions, column_option, price_options
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import assignments, comma_list, parse_number, parse_setting
from exactune.pricing import Tariff, read_tariff_buyers, read_tariff_rivals
from exactune.pricing.internal import Present


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--values",
    type=click.Choice(["total", "marginal"]),
    help="Whether a value is for all the units up to there, or for the step up to there.",
)
@choice_option("--menu", type=int, default=1, metavar="N", help="Tariffs to offer.")
@choice_option(
    "--included",
    default="0",
    metavar="N[,N...]",
    help="The units that the fee covers: one number, or one per tariff.",
)
@click.option("--unit-cost", default="0", metavar="AMOUNT", help="What each unit costs you.")
@click.option("--max-units", metavar="N", help="Sell no buyer more.")
@click.option(
    "--quantities", metavar="N,N,...", help="Those of the columns.  [default: as the header says]"
)
@click.option(
    "--form",
    type=click.Choice(["wide", "long", "survey"]),
    help="A row per buyer; (buyer, quantity, value); or (buyer, price, quantity).",
)
@click.option(
    "--columns", metavar="A,B,...", help="The values by quantity, or the three of --form."
)
@column_option("--quantity", "the quantities, in the long form or a survey")
@column_option("--price", "a survey's prices")
@column_option("--rival-fee", "the fees in --rivals")
@column_option("--rival-unit", "the unit prices in --rivals")
@column_option("--rival-included", "the allowances in --rivals")
@price_options
@tuner_options
def tariff(
    tuner: Tuner,
    file: Path,
    values: str | None,
    menu: Sequence[int],
    included: Sequence[str],
    unit_cost: str,
    max_units: str | None,
    quantities: str | None,
    quantity: str | None,
    price: str | None,
    rival_fee: str | None,
    rival_unit: str | None,
    rival_included: str | None,
    prices: PriceOptions,
) -> int:
    """Find the two-part tariff, or the menu of them, that earns most from the buyers in FILE.

    FILE is a table (CSV, xlsx or Parquet) of what each buyer would pay for each quantity, such as
    1, 2 and 5 GB, or a demand survey. Prices are multiples of 0.01 unless --step, --ending or
    --real says otherwise.
    """
    cost = parse_number(unit_cost, "--unit-cost")
    most = None if max_units is None else parse_number(max_units, "--max-units")
    listed = _numbers(quantities or "", "--quantities") or None
    buyers = read_tariff_buyers(
        file,
        values=values,
        max_units=most,
        quantities=listed,
        quantity=quantity,
        price=price,
        **prices.for_buyers,
    )
    rivals = prices.rivals and read_tariff_rivals(
        prices.rivals, fee=rival_fee, unit=rival_unit, included=rival_included, **prices.for_rivals
    )

    def plan(menu: int, included: str) -> Tariff:
        return Tariff(
            menu,
            unit_cost=cost,
            ties=prices.ties,
            included=_allowances(included, menu),
            rivals=rivals or (),
            min_share=prices.min_share,
            max_units=most,
            quantities=listed,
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


def _numbers(text: str, option: str) -> list[Fraction]:
    return [parse_number(each, option) for each in comma_list(text)]


def _allowances(text: str, menu: int) -> list[Fraction]:
    """Parse --included: one number for all tariffs of the menu, or one for each."""
    counts = _numbers(text, "--included")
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

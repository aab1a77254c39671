"""`exactune tariff`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from exactune.cli._choices import choice_option, choices
from exactune.cli._new_data import Applier
from exactune.cli._options import (
    decimal_option,
    real_option,
    sheet_option,
    tuning_options,
    weight_option,
)
from exactune.cli._values import comma_list, parse_number
from exactune.tables import TABLE_ENDINGS

if TYPE_CHECKING:
    from exactune.cli._tuning import Tuning


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--values",
    type=click.Choice(["total", "marginal"]),
    help="Whether a value is for all the units up to there, or for one more.",
)
@choice_option("--menu", type=int, default=1, metavar="N", help="Tariffs to offer.")
@click.option("--unit-cost", default="0", metavar="AMOUNT", help="What each unit costs you.")
@click.option("--max-units", type=click.IntRange(min=1), metavar="N", help="Sell no buyer more.")
@click.option(
    "--form",
    type=click.Choice(["wide", "long", "survey"]),
    help="A row per buyer; (buyer, quantity, value); or (buyer, price, quantity).",
)
@click.option(
    "--columns", metavar="A,B,...", help="The values for 1, 2, ... units, or the three of --form."
)
@weight_option
@sheet_option
@decimal_option
@real_option
@tuning_options
def tariff(
    tuning: Tuning,
    file: Path,
    values: str | None,
    menu: Sequence[int],
    unit_cost: str,
    max_units: int | None,
    form: str | None,
    columns: str | None,
    weight: str | None,
    sheet: str | None,
    decimal: str | None,
    real: bool,
) -> int:
    """Find the two-part tariff, or the menu of them, that earns most from the buyers in FILE.

    FILE is a table (CSV, xlsx or Parquet) of what each buyer would pay for 1 unit, for 2, and so
    on, or a demand survey. Prices are multiples of 0.01 unless --step or --real says otherwise.
    """
    # These are slow to load, and --help does not need them.
    from exactune.cli._pricing import Shop, sell
    from exactune.pricing import Tariff
    from exactune.pricing.internal import Layout, read_quantities

    cost = parse_number(unit_cost, "--unit-cost")
    layout = Layout(form, comma_list(columns or ""), weight, None, sheet, decimal)
    read = read_quantities(file, layout, values, max_units)
    shop = Shop(
        lambda ties: choices(partial(Tariff, unit_cost=cost, ties=ties), menu=menu),
        read.values,
        read.weights,
        ids=read.names,
        reading={**layout.as_reading(), "values": values, "max_units": max_units},
    )
    count, units = read.values.shape
    notes = [f"Buyers: {count:,}, with values for up to {units} units", *read.notes]
    return sell(tuning, shop, notes, (read.used_columns, read.unused_columns), real)


def applier() -> Applier:
    from exactune.cli._new_buyers import sell_units

    return Applier(TABLE_ENDINGS, sell_units)

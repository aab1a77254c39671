"""`exactune items`."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exactune._errors import InputError, listing
from exactune._numbers import as_text
from exactune.cli._new_data import Applier
from exactune.cli._options import (
    decimal_option,
    real_option,
    sheet_option,
    tuning_options,
    weight_option,
)
from exactune.cli._values import comma_list, one_or_by_name
from exactune.tables import TABLE_ENDINGS

if TYPE_CHECKING:
    from exactune.cli._tuning import Tuning
    from exactune.pricing.internal import Valuations


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--demand",
    type=click.Choice(["unit", "additive", "bundles"]),
    required=True,
    help="Buyers take one item; any that are worth it; or the best of columns such as A+B.",
)
@click.option("--cost", multiple=True, metavar="[ITEM=]AMOUNT", help="What an item costs you.")
@click.option("--supply", multiple=True, metavar="[ITEM=]N", help="Stock.  [default: unlimited]")
@click.option("--market", metavar="COLUMN", help="Each of its values has the whole supply.")
@click.option(
    "--form", type=click.Choice(["wide", "long"]), help="A row per buyer, or (buyer, item, value)."
)
@click.option("--columns", metavar="A,B,...", help="The items, or the three of the long form.")
@weight_option
@sheet_option
@decimal_option
@real_option
@tuning_options
def items(
    tuning: Tuning,
    file: Path,
    demand: str,
    cost: Sequence[str],
    supply: Sequence[str],
    market: str | None,
    form: str | None,
    columns: str | None,
    weight: str | None,
    sheet: str | None,
    decimal: str | None,
    real: bool,
) -> int:
    """Find the item prices that earn most from the buyers in FILE.

    FILE is a table (CSV, xlsx or Parquet) of what each buyer would pay for each item. With
    --supply, buyers arrive in the order of the rows. Prices are multiples of 0.01 unless --step or
    --real says otherwise.
    """
    # These are slow to load, and --help does not need them.
    from exactune.cli._pricing import Shop, sell
    from exactune.pricing import ItemPrices
    from exactune.pricing.internal import Layout, read_items

    if market and not supply:
        raise InputError("--market matters only when the items can run out; pass --supply too")
    layout = Layout(form, comma_list(columns or ""), weight, market, sheet, decimal)
    names, read = read_items(file, layout, demand)
    costs = one_or_by_name(cost, "--cost", names)
    stock = _counts(one_or_by_name(supply, "--supply", names)) if supply else None
    examples, weights = _markets(read) if supply else (read.values, read.weights)
    shop = Shop(
        lambda ties: {"": ItemPrices(names, demand=demand, supply=stock, costs=costs, ties=ties)},
        examples,
        weights,
        ids=(list(read.rows_by_market()) if market else None) if supply else read.names,
        has_markets=bool(supply),
        reading=layout.as_reading(),
    )
    markets = f"; markets: {len(examples):,}" if supply else ""
    notes = [f"Buyers: {len(read.values):,}{markets}; items: {listing(names)}", *read.notes]
    return sell(tuning, shop, notes, (read.used_columns, read.unused_columns), real)


def _counts(given: Fraction | dict[str, Fraction]) -> Any:
    if isinstance(given, dict):
        return {name: _counts(number) for name, number in given.items()}
    if given.denominator != 1:
        raise InputError(f"--supply takes whole numbers, not {as_text(given)}")
    return given.numerator


def _markets(read: Valuations) -> tuple[list[Any], list[Fraction] | None]:
    rows = read.rows_by_market()
    tables = [read.values[own] for own in rows.values()]
    if (weights := read.weights) is None:
        return tables, None
    if any(weights[row] != weights[own[0]] for own in rows.values() for row in own):
        raise InputError(
            "with a supply, a weight belongs to a whole market, but here it differs within one; "
            "give each buyer a row of their own"
        )
    return tables, [weights[own[0]] for own in rows.values()]


def applier() -> Applier:
    from exactune.cli._new_buyers import sell_items

    return Applier(TABLE_ENDINGS, sell_items)

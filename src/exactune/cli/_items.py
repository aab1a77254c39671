"""The command `exactune items`, which finds the most profitable price for each item or bundle.

It reads what the buyers would pay and any rivals' prices, and builds an `ItemPrices`. The options
that it shares with `exactune tariff` arrive as `PriceOptions`, which also runs the search.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError
from exactune._numbers import as_text
from exactune._results import definition_of
from exactune.cli._price_options import PriceOptions, column_option, price_options
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import assignments, comma_list, one_or_by_name, parse_setting
from exactune.pricing import ItemPrices, read_item_buyers, read_item_rivals

# The limit of --bundle all. With more items, a buyer has too many ways to fill a basket.
_MOST_ITEMS_IN_ALL_BUNDLES = 5


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--demand",
    type=click.Choice(["unit", "additive", "bundles"]),
    required=True,
    help="Buyers take one item; any that are worth it; or the best of columns such as A+B.",
)
@click.option(
    "--bundle",
    "--bundles",
    "bundles",
    multiple=True,
    metavar="A+B",
    help="Also sell these items together. Repeat it for more; all means every such set.",
)
@click.option("--pure", is_flag=True, help="Do not sell the items of a bundle alone.")
@click.option("--cost", multiple=True, metavar="[ITEM=]AMOUNT", help="What an item costs you.")
@click.option("--supply", multiple=True, metavar="[ITEM=]N", help="Stock.  [default: unlimited]")
@click.option("--market", metavar="COLUMN", help="Each of its values has the whole supply.")
@click.option(
    "--form", type=click.Choice(["wide", "long"]), help="A row per buyer, or (buyer, item, value)."
)
@click.option("--columns", metavar="A,B,...", help="The items, or the three of the long form.")
@column_option("--item", "the items, in the long form")
@column_option("--rival-item", "the items in --rivals, if it has a row for each")
@column_option("--rival-price", "their prices")
@price_options
@tuner_options
def items(
    tuner: Tuner,
    file: Path,
    demand: str,
    bundles: Sequence[str],
    pure: bool,
    cost: Sequence[str],
    supply: Sequence[str],
    market: str | None,
    item: str | None,
    rival_item: str | None,
    rival_price: str | None,
    prices: PriceOptions,
) -> int:
    """Find the item prices that earn most from the buyers in FILE.

    FILE is a table (CSV, xlsx or Parquet) of what each buyer would pay for each item. With
    --supply, buyers arrive in the order of the rows. Prices are multiples of 0.01 unless --step,
    --ending or --real says otherwise.
    """
    if market and not supply:
        raise InputError("--market matters only when the items can run out; pass --supply too")
    if supply and prices.share_plot:
        raise InputError("--share-plot cannot be combined with --supply; leave one of them out")
    if pure and not bundles:
        raise InputError("--pure sells items only in their bundles; pass --bundle too")
    # With a supply and no column of markets, `market=True` makes the whole table one market.
    buyers = read_item_buyers(
        file, demand=demand, item=item, market=market or bool(supply), **prices.for_buyers
    )
    names = buyers.items
    rivals = prices.rivals and read_item_rivals(
        prices.rivals, names, item=rival_item, price=rival_price, **prices.for_rivals
    )
    shop = partial(
        ItemPrices,
        names,
        demand=demand,
        supply=_counts(one_or_by_name(supply, "--supply", names)) if supply else None,
        costs=one_or_by_name(cost, "--cost", names),
        ties=prices.ties,
        bundles=_bundles(bundles, names),
        rivals=rivals or (),
        min_share=prices.min_share,
    )
    present = None
    if pure and set(names) <= set(assignments(tuner.baseline, "--baseline", names)):
        # Today the items are sold alone, which the tuned family cannot express.
        today = shop(alone=True)
        present = today, parse_setting(tuner.baseline, "--baseline", definition_of(today)) or {}
        tuner.baseline = []
    # There is one family and nothing to compare, so its name is empty.
    return prices.run(tuner, {"": shop(alone=not pure)}, buyers, rivals, present)


def _bundles(texts: Sequence[str], items: Sequence[str]) -> Sequence[Sequence[str]]:
    """Return the bundles that --bundle names. "all" stands for every set of two or more items."""
    given = [bundle for text in texts for bundle in comma_list(text)]
    if "all" not in given:
        return given
    if not 2 <= len(items) <= _MOST_ITEMS_IN_ALL_BUNDLES:
        raise InputError(
            f"--bundle all is for 2 to {_MOST_ITEMS_IN_ALL_BUNDLES} items, and there are "
            f"{len(items)}; name the bundles, as in --bundle a+b"
        )
    return [each for size in range(2, len(items) + 1) for each in combinations(items, size)]


def _counts(given: Fraction | dict[str, Fraction]) -> Any:
    """Return --supply in whole numbers: one for all items, or one for each by name."""
    if isinstance(given, dict):
        return {name: _counts(number) for name, number in given.items()}
    if given.denominator != 1:
        raise InputError(f"--supply takes whole numbers, not {as_text(given)}")
    return given.numerator

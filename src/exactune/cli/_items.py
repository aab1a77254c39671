"""The command `exactune items`, which finds the most profitable price for each item or bundle."""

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
from exactune.cli._options import list_option, option
from exactune.cli._price_options import PriceOptions, price_options
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import assignments, comma_list, one_or_by_name, parse_setting
from exactune.pricing import ItemPrices, read_item_buyers, read_item_rivals

# The limit of --bundle all. With more items, a buyer has too many ways to fill a basket.
_MOST_ITEMS_IN_ALL_BUNDLES = 5


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@option(
    "--demand unit|additive|bundles",
    "Buyers take one item; any that are worth it; or the best of columns such as A+B.",
    required=True,
)
@click.option(
    "--bundles",
    "--bundle",
    multiple=True,
    metavar="A+B",
    help="Also sell these items together. Repeat it for more; all means every such set.",
)
@option("--pure", "Do not sell the items of a bundle alone.")
@option("--cost [ITEM=]AMOUNT", "What an item costs you.", multiple=True)
@option("--supply [ITEM=]N", "Stock.  [default: unlimited]", multiple=True)
@option("--market COLUMN", "Each of its values has the whole supply.  [default: one market]")
@option("--form wide|long", "A row per buyer, or (buyer, item, value).")
@list_option("--columns A,B,...", "The items, or the three of the long form.")
@option("--item COLUMN", "The items, in the long form.")
@option("--rival-item COLUMN", "The items in --rivals, if it has a row for each.")
@option("--rival-price COLUMN", "Their prices.")
@price_options
@tuner_options
def items(
    tuner: Tuner,
    prices: PriceOptions,
    file: Path,
    demand: str,
    bundles: Sequence[str],
    pure: bool,
    cost: Sequence[str],
    supply: Sequence[str],
    market: str | None,
    **reading: Any,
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
    buyers = read_item_buyers(file, demand=demand, market=market or bool(supply), **reading)
    names = buyers.items
    rivals = prices.rivals and read_item_rivals(prices.rivals, names, **prices.for_rivals)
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

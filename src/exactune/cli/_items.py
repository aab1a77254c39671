"""`exactune items`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exactune._errors import InputError
from exactune._io import TABLE_ENDINGS
from exactune._numbers import Setting, as_text
from exactune.cli._new_data import Applier
from exactune.cli._options import tuning_options
from exactune.cli._price_options import Terms, column_option, price_options
from exactune.cli._values import assignments, comma_list, one_or_by_name, parse_setting

if TYPE_CHECKING:
    from exactune.cli._tuning import Tuning

# With one more, a buyer has too many ways to fill a basket.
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
@tuning_options
def items(
    tuning: Tuning,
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
    terms: Terms,
) -> int:
    """Find the item prices that earn most from the buyers in FILE.

    FILE is a table (CSV, xlsx or Parquet) of what each buyer would pay for each item. With
    --supply, buyers arrive in the order of the rows. Prices are multiples of 0.01 unless --step,
    --ending or --real says otherwise.
    """
    # These are slow to load, and --help does not need them.
    from exactune._results import definition_of
    from exactune.cli._pricing import Shop, sell
    from exactune.pricing import ItemPrices, read_item_buyers, read_item_rivals

    if market and not supply:
        raise InputError("--market matters only when the items can run out; pass --supply too")
    if supply and terms.share_plot:
        raise InputError("--share-plot cannot be combined with --supply; leave one of them out")
    if pure and not bundles:
        raise InputError("--pure sells items only in their bundles; pass --bundle too")
    buyers = read_item_buyers(
        file, demand=demand, item=item, market=market or bool(supply), **terms.for_buyers
    )
    names = buyers.items
    costs = one_or_by_name(cost, "--cost", names)
    stock = _counts(one_or_by_name(supply, "--supply", names)) if supply else None
    sold_together = _bundles(bundles, names)
    rivals: Mapping[str, Setting] = {}
    if terms.rivals:
        rivals = read_item_rivals(
            terms.rivals, names, item=rival_item, price=rival_price, **terms.for_rivals
        )

    def price_list(ties: str, *, alone: bool = not pure) -> ItemPrices:
        return ItemPrices(
            names,
            demand=demand,
            supply=stock,
            costs=costs,
            ties=ties,
            bundles=sold_together,
            alone=alone,
            rivals=rivals,
            min_share=terms.min_share,
        )

    present = None
    if pure and set(names) <= set(assignments(tuning.baseline, "--baseline", names)):
        # Today the items are sold alone, which the tuned family cannot express.
        family = price_list(terms.ties, alone=True)
        present = family, parse_setting(tuning.baseline, "--baseline", definition_of(family)) or {}
        tuning = replace(tuning, baseline=())
    return sell(tuning, terms, Shop(lambda ties: {"": price_list(ties)}, buyers, present), rivals)


def _bundles(texts: Sequence[str], items: Sequence[str]) -> Sequence[Sequence[str]]:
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
    if isinstance(given, dict):
        return {name: _counts(number) for name, number in given.items()}
    if given.denominator != 1:
        raise InputError(f"--supply takes whole numbers, not {as_text(given)}")
    return given.numerator


def applier() -> Applier:
    from exactune.cli._new_buyers import sell_to_new_buyers

    return Applier(TABLE_ENDINGS, sell_to_new_buyers)

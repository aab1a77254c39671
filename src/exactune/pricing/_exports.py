"""Files about prices: a workbook, and the plot of profit against the share served.

Each sheet is made from several `Sales`, `by_title`: first those at the prices to use, then at any
present ones, and in the comparison at all the others.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError
from exactune._io import Entry, OutputTable, reading_of, workbook_of
from exactune._numbers import Setting, setting_as_text
from exactune._report import curve_image
from exactune._results import OPTIMUM, YOURS, Params, Result, Summary, chosen_setting, record_of
from exactune._text import write_bytes
from exactune.pricing._amounts import as_printed
from exactune.pricing._presentation import Present, before_and_after, sales_by_name
from exactune.pricing._sales import Sales
from exactune.pricing._shares import profit_by_share, resampler_of


def write_workbook(
    result: Result,
    path: str | os.PathLike[str],
    *,
    params: Params = None,
    examples: Iterable[Any] | None = None,
) -> None:
    """Write tuned prices as an Excel workbook.

    Its sheets have the price list, the comparison with the baselines, each buyer's purchase and
    seller, and what was proved. The `baseline` of `tune` is shown as the present prices.

    Args:
        result: What `tune` returned for a `Tariff` or `ItemPrices`.
        path: The file to write, whose name ends in .xlsx.
        params: The prices to list, as for `Result.apply`. By default they are the advised ones.
        examples: Those that were tuned on, for a loaded result.

    Raises:
        InputError: If the result is not of prices or lacks its examples, or the file cannot be
            written.
        LimitError: If there are more buyers than a worksheet has rows.

    Example:
        >>> import tempfile
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> result = et.tune(Tariff(), [[10, 16], [6, 12]], baseline={"fee": 2, "unit": 3})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_workbook(result, f"{folder}/prices.xlsx")
    """
    if (target := Path(path)).suffix.lower() != ".xlsx":
        raise InputError(f"the name of a workbook ends in .xlsx, but this is {target.name!r}")
    # This checks the result, and gives a loaded one its examples.
    resampler_of(result, examples)
    prices = chosen_setting(result, params)
    write_summary_workbook(Summary.of(record_of(result)), target, prices=prices)


def write_summary_workbook(
    summary: Summary, path: Path, present: Present = None, prices: Setting | None = None
) -> None:
    """Write the workbook for these `prices` or, by default, for those that the summary advises."""
    sales = sales_by_name(summary, present)
    shown = before_and_after(summary, sales, prices)
    others = {name: each for name, each in sales.items() if name not in (OPTIMUM, YOURS)}
    if summary.record and "best prices" not in shown:
        others = {"best prices": sales[OPTIMUM]} | others
    ids = reading_of(summary.examples).ids or ()
    name_of = summary.record.example_name if summary.record else ids.__getitem__
    notes = [*summary.verdict().splitlines(), *summary.remarks, repr(summary.family)]
    notes += [f"{name}: {setting_as_text(each.setting)}" for name, each in others.items()]
    sheets = {
        "Price list": _price_list(shown),
        "Comparison": _comparison(shown | others),
        "Buyers": _buyers(shown, name_of),
        "Notes": OutputTable(["notes"], [[note] for note in (*notes, *summary.notes)]),
    }
    write_bytes(path, workbook_of(sheets))


def write_share_plot(summary: Summary, result: Result, path: Path) -> None:
    """Draw the best profit against the share served, and add its table to the summary."""
    if summary.was_interrupted:
        raise KeyboardInterrupt
    curve = profit_by_share(result)
    summary.sections.append(repr(curve))
    summary.facts["profit_by_share"] = [
        {
            "min_share": point.min_share,
            "share": point.share,
            "total_profit": point.score * curve.buyers,
            "params": point.params,
            "status": point.status,
        }
        for point in curve.points
    ]
    kind = {".svg": "svg", ".pdf": "pdf"}.get(path.suffix.lower(), "png")
    write_bytes(path, curve_image(curve.chart(), kind))


def _price_list(by_title: Mapping[str, Sales]) -> OutputTable:
    """Return the sheet with a row per price: its amounts, any change, and how often it is paid."""
    own, *others = by_title.values()
    lists = [x.seller.price_list(as_printed(x.seller.as_params(x.setting))) for x in (own, *others)]
    times_paid = own.times_paid()
    rows: list[list[Entry]] = []
    for name in dict.fromkeys(name for prices in lists for name in prices):
        amounts = [prices.get(name) for prices in lists]
        # `by_title` has the prices to use and at most one more list, the present prices.
        new, old = amounts[0], amounts[-1]
        change = [None if new is None or old is None else new - old] * len(others)
        rows.append([name, *amounts, *change, times_paid.get(name)])
    return OutputTable(["price", *by_title, *["change"] * len(others), "times paid"], rows)


def _comparison(by_title: Mapping[str, Sales]) -> OutputTable:
    best = next(iter(by_title.values())).profit()
    columns = [_figures(each, best) for each in by_title.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return OutputTable(["", *by_title], rows)


def _figures(sales: Sales, best: Fraction) -> dict[str, Entry]:
    """Return one price list's column of the comparison. `best` is the first list's profit."""
    revenue, profit = sales.revenue(), sales.profit()
    return {
        "revenue": revenue,
        "costs": revenue - profit,
        "total profit": profit,
        "gain over it": best - profit,
        "gain over it, %": round(100 * (best / profit - 1), 2) if profit > 0 else None,
        "total profit if ties go against you": sales.under_worst_ties.profit(),
        "share served, %": round(100 * sales.share_served, 2),
        **{f"buy from {name}": count for name, count in sales.by_seller().items()},
    }


def _buyers(by_title: Mapping[str, Sales], example_name: Callable[[int], str]) -> OutputTable:
    """Return the sheet with a row per buyer: their seller, purchase and payment."""
    own = next(iter(by_title.values()))
    sizes, weights = own.buyers.sizes, own.buyers.row_weights.tolist()
    given = {whole: whole * own.weight_unit for whole in set(weights)}
    columns: dict[str, Sequence[Entry]] = {
        "buyer" if sizes.max() == 1 else "market": [
            *map(example_name, np.arange(len(sizes)).repeat(sizes).tolist())
        ],
        "weight": [given[whole] for whole in weights],
    }
    for sales, when in zip(by_title.values(), ["", " at present"], strict=False):
        words = {purchase: sales.seller.describe(purchase) for purchase in set(sales.purchases)}
        columns[f"buys from{when}"] = sales.sellers
        columns[f"purchase{when}"] = [words[purchase] for purchase in sales.purchases]
        columns[f"pays us{when}"] = [purchase.payment for purchase in sales.purchases]
    return OutputTable(list(columns), list(zip(*columns.values(), strict=True)))

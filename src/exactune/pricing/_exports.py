"""A workbook with a price list, its comparison with others, and each buyer's purchase."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from exactune._errors import InputError
from exactune._io import Entry, OutputTable, workbook_of
from exactune._numbers import Setting
from exactune._results import Result, record_of, verdict
from exactune._text import write_bytes
from exactune.pricing._objective import objective_of
from exactune.pricing._seller import Trade
from exactune.pricing._shares import resampler_of


def write_workbook(
    result: Result, path: str | os.PathLike[str], *, examples: Iterable[Any] | None = None
) -> None:
    """Write tuned prices as an Excel workbook.

    Its sheets have the price list, the comparison with the baselines, each buyer's purchase and
    seller, and what was proved. The `baseline` of `tune` is shown as the present prices.

    Args:
        result: What `tune` returned for a `Tariff` or `ItemPrices`.
        path: The file to write, whose name ends in .xlsx.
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
    problem, record = resampler_of(result, examples).problem, record_of(result)
    objective = objective_of(problem)
    buyers = objective.examples.weighted(problem.weights)
    settings = {BEST: result.exact_params} | {
        PRESENT if name == "baseline" else name: each.setting
        for name, each in record.answer.baselines.items()
    }
    trades = {
        title: Trade(objective.algorithm, buyers, setting, record.weight_unit)
        for title, setting in settings.items()
    }
    notes = [verdict(record.definition, record.answer, record.request), repr(record.definition)]
    write_bytes(target, price_workbook(trades, record.example_name, notes))


BEST, PRESENT = "best prices", "present prices"


def price_workbook(
    trades: Mapping[str, Trade], example_name: Callable[[int], str], notes: Sequence[str]
) -> bytes:
    """Return an xlsx file about the first of the trades, which go by their titles."""
    first = next(iter(trades))
    shown = {title: trades[title] for title in (first, PRESENT) if title in trades}
    return workbook_of(
        {
            "Price list": _price_list(shown),
            "Comparison": _comparison(trades),
            "Buyers": _buyers(shown, example_name),
            "Notes": OutputTable(["notes"], [[note] for note in notes]),
        }
    )


def _typable(trade: Trade) -> Setting:
    return {name: Fraction(repr(x)) for name, x in trade.seller.as_params(trade.setting).items()}


def _price_list(trades: Mapping[str, Trade]) -> OutputTable:
    own, *others = trades.values()
    lists = [each.seller.price_list(_typable(each)) for each in trades.values()]
    times_paid = own.times_paid()
    rows: list[list[Entry]] = []
    for name in dict.fromkeys(name for prices in lists for name in prices):
        amounts = [prices.get(name) for prices in lists]
        new, old = amounts[0], amounts[-1]
        change = [None if new is None or old is None else new - old] * len(others)
        rows.append([name, *amounts, *change, times_paid.get(name)])
    return OutputTable(["price", *trades, *["change"] * len(others), "times paid"], rows)


def _comparison(trades: Mapping[str, Trade]) -> OutputTable:
    best = next(iter(trades.values())).profit()
    columns = [_figures(each, best) for each in trades.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return OutputTable(["", *trades], rows)


def _figures(trade: Trade, best: Fraction) -> dict[str, Entry]:
    revenue, profit = trade.revenue(), trade.profit()
    return {
        "revenue": revenue,
        "costs": revenue - profit,
        "total profit": profit,
        "gain over it": best - profit,
        "gain over it, %": round(100 * (best / profit - 1), 2) if profit > 0 else None,
        "total profit if ties go against you": trade.profit(worst=True),
        "share served, %": round(100 * trade.share_served, 2),
        **{f"buy from {name}": count for name, count in trade.by_seller().items()},
    }


def _buyers(trades: Mapping[str, Trade], example_name: Callable[[int], str]) -> OutputTable:
    own = next(iter(trades.values()))
    weights = {whole: whole * own.weight_unit for whole in set(own.weights)}
    columns: dict[str, Sequence[Entry]] = {
        "buyer" if own.buyers.largest_example == 1 else "market": [
            *map(example_name, own.examples)
        ],
        "weight": [weights[whole] for whole in own.weights],
    }
    for trade, when in zip(trades.values(), ["", " at present"], strict=False):
        words = {purchase: trade.seller.describe(purchase) for purchase in set(trade.purchases)}
        columns[f"buys from{when}"] = trade.sellers
        columns[f"purchase{when}"] = [words[purchase] for purchase in trade.purchases]
        columns[f"pays us{when}"] = [purchase.payment for purchase in trade.purchases]
    return OutputTable(list(columns), list(zip(*columns.values(), strict=True)))

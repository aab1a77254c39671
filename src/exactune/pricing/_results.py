"""What can be had from tuned prices: the cost of serving more buyers, and a workbook."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from exactune._errors import InputError
from exactune._numbers import Number
from exactune._results import Resampler, Result, record_of, verdict
from exactune._text import write_bytes
from exactune.pricing._definition import PriceDefinition
from exactune.pricing._problem import objective_of
from exactune.pricing._shares import ShareCurve, share_curve
from exactune.pricing._trade import Trade
from exactune.pricing._workbook import BEST, PRESENT, price_workbook


def profit_by_share(
    result: Result, *, time_limit: Number | None = None, examples: Iterable[Any] | None = None
) -> ShareCurve:
    """Find how the best profit falls as more of the buyers must be served.

    It tunes again, with the result's own options, for each `min_share` in steps of 5% and for the
    greatest that any prices reach. A share that the prices before it already serve is skipped.

    Args:
        result: What `tune` returned for a `Tariff`, or for `ItemPrices` without a supply.
        time_limit: The seconds for each of these searches; by default the result's own.
        examples: Those that were tuned on, for a loaded result.

    Returns:
        The curve, which has `points` and `plot(ax=None)`, and prints as a table.

    Raises:
        InputError: If the result is not of prices, has a supply, or lacks its examples.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> result = et.tune(Tariff(), [[10], [4]], step=1)
        >>> [(float(each.share), float(each.score)) for each in profit_by_share(result).points]
        [(0.5, 5.0), (1.0, 4.0)]
    """
    return share_curve(_resampler_of(result, examples), record_of(result).weight_unit, time_limit)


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
    problem, record = _resampler_of(result, examples).problem, record_of(result)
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


def _resampler_of(result: Result, examples: Iterable[Any] | None) -> Resampler:
    if not (
        isinstance(result, Result) and isinstance(record_of(result).definition, PriceDefinition)
    ):
        raise InputError("pass the result of tuning a Tariff or ItemPrices")
    return record_of(result).get_resampler(examples)

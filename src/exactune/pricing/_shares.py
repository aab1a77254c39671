"""The best profit against the share of the buyers who are served.

Each point of the curve comes from tuning again with another `min_share`, the least share of the
buyers who must buy something.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from exactune._errors import InputError
from exactune._numbers import Number, setting_as_text
from exactune._pickles import pickled_as
from exactune._report import Curve, Section
from exactune._results import Resampler, Result, ShownAsCurve, best_by_limit, record_of
from exactune._solve import Requirement
from exactune.pricing._amounts import as_printed, money, percentage
from exactune.pricing._objective import objective_of
from exactune.pricing._seller import Seller

# The shares that are tried are the multiples of 1 / _PARTS, which is 5%.
_PARTS = 20
# The time limit of each search, for a curve that a page shows without being asked.
_SECONDS_PER_SHARE = 2
_SHARE = "share"


class SharePoint(NamedTuple):
    """The best prices that serve at least `min_share` of the buyers, and the `share` they serve."""

    min_share: Fraction
    share: Fraction
    score: Fraction
    params: dict[str, float]
    status: str

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("pricing.SharePoint", self._asdict())


@dataclass(frozen=True, repr=False)
class ShareCurve(ShownAsCurve):
    """What it costs to serve more buyers. `profit_by_share` makes it.

    Attributes:
        points: By rising share. Each has the `min_share` that was asked for, the `share` that is
            served, the profit per buyer as `score`, the prices as `params`, and a `status`.
        buyers: The number of buyers, by weight. Tables and plots show the total profit.
        min_share: The result's own, which the plot marks.
    """

    points: list[SharePoint]
    buyers: Fraction
    min_share: Fraction

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("pricing.ShareCurve", vars(self))

    def chart(self) -> Curve:
        shares = [float(100 * point.share) for point in self.points]
        profits = [float(point.score * self.buyers) for point in self.points]
        mark = f"at least {percentage(self.min_share)}", float(100 * self.min_share)
        names = "share of the buyers served, %", "best total profit"
        return Curve(*names, shares, profits, mark if self.min_share else None)

    def section(self) -> Section:
        rows = [
            [
                percentage(point.min_share),
                percentage(point.share),
                money(point.score * self.buyers) + " (not proved)" * (point.status != "optimal"),
                setting_as_text(as_printed(point.params)),
            ]
            for point in self.points
        ]
        return Section(
            "Profit against the share served",
            "Each row has the best prices among those at which at least that share buy from us.",
            ["at least", "served", "total profit", "prices"],
            rows,
            ends_in_text=True,
            curve=self.chart(),
        )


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
    return share_curve(resampler_of(result, examples), record_of(result).weight_unit, time_limit)


def resampler_of(result: Result, examples: Iterable[Any] | None) -> Resampler:
    """Return the resampler, which holds the problem, of a result that must be one of prices."""
    if not (isinstance(result, Result) and isinstance(record_of(result).definition, Seller)):
        raise InputError("pass the result of tuning a Tariff or ItemPrices")
    return record_of(result).get_resampler(examples)


def share_curve(
    resampler: Resampler, weight_unit: Fraction, time_limit: Number | None
) -> ShareCurve:
    """Tune once for each share that the best prices for a smaller one do not reach.

    `weight_unit` is the user's weight that a weight of 1 in the problem stands for.
    """
    problem, objective = resampler.problem, objective_of(resampler.problem)
    least, most = objective.algorithm.min_share, objective.greatest_share(problem)
    shares = {least, most, *(Fraction(part, _PARTS) for part in range(_PARTS))}
    # A family that takes no min_share is refused here, before any search.
    objective.algorithm.serving(most)
    found = best_by_limit(
        resampler,
        (Requirement(_SHARE, 1, share) for share in shares if share <= most),
        lambda own, each: objective.serving(own, each.limit),
        lambda own, prices: objective_of(own).sales(own, prices).share_served,
        time_limit,
    )
    as_params = objective.algorithm.as_params
    points = [
        SharePoint(share, served, best.score, as_params(best.setting), best.status)
        for share, served, best in found
    ]
    curve = ShareCurve(points, int(problem.weights.sum()) * weight_unit, least)
    resampler.curves[_SHARE] = curve
    return curve


def share_sections(resampler: Resampler, weight_unit: Fraction) -> list[Section]:
    """Return the page's table of the latest curve. Under a `min_share`, one is always made."""
    curve = resampler.curves.get(_SHARE)
    if curve is None and objective_of(resampler.problem).algorithm.min_share:
        curve = share_curve(resampler, weight_unit, _SECONDS_PER_SHARE)
    return [curve.section()] if curve and curve.points else []

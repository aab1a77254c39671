"""The best profit against the share of the buyers who are served."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from exactune._errors import InputError
from exactune._numbers import Number, setting_as_text
from exactune._pickles import reduced
from exactune._report import Curve, Section, curve_figure, notebook_html
from exactune._solve import Answer, score_baselines, solve
from exactune.pricing._money import cents, percentage
from exactune.pricing._problem import PriceProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The shares that are tried are the multiples of one in this many.
_PARTS = 20


class SharePoint(NamedTuple):
    """The best prices that serve at least `min_share` of the buyers, and the `share` they serve."""

    min_share: Fraction
    share: Fraction
    score: Fraction
    params: dict[str, float]
    status: str

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("pricing.SharePoint", self._asdict())


@dataclass(frozen=True, repr=False)
class ShareCurve:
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

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the best total profit against the share served, into `ax` or a new figure."""
        return curve_figure(drawn(self), ax)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("pricing.ShareCurve", vars(self))

    def __repr__(self) -> str:
        return share_section(self).as_text()

    def _repr_html_(self) -> str:
        return notebook_html([], share_section(self))


def share_points(problem: PriceProblem, time_limit: Number | None) -> list[SharePoint]:
    """Tune once for each share that the best prices for a smaller one do not reach."""
    most = problem.greatest_share
    shares = {Fraction(part, _PARTS) for part in range(_PARTS)} | {
        problem.algorithm.min_share,
        most,
    }
    # Making these first refuses a family that takes no min_share before any search.
    problem.serving(most, problem.runner)
    points: list[SharePoint] = []
    for share in sorted(each for each in shares if each <= most):
        if points and points[-1].share >= share:
            continue
        own = problem.serving(share, problem.runner.renewed(time_limit))
        # Constraints can put a share out of reach, and real prices may have no best for it.
        with suppress(InputError):
            points.append(_point(own, solve(own, score_baselines(own)[0])))
    return points


def _point(problem: PriceProblem, finding: Answer) -> SharePoint:
    if finding.status == "interrupted":
        raise KeyboardInterrupt
    seller, setting = problem.algorithm, finding.setting
    served = seller.share_served(problem.everyone, setting)
    return SharePoint(
        seller.min_share, served, finding.score, seller.as_params(setting), finding.status
    )


def drawn(curve: ShareCurve) -> Curve:
    shares = [float(100 * point.share) for point in curve.points]
    profits = [float(point.score * curve.buyers) for point in curve.points]
    mark = f"at least {percentage(curve.min_share)}", float(100 * curve.min_share)
    names = "share of the buyers served, %", "best total profit"
    return Curve(*names, shares, profits, mark if curve.min_share else None)


def share_section(curve: ShareCurve) -> Section:
    """Return the one table that the command, the page and a notebook show."""
    rows = [
        [
            percentage(point.min_share),
            percentage(point.share),
            cents(point.score * curve.buyers) + " (not proved)" * (point.status != "optimal"),
            setting_as_text({name: Fraction(str(x)) for name, x in point.params.items()}),
        ]
        for point in curve.points
    ]
    return Section(
        "Profit against the share served",
        "Each row has the best prices among those at which at least that share buy from us.",
        ["at least", "served", "total profit", "prices"],
        rows,
        ends_in_text=True,
        curve=drawn(curve),
    )

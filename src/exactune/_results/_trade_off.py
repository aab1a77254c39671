"""The best score against the limit of a requirement, such as recall against the least precision.

Each point of such a curve comes from tuning again with another limit. Pricing's curve of profit
against the share of the buyers who are served is made and shown in the same way.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from exactune._errors import InputError, require_choice
from exactune._numbers import (
    Number,
    Setting,
    as_floats,
    power_of_ten,
    rounded_text,
    setting_in_brief,
)
from exactune._pickles import pickled_as
from exactune._report import Curve, ScoreStyle, Section, curve_figure, notebook_html
from exactune._results._record import Record
from exactune._results._resampler import Resampler
from exactune._solve import Answer, Problem, Requirement, Scored, extreme, solve_again

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A requirement's curve has at most about so many round limits.
_MOST_LIMITS = 16
# The time limit of each search, for a curve that a page shows without being asked.
_SECONDS_PER_LIMIT = 0.5


class ShownAsCurve(ABC):
    """A curve that prints as a table, and can be plotted."""

    @abstractmethod
    def chart(self) -> Curve:
        """Return the points and the names of the axes."""

    @abstractmethod
    def section(self) -> Section:
        """Return the one table, with its chart, that the command, the page and a notebook show."""

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the curve, into `ax` or a new figure."""
        return curve_figure(self.chart(), ax)

    def __repr__(self) -> str:
        return self.section().as_text()

    def _repr_html_(self) -> str:
        return notebook_html([], self.section())


def best_by_limit(
    resampler: Resampler,
    requirements: Iterable[Requirement],
    limited: Callable[[Problem, Requirement], Problem],
    outcome: Callable[[Problem, Setting], Fraction],
    time_limit: Number | None,
) -> list[tuple[Fraction, Fraction, Answer]]:
    """Tune under each requirement, from the loosest. Return the limits, outcomes and answers.

    `limited` makes the problem with one of them. A limit that the answer before it meets is left
    out, and so is an unproved answer that a stricter limit's matches or beats.
    """
    problem, points = resampler.problem, list[tuple[Fraction, Fraction, Answer]]()
    # No short search may fall behind the result's own answer, where that meets the limit.
    best = resampler.tuned.setting
    known = Scored(best, problem.score(best))
    for each in sorted(set(requirements), key=lambda each: each.direction * each.limit):
        if points and each.slack(points[-1][1]) >= 0:
            continue
        runner = problem.runner.renewed(resampler.time_budget if time_limit is None else time_limit)
        own = limited(replace(problem, runner=runner), each)
        # Constraints can put a limit out of reach, and real prices may have no best for it.
        with suppress(InputError):
            answer = solve_again(own, known)
            points = [
                (limit, value, looser)
                for limit, value, looser in points
                if looser.status == "optimal" or own.loss(looser.score - answer.score) < 0
            ]
            points.append((each.limit, outcome(own, answer.setting), answer))
    return points


class TradeOffPoint(NamedTuple):
    """The best setting under one `limit`, and the `outcome` that it has on the examples."""

    limit: Fraction
    outcome: Fraction
    score: Fraction
    params: dict[str, float]
    status: str

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("TradeOffPoint", self._asdict())


@dataclass(frozen=True, repr=False)
class TradeOff(ShownAsCurve):
    """What a requirement costs in score. `Result.trade_off` makes it.

    Attributes:
        points: From the loosest limit to the strictest. Each has the `limit`, the best setting's
            `outcome`, `score` and `params`, and a `status`.
        name, limit: The outcome, and the result's own limit on it, which the plot marks.
    """

    points: list[TradeOffPoint]
    name: str
    limit: Fraction
    # As in `Requirement`, and the fields of the score's `ScoreStyle`.
    _direction: int
    _style: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("TradeOff", vars(self))

    def chart(self) -> Curve:
        return Curve(
            self.name,
            f"best {ScoreStyle(*self._style).overall_name}",
            [float(point.outcome) for point in self.points],
            [float(point.score) for point in self.points],
            (str(Requirement(self.name, self._direction, self.limit)), float(self.limit)),
            ScoreStyle(*self._style).is_a_share,
        )

    def section(self) -> Section:
        style, end = ScoreStyle(*self._style), "at least" if self._direction > 0 else "at most"
        rows = [
            [
                rounded_text(limit, 4),
                rounded_text(outcome, 4),
                style.show(score) + " (not proved)" * (status != "optimal"),
                setting_in_brief({name: Fraction(str(x)) for name, x in params.items()}),
            ]
            for limit, outcome, score, params, status in self.points
        ]
        return Section(
            f"The best {style.overall_name} against {self.name}",
            "Each row has the best setting under that limit on these examples, with no margin.",
            [end, self.name, style.overall_name, "setting"],
            rows,
            ends_in_text=True,
            curve=self.chart(),
        )


def trade_off(record: Record, name: str | None, time_limit: Number | None) -> TradeOff:
    """Move one outcome's limit over all that matters, and keep the other requirements."""
    resampler, answer = record.get_resampler(), record.answer
    problem, names = resampler.problem, list(answer.outcomes)
    if not names:
        raise InputError("this result has no requirement to move; pass require to tune")
    require_choice("required outcome", name := names[0] if name is None else name, names)
    # Of two limits on one outcome, the one that is nearer to the answer moves.
    ends = (each for each in problem.requirements if each.name == name)
    moved = min(ends, key=lambda each: each.slack(answer.outcomes[name]))
    others = tuple(each for each in problem.requirements if each != moved)

    def outcome(own: Problem, setting: Setting) -> Fraction:
        return replace(own, requirements=(moved,)).outcomes(setting)[name]

    # The limit matters from the outcome that is best without it, to the furthest that is reached.
    reached, seconds = [answer.outcomes[name]], time_limit or resampler.time_budget
    free = replace(problem, requirements=others, runner=problem.runner.renewed(seconds))
    with suppress(InputError):
        reached.append(outcome(free, solve_again(free).setting))
    with suppress(InputError):
        reached.append(extreme(problem, moved, seconds).outcomes[name])
    low, high = min(reached), max(reached)
    limits = [low, high, moved.limit, *_round_numbers(low, high)]
    found = best_by_limit(
        resampler,
        (moved._replace(limit=limit) for limit in limits),
        lambda own, each: replace(own, requirements=(*others, each)),
        outcome,
        time_limit,
    )
    points = [
        TradeOffPoint(limit, value, each.score, as_floats(each.setting), each.status)
        for limit, value, each in found
    ]
    style = tuple(record.definition.score_style)
    curve = resampler.curves[name] = TradeOff(points, name, moved.limit, moved.direction, style)
    return curve


def trade_off_sections(record: Record) -> list[Section]:
    """Return the page's table for each required outcome: the latest curve, or else a quick one."""
    known = record.get_resampler().curves
    return [
        (known.get(name) or trade_off(record, name, _SECONDS_PER_LIMIT)).section()
        for name in record.answer.outcomes
    ]


def _round_numbers(low: Fraction, high: Fraction) -> list[Fraction]:
    """Return the multiples between two numbers of 1, 2 or 5 times a power of ten."""
    least = (high - low or 1) / Fraction(_MOST_LIMITS)
    unit = power_of_ten(least)
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least)
    return [count * step for count in range(math.ceil(low / step), high // step + 1)]

"""What a search hands to `tune`, and the plain run that confirms it."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from exactune._numbers import Setting, setting_as_text
from exactune.geometry._frame import Frame, centre_of, vertices_of
from exactune.search._instance import Cost
from exactune.search._problem import Problem

_NUDGE = Fraction(1, 2**64)


@dataclass(frozen=True)
class Answer:
    setting: Setting
    # From a plain run.
    cost: Cost
    bound: Cost | float
    on_boundary: bool = False


def replay(problem: Problem, settings: Iterable[Setting], promised_cost: Cost) -> Setting:
    """The first setting at which the plain algorithm costs what the search promised."""
    for setting in settings:
        if (cost := problem.cost(setting)) == promised_cost:
            return setting
    raise problem.family._mismatch(
        f"the search promised a score of {problem.score(promised_cost)} at "
        f"{setting_as_text(setting)}, but the plain algorithm gives {problem.score(cost)}"
    )


def rests_on_a_tie(problem: Problem, frame: Frame, setting: Setting, cost: Cost) -> bool:
    """Whether the slightest move toward the space's centre or a corner changes the cost."""
    point = frame.point(setting)
    nudged = (
        [x + (target - x) * _NUDGE for x, target in zip(point, corner, strict=True)]
        for corner in (centre_of(frame.polytope), *vertices_of(frame.polytope))
    )
    return any(problem.cost(frame.setting(moved)) != cost for moved in nudged)

"""What a search hands to `tune`, and the plain run that confirms it."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from exactune._numbers import Setting, setting_as_text
from exactune.geometry._frame import Frame, centre_of, vertices_of
from exactune.search._instance import Cost
from exactune.search._problem import Problem
from exactune.search._runner import Runner

_NUDGE = Fraction(1, 2**64)
_SAMPLING_SECONDS = 0.4
_MAX_SAMPLES = 200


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


def best_sampled(
    problem: Problem, frame: Frame, first: Setting, others: Iterable[Setting], bound: Cost | float
) -> Answer:
    """For a search that was stopped early: the best of as many plain runs as a moment allows."""
    best, least = first, problem.cost(first)
    runner = Runner(problem.runner.threads, progress=False, time_limit=_SAMPLING_SECONDS)
    hurried = problem.reweighted(problem.shares, runner)
    with runner.searching():
        for setting in islice(others, _MAX_SAMPLES):
            if (cost := hurried.cost(setting)) < least:
                best, least = setting, cost
    return Answer(best, least, min(bound, least), rests_on_a_tie(problem, frame, best, least))


def rests_on_a_tie(problem: Problem, frame: Frame, setting: Setting, cost: Cost) -> bool:
    """Whether the slightest move toward the space's centre or a corner changes the cost."""
    point = frame.point(setting)
    # A stopped search has no time for every corner.
    corners = vertices_of(frame.polytope)[: None if problem.runner.status == "optimal" else 1]
    nudged = (
        [x + (target - x) * _NUDGE for x, target in zip(point, corner, strict=True)]
        for corner in (centre_of(frame.polytope), *corners)
    )
    return any(problem.cost(frame.setting(moved)) != cost for moved in nudged)

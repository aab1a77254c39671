"""What a search hands to `tune`, and the plain run that confirms it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from operator import itemgetter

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
    # None until plain runs have shown it.
    on_boundary: bool | None = False


@dataclass(frozen=True)
class Unfinished:
    """What a search knows that was stopped before it had an answer."""

    bound: Cost | float
    # At least one, and perhaps without end.
    guesses: Iterator[Setting]
    # The best on the examples that were finished.
    favourite: Setting | None = None


def replay(problem: Problem, settings: Iterable[Setting], promised_cost: Cost) -> Setting:
    """The first setting at which the plain algorithm costs what the search promised."""
    for setting in settings:
        if (cost := problem.cost(setting)) == promised_cost:
            return setting
    raise problem.family._mismatch(
        f"the search promised a score of {problem.score(promised_cost)} at "
        f"{setting_as_text(setting)}, but the plain algorithm gives {problem.score(cost)}"
    )


def completed(
    problem: Problem, found: Answer | Unfinished, known: Sequence[Setting] = ()
) -> Answer:
    """If it is unfinished, the best of as many plain runs as a moment allows.

    The `known` settings have been run before, which spares a long run for lack of any answer.
    """
    if isinstance(found, Answer):
        return found
    firsts = [found.favourite, *known] if found.favourite else known or [next(found.guesses)]
    least, best = min(((problem.cost(each), each) for each in firsts), key=itemgetter(0))
    runner = Runner(problem.runner.threads, progress=False, time_limit=_SAMPLING_SECONDS)
    hurried = problem.reweighted(problem.shares, runner)
    with runner.searching():
        for setting in islice(found.guesses, _MAX_SAMPLES):
            runner.check()
            if (cost := hurried.cost(setting)) < least:
                best, least = setting, cost
    return Answer(best, least, min(found.bound, least), on_boundary=None)


def rests_on_a_tie(problem: Problem, frame: Frame, setting: Setting, cost: Cost) -> bool:
    """Whether the slightest move toward the space's centre or a corner changes the cost."""
    point = frame.point(setting)
    targets = [centre_of(frame.polytope), *vertices_of(frame.polytope)]
    if problem.runner.status != "optimal":
        # There is time for one run only.
        targets = [target for target in targets if target != point][:1]
    nudged = (
        [x + (to - x) * _NUDGE for x, to in zip(point, target, strict=True)] for target in targets
    )
    return any(problem.cost(frame.setting(moved)) != cost for moved in nudged)

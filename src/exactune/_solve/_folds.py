"""The search in a fold of cross-validation, which needs a good setting soon and no proof."""

import math
from dataclasses import replace
from typing import NamedTuple

from exactune._errors import LimitError
from exactune._numbers import Setting
from exactune._solve._course import score_baselines
from exactune._solve._effort import Effort
from exactune._solve._faces import FaceSolver
from exactune._solve._problem import Problem
from exactune._solve._requirements import UnmetError
from exactune._solve._solver import Scored
from exactune._solve.heuristic._heuristic import PrimalHeuristic

# Requirements may be out of reach, so the search for a first setting ends at this multiple of the
# work.
_PATIENCE = 3


class Tuned(NamedTuple):
    """A problem, the best setting that was found for it, and its baselines."""

    problem: Problem
    setting: Setting
    baselines: dict[str, Scored]


def tune_briefly(problem: Problem, work: float, *, by_solver: bool) -> Tuned:
    """Search for about so much work, with the solver or else with the primal heuristic.

    Nothing that was found under other weights is used, since it has seen the held-out examples.
    """
    baselines = score_baselines(problem)[0]
    ranked = sorted(baselines.values(), key=lambda each: problem.loss(each.score))
    start = next((each for each in ranked if problem.is_feasible(each.setting)), None)
    profile = problem.objective.profile(problem)
    setting = _by_solver(profile, start, ranked, work) if by_solver else None
    if setting is None and (profile.reduced.free or not by_solver):
        setting = _by_heuristic(profile, start, work)
    _raise_if_interrupted(problem)
    found = [start] if start else []
    if setting is not None:
        setting = problem.objective.completed(problem, setting)
        found.insert(0, Scored(setting, problem.score(setting)))
    if not found:
        error = UnmetError if problem.requirements else LimitError
        raise error("a fold's short search found no setting that is allowed")
    return Tuned(problem, min(found, key=lambda each: problem.loss(each.score)).setting, baselines)


def _by_solver(
    problem: Problem, start: Scored | None, scored: list[Scored], work: float
) -> Setting | None:
    _raise_if_interrupted(problem)
    limited = replace(problem, effort=Effort(may_give_up=True, most_work=work))
    solver = FaceSolver(limited, start, [each.setting for each in scored])
    with problem.runner.searching():
        solver.run()
    _raise_if_interrupted(problem)
    found = problem.replay(solver.solution())
    return found.setting if found else None


def _by_heuristic(problem: Problem, start: Scored | None, work: float) -> Setting | None:
    _raise_if_interrupted(problem)
    heuristic, runner = PrimalHeuristic(problem, start), problem.runner
    with runner.searching():
        # Without any setting yet, the search goes on longer.
        most = _PATIENCE * work if problem.requirements else math.inf
        while not heuristic.is_spent and heuristic.work < (
            work if heuristic.has_a_setting else most
        ):
            runner.check()
            heuristic.step()
    return heuristic.best_unless(math.inf)


def _raise_if_interrupted(problem: Problem) -> None:
    """A search only notes Ctrl-C, but it must end all the folds."""
    if problem.runner.stop == "interrupted":
        raise KeyboardInterrupt

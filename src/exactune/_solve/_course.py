"""The course of a run, from the user's request to the answer. It is the same for every family.

`runner.stop` is None unless the search was cut short. It is then "time_limit", "interrupted",
"limit" (of memory or cells) or "unproved" (given up). `runner.overtime` gives a block a time limit
of its own, and leaves the block quietly when that is up. A *loss* is a score times `sign`, so that
less is better.
"""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, power_of_ten, rounded_text
from exactune._solve._effort import Effort
from exactune._solve._faces import FaceSolver
from exactune._solve._problem import NUDGE, Algorithm, Problem
from exactune._solve._request import Goal, Request
from exactune._solve._requirements import Requirement, UnmetError, in_words
from exactune._solve._solver import Scored, Solution
from exactune._solve.heuristic._heuristic import PrimalHeuristic
from exactune._solve.heuristic._time_sharing import TimeSharing
from exactune.geometry.internal import Space

# Baselines are scored until so many seconds after the time limit.
_BASELINES_OVERTIME = 0.4
# The answer's plain run may go this far past the time limit. The search makes room for the rest.
_REPLAY_OVERTIME = 0.25
# After a stop, the time for dropping the answer's needless digits, and for testing it for a tie.
_SHORTENING_SECONDS = 0.15
_TIE_TEST_SECONDS = 0.3
# The time limit of each search for what can be reached, where no setting meets the requirements.
_REACH_SECONDS = 2

_OUT_OF_REACH = (
    "The proof would take far more work than has been done. To insist on it, pass "
    "time_limit=math.inf, or --time-limit inf to the command."
)
# A fold that has yet to meet its requirements searches for this multiple of its work.
_PATIENCE = 3


@dataclass(frozen=True)
class Answer:
    """What a run has found and proved. `Result` shows it to users."""

    setting: Setting
    score: Fraction
    bound: Fraction | float
    status: str
    # Whether the score rests on a tie, so that it changes when the setting moves by a hair.
    on_boundary: bool
    space: Space
    baselines: dict[str, Scored]
    # Why the proof was given up or is in doubt, if it was or is.
    reason: str | None = None
    was_given_up: bool = False
    # The setting's value of each outcome that has a requirement.
    outcomes: dict[str, Fraction] = field(default_factory=dict)
    # The search's counted work, of which each fold gets a share. It leaves out that of any maps.
    work: float = 0.0


def run(algorithm: Algorithm, request: Request) -> tuple[Problem, Answer, list[str]]:
    """Prepare, score the baselines and solve. Also return the baselines that time left out."""
    algorithm.check_method(request.method, request.step)
    algorithm.check_offset(request.offset)
    problem = algorithm.prepare(request, Goal.TUNE)
    baselines, left_out = score_baselines(problem)
    try:
        return problem, solve(problem, baselines), left_out
    except UnmetError as error:
        if not error.is_proved:
            raise
        reaches = dict.fromkeys(_reach(problem, each) for each in problem.requirements)
        raise InputError("; ".join(filter(None, [str(error), *reaches]))) from None


def extreme(problem: Problem, aim: Requirement, time_limit: Number | None = None) -> Answer:
    """Find the setting that does best by one requirement, among those that meet the others.

    The answer's score is of no use, and its `outcomes` are all those of the problem.
    """
    aimed = replace(
        problem,
        objective=problem.objective.aimed_at(aim.name, aim.direction),
        runner=problem.runner.renewed(time_limit),
        gap=Fraction(0),
        requirements=tuple(each for each in problem.requirements if each != aim),
    )
    answer = solve_again(aimed)
    return replace(answer, outcomes=problem.outcomes(answer.setting))


def solve_again(problem: Problem, *known: Scored) -> Answer:
    """Solve a variant of the user's problem, from its baselines and any `known` settings."""
    starts = score_baselines(problem)[0] | {f"known {i}": each for i, each in enumerate(known)}
    answer = solve(problem, starts)
    _raise_if_interrupted(problem)
    return answer


def _reach(problem: Problem, aim: Requirement) -> str:
    """Say how far an outcome can go beside the other requirements or, failing that, alone."""
    for others in ([each for each in problem.requirements if each != aim], []):
        with suppress(UnmetError):
            found = extreme(replace(problem, requirements=(aim, *others)), aim, _REACH_SECONDS)
            end, value = "highest" if aim.direction > 0 else "lowest", found.outcomes[aim.name]
            # Rounding toward the limit would name a value that cannot be required either.
            unit = power_of_ten(value) / 1000 * aim.direction
            return (
                f"{f'with {in_words(others)}, ' if others else ''}the {end} {aim.name} "
                f"{'is' if found.status == 'optimal' else 'that was found is'} "
                f"{rounded_text(value // unit * unit)}"
            )
    return ""


def score_baselines(problem: Problem) -> tuple[dict[str, Scored], list[str]]:
    """Score the family's baselines and the user's. Return them, and those that time left out."""
    runner, wanted = problem.runner, problem.objective.baselines(problem)
    if problem.baseline is not None:
        wanted["baseline"] = problem.baseline
    found: dict[str, Scored | None] = {}

    def score(names: list[str]) -> None:
        for name in (name for name in names if name not in found):
            given = wanted[name]
            found[name] = given() if callable(given) else Scored(given, problem.score(given))

    # Any answer takes one plain run, so the limit spares one. The user's setting has it first.
    plain = [name for name, given in wanted.items() if not callable(given)]
    score(sorted(plain, key=lambda name: name != "baseline")[:1])
    with runner.overtime(max(runner.seconds_left, 0) + _BASELINES_OVERTIME):
        # Families list each model alone first, and with many models those matter least.
        score(list(reversed(wanted)))
    scored = {name: each for name in wanted if (each := found.get(name))}
    return scored, [name for name in wanted if name not in found]


def solve(problem: Problem, baselines: dict[str, Scored]) -> Answer:
    """Search, replay the best setting, and say what is proved."""
    runner, sign, loss = problem.runner, problem.algorithm.sign, partial(_loss, problem)
    start, scored = _starts(problem, baselines)
    # The search leaves out the parameters whose best values follow from the others, such as cuts.
    # `completed` puts those back into a setting.
    profile = problem.objective.profile(problem)
    heuristic = PrimalHeuristic(profile, start)
    effort = Effort(
        # Whoever asks for one of the paper's methods knows it to be slow.
        may_give_up=runner.time_limit is None and problem.method == "auto",
        warm_start=partial(_warm_start, problem, heuristic),
    )
    solver = FaceSolver(replace(profile, effort=effort), start, scored)
    solution = _search(problem, solver, TimeSharing(problem, solver, heuristic, effort))
    # Beside a proof that ends, how far the heuristic got depends on the clock.
    work = round(effort.done + (heuristic.work if runner.stop else 0), 3)

    # The answer is the best of the solver's setting (`replayed`), the best baseline (`start`), the
    # heuristic's warm start (`effort.incumbent`) and its latest best (`improved`). The last counts
    # only after a stop, since how far the heuristic got beside a proof depends on the clock.
    began, promised = time.monotonic(), solution.promised_loss(sign)
    setting = heuristic.best_unless(promised) if runner.stop else None
    improved = None if setting is None else _completed(problem, setting)
    known = _best(problem, start, improved, effort.incumbent)
    is_outdone = runner.stop and known and loss(known) < promised
    if profile is not problem:
        completed = map(partial(problem.objective.completed, problem), solution.settings)
        solution = replace(solution, settings=completed)
    replayed = None if is_outdone else problem.replay(solution)
    if (best := _best(problem, replayed, known)) is None:
        raise _nothing_found(problem, solution)
    # Short of the optimum, a solver's threshold or the user's may not suit its weights best.
    is_raw = best is replayed or best.setting == problem.baseline
    if is_raw and loss(best) > sign * solution.bound:
        whole = problem.objective.completed(problem, best.setting)
        if whole != best.setting and problem.meets(whole):
            best = min(best, Scored(whole, problem.score(whole)), key=loss)

    # Only a tie lets a setting beat every open cell.
    beats_the_cells = loss(best) < sign * solution.bound
    bound = best.score if beats_the_cells else solution.bound
    is_inside = (best is replayed and solution.is_inside_a_cell) or (
        best in (improved, effort.incumbent) and best is not start and heuristic.avoids_ties
    )
    if (
        runner.stop
        and best is not start
        and time.monotonic() - began < runner.grace(_SHORTENING_SECONDS)
    ):
        best = _shortened(problem, heuristic, best)
    on_boundary = beats_the_cells or (not is_inside and _rests_on_a_tie(problem, best))
    status = _status(problem, best.score, bound)
    reason = None
    if status == "unproved":
        reason = _OUT_OF_REACH if solver.can_finish else problem.objective.why_unprovable(profile)
    is_optimal = runner.stop is None and status == "optimal"
    if doubt := problem.objective.doubt(problem, best, is_optimal=is_optimal):
        bound, status = -sign * math.inf, runner.stop or "unproved"
        reason = " ".join(filter(None, [doubt, reason]))
    answer = Answer(*best, bound, status, on_boundary, problem.space, baselines, reason, work=work)
    outcomes = problem.outcomes(best.setting)
    return replace(answer, was_given_up=runner.stop == "unproved", outcomes=outcomes)


def _starts(problem: Problem, baselines: dict[str, Scored]) -> tuple[Scored | None, list[Setting]]:
    """Return the best feasible baseline, and the settings of all."""
    ranked = sorted(baselines.values(), key=partial(_loss, problem))
    feasible = (each for each in ranked if problem.is_feasible(each.setting))
    return next(feasible, None), [each.setting for each in ranked]


def _nothing_found(problem: Problem, solution: Solution) -> InputError:
    if not problem.requirements:
        return InputError(
            f"the search was stopped before it had found any multiple of the step in "
            f"{problem.space!r}; allow more time, refine the step or loosen the constraints"
        )
    wanted = in_words(problem.requirements)
    if problem.algorithm.sign * solution.bound == math.inf:
        error = UnmetError(f"no setting has {wanted} on these examples")
        error.is_proved = True
        return error
    ended = "given up" if problem.runner.stop == "unproved" else "stopped"
    return UnmetError(
        f"the search was {ended} before it had found a setting with {wanted}, so it is not known "
        "whether there is one; set a longer time limit, or require less"
    )


def _search(problem: Problem, solver: FaceSolver, sharing: TimeSharing) -> Solution:
    """Run the solver, in turns with the heuristic, until it ends, gives up or is stopped."""
    runner = problem.runner
    if runner.has_deadline:
        replaying = max(problem.objective.run_seconds(problem) - _REPLAY_OVERTIME, 0)
        runner.set_aside(solver.closing_share, replaying)
    if runner.stop is None:
        with runner.searching(between_checks=sharing.take_turn):
            solver.run()
    if runner.stop or not solver.can_finish:
        sharing.run_heuristic_alone()
        runner.stop = runner.stop or ("time_limit" if runner.has_deadline else "unproved")
    return solver.solution()


def _warm_start(problem: Problem, heuristic: PrimalHeuristic) -> Scored | None:
    with problem.runner.paused():
        setting = heuristic.warm_start()
        return None if setting is None else _completed(problem, setting)


def _completed(problem: Problem, setting: Setting) -> Scored:
    whole = problem.objective.completed(problem, setting)
    return Scored(whole, problem.score(whole))


def _shortened(problem: Problem, heuristic: PrimalHeuristic, found: Scored) -> Scored:
    """Drop the digits of a setting that its score can do without."""
    with problem.runner.overtime(problem.runner.grace(_SHORTENING_SECONDS)):
        for shorter in heuristic.rounding.shorter(found.setting):
            # A short decimal is often a tie, so the score must hold just beyond it too.
            beyond = {name: x + (x - found.setting[name]) * NUDGE for name, x in shorter.items()}
            short = _completed(problem, shorter)
            is_as_good = short.score == found.score == _completed(problem, beyond).score
            if is_as_good and problem.meets(short.setting):
                return short
    return found


def _best(problem: Problem, *found: Scored | None) -> Scored | None:
    return min(filter(None, found), key=partial(_loss, problem), default=None)


def _loss(problem: Problem, scored: Scored) -> Fraction:
    return problem.loss(scored.score)


def _rests_on_a_tie(problem: Problem, best: Scored) -> bool:
    """Test the answer for a tie. After a stop, a test that would take long is given up."""
    if problem.runner.stop is None:
        return problem.objective.rests_on_a_tie(problem, best)
    with problem.runner.overtime(problem.runner.grace(_TIE_TEST_SECONDS)):
        return problem.objective.rests_on_a_tie(problem, best)
    return False


def _status(problem: Problem, score: Fraction, bound: Fraction | float) -> str:
    stop = problem.runner.stop
    # Programs rely on seeing Ctrl-C, whatever was proved by then.
    if score == bound and stop != "interrupted":
        return "optimal"
    is_within_gap = problem.algorithm.sign * bound >= problem.loss(score) - problem.gap * abs(score)
    return "gap" if stop is None or (stop == "unproved" and is_within_gap) else stop


class Tuned(NamedTuple):
    """A problem, the best setting that was found for it, and its baselines."""

    problem: Problem
    setting: Setting
    baselines: dict[str, Scored]


def tune_briefly(problem: Problem, work: float, *, by_solver: bool) -> Tuned:
    """Search a fold for about so much work, with the solver or else with the primal heuristic.

    Nothing that was found under other weights is used, since it has seen the held-out examples.
    """
    baselines = score_baselines(problem)[0]
    start, scored = _starts(problem, baselines)
    profile, runner, setting = problem.objective.profile(problem), problem.runner, None
    _raise_if_interrupted(problem)
    if by_solver:
        effort = Effort(may_give_up=True, most_work=work)
        solver = FaceSolver(replace(profile, effort=effort), start, scored)
        with runner.searching():
            solver.run()
        _raise_if_interrupted(problem)
        setting = replayed.setting if (replayed := profile.replay(solver.solution())) else None
    if setting is None and (profile.reduced.free or not by_solver):
        heuristic = PrimalHeuristic(profile, start)
        most = _PATIENCE * work if profile.requirements else math.inf
        with runner.searching():
            while not heuristic.is_spent and heuristic.work < (
                work if heuristic.has_a_setting else most
            ):
                runner.check()
                heuristic.step()
        setting = heuristic.best_unless(math.inf)
    _raise_if_interrupted(problem)
    found = None if setting is None else _completed(problem, setting)
    if (best := _best(problem, found, start)) is None:
        error = UnmetError if problem.requirements else LimitError
        raise error("a fold's short search found no setting that is allowed")
    return Tuned(problem, best.setting, baselines)


def _raise_if_interrupted(problem: Problem) -> None:
    """A search only notes Ctrl-C, but that must end all further searches."""
    if problem.runner.stop == "interrupted":
        raise KeyboardInterrupt

"""The course of a run, which is the same for every family."""

import math
import time
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from exactune._errors import InputError
from exactune._numbers import Setting
from exactune._solve._faces import WithFaces
from exactune._solve._problem import Algorithm, Problem
from exactune._solve._proof import Claim, Proof, Scored
from exactune._solve._replay import replay
from exactune._solve._request import Goal, Request
from exactune._solve._stepwise import NUDGE
from exactune._solve.anytime._improver import Improver
from exactune._solve.anytime._turns import Turns
from exactune.geometry.internal import Space

# Baselines are scored until this long after the time limit.
_BASELINES_OVERTIME = 0.4
# However early a run is stopped, good settings are looked for this long in all.
_LEAST_IMPROVING = 0.25
# The answer's plain run may go this far past the time limit. The search makes room for the rest.
_REPLAY_OVERTIME = 0.25
_SHORTENING_SECONDS = 0.15
_TIE_TEST_SECONDS = 0.3


@dataclass(frozen=True)
class Finding:
    """What a run has found and proved. `Result` shows it to users."""

    setting: Setting
    score: Fraction
    bound: Fraction | float
    status: str
    on_boundary: bool
    space: Space
    baselines: dict[str, Scored]
    # Why the proof is in doubt, if it is.
    reason: str | None = None


class Run(NamedTuple):
    """A run that has ended: what was searched, and what was found."""

    problem: Problem
    finding: Finding
    # The baselines for which there was no time.
    left_out: list[str]


def run(algorithm: Algorithm, request: Request) -> Run:
    """Take a request through the whole course."""
    # 1 and 2: check and prepare.
    algorithm.check_method(request.method, request.step)
    algorithm.check_offset(request.offset)
    problem = algorithm.prepare(request, Goal.TUNE)
    # 3: score the baselines.
    baselines, left_out = score_baselines(problem)
    return Run(problem, solve(problem, baselines), left_out)


def score_baselines(problem: Problem) -> tuple[dict[str, Scored], list[str]]:
    """Score the family's baselines and the user's. Return them, and those that time left out."""
    runner, wanted = problem.runner, problem.baselines()
    if problem.request.baseline is not None:
        wanted["baseline"] = problem.request.baseline
    found: dict[str, Scored | None] = {}

    def score(names: list[str]) -> None:
        for name in (name for name in names if name not in found):
            given = wanted[name]
            found[name] = given() if callable(given) else Scored(given, problem.score(given))

    # Any answer takes one plain run, so the limit spares one. The user's setting has it first.
    plain = [name for name, given in wanted.items() if not callable(given)]
    score(sorted(plain, key=lambda name: name != "baseline")[:1])
    with runner.overtime(max(runner.seconds_left, 0) + _BASELINES_OVERTIME):
        score(list(wanted))
    scored = {name: each for name in wanted if (each := found.get(name))}
    return scored, [name for name in wanted if name not in found]


def solve(problem: Problem, baselines: dict[str, Scored]) -> Finding:
    """Take the steps that follow the baselines. Resampling repeats them under other weights."""
    runner, loss = problem.runner, partial(_loss, problem)
    searched = [each for each in baselines.values() if problem.is_searched(each.setting)]
    start = min(searched, key=loss, default=None)
    proof, improver = WithFaces(problem, problem.proof(start), searched), Improver(problem, start)
    if runner.time_limit is not None:
        closing = proof.closing_share * float(runner.time_limit)
        runner.set_aside(closing + max(problem.run_seconds - _REPLAY_OVERTIME, 0))

    # 4 and 5: find good settings and prove, in turns.
    if runner.stop is None:
        with runner.searching(between_checks=Turns(problem, proof, improver).take):
            proof.run()
    if runner.stop or not proof.can_finish:
        _keep_improving(problem, proof, improver)
    claim = proof.conclude()

    # 6 and 7: choose an answer that people can type, and replay it. A run that has finished takes
    # nothing from the improver, whose progress depends on the clock.
    improved = _improved(problem, improver, claim) if runner.stop else None
    known = min(filter(None, [start, improved]), key=loss, default=None)
    is_outdone = runner.stop and known and loss(known) < claim.promised_loss(problem.algorithm.sign)
    replayed = None if is_outdone else replay(problem, claim)
    if (answer := min(filter(None, [replayed, known]), key=loss, default=None)) is None:
        raise InputError(
            f"the search was stopped before it had found any multiple of the step in "
            f"{problem.space!r}; allow more time, refine the step or loosen the constraints"
        )

    # Only a tie lets a setting beat every open cell.
    beats_the_cells = loss(answer) < problem.algorithm.sign * claim.bound
    bound = answer.score if beats_the_cells else claim.bound
    is_inside = (answer is replayed and claim.is_inside_a_cell) or (
        answer is improved and improver.avoids_ties
    )
    on_boundary = beats_the_cells or (not is_inside and _rests_on_a_tie(problem, answer))
    status = _status(answer.score, bound, runner.stop)
    if reason := problem.doubt(answer, is_optimal=runner.stop is None and status == "optimal"):
        bound, status = -problem.algorithm.sign * math.inf, runner.stop or "unproved"
    return Finding(*answer, bound, status, on_boundary, problem.space, baselines, reason)


def _loss(problem: Problem, scored: Scored) -> Fraction:
    return problem.algorithm.sign * scored.score


def _rests_on_a_tie(problem: Problem, answer: Scored) -> bool:
    """Test the answer for a tie. After a stop, a test that would take long is given up."""
    if problem.runner.stop is None:
        return problem.rests_on_a_tie(answer, is_hurried=False)
    with problem.runner.overtime(_TIE_TEST_SECONDS):
        return problem.rests_on_a_tie(answer, is_hurried=True)
    return False


def _status(score: Fraction, bound: Fraction | float, stop: str | None) -> str:
    # Programs rely on seeing Ctrl-C, whatever was proved by then.
    if score == bound and stop != "interrupted":
        return "optimal"
    return stop or "gap"


def _keep_improving(problem: Problem, proof: Proof, improver: Improver) -> None:
    """Give the improver what is left of a time limit, if the proof cannot use it."""
    runner = problem.runner
    seconds = _LEAST_IMPROVING - improver.seconds
    if runner.time_limit is not None and runner.stop in (None, "limit"):
        seconds = max(seconds, runner.seconds_left)
    outlook = proof.outlook()
    best_possible = problem.algorithm.sign * outlook.bound
    turns = Turns(problem, proof, improver)
    with runner.bar.shown("Improving"), runner.overtime(seconds):
        while outlook.best != outlook.bound and not improver.has_reached(best_possible):
            runner.check()
            improver.step()
            turns.show()
    runner.stop = runner.stop or "time_limit"


def _improved(problem: Problem, improver: Improver, claim: Claim) -> Scored | None:
    """Replay the improver's best setting unless another is as good, and drop its spare digits."""
    if (setting := improver.best_unless(claim.promised_loss(problem.algorithm.sign))) is None:
        return None
    began = time.monotonic()
    found = problem.completed(setting)
    if time.monotonic() - began < _SHORTENING_SECONDS:
        with problem.runner.overtime(_SHORTENING_SECONDS):
            for shorter in improver.grid.shorter(setting):
                # A short decimal is often a tie, so the score must hold just beyond it too.
                beyond = {name: x + (x - setting[name]) * NUDGE for name, x in shorter.items()}
                short = problem.completed(shorter)
                if short.score == found.score == problem.completed(beyond).score:
                    return short
    return found

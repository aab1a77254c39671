"""How the solver and the heuristic, which looks for good settings, share the time.

A solver is *mapping* while it works through a list, such as the examples, and reports the share
that is done. Otherwise it counts as a branch-and-bound, whose forecast comes from `Effort`. The
proof is *in reach* if it is forecast to end within the time limit.
"""

import bisect
import math
import time

from exactune._numbers import as_float
from exactune._solve._effort import Effort
from exactune._solve._problem import Problem
from exactune._solve._solver import Progress, Solver
from exactune._solve.heuristic._heuristic import PrimalHeuristic

_SECONDS_BETWEEN_LOOKS = 0.02
# While mapping is in reach, the heuristic gets this share of the time that it will take.
_SHARE_IN_REACH = 0.03
# Without a time limit, a solver counts as in reach, and as taking no longer than this.
_LONGEST_FORECAST = 600
# Out of reach, the heuristic gets these seconds for each of the solver's. Once it has stalled, it
# takes equal turns with a branch-and-bound, which finds settings too and tightens its bound.
_RATIO_OUT_OF_REACH = 10
# A solver's first moments say little of its pace, so it has this share of the limit to itself.
_TRIAL_SHARE = 0.05
# An example that is not done yet is taken to need its time so far, divided by this.
_OPTIMISM = 3
# However early a run is stopped, the heuristic gets this long in all.
_LEAST_HEURISTIC_SECONDS = 0.25
# The forecast for the maps is multiplied by this, since their sum must then be searched.
_MARGIN_AFTER_MAPS = 1.15
_NO_PROOF = "no proof expected"


class TimeSharing:
    """A schedule that lends the heuristic time within the solver's checks, and updates the bar.

    The solver hears of the heuristic only at a point that its work fixes. So the clock decides only
    how far each one gets, and more time takes each of them further along the same path.
    """

    def __init__(
        self, problem: Problem, solver: Solver, heuristic: PrimalHeuristic, effort: Effort
    ) -> None:
        self._problem, self._solver, self._heuristic = problem, solver, heuristic
        self._runner, self._effort = problem.runner, effort
        self._began = self._next_look = time.monotonic()
        # The first step may take about as long as all that came before the solver.
        self._step_seconds = self._runner.seconds_used
        # The credit is the seconds that the heuristic is owed while the proof is out of reach.
        self._solver_seconds = self._credit = 0.0
        # Pairs of the solver's seconds and the share of the examples left, one whenever that fell.
        self._history: list[tuple[float, float]] = []

    def take_turn(self) -> None:
        """Run the heuristic for the time that it is owed, while the solver's threads wait."""
        if (now := time.monotonic()) < self._next_look:
            return
        heuristic, before = self._heuristic, self._solver_seconds
        self._solver_seconds = now - self._began - heuristic.seconds
        progress = self._solver.progress()
        needed = self._forecast(progress)
        is_mapping, left = progress.share_done is not None, self._runner.seconds_left
        # A branch-and-bound finds good settings itself, but maps are of no use until all are done.
        forecast = self._solver_seconds + min(needed, _LONGEST_FORECAST)
        allowance = min(_SHARE_IN_REACH * forecast, self._solver_seconds) * is_mapping
        is_past_trial = self._solver_seconds > _TRIAL_SHARE * left
        if is_past_trial and needed > left:
            ratio = _RATIO_OUT_OF_REACH if is_mapping or not heuristic.is_spent else 1
            self._credit += ratio * (self._solver_seconds - before)
        with self._runner.paused():
            # The first stage finds most of what there is to find, so no forecast puts it off.
            while self._may_step() and (
                self._credit > 0
                or (is_past_trial and not heuristic.is_warm)
                or heuristic.seconds + self._step_seconds < allowance
            ):
                self._runner.check()
                self._step_seconds = heuristic.step()
                if self._credit > 0:
                    self._credit -= self._step_seconds
        self._show(self._outlook(progress, needed))
        self._next_look = time.monotonic() + min(_SECONDS_BETWEEN_LOOKS, _TRIAL_SHARE * left)

    def run_heuristic_alone(self) -> None:
        """Give the heuristic the time that the solver cannot use, or else its default budget."""
        problem, runner, heuristic = self._problem, self._runner, self._heuristic
        seconds = runner.grace(_LEAST_HEURISTIC_SECONDS) - heuristic.seconds
        if runner.stop in ("time_limit", "interrupted"):
            progress = self._solver.progress()
            # The heuristic gets no time if the solver's best setting already meets its bound.
            seconds, bound = seconds * (progress.incumbent != progress.bound), progress.bound
        else:
            # The solver's own bound may depend on which of its threads was ahead.
            seconds = max(seconds, runner.seconds_left)
            bound = as_float(problem.objective.ideal(problem))
        with runner.bar.shown("Improving"), runner.overtime(seconds):
            while self._may_step() and not heuristic.has_reached(problem.algorithm.sign * bound):
                runner.check()
                heuristic.step()
                self._show(_NO_PROOF)

    def _may_step(self) -> bool:
        """Without a deadline the heuristic stops at one place, so that its answer is repeatable."""
        return self._runner.has_deadline or not self._heuristic.is_spent

    def _outlook(self, progress: Progress, needed: float) -> str:
        """Say whether a proof is expected."""
        if needed > self._runner.seconds_left or self._effort.needed > self._effort.work_left:
            return _NO_PROOF
        is_mapping = progress.share_done is not None
        is_stalled = is_mapping and self._history[-1][0] < self._solver_seconds / 2
        return "proof expected" if 0 < needed < math.inf and not is_stalled else "proof uncertain"

    def _show(self, outlook: str) -> None:
        if not self._runner.bar.is_visible:
            return
        progress, sign = self._solver.progress(), self._problem.algorithm.sign
        own = math.inf if progress.incumbent is None else sign * progress.incumbent
        loss = min(own, self._heuristic.least_loss)
        best = f"best {sign * loss:.6g}" if loss < math.inf else "no setting yet"
        bound = sign * min(sign * progress.bound, loss)
        limit = f"bound {bound:.6g}" if math.isfinite(bound) else "no bound"
        self._runner.bar.show_standing(f"{best}, {limit}, {outlook}")

    def _forecast(self, progress: Progress) -> float:
        """Return about how many seconds the solver still needs."""
        if (share := progress.share_done) is None:
            return self._effort.needed / self._runner.threads
        seconds = self._solver_seconds
        self._note(1 - share)
        stalled = (seconds - self._history[-1][0]) / _OPTIMISM
        pace = min(self._at_the_recent_pace(), seconds * (1 - share) / share)
        return max(_MARGIN_AFTER_MAPS * pace, stalled)

    def _at_the_recent_pace(self) -> float:
        """Return the seconds needed if this stage goes on as it did in its second half."""
        seconds, (began, _), (_, left) = self._solver_seconds, self._history[0], self._history[-1]
        halfway = bisect.bisect(self._history, ((began + seconds) / 2, math.inf)) - 1
        then, earlier = self._history[halfway]
        return left * (seconds - then) / (earlier - left) if earlier > left else math.inf

    def _note(self, left: float) -> None:
        # More left to do than before means that another stage has begun.
        if self._history and left > self._history[-1][1]:
            self._history.clear()
        if not self._history or left < self._history[-1][1]:
            self._history.append((self._solver_seconds, left))

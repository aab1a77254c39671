"""How the solver and the heuristic, which looks for good settings, share the time."""

import bisect
import math
import time

from exactune._numbers import as_float
from exactune._solve._problem import Problem
from exactune._solve._solver import Progress, Solver
from exactune._solve.heuristic._heuristic import PrimalHeuristic

_SECONDS_BETWEEN_LOOKS = 0.02
# While a solver is in reach, the heuristic gets this share of the time that the solver will take.
_SHARE_IN_REACH = 0.03
# Without a time limit, a solver counts as in reach, and as taking no longer than this.
_LONGEST_FORECAST = 600
# Out of reach, the heuristic gets these seconds for each of the solver's. Unfinished maps are of
# little use, but a branch-and-bound finds settings too, and tightens its bound.
_RATIO_TO_MAPPING = 10
_RATIO_TO_BOUNDING = 1
# A solver's first moments say little of its pace, so it has this share of the limit to itself.
_TRIAL_SHARE = 0.05
# Giving up on a solver too early costs more than too late, so a rough forecast is divided by this.
_OPTIMISM = 3
# However early a run is stopped, the heuristic gets this long in all.
_LEAST_HEURISTIC_SECONDS = 0.25
# The last map is not the end of a solver.
_MARGIN_AFTER_MAPS = 1.15


class TimeSharing:
    """A schedule that lends the heuristic time within the solver's checks, and updates the bar.

    Neither search hears of the other. So the clock decides only how far each one gets, and more
    time takes each of them further along the same path.
    """

    def __init__(self, problem: Problem, solver: Solver, heuristic: PrimalHeuristic) -> None:
        self._problem, self._solver, self._heuristic = problem, solver, heuristic
        self._runner = problem.runner
        self._began = self._next_look = time.monotonic()
        # The first step may take about as long as all that came before the solver.
        self._step_seconds = self._runner.seconds_used
        self._solver_seconds = self._credit = 0.0
        # By the solver's own time, what it had left to do.
        self._history: list[tuple[float, float]] = []

    def take_turn(self) -> None:
        """Run the heuristic for the time that it is owed, while the solver's threads wait."""
        if (now := time.monotonic()) < self._next_look:
            return
        before, self._solver_seconds = (
            self._solver_seconds,
            now - self._began - self._heuristic.seconds,
        )
        progress = self._solver.progress()
        needed = self._forecast(progress)
        allowance = _SHARE_IN_REACH * (self._solver_seconds + min(needed, _LONGEST_FORECAST))
        allowance = min(allowance, self._solver_seconds)
        left = self._runner.seconds_left
        if needed > left and self._solver_seconds > _TRIAL_SHARE * left:
            is_mapping = progress.share_done is not None
            ratio = _RATIO_TO_MAPPING if is_mapping else _RATIO_TO_BOUNDING
            self._credit += ratio * (self._solver_seconds - before)
        with self._runner.paused():
            while self._may_step() and (
                self._credit > 0 or self._heuristic.seconds + self._step_seconds < allowance
            ):
                self._runner.check()
                self._step_seconds = self._heuristic.step()
                if self._credit > 0:
                    self._credit -= self._step_seconds
        self.show()
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def run_heuristic_alone(self) -> None:
        """Give the heuristic the time that the solver cannot use, or else its default budget."""
        problem, runner, heuristic = self._problem, self._runner, self._heuristic
        seconds = runner.grace(_LEAST_HEURISTIC_SECONDS) - heuristic.seconds
        if runner.stop in ("time_limit", "interrupted"):
            progress = self._solver.progress()
            seconds, bound = seconds * (progress.incumbent != progress.bound), progress.bound
        else:
            # The solver's own bound may depend on which of its threads was ahead.
            seconds = max(seconds, runner.seconds_left)
            bound = as_float(problem.objective.ideal(problem))
        with runner.bar.shown("Improving"), runner.overtime(seconds):
            while self._may_step() and not heuristic.has_reached(problem.algorithm.sign * bound):
                runner.check()
                heuristic.step()
                self.show()

    def _may_step(self) -> bool:
        """Without a deadline the heuristic stops at one place, so that its answer is repeatable."""
        return self._runner.has_deadline or not self._heuristic.is_spent

    def show(self) -> None:
        if not self._runner.bar.is_visible:
            return
        progress, sign = self._solver.progress(), self._problem.algorithm.sign
        own = math.inf if progress.incumbent is None else sign * progress.incumbent
        loss = min(own, self._heuristic.least_loss)
        best = f"best {sign * loss:.6g}" if loss < math.inf else "no setting yet"
        bound = sign * min(sign * progress.bound, loss)
        self._runner.bar.show_standing(
            f"{best}, {f'bound {bound:.6g}' if math.isfinite(bound) else 'no bound'}"
        )

    def _forecast(self, progress: Progress) -> float:
        """Return about how many seconds the solver still needs."""
        if progress.is_hopeless:
            return math.inf
        seconds, share = self._solver_seconds, progress.share_done
        if share is not None:
            self._note(1 - share)
            stalled = (seconds - self._history[-1][0]) / _OPTIMISM
            pace = min(self._at_the_recent_pace(), seconds * (1 - share) / share)
            return max(_MARGIN_AFTER_MAPS * pace, stalled)
        if progress.incumbent is None or not math.isfinite(progress.bound):
            return 0
        allowed = float(self._problem.gap) * abs(progress.incumbent)
        self._note(max(abs(progress.incumbent - progress.bound) - allowed, 0))
        pace = self._at_the_recent_pace()
        return (pace if pace < math.inf else seconds - self._history[-1][0]) / _OPTIMISM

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

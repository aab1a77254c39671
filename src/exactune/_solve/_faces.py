"""A solver for the whole space, from solvers for its inside and for each of its faces."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from exactune._numbers import Setting
from exactune._solve._domain import Domain
from exactune._solve._problem import Problem
from exactune._solve._solver import Progress, Scored, Solution, Solver

# After a stop, the faces that are left get this share of a time limit to be bounded in, and
# these seconds more.
_CLOSING_SHARE = 0.1
_CLOSING_SECONDS = 0.3
# After a stop, a face's cutoff is made better by this share of itself.
_HAIR = Fraction(1, 10**6)


class FaceSolver(Solver):
    """A solver that searches the inside of the space, and then each face as a smaller problem.

    On a face, the tie rule decides what a tiny weight would have decided, so its score may be one
    that no cell has. A face must beat the incumbent to supply the answer.
    """

    def __init__(self, problem: Problem, start: Scored | None, scored: Sequence[Setting]) -> None:
        """`start` is the best feasible one of the `scored` settings, which are not tried again."""
        self._problem, self._sign = problem, problem.algorithm.sign
        self._inside = inside = problem.solver(start)
        self.can_finish = inside.can_finish
        # A search of multiples covers the faces, and so does a bound that needs no search.
        # A fold whose proof is known to be out of reach needs no bound on them.
        is_searched = inside.can_finish and problem.runner.stop != "unproved"
        has_faces = is_searched and problem.domain.steps is None
        objective = problem.objective
        faces = objective.faces(problem) if has_faces and objective.searches_faces else []
        # A face of dimension 0 is a corner: one setting, which needs only a plain run.
        self._waiting = deque(f for f in faces if f.dimension or f.corners[0] not in scored)
        # The solver whose solution is yet to be taken.
        self._running: Solver | None = inside
        self._answer: Solution | None = None
        # As losses: the best that a baseline or a solution promises, and the solutions' bounds.
        self._least: Fraction | float = self._sign * start.score if start else float("inf")
        self._bounds: list[Fraction | float] = []

    @property
    def closing_share(self) -> float:
        """The share of a time limit that `solution` may need."""
        return _CLOSING_SHARE * any(face.dimension for face in self._waiting)

    def run(self) -> None:
        self._inside.run()
        self._finish_running()
        # Ctrl-C while the inside's solution is taken raises nothing, and only sets `stop`.
        if not self._problem.runner.stop:
            self._search_faces()

    def progress(self) -> Progress:
        return self._inside.progress()

    def solution(self) -> Solution:
        """After a stop, a face need only be shown to be no better than the bound so far."""
        runner = self._problem.runner
        self._finish_running()
        if self._waiting:
            share = self.closing_share if runner.stop == "time_limit" else 0
            self._problem.effort.wind_up()
            with runner.overtime(share * runner.seconds_used + runner.grace(_CLOSING_SECONDS)):
                self._search_faces()
        if self._waiting or self._running:
            self._bounds.append(self._ideal)
        assert self._answer is not None, "the inside has made a solution"
        return replace(self._answer, bound=self._sign * min(self._bounds))

    def _search_faces(self) -> None:
        problem, runner = self._problem, self._problem.runner
        stop = runner.stop
        while self._waiting and runner.stop == stop:
            to_beat = min(self._least, *self._bounds) if stop else self._least
            if to_beat <= self._ideal:
                self._waiting.clear()
                break
            runner.check()
            if not problem.objective.may_differ_on(problem, face := self._waiting[0]):
                self._waiting.popleft()
            elif face.dimension:
                cutoff = None
                # Finite losses are fractions. A float is infinite, and gives no cutoff.
                if not isinstance(to_beat, float):
                    # Regions that tie with the cutoff are searched, which `_HAIR` prevents.
                    cutoff = self._sign * (to_beat - _HAIR * abs(to_beat) if stop else to_beat)
                self._running = problem.on(Domain(face.space), cutoff).solver()
                self._waiting.popleft()
                self._running.run()
                self._finish_running()
            else:
                (corner,) = face.corners
                if problem.meets(corner):
                    self._take(Solution.at(Scored(corner, problem.score(corner))))
                self._waiting.popleft()

    def _finish_running(self) -> None:
        if self._running:
            self._take(self._running.solution())
            self._running = None

    def _take(self, solution: Solution) -> None:
        """Take in the solution of the inside, which comes first, or of a face."""
        loss = solution.promised_loss(self._sign)
        self._bounds.append(self._sign * solution.bound)
        if self._answer is None:
            self._answer = solution
        elif loss < self._least:
            self._answer = replace(solution, is_inside_a_cell=False)
        self._least = min(loss, self._least)

    @cached_property
    def _ideal(self) -> Fraction | float:
        """A loss that nothing beats."""
        return self._sign * self._problem.objective.ideal(self._problem)

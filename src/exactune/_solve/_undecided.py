"""Objectives that are searched without maps, by keeping what is undecided in each region."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting, as_float, as_integer_rows
from exactune._solve._branch_and_bound import BranchAndBound
from exactune._solve._domain import Domain
from exactune._solve._problem import FITTED, Baselines, Problem, Tiling
from exactune._solve._request import Goal, Request
from exactune._solve._solver import DirectSolver, Progress, Scored, Solution, Solver
from exactune._solve.heuristic._annealing import Annealer
from exactune._solve.heuristic._grid import setting_near
from exactune._solve.heuristic._landscape import LandscapeObjective
from exactune.geometry.internal import Space, empty_map, narrowed

_BATCH = 128
# The work of scoring one multiple of a step, and its further work for each number that is read.
_MULTIPLE_WORK, _ENTRY_WORK = 5e-5, 3e-9


def undecided_domain(space: Space, request: Request, goal: Goal) -> Domain:
    """Return the part of a space that the user asks for."""
    return Domain.checked(narrowed(space, request.limits, request.where), request, goal)


class UndecidedObjective(LandscapeObjective):
    """A stepwise score whose native bound keeps only the comparisons that a region leaves open."""

    has_parallel_folds = True

    @abstractmethod
    def undecided(self, problem: Problem) -> "_native._Undecided":
        """Return the native bound under the problem's weights. It maximises minus the loss."""

    @abstractmethod
    def untuned(self, problem: Problem) -> Baselines:
        """Return the baselines other than the smooth fit."""

    def baselines(self, problem: Problem) -> Baselines:
        found = self.untuned(problem)
        if self.profile(problem).reduced.free:
            # A model or a run that the user has given this name keeps it.
            found.setdefault(FITTED, partial(self._fitted, problem))
        return found

    def _fitted(self, problem: Problem) -> Scored | None:
        """Return the smooth fit as a setting of the domain, with any cuts at their best."""
        profile = self.profile(problem)
        weights = setting_near(profile, self.smooth_fit(profile), self.spreads(profile))
        if weights is None:
            return None
        setting = self.completed(problem, weights)
        return Scored(setting, problem.score(setting))

    def strategy(self, problem: Problem, start: Scored | None) -> Annealer | None:
        return Annealer(self, problem) if problem.reduced.free else None

    def variables(self, problem: Problem) -> list[list[int]]:
        """Return what the native bound's forms are linear in: by default, the parameters.

        Each is a row over the reduced space: a constant, then a slope per free parameter.
        """
        return as_integer_rows(list(problem.reduced.forms.values()))

    def scores(
        self, problem: Problem, settings: Sequence[Setting], check: Check
    ) -> Sequence[Fraction | None]:
        """Return the plain run's score at each setting, or None where a requirement fails.

        Several threads may call this at once.
        """
        found = []
        for setting in settings:
            check()
            found.append(self.score(problem, setting) if problem.meets(setting) else None)
        return found

    @property
    @abstractmethod
    def entry_count(self) -> int:
        """How many numbers a plain run weighs and adds up."""

    def work_per_multiple(self, problem: Problem) -> float:
        """Estimate the work of `scores` for each setting."""
        return _MULTIPLE_WORK + _ENTRY_WORK * self.entry_count

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        if problem.domain.is_listable:
            return GridSearch(self, problem)
        if problem.domain.steps is not None or not problem.reduced.has_a_polytope:
            return DirectSolver(self.ideal(problem), None)
        return BranchAndBound(
            problem,
            lambda gap: self.undecided(problem).search(
                problem.reduced.polytope, self.variables(problem), gap
            ),
        )

    def tiling(self, problem: Problem) -> Tiling:
        reduced, cells = problem.reduced, empty_map(problem.reduced, collapse=False)
        merits = self.undecided(problem).fill_map(
            cells, self.variables(problem), problem.runner.check
        )
        # In this map, a leaf's "cost" is the index of its merit, which is minus its loss.
        return Tiling(reduced, cells, lambda leaf: problem.loss(-merits[cells.cost(leaf)]))

    def solves_folds(self, problem: Problem) -> bool:
        """Say whether no weight is free. Otherwise annealing finds a good setting far sooner."""
        return not self.profile(problem).reduced.free


class GridSearch(Solver):
    """A solver that runs each multiple of the step, since a tie may decide its score."""

    def __init__(self, objective: UndecidedObjective, problem: Problem) -> None:
        self._objective, self._problem, self._lattice = objective, problem, problem.domain.lattice
        self._ideal, self._done = objective.ideal(problem), 0
        # The best score so far, and the multiples that have it.
        self._score: Fraction | None = None
        self._best: list[int] = []

    def run(self) -> None:
        problem, rows = self._problem, range(len(self._lattice))
        # Any answer takes one plain run.
        problem.effort.undertake((len(rows) - 1) * self._objective.work_per_multiple(problem))
        batches = [rows[start : start + _BATCH] for start in rows[::_BATCH]]

        def score(batch: range, check: Check) -> Sequence[Fraction | None]:
            check()
            return self._objective.scores(problem, list(map(self._lattice.setting, batch)), check)

        def collect(index: int, scores: Sequence[Fraction | None]) -> None:
            self._done += len(scores)
            if not (met := [each for each in scores if each is not None]):
                return
            best = max(met) if problem.algorithm.is_maximised else min(met)
            if self._score is None or problem.loss(best - self._score) < 0:
                self._score, self._best = best, []
            if best == self._score:
                pairs = zip(batches[index], scores, strict=True)
                self._best += [row for row, each in pairs if each == best]

        problem.runner.each(score, batches, collect, "Scoring")

    def progress(self) -> Progress:
        share = min((self._done + _BATCH) / len(self._lattice), 1)
        return Progress(as_float(self._ideal), share_done=share)

    def solution(self) -> Solution:
        lattice, score = self._lattice, self._score
        is_over = self._done == len(lattice)
        if score is None:
            return Solution(self._problem.algorithm.sign * math.inf if is_over else self._ideal)
        setting = lattice.setting(lattice.most_central(np.sort(self._best)))
        return Solution(score if is_over else self._ideal, [setting], (score, score))

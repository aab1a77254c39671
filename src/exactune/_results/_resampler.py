"""Tuning and scoring a problem again under other weights on its examples.

A *fold* of cross-validation gives some examples the weight 0, and a draw of the *Bayesian
bootstrap* gives every example a random weight. A `Mask` says which examples are chosen, and
*shares* are weights that add up to 1. A *pooled* score, such as F1, is a function of totals over
the examples instead of a mean of their own scores.
"""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check
from exactune._numbers import Floats, Setting, dot
from exactune._solve import (
    Answer,
    LandscapeObjective,
    Objective,
    Problem,
    Requirement,
    Tuned,
    UnmetError,
    tune_briefly,
)

Mask: TypeAlias = NDArray[np.bool_]
_Value = TypeVar("_Value")

# The step of a numerical derivative, as a share of the statistic.
_RELATIVE_STEP = 1e-5
# The derivatives are taken in blocks of at most this many numbers, to bound the memory.
_BLOCK = 2_000_000
# A fold's search gets this work, in seconds of a typical core, and this share of the run's own.
_FOLD_WORK, _FOLD_SHARE = 0.04, 0.12
# Annealing from the smooth fit needs less of both, unless it must also meet requirements.
_ANNEALING_WORK, _ANNEALING_SHARE = 0.012, 0.015
_SHARE_BESIDE_A_MARGIN = 0.4
# With more examples times parameters, folds take turns to save memory, and each has all threads.
_MOST_PARALLEL_ENTRIES = 3_000_000


class Resampler:
    """Stands for the `chosen` examples of a problem, which are all or a fold's, and tunes on them.

    `tuned` is the answer for those examples. `time_budget` is None if the run ended by itself, or
    else the seconds that all folds share.
    """

    def __init__(self, problem: Problem, answer: Answer, time_budget: float | None) -> None:
        self.problem, self.time_budget = problem, time_budget
        self.chosen: Mask = problem.weights > 0
        self.tuned = Tuned(problem, answer.setting, answer.baselines)
        # The work of a fold's search.
        self.work = _FOLD_WORK + problem.objective.fold_work(_FOLD_SHARE * answer.work)
        if isinstance(problem.objective, LandscapeObjective) and not problem.requirements:
            self.work = _ANNEALING_WORK + _ANNEALING_SHARE * answer.work
        self._solves_folds = problem.objective.solves_folds(problem)
        # The latest curve of the score against each outcome's limit, which a page then shows.
        self.curves: dict[str, Any] = {}

    @property
    def weights(self) -> NDArray[Any]:
        """The examples' weights, with 0 for those that are not chosen."""
        return np.asarray(self.problem.weights * self.chosen)

    @property
    def shares(self) -> Floats:
        return shares_among(self.problem, self.chosen)

    def each_fold(
        self, work: Callable[["Resampler"], _Value], trainings: Sequence[Mask]
    ) -> list[_Value]:
        """Call `work` with a resampler for each fold's training examples, in threads."""
        problem, runner = self.problem, self.problem.runner
        is_small = problem.objective.size * len(problem.space.names) <= _MOST_PARALLEL_ENTRIES
        is_parallel = problem.objective.has_parallel_folds and is_small

        def in_a_fold(chosen: Mask, check: Check | None = None) -> _Value:
            fold = copy.copy(self)
            fold.chosen = chosen
            fold.time_budget = self.time_budget and self.time_budget / len(trainings)
            if check:
                threads = max(runner.threads // len(trainings), 1)
                fold.problem = replace(problem, runner=runner.in_a_thread(check, threads), cache={})
            fold.tuned = fold._tuned_anew(self.tuned.setting)
            return work(fold)

        return runner.map(in_a_fold, trainings) if is_parallel else list(map(in_a_fold, trainings))

    def _tuned_anew(self, best_of_all: Setting) -> Tuned:
        """Tune on a fold, whose examples may not reach the limits that all of them do."""
        if not (required := self.problem.requirements):
            return self.retune(required)
        # The search for the stable setting, with its margin, gets the rest of the work.
        with suppress(UnmetError):
            return self.retune(required, _SHARE_BESIDE_A_MARGIN)
        reached = self.reweighted().outcomes(best_of_all)
        eased = tuple(
            each if each.slack(reached[each.name]) >= 0 else each._replace(limit=reached[each.name])
            for each in required
        )
        with suppress(UnmetError):
            return self.retune(eased, _SHARE_BESIDE_A_MARGIN)
        return self.retune((), _SHARE_BESIDE_A_MARGIN)

    def retune(self, requirements: tuple[Requirement, ...], share: float = 1) -> Tuned:
        """Tune under these requirements, with this share of a fold's work."""
        problem = self.reweighted(self.time_budget and self.time_budget * share)
        problem = replace(problem, requirements=requirements)
        return tune_briefly(problem, share * self.work, by_solver=self._solves_folds)

    def reweighted(self, time_limit: float | None = None) -> Problem:
        """Return the problem of the chosen examples, to be solved in the quickest way."""
        runner = self.problem.runner.renewed(time_limit)
        fold = replace(self.problem, weights=self.weights, runner=runner, method="auto", cache={})
        return fold.objective.fold(fold)

    def bootstrap(self, count: int, seed: int) -> Floats:
        """Return `count` rows of random shares, with flat Dirichlet weights.

        A group gets one weight for all its examples, unless it is the only group.
        """
        shares, groups = self.shares, self.problem.groups
        units = groups if np.ptp(groups[shares > 0]) else np.arange(len(shares))
        # Exponential draws, divided by their sum, are Dirichlet.
        draws = np.random.default_rng(seed).exponential(size=(count, units.max() + 1))
        weights: Floats = draws[:, units] * shares
        weights /= weights.sum(axis=1, keepdims=True)
        return weights


def shares_among(problem: Problem, chosen: Mask) -> Floats:
    return replace(problem, weights=problem.weights * chosen).shares


def example_scores(problem: Problem, setting: Setting) -> Floats:
    """Return each example's score in a plain run, as `held_out_scores` defines it."""
    return held_out_scores(problem, [setting], [problem.weights > 0])


def held_out_scores(problem: Problem, settings: Sequence[Setting], tests: Sequence[Mask]) -> Floats:
    """Score each fold's test examples with its setting, and return a number per example.

    The numbers' weighted mean is the held-out score, and their spread gives its error. For a
    pooled score, each is that score plus the example's influence on it: the delta method.
    """
    if all(setting == settings[0] for setting in settings):
        # Most baselines are the same in every fold, and so need only one plain run.
        settings, tests = settings[:1], [np.any(tests, axis=0)]
    objective, folds = problem.objective, []
    for setting, test in zip(settings, tests, strict=True):
        tested = replace(problem, weights=problem.weights * test, cache={})
        folds.append((test, objective.statistics(tested, setting)))
    shares = shares_among(problem, np.any(tests, axis=0))
    means = np.sum([(shares * test) @ statistics for test, statistics in folds], axis=0)
    # `statistics` has a row per example. A single column is the example's own score.
    if len(means) == 1:
        return sum((test * statistics[:, 0] for test, statistics in folds), np.zeros(len(shares)))
    if (slopes := objective.slopes(means)) is None:
        slopes = _gradient(objective, means)
    influences = np.sum([test * (statistics @ slopes) for test, statistics in folds], axis=0)
    return np.asarray(objective.reduce(means) + influences - dot(shares, influences))


def _gradient(objective: Objective, means: Floats) -> Floats:
    """Return the derivative of the score by each mean statistic, skipping means of 0."""
    slopes, used = np.zeros_like(means), np.flatnonzero(means)
    for block in np.array_split(used, len(used) * len(means) // _BLOCK + 1):
        steps = np.zeros((len(block), len(means)))
        steps[np.arange(len(block)), block] = sizes = _RELATIVE_STEP * means[block]
        rises = objective.reduce(means + steps) - objective.reduce(means - steps)
        slopes[block] = rises / (2 * sizes)
    return slopes

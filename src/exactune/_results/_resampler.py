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
    Scorer,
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
    """Tunes and scores one problem on parts of its examples, which a mask chooses.

    `time_budget` is None if the run ended by itself, or else the seconds that all folds share.
    """

    def __init__(self, problem: Problem, answer: Answer, time_budget: float | None) -> None:
        self.problem, self.time_budget = problem, time_budget
        self.weights, self.groups = problem.weights, problem.groups
        # The work of a fold's search.
        self.work = _FOLD_WORK + problem.objective.fold_work(_FOLD_SHARE * answer.work)
        if isinstance(problem.objective, LandscapeObjective) and not problem.requirements:
            self.work = _ANNEALING_WORK + _ANNEALING_SHARE * answer.work
        self._solves_folds = problem.objective.solves_folds(problem)
        # The examples that this resampler stands for, which are all or a fold's, and their answer.
        self._tuned = self.weights > 0, Tuned(problem, answer.setting, answer.baselines)
        # The latest curve of the score against each outcome's limit, which a page then shows.
        self.curves: dict[str, Any] = {}
        # The share of `time_budget` that one search gets.
        self._time_share = 1.0
        # The folds' copies of this resampler share the list, which holds at most one sample.
        self._samples: list[tuple[Floats, Scorer]] = []

    @property
    def sample(self) -> tuple[Floats, Scorer]:
        """Points all over the space, and their scorer, which every fold shares."""
        if not self._samples:
            points = self.problem.objective.sample_points(self.problem)
            self._samples.append((points, self.problem.objective.scorer(self.problem, points)))
        return self._samples[0]

    def for_folds(self, answer: Answer) -> "Resampler":
        """Return the resampler of the examples that cross-validation holds out."""
        problem = self.problem.objective.for_folds(self.problem)
        return self if problem is self.problem else Resampler(problem, answer, self.time_budget)

    def each_fold(
        self, work: Callable[["Resampler", Mask], _Value], trainings: Sequence[Mask]
    ) -> list[_Value]:
        """Call `work` with a resampler of the fold's own and its training examples, in threads."""
        problem, runner = self.problem, self.problem.runner
        is_small = problem.objective.size * len(problem.space.names) <= _MOST_PARALLEL_ENTRIES
        is_parallel = problem.objective.has_parallel_folds and is_small

        def in_a_fold(chosen: Mask, check: Check | None = None) -> _Value:
            own = copy.copy(self)
            own._time_share = 1 / len(trainings)
            if check:
                threads = max(runner.threads // len(trainings), 1)
                own.problem = replace(problem, runner=runner.in_a_thread(check, threads), cache={})
            own._tuned = chosen, own._tuned_on(chosen)
            return work(own, chosen)

        return runner.map(in_a_fold, trainings) if is_parallel else list(map(in_a_fold, trainings))

    def fit(self, chosen: Mask) -> Tuned:
        """Tune on the chosen examples. For all of them, or a fold's own, that is already done."""
        mask, tuned = self._tuned
        return tuned if np.array_equal(mask, chosen) else self._tuned_on(chosen)

    def _tuned_on(self, chosen: Mask) -> Tuned:
        """Tune on a part of the examples, which may not reach the limits that all of them do."""
        weights = self.weights * chosen
        if not (required := self.problem.requirements):
            return self.retune(weights)
        # The search for the stable setting, with its margin, gets the rest of the work.
        with suppress(UnmetError):
            return self.retune(weights, _SHARE_BESIDE_A_MARGIN)
        reached = self.reweighted(weights).outcomes(self._tuned[1].setting)
        eased = tuple(
            each if each.slack(reached[each.name]) >= 0 else each._replace(limit=reached[each.name])
            for each in required
        )
        with suppress(UnmetError):
            return self.retune(weights, _SHARE_BESIDE_A_MARGIN, eased)
        return self.retune(weights, _SHARE_BESIDE_A_MARGIN, ())

    def retune(
        self,
        weights: NDArray[Any],
        share: float = 1,
        requirements: tuple[Requirement, ...] | None = None,
    ) -> Tuned:
        """Tune under other weights and perhaps requirements, with this share of a fold's work."""
        seconds = self.time_budget and self.time_budget * self._time_share * share
        problem = self.reweighted(weights, seconds)
        if requirements is not None:
            problem = replace(problem, requirements=requirements)
        return tune_briefly(problem, share * self.work, by_solver=self._solves_folds)

    def reweighted(self, weights: NDArray[Any], time_limit: float | None = None) -> Problem:
        """Return the problem under other weights, to be solved in the quickest way."""
        runner = self.problem.runner.renewed(time_limit)
        fold = replace(self.problem, weights=weights, runner=runner, method="auto", cache={})
        return fold.objective.fold(fold)

    def shares(self, chosen: Mask) -> Floats:
        """Return the weights of the chosen examples, adding up to 1, and 0 for the others."""
        return replace(self.problem, weights=self.weights * chosen).shares

    def bootstrap(self, chosen: Mask, count: int, seed: int) -> Floats:
        """Return `count` rows of random shares, with flat Dirichlet weights.

        A group gets one weight for all its examples, unless it is the only group.
        """
        shares = self.shares(chosen)
        units = self.groups if np.ptp(self.groups[shares > 0]) else np.arange(len(shares))
        # Exponential draws, divided by their sum, are Dirichlet.
        draws = np.random.default_rng(seed).exponential(size=(count, units.max() + 1))
        weights: Floats = draws[:, units] * shares
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def scores(self, setting: Setting) -> Floats:
        return example_scores(self.problem, setting)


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
    shares = replace(problem, weights=problem.weights * np.any(tests, axis=0)).shares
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

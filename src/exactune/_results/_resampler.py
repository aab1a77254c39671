"""Tuning and scoring a problem again under other weights on its examples.

A *fold* of cross-validation gives some examples the weight 0, and a draw of the *Bayesian
bootstrap* gives every example a random weight. A `Mask` says which examples are chosen, and
*shares* are weights that add up to 1. A *pooled* score, such as F1, is a function of totals over
the examples instead of a mean of their own scores.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats, Setting
from exactune._solve import Answer, Objective, Problem, Scorer, score_baselines, solve

Mask: TypeAlias = NDArray[np.bool_]

# The heaviest example of a bootstrap draw has this whole weight.
_HEAVIEST = 10**6
# The step of a numerical derivative, as a share of the statistic.
_RELATIVE_STEP = 1e-5
# The derivatives are taken in blocks of at most this many numbers, to bound the memory.
_BLOCK = 2_000_000


class Resampler:
    """Tunes and scores one problem on parts of its examples, which a mask chooses.

    `time_budget` is None if the run ended by itself, or else the seconds that all folds share.
    """

    def __init__(self, problem: Problem, time_budget: float | None) -> None:
        self.problem, self.time_budget = problem, time_budget
        self.weights, self.groups = problem.weights, problem.groups
        # The answers of `fit`, by the bytes of their masks.
        self._fits: dict[bytes, Answer] = {}

    @cached_property
    def sample(self) -> tuple[Floats, Scorer]:
        """Points all over the space, and their scorer, which every fold shares."""
        points = self.problem.objective.sample_points(self.problem)
        return points, self.problem.objective.scorer(self.problem, points)

    def fit(self, chosen: Mask, folds: int = 1) -> Answer:
        """Tune on the chosen examples, as one of so many folds."""
        if (key := chosen.tobytes()) not in self._fits:
            self._fits[key] = self.retune(self.weights * chosen, folds)
        return self._fits[key]

    def retune(self, weights: NDArray[Any], folds: int = 1) -> Answer:
        """Tune under other weights. Ctrl-C raises KeyboardInterrupt, so that it ends all folds."""
        problem = self.reweighted(weights, self.time_budget and self.time_budget / folds)
        answer = solve(problem, score_baselines(problem)[0])
        if answer.status == "interrupted":
            raise KeyboardInterrupt
        return answer

    def reweighted(self, weights: NDArray[Any], time_limit: float | None = None) -> Problem:
        """Return the problem under other weights, to be solved in the quickest way."""
        runner = self.problem.runner.renewed(time_limit)
        fold = replace(self.problem, weights=weights, runner=runner, method="auto")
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
        """Return each example's score in a plain run, as `held_out_scores` defines it."""
        return self.held_out_scores([setting], [self.weights > 0])

    def held_out_scores(self, settings: Sequence[Setting], tests: Sequence[Mask]) -> Floats:
        """Score each fold's test examples with its setting, and return a number per example.

        The numbers' weighted mean is the held-out score, and their spread gives its error. For a
        pooled score, each is that score plus the example's influence on it: the delta method.
        """
        objective, folds = self.problem.objective, []
        for setting, test in zip(settings, tests, strict=True):
            tested = replace(self.problem, weights=self.weights * test)
            folds.append((test, objective.statistics(tested, setting)))
        shares = self.shares(np.any(tests, axis=0))
        means = np.sum([(shares * test) @ statistics for test, statistics in folds], axis=0)
        # `statistics` has a row per example. A single column is the example's own score.
        if len(means) == 1:
            return sum(
                (test * statistics[:, 0] for test, statistics in folds), np.zeros(len(shares))
            )
        slopes = _gradient(objective, means)
        influences = sum(test * (statistics @ slopes) for test, statistics in folds)
        return np.asarray(objective.reduce(means) + influences - shares @ influences)


def whole_weights_of(shares: Floats) -> NDArray[np.int64]:
    """Return whole weights in about the ratios of a bootstrap draw."""
    return np.asarray(np.ceil(shares / shares.max() * _HEAVIEST), dtype=np.int64)


def _gradient(objective: Objective, means: Floats) -> Floats:
    """Return the derivative of the score by each mean statistic, skipping means of 0."""
    slopes, used = np.zeros_like(means), np.flatnonzero(means)
    for block in np.array_split(used, len(used) * len(means) // _BLOCK + 1):
        steps = np.zeros((len(block), len(means)))
        steps[np.arange(len(block)), block] = sizes = _RELATIVE_STEP * means[block]
        rises = objective.reduce(means + steps) - objective.reduce(means - steps)
        slopes[block] = rises / (2 * sizes)
    return slopes

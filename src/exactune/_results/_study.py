"""A tuned family on its examples, ready to be resampled and drawn."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats, Setting
from exactune._report import Section
from exactune._solve import Finding, Problem, score_baselines, solve
from exactune.geometry.internal import Frame, contains

Mask: TypeAlias = NDArray[np.bool_]

# For one view of a picture that is drawn from samples.
_SAMPLING_SECONDS = 1
_FEWEST_SAMPLES = 4
_MOST_SAMPLES = 1024


class Subject(NamedTuple):
    """What a page is about, for a family's own tables."""

    # By their titles: the best baseline, if there is one, and last the setting to use.
    compared: Mapping[str, Setting]
    # The same for all named settings.
    settings: Mapping[str, Setting]
    # What a whole weight of 1 was in the user's own weights.
    weight_unit: Fraction


class Study(ABC):
    """Tunes and scores a problem on parts of its examples, which a mask chooses.

    `patience` is None if the search finished. Otherwise it is the seconds that all folds share.
    """

    def __init__(self, problem: Problem, patience: float | None) -> None:
        self.problem, self.patience = problem, patience
        self.weights, self.groups = problem.weights, problem.groups
        # Whether resampling takes no further searches of the size of the first.
        self.is_quick = False
        # What `surface` has had to leave out.
        self.caveat = ""
        self._fits: dict[bytes, Finding] = {}

    def fit(self, chosen: Mask, folds: int = 1) -> Finding:
        """Tune on the chosen examples, as one of so many folds."""
        if (key := chosen.tobytes()) not in self._fits:
            self._fits[key] = self.retune(self.weights * chosen, folds)
        return self._fits[key]

    def retune(self, weights: NDArray[Any], folds: int = 1) -> Finding:
        """Tune under other weights. Ctrl-C raises KeyboardInterrupt, so that it ends all folds."""
        runner = self.problem.runner.renewed(self.patience and self.patience / folds)
        problem = self.to_retune().reweighted(weights, runner)
        finding = solve(problem, score_baselines(problem)[0])
        if finding.status == "interrupted":
            raise KeyboardInterrupt
        return finding

    def to_retune(self) -> Problem:
        return self.problem

    @abstractmethod
    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        """Return a consensus of the optima under random weights, if that can be had in time."""

    @abstractmethod
    def scores(self, setting: Setting) -> Floats:
        """Return each example's score in a plain run. Those of weight 0 may be anything finite."""

    def held_out_scores(self, settings: Sequence[Setting], tests: Sequence[Mask]) -> Floats:
        """Score each fold's test examples with its setting, and return a number per example.

        Their weighted mean is the held-out score, and their spread gives its error. A pooled score
        is no mean of the examples' own, so its study must put other numbers in their place.
        """
        scores = np.zeros(len(self.weights))
        for setting, test in zip(settings, tests, strict=True):
            scores[test] = self.scores(setting)[test]
        return scores

    def surface(self, settings: Floats) -> Floats:
        """Return the score at each row, in floats.

        Here it is that of the nearest of as many sampled rows as a moment allows.
        """
        # SciPy is slow to load.
        from scipy.spatial import KDTree

        problem, frame = self.problem, Frame(self.problem.space)
        places = settings / np.where((widths := np.ptp(settings, axis=0)) > 0, widths, 1)
        points = settings[:, [problem.space.names.index(name) for name in frame.free]]
        landscape, scores = problem.landscape(), dict[int, float]()
        deadline = time.monotonic() + _SAMPLING_SECONDS
        for row in islice(_spread_out(places), _MOST_SAMPLES):
            if len(scores) >= _FEWEST_SAMPLES and time.monotonic() > deadline:
                break
            setting = frame.setting([Fraction(f"{x:.9g}") for x in points[row]])
            if contains(problem.space, setting):
                scores[row] = problem.algorithm.sign * landscape.loss(setting)
        if not scores:
            return np.full(len(settings), np.nan)
        self.caveat = f"Drawn from about {len(scores):,} sampled settings per view, not from a map."
        nearest: Floats = np.array(list(scores.values()))[
            KDTree(places[list(scores)]).query(places)[1]
        ]
        return nearest

    def steps(self) -> Floats | None:
        """With one free parameter and a stepwise score, return the settings where it may change."""
        return None

    def sections(self, subject: Subject) -> list[Section]:
        """Return the family's own tables for the page."""
        return []

    def shares(self, chosen: Mask) -> Floats:
        """Return the weights of the chosen, adding up to 1, and 0 for the others."""
        weights = self.weights * chosen
        return np.asarray(weights / weights.sum(), dtype=np.float64)

    def reweightings(self, chosen: Mask, count: int, seed: int) -> Floats:
        """Draw rows of shares, from flat Dirichlet weights by group, or within one by example."""
        shares = self.shares(chosen)
        units = self.groups if len(set(self.groups[shares > 0])) > 1 else np.arange(len(shares))
        draws = np.random.default_rng(seed).exponential(size=(count, units.max() + 1))
        weights: Floats = draws[:, units] * shares
        weights /= weights.sum(axis=1, keepdims=True)
        return weights


def _spread_out(places: Floats) -> Iterator[int]:
    """Yield rows, each as far as can be from those before it, among a few thousand."""
    rows = np.random.default_rng(0).permutation(len(places))[: 4 * _MOST_SAMPLES]
    candidates, distances = places[rows], np.full(len(rows), np.inf)
    for _ in rows:
        yield int(rows[chosen := distances.argmax()])
        distances = np.minimum(distances, ((candidates - candidates[chosen]) ** 2).sum(axis=1))

"""The primal heuristic's strategy for objectives that offer nothing but plain runs.

It is an evolution strategy with restarts. Each *generation* of settings is drawn from a normal
distribution, which then moves toward the better half and takes on their shape. Many more settings
are drawn than can be run, and kriging picks those that are.

A draw is a *place* in a unit cube. `Rounding` turns it into *counts*, the whole coordinates of an
exact setting on a grid. *Work* is in seconds of a typical core, estimated and never timed.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from exactune._numbers import Floats
from exactune._solve._problem import Problem
from exactune._solve._solver import WARM_WORK, Found, Scored, Strategy
from exactune._solve.heuristic._rounding import Rounding

# About the work of the plain runs in one call of `step`.
_STEP_WORK = 0.03
# The work of drawing, judging and rounding for each member of a generation, and per parameter.
_MEMBER_WORK = 1e-4
_PARAMETER_WORK = 1e-5
_DRAWS_PER_MEMBER = 12
# Kriging goes by the best settings and by the latest ones.
_BEST_KEPT = 40
_LATEST_KEPT = 60
# Draws up to this far outside the cube land on its faces, where the best settings often lie.
_MARGIN = 0.2
# A distribution that is narrower than this has converged.
_LEAST_SPREAD = 1e-4
# The restarts over the whole space double the generation's size at most so many times.
_MOST_DOUBLINGS = 3
# The search has stalled after more restarts than this without a gain.
_IDLE_RESTARTS = 6
# A candidate is credited with this many standard deviations of doubt.
_OPTIMISM = 2


class _Distribution:
    """A normal distribution that adapts as in CMA-ES, in Beyer and Sendhoff's form, MA-ES.

    It keeps a square root of the covariance, so no matrix is ever decomposed.
    """

    def __init__(self, mean: Floats, spread: float, population: int) -> None:
        self._mean, self._spread, self.population = mean, spread, population
        # The path is a fading sum of the recent steps, as standard normal numbers.
        self._root, self._path = np.eye(len(mean)), np.zeros(len(mean))
        self._least_loss, self._idle_generations = math.inf, 0

    def places(self, normals: Floats) -> Floats:
        """Turn rows of standard normal numbers into places. Far draws are mirrored back."""
        draws, width = self._mean + self._spread * normals @ self._root.T, 1 + 2 * _MARGIN
        places: Floats = np.abs((draws + _MARGIN + width) % (2 * width) - width) - _MARGIN
        return places.clip(0, 1)

    def adapt(self, normals: Floats, losses: Floats) -> None:
        size, parents = len(self._mean), self.population // 2
        shares = np.log(parents + 0.5) - np.log(np.arange(1, parents + 1))
        shares /= shares.sum()
        # The usual rates of learning, which follow from the effective number of parents.
        mass = 1 / (shares @ shares)
        path_rate = (mass + 2) / (size + mass + 5)
        by_path = 2 / ((size + 1.3) ** 2 + mass)
        by_parents = min(1 - by_path, 2 * (mass - 2 + 1 / mass) / ((size + 2) ** 2 + mass))

        chosen = normals[np.argsort(losses, kind="stable")[:parents]]
        moves = chosen @ self._root.T
        self._mean = self._mean + self._spread * shares @ moves
        stride = math.sqrt(mass * path_rate * (2 - path_rate)) * shares @ chosen
        self._path = path = (1 - path_rate) * self._path + stride
        self._root = (
            (1 - (by_path + by_parents) / 2) * self._root
            + by_path / 2 * np.outer(self._root @ path, path)
            + by_parents / 2 * (moves.T * shares) @ chosen
        )
        # The spread grows if the path is longer than random steps would make it, and else shrinks.
        self._spread = min(self._spread * math.exp(path_rate / 2 * (path @ path / size - 1)), 0.6)
        self._idle_generations += 1
        if losses.min() < self._least_loss:
            self._least_loss, self._idle_generations = losses.min(), 0

    @property
    def has_converged(self) -> bool:
        is_idle = self._idle_generations >= 4 + 12 * len(self._mean) / self.population
        return is_idle or self._spread * np.abs(self._root).max() < _LEAST_SPREAD


class EvolutionStrategy(Strategy):
    """Runs one distribution after another, by turns over the whole space and near the best."""

    def __init__(self, problem: Problem, start: Scored | None, rounding: Rounding) -> None:
        self._problem, self._rounding, self._rng = problem, rounding, np.random.default_rng(0)
        self._run_work = problem.objective.run_work(problem)
        centre = problem.reduced.setting(problem.reduced.centre)
        self._best = Found(math.inf, start.setting if start else centre)
        # A family's baselines are extremes, whereas the user's setting is probably near a good one.
        first = start.setting if start and start.setting == problem.baseline else centre
        self._restarts = self._last_gainful_restart = 0
        self._distribution = self._wide(rounding.place_of(first))
        # The loss of each kept setting, by its counts, the latest last. Infeasible ones have inf.
        self._tried: dict[tuple[float, ...], float] = {}
        # The present generation: its normal numbers, their counts, and those yet to be run.
        self._normals = np.empty((0, 0))
        self._members: list[tuple[float, ...]] = []
        self._waiting: list[tuple[float, ...]] = []
        # A run that stops at once falls back on this setting, and a longer one must do no worse.
        if start is None and (fallback := rounding.any_setting()) is not None:
            self._waiting.append(tuple(np.rint(rounding.counts_of(fallback)).tolist()))

    def step(self) -> Found:
        problem, batch = self._problem, self._problem.objective.batch_size
        if not self._waiting:
            # Such small matrices gain nothing from BLAS's threads, which would spin on every core.
            with _libraries().limit(limits=1):
                self._next_generation()
        due = self._waiting[: max(int(_STEP_WORK / self._run_work / batch), 1) * batch]
        settings = {counts: self._rounding.setting(np.array(counts)) for counts in due}
        feasible = {counts: each for counts, each in settings.items() if problem.is_feasible(each)}
        trials = problem.objective.trials(problem, list(feasible.values())) if feasible else []
        self._tried |= dict.fromkeys(due, math.inf)
        for counts, found in zip(feasible, trials, strict=True):
            if math.isfinite(found.loss):
                self._tried[counts] = found.loss
            if found.loss < self._best.loss:
                self._best, self._last_gainful_restart = found, self._restarts
        del self._waiting[: len(due)]
        self.work += len(feasible) * self._run_work
        self.is_warm = self._restarts > 0 or self.work >= WARM_WORK
        self.is_stalled = self._restarts - self._last_gainful_restart > _IDLE_RESTARTS
        return self._best

    def _next_generation(self) -> None:
        rounding, members, self._members = self._rounding, self._members, []
        if members:
            self._distribution.adapt(self._normals, np.array([self._tried[m] for m in members]))
        if self._distribution.has_converged:
            self._restart()
        best = sorted(self._tried, key=self._tried.__getitem__)[:_BEST_KEPT]
        self._tried = {c: self._tried[c] for c in [*best, *list(self._tried)[-_LATEST_KEPT:]]}

        population = self._distribution.population
        normals = self._rng.standard_normal((_DRAWS_PER_MEMBER * population, rounding.dimension))
        counts = rounding.counts_at(self._distribution.places(normals))
        chosen = np.arange(population)
        if len(known := {c: loss for c, loss in self._tried.items() if loss < math.inf}) > 1:
            scales, losses = np.maximum(rounding.sizes, 1), np.array(list(known.values()))
            order = _most_promising(np.array(list(known)) / scales, losses, counts / scales)
            chosen = order[:population]
        self._normals, members = normals[chosen], list(map(tuple, counts[chosen].tolist()))
        self._waiting = [each for each in dict.fromkeys(members) if each not in self._tried]
        self._members = members
        self.work += population * (_MEMBER_WORK + _PARAMETER_WORK * rounding.dimension)

    def _restart(self) -> None:
        self._restarts += 1
        if self._restarts % 2:
            place = self._rounding.place_of(self._best.setting)
            spread = 10 ** -self._rng.uniform(1, 2)
            self._distribution = _Distribution(place, spread, self._population)
        else:
            self._distribution = self._wide(self._rng.random(self._rounding.dimension))

    def _wide(self, mean: Floats) -> _Distribution:
        """Return a distribution over much of the space. Later ones have larger generations."""
        # With many parameters, the same spread along each would take every draw far from the mean.
        spread = min(max(0.75 / math.sqrt(len(mean)), 0.1), 0.3)
        doublings = min(self._restarts // 2, _MOST_DOUBLINGS)
        return _Distribution(mean, spread, self._population << doublings)

    @property
    def _population(self) -> int:
        """The usual size of a generation, in whole batches."""
        batch = max(self._problem.objective.batch_size, 2)
        return batch * math.ceil((4 + 3 * math.log(self._rounding.dimension)) / batch)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _most_promising(points: Floats, losses: Floats, candidates: Floats) -> NDArray[np.intp]:
    """Return the candidates' indices, the most promising first. All axes must share one scale.

    A mean of many stepwise scores wanders like a random walk: its variance between two points
    grows with their distance. This is kriging under that model, with a lower confidence bound.
    """
    # How bad a bad point is says nothing about where the good ones lie, so the losses are capped at
    # their upper quartile. Halving them keeps their range from overflowing.
    capped = np.minimum(losses, np.sort(losses)[3 * len(losses) // 4]) / 2
    values, count = (capped - capped.min()) / (np.ptp(capped) or 1), len(points)
    # The matrix of ordinary kriging: the distances, bordered by a column and a row of ones. The
    # tiny diagonal keeps it invertible when points coincide.
    system = _links(np.vstack([points, points[0]]), points)
    system[count] = 1
    np.fill_diagonal(system, -1e-7)
    inverse, links = np.linalg.inv(system), _links(candidates, points)
    # A candidate's prediction is the sum of the values under its row of weights.
    weights = links @ inverse
    # The estimated variance per unit of distance, which scales each prediction's standard error.
    roughness = -values @ inverse[:count, :count] @ values / count
    doubts = np.sqrt(np.maximum((weights * links).sum(axis=1) * (roughness or 1), 0))
    return np.argsort(weights[:, :count] @ values - _OPTIMISM * doubts, kind="stable")


def _links(rows: Floats, points: Floats) -> Floats:
    """Return each row's distance to each point, and then a 1 for the unknown mean."""
    rows, points = rows - points[0], points - points[0]
    squares = (rows**2).sum(axis=1)[:, None] + (points**2).sum(axis=1) - 2 * rows @ points.T
    return np.column_stack([np.sqrt(np.maximum(squares, 0)), np.ones(len(rows))])

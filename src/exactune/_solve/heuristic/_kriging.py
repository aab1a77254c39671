"""Which untried points are the most promising, judged by the losses at tried ones."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from exactune._numbers import Floats


def most_promising(
    places: Floats, losses: Floats, candidates: Floats, hope: float
) -> NDArray[np.intp]:
    """Return the candidates' indices, the most promising first. All axes must share one scale.

    A mean of many stepwise scores wanders like a random walk: its variance between two points
    grows with their distance. This is kriging under that model. A candidate is credited with
    `hope` standard deviations of doubt.
    """
    # How bad a bad point is says nothing about where the good ones lie.
    capped = np.minimum(losses, np.quantile(losses, 0.75))
    values, count = (capped - capped.min()) / (np.ptp(capped) or 1), len(places)
    system = np.pad(_distances(places, places), (0, 1), constant_values=1)
    system[count, count] = 0
    links = np.pad(_distances(candidates, places), ((0, 0), (0, 1)), constant_values=1)
    # Such small matrices gain nothing from BLAS's threads, which would spin on every core.
    with _libraries().limit(limits=1):
        inverse = np.linalg.inv(system - 1e-9 * np.eye(count + 1))
        weights = links @ inverse
        roughness = -values @ inverse[:count, :count] @ values / count
        expected = weights[:, :count] @ values
    doubts = np.sqrt(np.maximum((weights * links).sum(axis=1) * (roughness or 1), 0))
    return np.argsort(expected - hope * doubts, kind="stable")


def _distances(points: Floats, others: Floats) -> Floats:
    squares = sum((a[:, None] - b) ** 2 for a, b in zip(points.T, others.T, strict=True))
    distances: Floats = np.sqrt(squares)
    return distances


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()

"""Which untried points are the most promising, judged by the losses at tried ones."""

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats

# A candidate is credited with this many standard deviations of doubt.
_OPTIMISM = 2


def most_promising(points: Floats, losses: Floats, candidates: Floats) -> NDArray[np.intp]:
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

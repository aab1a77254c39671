"""One point that stands for the optima of many reweightings."""

from itertools import combinations_with_replacement

import numpy as np

from exactune._numbers import Floats

# In standard deviations of the optima: the width of the fit, and how far its minimum may lie.
_FIT_WIDTH = 3
_REACH = 2
_LEAST_SPREAD = 0.01


def consensus(points: Floats, losses: Floats, mean_losses: Floats) -> Floats:
    """Return one point near all the optima. `losses` goes by reweighting, and then by point.

    The average of the optima never reaches the edge of the space, where the truth often lies. The
    minimum of a quadratic fit around it does, but is noisier. Their midpoint is the safest.
    """
    tied = np.isclose(losses, losses.min(axis=1, keepdims=True), rtol=1e-12, atol=0)
    optima = tied @ points / tied.sum(axis=1, keepdims=True)
    average: Floats = optima.mean(axis=0)
    if not len(average):
        return average
    widths = np.ptp(points, axis=0)
    spread = np.cov((optima / widths).T) + _LEAST_SPREAD**2 * np.eye(len(widths))
    offsets = (points - average) / widths @ np.linalg.cholesky(np.linalg.inv(spread))
    distances = np.linalg.norm(offsets, axis=1)

    factors = combinations_with_replacement([np.ones(len(points)), *offsets.T], 2)
    terms = np.column_stack([a * b for a, b in factors])
    roots = np.exp(-((distances / _FIT_WIDTH) ** 2) / 4)
    fitted = terms @ np.linalg.lstsq(terms * roots[:, None], mean_losses * roots, rcond=None)[0]
    is_near = distances <= max(_REACH, distances.min())
    midpoint: Floats = (average + points[np.where(is_near, fitted, np.inf).argmin()]) / 2
    return midpoint

"""The colours of scores."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, FuncNorm, Normalize

from exactune._report._picture import Picture

_TICKS = 6


def colours_of(picture: Picture) -> tuple[Colormap, Normalize]:
    """The best is bright, and differences near it get most of the colours."""
    scores = np.concatenate([view.scores.ravel() for view in picture.views])
    low, high = np.nanmin(scores), np.nanmax(scores)
    high += (low == high) * (abs(low) / 100 or 1)
    if not picture.has_score:
        return colormaps["tab20"], Normalize(0, 1)
    sign, best = (-1, high) if picture.is_maximised else (1, low)
    stretch = (lambda x: sign * np.sqrt(np.abs(x - best)), lambda y: best + sign * y**2)
    return colormaps["viridis" if sign < 0 else "viridis_r"], FuncNorm(stretch, low, high)


def ticks_of(norm: Normalize) -> list[float]:
    """Return a short number within each equal stretch of the colours."""
    ends = np.sort(norm.inverse(np.linspace(0, 1, 2 * _TICKS)))
    return [
        _shortest_between(low, high) for low, high in ends.reshape(-1, 2).tolist() if low < high
    ]


def _shortest_between(low: float, high: float) -> float:
    digits = -math.floor(math.log10(high - low)) - 1
    while not low <= (number := round((low + high) / 2, digits)) <= high:
        digits += 1
    return number

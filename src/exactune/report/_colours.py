"""The colours of scores."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, FuncNorm, Normalize

from exactune.report._picture import Picture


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

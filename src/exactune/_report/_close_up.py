"""Zooming in where nearly all of a view is flat, so that its best region can be seen."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from exactune._numbers import Floats
from exactune._report._picture import Mark, View, view_of

# An axis is cropped if the good scores take up less than this share of it.
_SMALL_SHARE = 0.2
_MOST_ZOOMS = 4


def close_up(view: View, surface: Callable[[Floats], Floats], best: Mark, score: float) -> View:
    """Return the view itself, or one of the part around the scores that stand out upward."""
    if len(view.panel.axes) == 3 or np.isnan(view.scores).all():
        return view
    good = (score + np.nanmedian(view.scores)) / 2
    for _ in range(_MOST_ZOOMS if good < score else 0):
        if (place := view.panel.place(best.params)) is None:
            break
        is_good = np.atleast_2d(view.scores >= good)
        left, width = _kept(is_good.any(axis=0), place[0])
        bottom, height = _kept(is_good.any(axis=1), place[1])
        if width == height == 1:
            break
        panel = view.panel
        origin = panel.origin + left * panel.across + bottom * panel.up
        panel = replace(panel, origin=origin, across=width * panel.across, up=height * panel.up)
        view = view_of(panel, surface, None)
    return view


def _kept(is_good: Any, best: float) -> tuple[float, float]:
    """Return the start and length of the part of an axis to keep. The best may miss every pixel."""
    pixel = 1 / len(is_good)
    starts = np.append(np.flatnonzero(is_good) * pixel, best - pixel / 2)
    low, high = float(starts.min()), float(starts.max()) + pixel
    if high - low >= _SMALL_SHARE:
        return 0, 1
    start, end = max(2 * low - high, 0), min(2 * high - low, 1)
    return start, end - start

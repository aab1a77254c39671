"""The score over a space of parameters, as plain data that a plot or a page can draw.

A `Panel` is a line, rectangle or triangle of settings. A `View` is a panel filled with scores, and
a `Picture` holds one or more views. A *surface* is a function from rows of settings to scores.
Beyond two free parameters, the panels are *slices* through the best setting. Beyond six, they are
*profiles*: lines through it along one parameter each.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats, Setting, setting_in_brief
from exactune._report._content import ScoreStyle
from exactune.geometry.internal import ReducedSpace, Space, fixing, moved, ranges_of, weights_of

_MAX_PANELS = 6
_PIXELS = 300
_CURVE_POINTS = 2000
# A profile has fewer points than a curve, since with many parameters each is costly.
_PROFILE_POINTS = 100
# A weight's profile ends at this multiple of the largest weight.
_PROFILE_REACH = 4
_MAX_BARS = 20
# An axis is cropped if the good scores take up less than this share of it.
_SMALL_SHARE = 0.2
_MOST_ZOOMS = 4
# A signed axis ends at this multiple of its furthest mark.
_MARKS_REACH = 4


@dataclass(frozen=True)
class Panel:
    """A flat part of a space, in which (u, v) is the setting `origin + u * across + v * up`.

    Both u and v run from 0 to 1. `axes` names one parameter for a line, two for a rectangle, and
    for a triangle the weights at its left, right and top corners.
    """

    reduced: ReducedSpace
    axes: tuple[str, ...]
    origin: Floats
    across: Floats
    up: Floats
    caption: str

    def settings(self, u: Floats, v: Floats) -> Floats:
        return self.origin + u[:, None] * self.across + v[:, None] * self.up

    def holds(self, settings: Floats) -> NDArray[np.bool_]:
        """Say which rows of settings lie in the space."""
        points = self.reduced.points(settings)
        inside = np.ones(len(points), dtype=bool)
        for facet in self.reduced.polytope.facets():
            # A facet is whole numbers of any size, so it is scaled before it becomes floats.
            offset, *normal = (entry / max(map(abs, facet)) for entry in facet)
            inside &= offset + points @ normal >= 0
        return inside

    def place(self, params: Mapping[str, Fraction | float]) -> tuple[float, float] | None:
        """Return where a setting lies, by the parameters on the axes, or None if out of view."""
        values = np.array([params[name] for name in self.axes], dtype=float)
        # A triangle's left, right and top corners lie at (0, 0), (1, 0) and (0.5, 1).
        if len(self.axes) == 3:
            return (
                (values[1:] @ [1, 0.5] / total, values[2] / total)
                if (total := values.sum())
                else None
            )
        ends = np.array([self.ends(axis) for axis in range(len(self.axes))])
        places = ((values - ends[:, 0]) / (ends[:, 1] - ends[:, 0])).tolist()
        u, v = places[0], places[1] if len(places) > 1 else 0.0
        return (u, v) if 0 <= min(u, v) <= max(u, v) <= 1 + 1e-12 else None

    def part(self, left: float, width: float, bottom: float = 0, height: float = 1) -> "Panel":
        origin = self.origin + left * self.across + bottom * self.up
        return replace(self, origin=origin, across=width * self.across, up=height * self.up)

    def around(self, marks: Sequence["Mark"]) -> "Panel":
        """Crop each axis from -x to x on which the marks crowd near 0, as in a very wide range."""
        kept: list[float] = []
        for axis, name in enumerate(self.axes if len(self.axes) < 3 else ()):
            low, high = self.ends(axis)
            reach = _MARKS_REACH * max(abs(float(mark.params[name])) for mark in marks)
            share = reach / high if 0 < reach < high == -low else 1
            kept += [(1 - share) / 2, share]
        return self.part(*kept) if min(kept[1::2], default=1) < 1 else self

    def ends(self, axis: int) -> tuple[float, float]:
        """Return the first and the last value along an axis."""
        column = self.reduced.space.names.index(self.axes[axis])
        return self.origin[column], self.origin[column] + (self.across, self.up)[axis][column]


def panels(space: Space, through: Setting) -> list[Panel]:
    """Return the whole space if it has up to two dimensions, or else slices through a setting."""
    varying = [n for n, (low, high) in ranges_of(space).items() if low < high]
    weights = sorted(
        (n for n in varying if n in weights_of(space)), key=lambda name: -through[name]
    )
    others = [name for name in varying if name not in weights]
    is_flat = len(ReducedSpace(space).free) <= 2
    found = []
    for shown in [varying] if is_flat else islice(_slices(weights, others), _MAX_PANELS):
        fixed = {name: through[name] for name in varying if name not in shown}
        if (reduced := ReducedSpace(fixing(space, fixed))).free:
            found.append(_panel(reduced, f"At {setting_in_brief(fixed)}" if fixed else ""))
    return found


def _slices(weights: list[str], others: list[str]) -> Iterator[list[str]]:
    """Yield the parameters that vary in each slice.

    A slice of weights includes the heaviest one, so that it has enough weight to share out. The
    remaining weights go in pairs, as do the other parameters, and an odd last one is paired with
    the one before it. A lone other parameter is shown with the two heaviest weights.
    """
    for start in range(1, len(weights), 2) if len(weights) > 2 else []:
        yield [weights[0], *weights[min(start, len(weights) - 2) :][:2]]
    if len(others) == 1:
        yield [*weights[:2], *others]
    for start in range(0, len(others), 2) if len(others) > 1 else []:
        yield others[min(start, len(others) - 2) :][:2]


def _panel(reduced: ReducedSpace, caption: str) -> Panel:
    """Return the panel that covers a reduced space of one or two dimensions."""
    setting = partial(_setting_row, reduced)
    # `forms[name]` is a parameter's constant, followed by its slope in each free parameter. Three
    # weights that vary make a triangle, in whose corners one of them has their whole `total`.
    moving = [name for name in weights_of(reduced.space) if any(reduced.forms[name][1:])]
    if len(moving) == 3 and len(reduced.free) == 2 and set(reduced.free) < set(moving):
        total = sum(reduced.forms[name][0] for name in moving)
        left, right, top = (
            setting([total * Fraction(n == name) for n in reduced.free]) for name in moving
        )
        return Panel(reduced, tuple(moving), left, right - left, top - (left + right) / 2, caption)
    low, high = zip(*reduced.extents, strict=True)
    origin = setting(low)
    across, up = (setting([*low[:i], *high[i : i + 1], *low[i + 1 :]]) - origin for i in (0, 1))
    return Panel(reduced, tuple(reduced.free), origin, across, up, caption)


def _setting_row(reduced: ReducedSpace, point: Sequence[Fraction]) -> Floats:
    return np.array(list(reduced.setting(point).values()), dtype=float)


class Bars(NamedTuple):
    """A bar chart of the largest parameters of a setting."""

    title: str
    values: dict[str, float]


class Mark(NamedTuple):
    """A setting that a picture points out. Its kind is "optimum", "stable" or "baseline"."""

    kind: str
    name: str
    params: Mapping[str, Fraction | float]


@dataclass
class View:
    """A panel with its scores.

    On a line, each score holds between two neighbouring `edges`. A plane has no edges: its scores
    are pixels by row from below, and NaN outside the space.
    """

    panel: Panel
    scores: Floats
    edges: Floats | None = None
    # For a partition, the number of each score's cell, or -1.
    regions: Floats | None = None

    def step_at(self, u: float) -> int:
        """Return the index of the score at a place on a line."""
        assert self.edges is not None
        return int(np.searchsorted(self.edges[1:-1], u))


@dataclass
class Picture:
    """The score over a space, in one or more views."""

    style: ScoreStyle
    is_maximised: bool
    views: list[View]
    marks: list[Mark] = field(default_factory=list)
    # A remark on how the picture departs from the true score, or on what it leaves out.
    caveat: str = ""
    # The text that a click on a cell shows, by the cell's number.
    regions: list[str] = field(default_factory=list)
    # False for a partition without scores, whose colours only tell the cells apart.
    has_score: bool = True
    bars: Bars | None = None


def colours_of(picture: Picture) -> tuple[Any, Any]:
    """Return a colour map and a norm: the best score is bright, and those near it differ most."""
    # Matplotlib is slow to load.
    from matplotlib import colormaps
    from matplotlib.colors import FuncNorm, Normalize

    scores = np.concatenate([view.scores.ravel() for view in picture.views])
    low, high = np.nanmin(scores), np.nanmax(scores)
    # A scale needs some width, even if all scores are equal.
    high += (low == high) * (abs(low) / 100 or 1)
    if not picture.has_score:
        return colormaps["tab20"], Normalize(0, 1)
    sign, best = (-1, high) if picture.is_maximised else (1, low)
    # A function and its inverse. The colour follows the root of the distance from the best score.
    stretch = (lambda x: sign * np.sqrt(np.abs(x - best)), lambda y: best + sign * y**2)
    return colormaps["viridis" if sign < 0 else "viridis_r"], FuncNorm(stretch, low, high)


def view_of(
    panel: Panel, surface: Callable[[Floats], Floats], steps: Floats | None, detail: float = 1
) -> View:
    """Fill a panel with the scores that `surface` gives.

    `steps` are the settings at which the score along a line may change, if those are known.
    `detail` is the share of the usual points along each axis.
    """
    if len(panel.axes) == 1:
        edges = np.linspace(0, 1, round(detail * _CURVE_POINTS) + 1)
        if steps is not None:
            places = (steps - panel.origin) @ panel.across / (panel.across @ panel.across)
            edges = np.unique(np.clip([0, *places, 1], 0, 1))
        middles = (edges[1:] + edges[:-1]) / 2
        return View(panel, surface(panel.settings(middles, 0 * middles)), edges)
    pixels = round(detail * _PIXELS)
    centres = (np.arange(pixels) + 0.5) / pixels
    settings = panel.settings(np.tile(centres, pixels), np.repeat(centres, pixels))
    scores = np.full(len(settings), np.nan)
    if (inside := panel.holds(settings)).any():
        scores[inside] = surface(settings[inside])
    return View(panel, scores.reshape(pixels, pixels))


def bars_of(reduced: ReducedSpace, setting: Setting) -> Bars:
    """Return the largest weights or, in a space without weights, the largest parameters."""
    weights = weights_of(reduced.space)
    names = sorted(weights or reduced.varying, key=lambda name: -abs(setting[name]))
    kind = "weights" if weights else "parameters"
    title = f"The {kind} by size"
    if len(names) > _MAX_BARS:
        title = f"The {_MAX_BARS} largest of {len(names)} {kind}"
    return Bars(title, {name: float(setting[name]) for name in names[:_MAX_BARS]})


def profiles(
    reduced: ReducedSpace, through: Setting, surface: Callable[[Floats], Floats]
) -> list[View]:
    """Return the score along each of the largest parameters of a setting, weights first."""
    weights = set(weights_of(reduced.space))
    names = sorted(reduced.varying, key=lambda name: (name not in weights, -abs(through[name])))
    lines = filter(None, (_line_along(reduced, through, name) for name in names))
    views = []
    # The bar chart takes the place of one panel.
    for line in islice(lines, _MAX_PANELS - 1):
        low, high = line.ends(0)
        # The setting gets a thin step of its own, so that its peak is never missed.
        own = (float(through[line.axes[0]]) - low) / (high - low) + np.array([-1e-6, 1e-6])
        places = np.concatenate([np.linspace(0, 1, _PROFILE_POINTS + 1), own])
        views.append(view_of(line, surface, line.settings(places, 0 * places)))
    return views


def _line_along(reduced: ReducedSpace, through: Setting, name: str) -> Panel | None:
    """Return the line on which one parameter changes, or None if the constraints pin it down."""
    space, start = reduced.space, reduced.point(through)
    (low, high), caption = ranges_of(space)[name], ""
    if name in weights_of(space):
        caption = f"Along the weight of {name}"
        high = min(high, _PROFILE_REACH * max(through[each] for each in weights_of(space)))
    targets = (reduced.point(moved(space, through, name, end)) for end in (low, high))
    ends = [_setting_row(reduced, reduced.furthest(start, target)) for target in targets]
    column = space.names.index(name)
    if ends[0][column] >= ends[1][column]:
        return None
    return Panel(reduced, (name,), ends[0], ends[1] - ends[0], 0 * ends[0], caption)


def close_up(
    view: View, surface: Callable[[Floats], Floats], best: Mark, score: float, detail: float
) -> View:
    """Zoom in on the high scores if the rest of a view is flat. Otherwise return the same view."""
    if len(view.panel.axes) == 3 or np.isnan(view.scores).all():
        return view
    # A good score is nearer to the best than to the median. Higher is better here.
    good = (score + np.nanmedian(view.scores)) / 2
    for _ in range(_MOST_ZOOMS if good < score else 0):
        if (place := view.panel.place(best.params)) is None:
            break
        is_good = np.atleast_2d(view.scores >= good)
        left, width = _kept(is_good.any(axis=0), place[0])
        bottom, height = _kept(is_good.any(axis=1), place[1])
        if width == height == 1:
            break
        view = view_of(view.panel.part(left, width, bottom, height), surface, None, detail)
    return view


def _kept(is_good: Any, best: float) -> tuple[float, float]:
    """Return the start and the length of the part of an axis to keep.

    That part holds the good pixels, and the best setting, whose peak may be thinner than a pixel.
    """
    pixel = 1 / len(is_good)
    starts = np.append(np.flatnonzero(is_good) * pixel, best - pixel / 2)
    low, high = float(starts.min()), float(starts.max()) + pixel
    if high - low >= _SMALL_SHARE:
        return 0, 1
    # Add the part's own length as a margin on each side.
    start, end = max(2 * low - high, 0), min(2 * high - low, 1)
    return start, end - start

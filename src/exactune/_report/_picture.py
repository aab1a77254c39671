"""What a plot or a page shows, as plain data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Floats, Setting, setting_as_text
from exactune._report._content import ScoreStyle
from exactune.geometry.internal import Frame, Space, fixing, ranges_of, vertices_of, weights_of

MAX_PANELS = 6
PIXELS = 300
_CURVE_POINTS = 2000
# An axis is cropped if the good scores take up less than this share of it.
_SMALL_SHARE = 0.2
_MOST_ZOOMS = 4


@dataclass(frozen=True)
class Panel:
    """The place (u, v), each from 0 to 1, shows the setting `origin + u * across + v * up`.

    A curve has one axis. A triangle has three, named for its left, right and top corners.
    """

    frame: Frame
    axes: tuple[str, ...]
    origin: Floats
    across: Floats
    up: Floats
    caption: str

    def settings(self, u: Floats, v: Floats) -> Floats:
        return self.origin + u[:, None] * self.across + v[:, None] * self.up

    def holds(self, settings: Floats) -> NDArray[np.bool_]:
        points = settings[:, self._columns(self.frame.free)]
        inside = np.ones(len(points), dtype=bool)
        for facet in self.frame.polytope.facets():
            offset, *normal = (entry / max(map(abs, facet)) for entry in facet)
            inside &= offset + points @ normal >= 0
        return inside

    def place(self, params: Mapping[str, Fraction | float]) -> tuple[float, float] | None:
        """Return where a setting lies, by the parameters on the axes, or None if out of view."""
        values = np.array([params[name] for name in self.axes], dtype=float)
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

    def ends(self, axis: int) -> tuple[float, float]:
        (column,) = self._columns(self.axes[axis : axis + 1])
        return self.origin[column], self.origin[column] + (self.across, self.up)[axis][column]

    def _columns(self, names: Sequence[str]) -> list[int]:
        return [self.frame.space.names.index(name) for name in names]


def panels(space: Space, through: Setting) -> list[Panel]:
    """Return the whole space if it is flat, and otherwise slices through a setting."""
    varying = [n for n, (low, high) in ranges_of(space).items() if low < high]
    weights = sorted(
        (n for n in varying if n in weights_of(space)), key=lambda name: -through[name]
    )
    others = [name for name in varying if name not in weights]
    is_flat = len(varying) <= 6 and len(Frame(space).free) <= 2
    found = []
    for shown in [varying] if is_flat else islice(_slices(weights, others), MAX_PANELS):
        fixed = {name: through[name] for name in varying if name not in shown}
        if (frame := Frame(fixing(space, fixed))).free:
            found.append(_panel(frame, f"At {setting_as_text(fixed)}" if fixed else ""))
    return found


def _slices(weights: list[str], others: list[str]) -> Iterator[list[str]]:
    """Weights trade with the heaviest, so that there is something to trade."""
    for start in range(1, len(weights), 2) if len(weights) > 2 else []:
        yield [weights[0], *weights[min(start, len(weights) - 2) :][:2]]
    if len(others) == 1:
        yield [*weights[:2], *others]
    for start in range(0, len(others), 2) if len(others) > 1 else []:
        yield others[min(start, len(others) - 2) :][:2]


def _panel(frame: Frame, caption: str) -> Panel:
    def setting(point: Sequence[Fraction]) -> Floats:
        return np.array(list(frame.setting(point).values()), dtype=float)

    moving = [name for name in weights_of(frame.space) if any(frame.forms[name][1:])]
    if len(moving) == 3 and len(frame.free) == 2 and set(frame.free) < set(moving):
        total = sum(frame.forms[name][0] for name in moving)
        left, right, top = (
            setting([total * Fraction(n == name) for n in frame.free]) for name in moving
        )
        return Panel(frame, tuple(moving), left, right - left, top - (left + right) / 2, caption)
    low, high = (
        [end(axis) for axis in zip(*vertices_of(frame.polytope), strict=True)] for end in (min, max)
    )
    origin = setting(low)
    across, up = (setting([*low[:i], *high[i : i + 1], *low[i + 1 :]]) - origin for i in (0, 1))
    return Panel(frame, tuple(frame.free), origin, across, up, caption)


class Mark(NamedTuple):
    """A setting that a picture points out. Its kind is "optimum", "stable" or "baseline"."""

    kind: str
    name: str
    params: Mapping[str, Fraction | float]


@dataclass
class View:
    """A curve's scores lie between its `edges`. A plane's are by row from below, NaN outside."""

    panel: Panel
    scores: Floats
    edges: Floats | None = None
    # For a partition, the number of each score's cell, or -1.
    regions: Floats | None = None

    def step_at(self, u: float) -> int:
        """Return the step of a curve that holds a place."""
        assert self.edges is not None
        return int(np.searchsorted(self.edges[1:-1], u))


@dataclass
class Picture:
    """The score over a space, in one or more views."""

    style: ScoreStyle
    is_maximised: bool
    views: list[View]
    marks: list[Mark] = field(default_factory=list)
    caveat: str = ""
    # By number, what a click on a cell shows.
    regions: list[str] = field(default_factory=list)
    has_score: bool = True


def view_of(panel: Panel, surface: Callable[[Floats], Floats], steps: Floats | None) -> View:
    """Fill a panel with the scores that `surface` gives. A curve may change only at its `steps`."""
    if len(panel.axes) == 1:
        edges = np.linspace(0, 1, _CURVE_POINTS + 1)
        if steps is not None:
            places = (steps - panel.origin) @ panel.across / (panel.across @ panel.across)
            edges = np.unique(np.clip([0, *places, 1], 0, 1))
        middles = (edges[1:] + edges[:-1]) / 2
        return View(panel, surface(panel.settings(middles, 0 * middles)), edges)
    centres = (np.arange(PIXELS) + 0.5) / PIXELS
    settings = panel.settings(np.tile(centres, PIXELS), np.repeat(centres, PIXELS))
    scores = np.full(len(settings), np.nan)
    if (inside := panel.holds(settings)).any():
        scores[inside] = surface(settings[inside])
    return View(panel, scores.reshape(PIXELS, PIXELS))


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

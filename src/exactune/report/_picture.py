"""What a plot or a page shows of the mean score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, FuncNorm, Normalize

from exactune._numbers import Floats, Setting
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import vertices_of
from exactune.report._panels import Panel, panels
from exactune.report._words import title
from exactune.search._affine import Affine
from exactune.search._family import Family
from exactune.search._instance import locate_floats
from exactune.search._partition import Cell, Partition
from exactune.search._result import Result
from exactune.search._study import Study
from exactune.search._validation import OPTIMUM, STABLE, distinct

PIXELS = 300
_CURVE_POINTS = 2000


class Mark(NamedTuple):
    kind: str
    name: str
    params: Mapping[str, Fraction | float]


@dataclass
class View:
    """A curve's scores lie between its `edges`. A plane's are by row from below, NaN outside."""

    panel: Panel
    scores: Floats
    edges: Floats | None = None
    # For a partition, each score's cell as a place in `Picture.cells`, or -1.
    regions: Floats | None = None

    def step_at(self, u: float) -> int:
        """For a curve."""
        assert self.edges is not None
        return int(np.searchsorted(self.edges[1:-1], u))


@dataclass
class Picture:
    family: Family
    views: list[View]
    marks: list[Mark] = field(default_factory=list)
    caveat: str = ""
    cells: list[Cell] = field(default_factory=list)
    has_score: bool = True

    def colours(self) -> tuple[Colormap, Normalize]:
        """The best is bright, and differences near it get most of the colours."""
        scores = np.concatenate([view.scores.ravel() for view in self.views])
        low, high = np.nanmin(scores), np.nanmax(scores)
        high += (low == high) * (abs(low) / 100 or 1)
        if not self.has_score:
            return colormaps["tab20"], Normalize(0, 1)
        sign, best = (-1, high) if self.family._is_maximised else (1, low)
        stretch = (lambda x: sign * np.sqrt(np.abs(x - best)), lambda y: best + sign * y**2)
        return colormaps["viridis" if sign < 0 else "viridis_r"], FuncNorm(stretch, low, high)


def of_result(result: Result, study: Study) -> Picture:
    shown = panels(result.space, result.exact_params)
    is_curve = len(shown) == 1 and len(shown[0].axes) == 1 and not shown[0].caption
    views = [_view(panel, study.surface, study.steps() if is_curve else None) for panel in shown]
    marks = [
        Mark("baseline", title(distinct(name), result), each.setting)
        for name, each in result._baselines.items()
    ]
    if stable := result._stable_if_quick():
        marks.append(Mark("stable", STABLE, stable))
    marks.append(Mark("optimum", title(OPTIMUM, result), result.exact_params))
    return Picture(result.family, views, marks, study.caveat)


def of_partition(partition: Partition, through: Setting | None = None) -> Picture:
    frame, family = partition._frame, partition._family
    names = frame.space.names
    places: dict[Cell, int] = {}
    has_score = next(iter(partition)).score is not None

    def regions(settings: Floats) -> Floats:
        leaves, which = locate_floats(
            partition._cells, settings[:, list(map(names.index, frame.free))]
        )
        numbers = [places.setdefault(Cell(partition, leaf), len(places)) for leaf in leaves]
        return np.array(numbers, dtype=float)[which]

    def scores(settings: Floats) -> Floats:
        numbers = regions(settings).astype(int)
        if not has_score:
            # The golden ratio keeps neighbouring numbers apart in colour.
            return np.asarray(numbers * 0.618034 % 1)
        forms = np.array([_as_form(cell.score, names) for cell in places], dtype=float)[numbers]
        return np.asarray(forms[:, 0] + (forms[:, 1:] * settings).sum(axis=1))

    steps = None
    if len(frame.free) == 1 and not isinstance(next(iter(partition)).score, Affine):
        ends = {vertex for cell in partition for vertex in vertices_of(cell._polytope)}
        steps = np.array([list(frame.setting(end).values()) for end in ends], dtype=float)
    shown = panels(frame.space, through or frame.setting(next(short_decimals(frame.polytope))))
    views = [_view(panel, scores, steps) for panel in shown]
    for view in views:
        view.regions = np.nan_to_num(_view(view.panel, regions, steps).scores, nan=-1)
    return Picture(family, views, cells=list(places), has_score=has_score)


def _as_form(score: Fraction | Affine | None, names: tuple[str, ...]) -> list[Fraction]:
    if isinstance(score, Affine):
        return [score.constant, *(score.coefficients[name] for name in names)]
    return [score or Fraction(0), *[Fraction(0)] * len(names)]


def _view(panel: Panel, surface: Callable[[Floats], Floats], steps: Floats | None) -> View:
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

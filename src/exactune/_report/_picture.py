"""What a plot or a page shows, as plain data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactune._numbers import Floats
from exactune._report._panels import Panel

PIXELS = 300
_CURVE_POINTS = 2000


class ScoreStyle(NamedTuple):
    """What a score is called, and whether it is shown as a percentage."""

    name: str
    is_a_share: bool = False
    # Whether it is a function of all examples together, and so no mean.
    is_pooled: bool = False
    # Whether it is a profit. One rich buyer can stretch the prices' ranges, so pictures zoom in.
    is_money: bool = False

    @property
    def overall_name(self) -> str:
        """What the score of many examples is called."""
        return self.name if self.is_pooled else f"mean {self.name}"

    def show(self, score: Fraction | float, digits: int = 6) -> str:
        if self.is_a_share:
            return f"{float(score):.2%}"
        return f"{float(f'{float(score):.{digits}g}'):,.15g}"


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


class Change(NamedTuple):
    """An example's score under a baseline and under the answer, and any words on its outcomes."""

    name: str
    before: float
    after: float
    outcome_before: str
    outcome_after: str


class Changes(NamedTuple):
    """The examples that gain and lose most against a baseline."""

    baseline: str
    answer: str
    gain: list[Change]
    lose: list[Change]


class Curve(NamedTuple):
    """A line through some points, with the names of its axes."""

    x_name: str
    y_name: str
    xs: Sequence[float]
    ys: Sequence[float]
    # The name and the place of an upright line.
    mark: tuple[str, float] | None = None


class Section(NamedTuple):
    """A table of text with a title. The first cell of each row names it."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Whether the last column holds words, and not numbers.
    ends_in_text: bool = False
    # A page draws it above the table.
    curve: Curve | None = None

    def as_text(self) -> str:
        return aligned([self.header, *self.rows], ends_in_text=self.ends_in_text)


def aligned(rows: Sequence[Sequence[str]], *, ends_in_text: bool = False) -> str:
    """Lay out a table as plain text, with its names to the left and its numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[-1] *= not ends_in_text
    return "\n".join(
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    )


@dataclass(frozen=True)
class PageText:
    """All of a page but its picture."""

    title: str
    family: str
    verdict: str
    # The setting to use, the reason, and any warnings.
    advice: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # The table of a comparison, whose best choice the rest of the page is about.
    choices: Section | None = None
    changes: Changes | None = None
    sections: Sequence[Section] = ()
    usage: str = ""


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

"""Pictures and curves as matplotlib figures."""

import io
import math
import textwrap
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from exactune._errors import InputError
from exactune._numbers import short_decimal
from exactune._report._content import Curve, tick_label
from exactune._report._picture import Bars, Picture, View, colours_of

_STYLES = {
    "optimum": {"marker": "*", "markersize": 15, "color": "#d7191c"},
    "stable": {"marker": "o", "markersize": 9, "color": "#ffffff"},
    "baseline": {"markersize": 7, "color": "#fdae61"},
}
_BASELINE_MARKERS = "sD^vP<>X"
# In characters: a legend's title inside the user's axes, and under a whole figure.
_LEGEND_WIDTH, _CAVEAT_WIDTH = 24, 80
_LONGEST_LABEL = 30
_TICKS = 6


class _Figure(Figure):
    """A figure that a notebook can show without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


# Users' names are text, even with dollar signs in them.
@matplotlib.rc_context({"text.parse_math": False})
def plot(picture: Picture, given: Axes | None) -> Figure:
    """Draw into the given axes, or else into a new figure, and return the figure."""
    if not (count := len(picture.views) + bool(picture.bars)):
        raise InputError("no parameter is free, so there is nothing to draw")
    every_axes = _new_axes(count) if given is None else [_checked(given, count)]
    figure, planes = _figure_around(every_axes[0]), []
    if picture.bars:
        _draw_bars(every_axes.pop(0), picture.bars)
    for axes, view in zip(every_axes, picture.views, strict=True):
        if view.panel.caption or given is None:
            axes.set_title(view.panel.caption, fontsize="small", wrap=True, pad=18)
        if view.edges is None:
            _draw_plane(axes, view, picture)
            planes.append(axes)
        else:
            _draw_steps(axes, view, picture)
    marks = {
        str(line.get_label()): line
        for axes, view in zip(every_axes, picture.views, strict=True)
        for line in _draw_marks(axes, view, picture)
    }
    if planes and picture.has_score:
        _draw_colour_bar(planes, picture)
    if marks and given is None:
        title = textwrap.fill(picture.caveat, _CAVEAT_WIDTH)
        figure.legend(marks.values(), marks, loc="outside lower center", ncols=3, title=title)
    elif marks:
        title, small = textwrap.fill(picture.caveat, _LEGEND_WIDTH), "small"
        every_axes[0].legend(
            marks.values(), marks, title=title, fontsize=small, title_fontsize=small
        )
    return figure


def _figure_around(axes: Axes) -> Figure:
    """Return the whole figure, also for axes that lie in a part of one."""
    figure = axes.figure.figure
    assert isinstance(figure, Figure)
    return figure


def _new_axes(count: int) -> list[Axes]:
    columns = min(count, 2)
    rows = math.ceil(count / columns)
    figure = _Figure(figsize=(1.6 + 5 * columns, 0.6 + 4.4 * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def _checked(given: object, count: int) -> Axes:
    if not isinstance(given, Axes):
        raise InputError(f"ax must be one of matplotlib's Axes, not a {type(given).__name__}")
    if count > 1:
        raise InputError(
            f"with more than two free parameters there are {count} slices or charts, which one "
            "ax cannot hold; leave it out, or fix some parameters with limits"
        )
    return given


def _draw_bars(axes: Axes, bars: Bars) -> None:
    labels = [name[:_LONGEST_LABEL] for name in bars.values]
    axes.barh(range(len(labels)), list(bars.values.values()), tick_label=labels)
    axes.invert_yaxis()
    axes.set_title(bars.title, fontsize="medium")


def _draw_steps(axes: Axes, view: View, picture: Picture) -> None:
    assert view.edges is not None
    low, high = view.panel.ends(0)
    axes.stairs(view.scores, low + view.edges * (high - low), baseline=None)
    label = picture.style.overall_name if picture.has_score else "cell"
    axes.set(xlabel=view.panel.axes[0], ylabel=label)
    if picture.style.is_a_share and picture.has_score:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_colour_bar(planes: list[Axes], picture: Picture) -> None:
    colours, norm = colours_of(picture)
    # Each of some equal stretches of the bar gets a tick at a short number.
    ends = np.unique(norm.inverse(np.linspace(0, 1, _TICKS + 1)))
    ticks = [float(short_decimal(*each)) for each in pairwise(map(Fraction, ends))]
    scale, label = ScalarMappable(norm, colours), picture.style.overall_name
    bar = planes[0].figure.colorbar(scale, ax=planes, label=label)
    bar.set_ticks(ticks, labels=[tick_label(tick, picture.style.is_a_share) for tick in ticks])


def _draw_plane(axes: Axes, view: View, picture: Picture) -> None:
    panel, (colours, norm) = view.panel, colours_of(picture)
    is_triangle = len(panel.axes) == 3
    extent = (0, 1, 0, 1) if is_triangle else (*panel.ends(0), *panel.ends(1))
    aspect: float | Literal["auto"] = math.sqrt(3) / 2 if is_triangle else "auto"
    axes.imshow(
        view.scores,
        colours,
        norm,
        origin="lower",
        extent=extent,
        aspect=aspect,
        interpolation="nearest",
    )
    if is_triangle:
        axes.set_axis_off()
        corners = [
            (0, -0.04, "left", "top"),
            (1, -0.04, "right", "top"),
            (0.5, 1.02, "center", "bottom"),
        ]
        for name, (x, y, across, up) in zip(panel.axes, corners, strict=True):
            axes.text(x, y, name, ha=across, va=up)
    else:
        axes.set(xlabel=panel.axes[0], ylabel=panel.axes[1])


def _draw_marks(axes: Axes, view: View, picture: Picture) -> list[Line2D]:
    panel, lines = view.panel, []
    for number, (kind, name, params) in enumerate(picture.marks):
        if (place := panel.place(params)) is None:
            continue
        x, y = place if len(panel.axes) == 3 else (params[panel.axes[0]], params[panel.axes[-1]])
        if view.edges is not None:
            y = view.scores[view.step_at(place[0])]
        style: dict[str, Any] = {"marker": _BASELINE_MARKERS[number % 8], **_STYLES[kind]}
        style |= {"ls": "", "label": name, "mec": "black", "clip_on": False}
        lines += axes.plot(float(x), float(y), **style)
    return lines


def plot_curve(curve: Curve, axes: Axes | None) -> Figure:
    axes = axes or _Figure(figsize=(6.6, 4.2), layout="constrained").add_subplot()
    axes.plot(curve.xs, curve.ys, marker="o", color="#2166ac")
    axes.set(xlabel=curve.x_name, ylabel=curve.y_name)
    axes.yaxis.set_major_formatter(lambda tick, _: tick_label(tick, curve.y_is_a_share))
    axes.grid(color="#dde0e4")
    if curve.mark:
        axes.axvline(curve.mark[1], label=curve.mark[0], color="#d7191c", linestyle="--")
        axes.legend()
    return _figure_around(axes)

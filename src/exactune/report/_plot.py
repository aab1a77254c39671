"""Pictures as matplotlib figures."""

import io
import math
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from exactune._errors import InputError
from exactune.report._colours import colours_of
from exactune.report._picture import Picture, View

_STYLES = {
    "optimum": {"marker": "*", "markersize": 15, "color": "#d7191c"},
    "stable": {"marker": "o", "markersize": 9, "color": "#ffffff"},
    "baseline": {"markersize": 7, "color": "#fdae61"},
}
_BASELINE_MARKERS = "sD^vP<>X"


class _Figure(Figure):
    """It shows in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


# Users' names are text, even with dollar signs in them.
@matplotlib.rc_context({"text.parse_math": False})
def plot(picture: Picture) -> Figure:
    if not picture.views:
        raise InputError("no parameter is free, so there is nothing to draw")
    columns = min(len(picture.views), 2)
    rows = math.ceil(len(picture.views) / columns)
    figure = _Figure(figsize=(1.6 + 5 * columns, 0.6 + 4.4 * rows), layout="constrained")
    planes, label = [], picture.style.overall_name
    percent = PercentFormatter(1) if picture.style.is_a_share else None
    for number, view in enumerate(picture.views, start=1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(view.panel.caption, fontsize="small", wrap=True, pad=18)
        if view.edges is None:
            _draw_plane(axes, view, picture)
            planes.append(axes)
        else:
            low, high = view.panel.ends(0)
            axes.stairs(view.scores, low + view.edges * (high - low), baseline=None)
            axes.set(xlabel=view.panel.axes[0], ylabel=label if picture.has_score else "cell")
            if percent and picture.has_score:
                axes.yaxis.set_major_formatter(PercentFormatter(1))
        _draw_marks(axes, view, picture)
    if planes and picture.has_score:
        colours, norm = colours_of(picture)
        scale = ScalarMappable(norm, colours)
        # The scale would fold a tick beyond its ends back inside.
        low, high = scale.get_clim()
        ticks = [tick for tick in MaxNLocator(6).tick_values(low, high) if low <= tick <= high]
        figure.colorbar(scale, ax=planes, label=label, format=percent, ticks=ticks)
    marks = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    if marks:
        names = list(map(str, marks))
        figure.legend(
            marks.values(), names, loc="outside lower center", ncols=3, title=picture.caveat
        )
    return figure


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


def _draw_marks(axes: Axes, view: View, picture: Picture) -> None:
    panel = view.panel
    for number, (kind, name, params) in enumerate(picture.marks):
        if (place := panel.place(params)) is None:
            continue
        x, y = place if len(panel.axes) == 3 else (params[panel.axes[0]], params[panel.axes[-1]])
        if view.edges is not None:
            y = view.scores[view.step_at(place[0])]
        style: dict[str, Any] = {"marker": _BASELINE_MARKERS[number % 8], **_STYLES[kind]}
        axes.plot(float(x), float(y), ls="", label=name, mec="black", clip_on=False, **style)

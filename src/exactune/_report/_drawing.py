"""A picture as the values that `templates/page.html` and `templates/page.js` draw.

The template places images, paths, ticks and marks. The script gets the scores as `data`, so that
it can show the one under the pointer.
"""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator
from PIL import Image

from exactune._numbers import MAX_LISTED_PARAMETERS, Floats
from exactune._report._content import Curve, tick_label
from exactune._report._picture import Picture, View, colours_of


def drawing(picture: Picture) -> dict[str, Any]:
    """Return the template's variables for a picture."""
    views = [_view(view, picture) for view in picture.views]
    data = {
        "panels": [view.pop("data") for view in views],
        "regions": picture.regions,
        "scoreName": picture.style.name if picture.has_score else None,
        "isShare": picture.style.is_a_share,
    }
    scale = None
    if picture.has_score and any(view.edges is None for view in picture.views):
        colours, norm = colours_of(picture)
        # The colour bar has nine colours, with labels at its ends and its middle.
        stops = np.linspace(0, 1, 9)
        scale = {"colours": list(map(to_hex, colours(stops))), "labels": norm.inverse(stops[::4])}
    marks = {mark["label"]: mark for view in views for mark in view["marks"]}
    legend = {"scale": scale, "marks": list(marks.values()), "caveat": picture.caveat}
    return {"views": views, "bars": picture.bars, "data": data, **legend}


def _view(view: View, picture: Picture) -> dict[str, Any]:
    """Return one view's image or path, its ticks and marks, and its data for the script."""
    panel = view.panel
    shown: dict[str, Any] = {"caption": panel.caption, "axes": panel.axes, "marks": []}
    if len(panel.axes) < 3:
        shown["x_ticks"] = _ticks(*panel.ends(0))
    if view.edges is None:
        colours, norm = colours_of(picture)
        # An image's first row is its top one.
        pixels = colours(norm(np.ma.masked_invalid(view.scores[::-1])), bytes=True)
        Image.fromarray(pixels).save(png := io.BytesIO(), "png")
        shown["image"] = base64.b64encode(png.getvalue()).decode()
        shown["y_ticks"] = _ticks(*panel.ends(1)) if len(panel.axes) == 2 else []
    else:
        low, high = _padded(view.scores)
        heights = (view.scores - low) / (high - low)
        # An SVG path of vertical and horizontal strokes. SVG's y runs downward.
        steps = (f"V{1 - y:.4f}H{x:.5f}" for y, x in zip(heights, view.edges[1:], strict=True))
        shown["path"] = f"M0 {1 - heights[0]:.4f}{''.join(steps)}"
        shown["y_ticks"] = _ticks(low, high, picture.style.is_a_share) if picture.has_score else []
    for number, (kind, name, params) in enumerate(picture.marks, start=1):
        if place := panel.place(params):
            u, v = place
            if view.edges is not None:
                v = heights[view.step_at(u)]
            symbol = {"optimum": "\u2605", "stable": ""}.get(kind, str(number))
            shown["marks"].append({"kind": kind, "label": name, "symbol": symbol, "u": u, "v": v})
    every = panel.reduced.space.names
    names = every if len(every) <= MAX_LISTED_PARAMETERS else panel.axes
    columns = list(map(every.index, names))
    shown["data"] = {
        "names": names,
        **{name: getattr(panel, name)[columns].tolist() for name in ("origin", "across", "up")},
        **{name: _packed(getattr(view, name)) for name in ("scores", "edges", "regions")},
    }
    return shown


def chart_of(curve: Curve) -> dict[str, Any]:
    """Return a curve's points, its ticks and the place of its mark."""
    xs, ys = np.array(curve.xs), np.array(curve.ys)
    mark = curve.mark[1] if curve.mark else xs[0]
    across, up = _padded(np.append(xs, mark)), _padded(ys)
    return {
        "points": np.column_stack([np.interp(xs, across, (0, 1)), np.interp(ys, up, (0, 1))]),
        "mark": np.interp(mark, across, (0, 1)),
        "x_ticks": _ticks(*across),
        "y_ticks": _ticks(*up, curve.y_is_a_share),
    }


def _padded(values: Floats) -> tuple[float, float]:
    """Return the ends of an axis that has these values, and a margin around them."""
    margin = np.ptp(values) / 12 or abs(values[0]) / 100 or 1
    return values.min() - margin, values.max() + margin


def _ticks(low: float, high: float, is_a_share: bool = False) -> list[tuple[float, str]]:
    """Return an axis's ticks, each as its place from 0 to 1 and its text."""
    values = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    places = (((value - low) / (high - low), tick_label(value, is_a_share)) for value in values)
    return [(place, text) for place, text in places if -1e-9 <= place <= 1 + 1e-9]


def _packed(values: Floats | None) -> str | None:
    """Write an array in Base64, as the script's `unpack` reads it."""
    return None if values is None else base64.b64encode(values.astype("<f4").tobytes()).decode()

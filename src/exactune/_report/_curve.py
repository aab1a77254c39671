"""A curve through a few points, as a matplotlib figure."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from exactune._report._picture import Curve
from exactune._report._plot import _Figure, figure_around


def draw(curve: Curve, axes: Axes | None) -> Figure:
    axes = axes or _Figure(figsize=(6.6, 4.2), layout="constrained").add_subplot()
    axes.plot(curve.xs, curve.ys, marker="o", color="#2166ac")
    axes.set(xlabel=curve.x_name, ylabel=curve.y_name)
    axes.yaxis.set_major_formatter("{x:,.10g}")
    axes.grid(color="#dde0e4")
    if curve.mark:
        axes.axvline(curve.mark[1], label=curve.mark[0], color="#d7191c", linestyle="--")
        axes.legend()
    return figure_around(axes)


def as_image(curve: Curve, kind: str) -> bytes:
    # Matplotlib's own metadata name its web site, and a page refers to none.
    metadata = {"Software": "exactune"} if kind == "png" else None
    draw(curve, None).savefig(content := io.BytesIO(), format=kind, metadata=metadata)
    return content.getvalue()

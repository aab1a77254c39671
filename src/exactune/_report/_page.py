"""The functions that turn plain data into figures and HTML.

Matplotlib and Jinja are slow to load, so each function imports what it needs when it is called.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from exactune._report._content import Curve, PageText, Section
from exactune._report._picture import Picture

if TYPE_CHECKING:
    from jinja2 import Template
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def figure_of(picture: Picture, axes: Axes | None = None) -> Figure:
    from exactune._report._plot import plot

    return plot(picture, axes)


def curve_figure(curve: Curve, axes: Axes | None) -> Figure:
    from exactune._report._plot import plot_curve

    return plot_curve(curve, axes)


def curve_image(curve: Curve, kind: str) -> bytes:
    """Return the content of a file of the kind "png", "svg" or "pdf"."""
    curve_figure(curve, None).savefig(content := io.BytesIO(), format=kind)
    return content.getvalue()


def page_html(picture: Picture, text: PageText) -> str:
    """Return one HTML file that needs no network."""
    from exactune._report._drawing import chart_of, drawing

    values = vars(text) | drawing(picture)
    return _template("page.html").render(values, style=picture.style, chart_of=chart_of)


def notebook_html(lines: Sequence[str], section: Section | None = None) -> str:
    """Return some sentences and a table, for a notebook."""
    return _template("notebook.html").render(lines=lines, section=section)


@cache
def _template(name: str) -> Template:
    from jinja2 import Environment, PackageLoader

    loader = PackageLoader("exactune._report")
    templates = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters["plus_minus"] = lambda text: text.replace(" +/- ", "\u00a0±\u00a0")
    return templates.get_template(name)

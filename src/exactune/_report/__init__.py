"""Draws the plain data that it is handed, as a figure or a page."""

from exactune._report._close_up import close_up
from exactune._report._page import (
    curve_figure,
    curve_image,
    figure_of,
    notebook_html,
    page_html,
)
from exactune._report._panels import panels
from exactune._report._picture import (
    Change,
    Changes,
    Curve,
    Mark,
    PageText,
    Picture,
    ScoreStyle,
    Section,
    aligned,
    view_of,
)

__all__ = [
    "Change",
    "Changes",
    "Curve",
    "Mark",
    "PageText",
    "Picture",
    "ScoreStyle",
    "Section",
    "aligned",
    "close_up",
    "curve_figure",
    "curve_image",
    "figure_of",
    "notebook_html",
    "page_html",
    "panels",
    "view_of",
]

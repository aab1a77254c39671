"""Draws the plain data that it is handed, as a figure or a page."""

from exactune._report._content import Change, Changes, Curve, PageText, ScoreStyle, Section, aligned
from exactune._report._page import (
    curve_figure,
    curve_image,
    figure_of,
    notebook_html,
    page_html,
)
from exactune._report._picture import Mark, Picture, close_up, panels, view_of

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

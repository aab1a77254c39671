"""Draws plain data as a matplotlib figure, an HTML page or a notebook's table.

`_content.py` and `_picture.py` define that data, and `_page.py` has the functions that draw it.
"""

from exactune._report._content import (
    Change,
    Changes,
    Curve,
    PageText,
    ScoreStyle,
    Section,
    Usage,
    aligned,
)
from exactune._report._page import (
    curve_figure,
    curve_image,
    figure_of,
    notebook_html,
    page_html,
)
from exactune._report._picture import Mark, Picture, bars_of, close_up, panels, profiles, view_of

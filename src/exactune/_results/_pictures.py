"""Results and partitions as the plain data that the report draws."""

import operator
from fractions import Fraction
from functools import cache

import numpy as np

from exactune._numbers import Floats, Setting, setting_as_text
from exactune._report import Mark, Picture, close_up, panels, view_of
from exactune._results._definition import Definition
from exactune._results._record import Record
from exactune._results._study import Study
from exactune._results._validation import OPTIMUM, STABLE, distinct
from exactune._results._words import title
from exactune._solve import Affine, Tiling
from exactune.geometry.internal import locate_floats, short_decimals, vertices_of


def picture_of_result(record: Record, study: Study) -> Picture:
    finding, definition = record.finding, record.definition
    shown = panels(finding.space, finding.setting)
    is_curve = len(shown) == 1 and len(shown[0].axes) == 1 and not shown[0].caption
    views = [view_of(panel, study.surface, study.steps() if is_curve else None) for panel in shown]
    marks = [
        Mark("baseline", title(distinct(name), finding), each.setting)
        for name, each in finding.baselines.items()
    ]
    if stable := record.stable_if_quick():
        marks.append(Mark("stable", STABLE, stable))
    marks.append(best := Mark("optimum", title(OPTIMUM, finding), finding.setting))
    style, whole = definition.score_style, views
    if style.is_money:
        views = [close_up(view, study.surface, best, float(finding.score)) for view in whole]
    cropped = "Only the best region is shown." * any(map(operator.is_not, views, whole))
    caveat = f"{cropped} {study.caveat}".strip()
    return Picture(style, definition.is_maximised, views, marks, caveat)


def picture_of_tiling(
    definition: Definition, tiling: Tiling, through: Setting | None = None
) -> Picture:
    frame, cells, score_of = tiling.frame, tiling.cells, cache(tiling.score)
    names, first_score = frame.space.names, score_of(cells.leaves()[0])
    # By leaf, the number of each cell that is in view.
    numbers: dict[int, int] = {}

    def regions(settings: Floats) -> Floats:
        leaves, which = locate_floats(cells, settings[:, list(map(names.index, frame.free))])
        return np.array([numbers.setdefault(leaf, len(numbers)) for leaf in leaves], dtype=float)[
            which
        ]

    def scores(settings: Floats) -> Floats:
        shown = regions(settings).astype(int)
        if first_score is None:
            # The golden ratio keeps neighbouring numbers apart in colour.
            return np.asarray(shown * 0.618034 % 1)
        forms = np.array([_as_form(score_of(leaf), names) for leaf in numbers], dtype=float)[shown]
        return np.asarray(forms[:, 0] + (forms[:, 1:] * settings).sum(axis=1))

    def in_words(leaf: int) -> str:
        cell = cells.cell(leaf)
        point = frame.setting(next(short_decimals(cell)))
        assert tiling.outcome
        return (
            f"{100 * float(frame.share(cell)):.3g}% of the space, around {setting_as_text(point)}\n"
            + definition.describe(tiling.outcome(point))
        )

    steps = None
    if len(frame.free) == 1 and not isinstance(first_score, Affine):
        ends = {vertex for leaf in cells.leaves() for vertex in vertices_of(cells.cell(leaf))}
        steps = np.array([list(frame.setting(end).values()) for end in ends], dtype=float)
    middle = through or frame.setting(next(short_decimals(frame.polytope)))
    views = [view_of(panel, scores, steps) for panel in panels(frame.space, middle)]
    for view in views:
        view.regions = np.nan_to_num(view_of(view.panel, regions, steps).scores, nan=-1)
    is_described = definition.describes_outcomes and tiling.outcome is not None
    return Picture(
        definition.score_style,
        definition.is_maximised,
        views,
        regions=list(map(in_words, numbers)) if is_described else [],
        has_score=first_score is not None,
    )


def _as_form(score: Fraction | Affine | None, names: tuple[str, ...]) -> list[Fraction]:
    if isinstance(score, Affine):
        return [score.constant, *(score.coefficients[name] for name in names)]
    return [score or Fraction(0), *[Fraction(0)] * len(names)]

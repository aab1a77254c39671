"""Turns a result or a partition into a `Picture`, the plain data that `_report` draws.

A *panel* is a line or a plane through the parameters' space, and a *view* is a panel with a score
at each of its pixels. The scores come from the objective where it can give many at once, and
otherwise from a sample of settings. A `Tiling` lists a partition's cells, each known by a number,
its *leaf*.
"""

import time
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import islice

import numpy as np

from exactune._numbers import Floats, Setting, setting_as_text
from exactune._report import Mark, Picture, bars_of, close_up, panels, profiles, view_of
from exactune._results._definition import Definition
from exactune._results._record import Record
from exactune._results._validation import OPTIMUM, STABLE
from exactune._results._words import notable_baselines, title
from exactune._solve import Affine, Problem, Tiling
from exactune.geometry.internal import (
    contains,
    locate_floats,
    short_decimals,
    vertices_of,
    weights_of,
)

# The limits on the time and on the number of samples, for each view that is drawn from samples.
_SAMPLING_SECONDS = 0.5
_FEWEST_SAMPLES = 4
_MOST_SAMPLES = 1024
# The mean of more examples than this has steps too small to see, and each point costs more. So its
# views get fewer points, down to this share of them along each axis.
_FEW_EXAMPLES, _LEAST_DETAIL = 50, 1 / 3


class _Surface:
    """A function from rows of parameters to scores. `caveat` says if they are approximate."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.caveat = problem.objective.surface_caveat(problem)

    def __call__(self, settings: Floats) -> Floats:
        scores = self._problem.objective.surface(self._problem, settings)
        return self._from_samples(settings) if scores is None else scores

    def _from_samples(self, settings: Floats) -> Floats:
        """Give each row the score of the nearest of as many sampled rows as a moment allows."""
        # SciPy is slow to load.
        from scipy.spatial import KDTree

        problem = self._problem
        # `places` scales each parameter to a range of 1, for distances. `points` has only the free
        # parameters.
        places = settings / np.where((widths := np.ptp(settings, axis=0)) > 0, widths, 1)
        reduced, scores = problem.reduced, dict[int, float]()
        points, deadline = reduced.points(settings), time.monotonic() + _SAMPLING_SECONDS
        for row in islice(_spread_out(places), _MOST_SAMPLES):
            if len(scores) >= _FEWEST_SAMPLES and time.monotonic() > deadline:
                break
            setting = reduced.setting([Fraction(f"{x:.9g}") for x in points[row]])
            if contains(reduced.space, setting):
                (loss,) = problem.objective.losses(problem, [setting])
                scores[row] = problem.algorithm.sign * loss
        if not scores:
            return np.full(len(settings), np.nan)
        self.caveat = f"Drawn from about {len(scores):,} sampled settings per view, not from a map."
        self.caveat += " " + problem.objective.surface_caveat(problem)
        _, nearest = KDTree(places[list(scores)]).query(places)
        return np.asarray(np.array(list(scores.values()))[nearest])


def _spread_out(places: Floats) -> Iterator[int]:
    """Yield row numbers by farthest-point sampling, among a few thousand random rows."""
    rows = np.random.default_rng(0).permutation(len(places))[: 4 * _MOST_SAMPLES]
    candidates, distances = places[rows], np.full(len(rows), np.inf)
    for _ in rows:
        yield int(rows[chosen := distances.argmax()])
        distances = np.minimum(distances, ((candidates - candidates[chosen]) ** 2).sum(axis=1))


def picture_of_result(record: Record, problem: Problem) -> Picture:
    """Return the score around a result's answer, with the named settings marked."""
    answer, definition, reduced = record.answer, record.definition, problem.reduced
    surface, style, bars, notes = _Surface(problem), definition.score_style, None, []
    marks = [best := Mark("optimum", title(OPTIMUM, answer), answer.setting)]
    detail = np.clip((_FEW_EXAMPLES / problem.objective.size) ** 0.5, _LEAST_DETAIL, 1)
    # Up to six free parameters, the views are the whole space or slices of it.
    if reduced.has_a_polytope:
        # The optimum comes last, so that it is drawn on top.
        for name, each in notable_baselines(definition, answer.baselines).items():
            marks.insert(-1, Mark("baseline", title(name, answer), each.setting))
        if stable := record.stable.get(0):
            marks.insert(-1, Mark("stable", STABLE, stable))
        whole = panels(answer.space, answer.setting)
        jumps = problem.objective.jumps(problem) if len(reduced.free) == 1 else None
        views = [view_of(panel.around(marks), surface, jumps, detail) for panel in whole]
    else:
        # No other setting lies on these lines, so none is marked.
        views, bars = profiles(reduced, answer.setting, surface), bars_of(reduced, answer.setting)
        whole = [view.panel for view in views]
        notes.append("Each curve varies one parameter of the best setting.")
        if weights_of(reduced.space):
            notes.append("The other weights keep their ratios.")
    if style.is_money:
        views = [close_up(view, surface, best, float(answer.score), detail) for view in views]
    if any(view.panel is not panel for view, panel in zip(views, whole, strict=True)):
        notes.append("Only the best region is shown.")
    caveat = " ".join([*notes, surface.caveat]).strip()
    return Picture(style, definition.is_maximised, views, marks, caveat, bars=bars)


def picture_of_tiling(
    definition: Definition, tiling: Tiling, through: Setting | None = None
) -> Picture:
    """Draw a partition's cells. Any slices pass `through` that setting, or else the middle."""
    reduced, cells, score_of = tiling.reduced, tiling.cells, cache(tiling.score)
    names, first_score = reduced.space.names, score_of(cells.leaves()[0])
    # The cells in view are numbered as they are met. The keys are their leaves.
    numbers: dict[int, int] = {}

    def regions(settings: Floats) -> Floats:
        """Return the number of the cell that holds each row of settings."""
        leaves, which = locate_floats(cells, reduced.points(settings))
        numbered = [numbers.setdefault(leaf, len(numbers)) for leaf in leaves]
        return np.array(numbered, dtype=float)[which]

    def scores(settings: Floats) -> Floats:
        shown = regions(settings).astype(int)
        if first_score is None:
            # With no scores, colours only tell cells apart. The golden ratio spreads them out.
            return np.asarray(shown * 0.618034 % 1)
        forms = np.array([_as_form(score_of(leaf), names) for leaf in numbers], dtype=float)[shown]
        return np.asarray(forms[:, 0] + (forms[:, 1:] * settings).sum(axis=1))

    def in_words(leaf: int) -> str:
        cell = cells.cell(leaf)
        point = reduced.setting(next(short_decimals(cell)))
        assert tiling.outcome
        return (
            f"{100 * float(reduced.share(cell)):.3g}% of the space, "
            f"around {setting_as_text(point)}\n" + definition.describe(tiling.outcome(point))
        )

    # On a line, constant scores are drawn as steps that change at the cells' ends.
    steps = None
    if len(reduced.free) == 1 and not isinstance(first_score, Affine):
        ends = {vertex for leaf in cells.leaves() for vertex in vertices_of(cells.cell(leaf))}
        steps = np.array([list(reduced.setting(end).values()) for end in ends], dtype=float)
    middle = through or reduced.setting(next(short_decimals(reduced.polytope)))
    views = [view_of(panel, scores, steps) for panel in panels(reduced.space, middle)]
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
    """Return a cell's score as a constant, followed by a coefficient for each parameter."""
    if isinstance(score, Affine):
        return [score.constant, *(score.coefficients[name] for name in names)]
    return [score or Fraction(0), *[Fraction(0)] * len(names)]

"""The score of cut points all over their space: its cells for `partition`, and a picture's floats.

`rule.names` are the weighted models, of which there are none for cuts on one model. `rule.whole`
has their scores by row and model, times 10**`rule.decimals`.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._solve import Problem, Tiling, fill_by_separators
from exactune.classification._classes import Indices
from exactune.classification._metrics import GroundTruth
from exactune.classification._objective import BLOCK_ENTRIES
from exactune.classification._rules import CutRule, ExactScores
from exactune.geometry.internal import Form, empty_map


def cut_tiling(problem: Problem, rule: CutRule, truth: GroundTruth) -> Tiling:
    """Return all cells of the space, each with its score."""
    reduced, scores, rows = problem.reduced, dict[Fraction, int](), truth.counted
    are_weights_fixed = not set(reduced.varying) & set(rule.names)

    def separators(values: ExactScores, predicted: Indices) -> Iterator[Form]:
        """Yield linear forms that stay at least 0 as long as every row keeps its class.

        Each is a row's distance to the cut below or above it. With fixed weights, only the nearest
        row on each side of a cut matters.
        """
        for cut in range(len(rule.cuts)):
            for sign, beside in [(-1, rows[predicted == cut]), (1, rows[predicted == cut + 1])]:
                if are_weights_fixed and len(beside):
                    beside = beside[[(sign * values.keys[beside]).argmin()]]
                for row in beside.tolist():
                    # The row's score minus the cut: a constant, and a factor per weight and cut.
                    form = [Fraction(0) if rule.names else values.number(row)]
                    form += [Fraction(each, 10**rule.decimals) for each in rule.whole[row].tolist()]
                    form += [-Fraction(other == cut) for other in range(len(rule.cuts))]
                    yield tuple(sign * entry for entry in form)

    def run(setting: Setting) -> tuple[Iterator[Form], int]:
        """Return the boundaries of a setting's cell, and a number that stands for its score."""
        values = rule.values(setting)
        predicted = values.classes([setting[name] for name in rule.cuts])
        number = scores.setdefault(truth.score(predicted), len(scores))
        return separators(values, predicted[rows]), number

    cells = empty_map(reduced, collapse=False)
    fill_by_separators(reduced, run, cells, problem.runner.check)
    listed = list(scores)
    return Tiling(reduced, cells, lambda leaf: listed[cells.cost(leaf)])


def cut_surface(rule: CutRule, truth: GroundTruth, settings: Floats) -> Floats | None:
    """Return the score at each row of parameters, or None if their weights differ."""
    weights, cuts = np.split(settings, [len(rule.names)], axis=1)
    if not np.allclose(weights, weights[0], rtol=0, atol=1e-12):
        return None
    values = rule.table @ weights[0] if rule.names else rule.table[:, 0]
    # By setting, the cuts between two infinities, so that class c lies from end c to end c + 1.
    ends = np.pad(np.sort(cuts, axis=1), [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    # For each true class, its sorted scores and the running total of their weights.
    cumulative = []
    for label in range(truth.classes):
        rows = np.flatnonzero(truth.labels == label)
        rows = rows[np.argsort(values[rows])]
        cumulative.append((values[rows], np.concatenate([[0], truth.shares[rows].cumsum()])))

    def scores(block: Floats) -> Floats:
        # A true class's weight between neighbouring cuts is a cell of the confusion matrix.
        below = [sums[np.searchsorted(own, block)] for own, sums in cumulative]
        return truth.metric.floats(np.diff(np.stack(below, axis=1), axis=2))

    size = max(BLOCK_ENTRIES // truth.classes**2, 1)
    return np.concatenate([scores(ends[at : at + size]) for at in range(0, len(ends), size)])

"""The objective of `Blend` and `ClassWeights`, where the greatest weighted score wins a row.

The search itself is native: a branch-and-bound over the weights, which keeps only the rows whose
class is still undecided in a region. This file hands it the rows, and refuses scores that weights
cannot sensibly combine. It also scores many settings at once in floats, for plots.

`rule.table` has the scores by model, class and row, scaled and rounded to whole numbers.
`truth.counted` lists the rows whose weight is above 0.
"""

from functools import cache
from itertools import combinations

import numpy as np

from exactune import _native
from exactune._errors import listing, refuse_doubt
from exactune._numbers import Floats
from exactune._solve import (
    MAX_DRAWN_SCORES,
    Algorithm,
    Baselines,
    Landscape,
    Problem,
    cached_by_weights,
    class_weights_fit,
    examples_to_fit,
    lists_to_fit,
    softmax_fit,
)
from exactune.classification._columns import AlignedScores
from exactune.classification._metrics import Metric
from exactune.classification._objective import BLOCK_ENTRIES, ClassifierObjective
from exactune.classification._rules import ARGMAX_DIGITS, ArgmaxRule, by_class
from exactune.geometry.internal import Face

# Rounded probabilities may stray this far outside 0 to 1.
_SLACK = 0.001


class ArgmaxObjective(ClassifierObjective):
    """The metric of a blend, or of class weights."""

    rule: ArgmaxRule

    def __init__(
        self, algorithm: Algorithm, metric: Metric, scores: AlignedScores, rule: ArgmaxRule
    ) -> None:
        super().__init__(algorithm, metric, scores)
        self.rule = rule
        # Faces share their corners, so the weighted scores there are kept.
        self._sums_at = cache(lambda weights: rule.sums(np.array(weights, dtype=np.float64)))

    def _refuse_untunable(self, problem: Problem) -> None:
        classes = len(self.classes)
        tables = {name: by_class(name, each, classes) for name, each in self.by_model.items()}
        self._refuse_flawless(tables, lambda table: table.argmax(axis=1))
        odd = [n for n, each in tables.items() if each.min() < -_SLACK or each.max() > 1 + _SLACK]
        if 0 < len(odd) < len(tables):
            refuse_doubt(
                f"the scores of {listing(odd)} are no probabilities, unlike the other models'; if "
                "they are logits, apply a softmax first",
                as_given=self.as_given,
            )
        if self.rule.is_a_blend:
            return
        # A class's weight cannot raise scores that are negative, or that are rounded to 0.
        (table,) = tables.values()
        if table.min() < -_SLACK:
            refuse_doubt(
                "the model has negative scores, which a greater weight lowers; if they are logits, "
                "apply a softmax first",
                as_given=self.as_given,
            )
        labels, rows = self.labels, np.arange(self.size)
        is_rounded_away = (table[rows, labels] > 0) & (self.rule.table[0, labels, rows] == 0)
        lost = np.bincount(labels, is_rounded_away, classes)
        for place in np.flatnonzero(2 * lost > np.bincount(labels, minlength=classes))[:1]:
            refuse_doubt(
                f"most rows of the class {self.classes[place]!r} have a score for it "
                f"that is lost beside their largest, at {ARGMAX_DIGITS} digits; calibrate the "
                "model or, for two classes, tune cut points",
                as_given=self.as_given,
            )

    @cached_by_weights
    def undecided(self, problem: Problem) -> _native.ArgmaxRule:
        """Return the native bound for branch-and-bound, on the rows that have weight."""
        truth = self.truth(problem)
        rows = truth.counted
        return _native.ArgmaxRule(truth.native, truth.native_rows(rows), self.rule.whole(rows))

    def may_differ_on(self, problem: Problem, face: Face) -> bool:
        """Say whether, in some row, two classes tie all over a face and no third beats them.

        A face is a part of the boundary of the weights' space, such as where one weight is 0. Only
        such a tie can give a face a score that no weights beside it have. Sums within 1 of each
        other count as tied, which covers the error of floats.
        """
        corners = [self._sums_at(tuple(corner.values())) for corner in face.corners]
        for first, second in combinations(range(len(self.classes)), 2):
            # The sums are linear, so a tie at every corner is a tie all over the face.
            rows = np.flatnonzero(np.abs(corners[0][first] - corners[0][second]) <= 1)
            for sums in corners[1:]:
                rows = rows[np.abs(sums[first, rows] - sums[second, rows]) <= 1]
            # By corner, class and tied row. The tie is harmless if one class beats it at all
            # corners.
            is_beaten_by = [sums.take(rows, axis=1) > sums[first, rows] + 1 for sums in corners]
            if not np.all(is_beaten_by, axis=0).any(axis=0).all():
                return True
        return False

    def untuned(self, problem: Problem) -> Baselines:
        return dict(self._untuned_weights(problem.space.names))

    def landscape(self, problem: Problem) -> Landscape:
        payoffs, check = self.truth(problem).payoffs(), problem.runner.check
        models, classes, _ = self.rule.table.shape
        by_row = np.ascontiguousarray(self.rule.table.T)
        check()
        # The scorers' argument 1 is the difference below which sums are tied, which suits scores
        # that are whole numbers. `FirstPlace` takes each row's classes as a list of candidates.
        scorer: _native.LineScorer
        if self.rule.is_a_blend:
            features, starts = by_row.reshape(-1, models), np.arange(self.size + 1) * classes
            scorer = _native.FirstPlace(features, starts, payoffs, 1, False, check)
        else:
            scorer = _native.WeightedClasses(by_row[:, :, 0], payoffs, 1, check)
        return Landscape(scorer, self._stakes(problem))

    @cached_by_weights
    def smooth_fit(self, problem: Problem) -> Floats:
        """Fit a softmax over each row's classes, in which a row counts by its stake."""
        table, stakes = self.rule.table, self._stakes(problem)
        models, classes, _ = table.shape
        if not self.rule.is_a_blend:
            rows = examples_to_fit(stakes, classes)
            return class_weights_fit(table[0].take(rows, axis=1), self.labels[rows], stakes[rows])
        rows = lists_to_fit(stakes, models, classes)
        features = table.take(rows, axis=2).T.reshape(-1, models)
        targets = np.eye(classes)[self.labels[rows]] * stakes[rows, None]
        return softmax_fit(features, np.arange(len(rows) + 1) * classes, targets.ravel())

    @cached_by_weights
    def _stakes(self, problem: Problem) -> Floats:
        return self.truth(problem).stakes(self.rule.table.sum(axis=0).argmax(axis=0))

    def surface(self, problem: Problem, settings: Floats) -> Floats | None:
        """Return the score at each row of weights, or None if that would take too long."""
        if self.size * len(settings) > MAX_DRAWN_SCORES:
            return None
        shares, classes = problem.shares, len(self.classes)

        def confusion(weights: Floats) -> Floats:
            cells = self.labels * classes + self.rule.sums(weights).argmax(axis=0)
            return np.asarray(np.bincount(cells, shares, classes**2), dtype=np.float64)

        blocks = np.array_split(settings, len(settings) * classes**2 // BLOCK_ENTRIES + 1)
        return np.concatenate([self.reduce(np.array(list(map(confusion, b)))) for b in blocks])

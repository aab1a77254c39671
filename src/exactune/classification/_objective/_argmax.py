"""Searching, resampling and drawing the weights of a blend or of the classes."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from exactune import _native
from exactune._errors import listing, refuse_doubt
from exactune._numbers import Floats
from exactune._solve import Baselines, Problem, Scorer, cached_by_weights
from exactune.classification._objective import ClassifierObjective
from exactune.classification._rules import ARGMAX_DIGITS, ArgmaxRule, by_class
from exactune.geometry.internal import Face

# The entries of one block of confusion matrices, or of the predictions behind them.
_BLOCK = 2_000_000
# Rounded probabilities may stray this far outside 0 to 1.
_SLACK = 0.001


class ArgmaxObjective(ClassifierObjective):
    """The metric of a blend, or of class weights."""

    rule: ArgmaxRule

    def refuse_odd_scores(self) -> None:
        classes = len(self.algorithm.classes)
        tables = {name: by_class(name, each, classes) for name, each in self.by_model.items()}
        self.refuse_flawless({name: table.argmax(axis=1) for name, table in tables.items()})
        odd = [n for n, each in tables.items() if each.min() < -_SLACK or each.max() > 1 + _SLACK]
        if 0 < len(odd) < len(tables):
            refuse_doubt(
                f"the scores of {listing(odd)} are no probabilities, unlike the other models'; if "
                "they are logits, apply a softmax first",
                as_given=self.as_given,
            )
        if not self.algorithm.names:
            self._refuse_unweighable(*tables.values())

    def _refuse_unweighable(self, table: Floats) -> None:
        """Refuse scores that a class's weight cannot raise."""
        if table.min() < -_SLACK:
            refuse_doubt(
                "the model has negative scores, which a greater weight lowers; if they are logits, "
                "apply a softmax first",
                as_given=self.as_given,
            )
        labels, count = self.labels, len(self.algorithm.classes)
        own = np.arange(len(labels)), labels
        lost = np.bincount(labels, (table[own] > 0) & (self.rule.whole[own] == 0), count)
        for place in np.flatnonzero(2 * lost > np.bincount(labels, minlength=count))[:1]:
            refuse_doubt(
                f"most rows of the class {self.algorithm.classes[place]!r} have a score for it "
                f"that is lost beside their largest, at {ARGMAX_DIGITS} digits; calibrate the "
                "model or, for two classes, tune cut points",
                as_given=self.as_given,
            )

    @cached_by_weights
    def undecided(self, problem: Problem) -> _native.ArgmaxRule:
        truth = self.truth(problem)
        rows = truth.counted
        return _native.ArgmaxRule(truth.native, truth.native_rows(rows), self.rule.whole[rows])

    def may_differ_on(self, problem: Problem, face: Face) -> bool:
        """Say whether two classes tie all along the face in some row, where they might win.

        Floats do for that, since a sum within one unit of another counts as a tie.
        """
        corners = [self._sums_at(tuple(corner.values())) for corner in face.corners]
        for first, second in combinations(range(len(self.algorithm.classes)), 2):
            rows = np.flatnonzero(np.abs(corners[0][first] - corners[0][second]) <= 1)
            for sums in corners[1:]:
                rows = rows[np.abs(sums[first, rows] - sums[second, rows]) <= 1]
            is_beaten_by = [sums.take(rows, axis=1) > sums[first, rows] + 1 for sums in corners]
            if not np.all(is_beaten_by, axis=0).any(axis=0).all():
                return True
        return False

    @cached_property
    def _sums_at(self) -> Callable[[tuple[Fraction, ...]], Floats]:
        """A function from weights to the weighted scores, by class and row, that remembers."""
        table = np.ascontiguousarray(self.rule.whole.T, dtype=np.float64)

        def sums(weights: tuple[Fraction, ...]) -> Floats:
            floats = np.array(weights, dtype=np.float64)
            found: Floats = np.einsum("m,mcr->cr" if table.ndim == 3 else "c,cr->cr", floats, table)
            return found

        return cache(sums)

    def baselines(self, problem: Problem) -> Baselines:
        return dict(self.algorithm.plain_weights(problem.space.names))

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        # SciPy is slow to load.
        from scipy.sparse import csr_array

        truth, classes = self.truth(problem), len(self.algorithm.classes)
        predicted = np.empty((len(points), self.size), dtype=np.uint8)
        for row, weights in zip(predicted, problem.frame.settings(points), strict=True):
            row[:] = self.rule.predict_in_floats(weights)
        # Most rows have one class at all points, and are counted once.
        varies = (predicted != predicted[0]).any(axis=0)
        steady_cells = (truth.labels * classes + predicted[0])[~varies]
        predicted, first_cells = predicted[:, varies], truth.labels[varies] * classes

        def confusions(cells: np.ndarray, shares: Floats) -> Floats:
            """Return a confusion matrix for each row of `shares` and each point.

            `cells` has each row's cell of the matrix at each point.
            """
            rows, count = cells.shape
            columns = (cells + np.arange(count) * classes**2).ravel()
            entries = (np.ones(len(columns)), columns, np.arange(rows + 1) * count)
            sums: Floats = shares @ csr_array(entries, shape=(rows, count * classes**2))
            return sums.reshape(len(shares), count, classes, classes)

        def scores(shares: Floats) -> Floats:
            steady = confusions(steady_cells[:, None], shares[:, ~varies])
            size = max(_BLOCK // max(len(first_cells), len(shares) * classes**2), 1)
            blocks = (predicted[at : at + size] + first_cells for at in range(0, len(points), size))
            return np.hstack(
                [truth.metric.floats(steady + confusions(b.T, shares[:, varies])) for b in blocks]
            )

        return scores

"""Held-out scores and confusion matrices, for scores that pool all rows."""

from collections.abc import Sequence

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._report import Section
from exactune._results import Mask, Study, Subject
from exactune.classification._metrics import Metric, confusion_of
from exactune.classification._problem import ClassifierProblem

_NUDGE = 1e-5


class PooledStudy(Study):
    """The part of a study that all classifiers share."""

    problem: ClassifierProblem

    def scores(self, setting: Setting) -> Floats:
        return self.held_out_scores([setting], [self.weights > 0])

    def held_out_scores(self, settings: Sequence[Setting], tests: Sequence[Mask]) -> Floats:
        """Return a score per row, whose mean is the score of all folds' pooled predictions.

        Each row gets the pooled score plus its own influence on it. So the rows' spread gives the
        error by the delta method.
        """
        truth, predicted = self.problem.truth, np.zeros(len(self.weights), dtype=np.intp)
        for setting, test in zip(settings, tests, strict=True):
            predicted[test] = self.problem.rule.predict(setting)[test]
        shares = self.shares(np.any(tests, axis=0))
        cells = truth.labels * truth.classes + predicted
        confusion = confusion_of(truth.labels, predicted, shares, truth.classes)
        influences = _slopes(truth.metric, confusion).ravel()[cells]
        return np.asarray(truth.metric.floats(confusion) + influences - shares @ influences)

    def sections(self, subject: Subject) -> list[Section]:
        """Return a confusion matrix for each setting."""
        truth, names = self.problem.truth, list(map(str, self.problem.algorithm.classes))
        counted = self.weights[truth.counted]
        is_even = counted.min() == counted.max()

        def shown(weight: int) -> str:
            return f"{weight // counted[0]:,}" if is_even else f"{weight / total:.2%}"

        total, sections = int(counted.sum()), []
        for title, setting in subject.compared.items():
            cells = truth.confusion(self.problem.rule.predict(setting)).tolist()
            sections.append(
                Section(
                    f"Confusion matrix: {title}",
                    f"{'Rows' if is_even else 'Shares of the weight'} by their true class, down, "
                    "and the class that they are given, across.",
                    ["", *names],
                    [[name, *map(shown, row)] for name, row in zip(names, cells, strict=True)],
                )
            )
        return sections


def _slopes(metric: Metric, confusion: Floats) -> Floats:
    """Return the derivative of the score by each cell that is not empty."""
    slopes = np.zeros_like(confusion)
    for row, column in np.argwhere(confusion):
        nudge = np.zeros_like(confusion)
        nudge[row, column] = size = _NUDGE * confusion[row, column]
        lower, higher = metric.floats(np.stack([confusion - nudge, confusion + nudge]))
        slopes[row, column] = (higher - lower) / (2 * size)
    return slopes

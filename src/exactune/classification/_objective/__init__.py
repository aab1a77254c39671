"""What the objectives of all classifiers share: the confusion matrix, and its metric."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from exactune._errors import refuse_doubt
from exactune._io import in_row_order
from exactune._numbers import Floats, Setting
from exactune._solve import Domain, Problem, Request, UndecidedObjective, cached_by_weights
from exactune.classification._classes import refuse_falling
from exactune.classification._examples import as_predictions, model_in_words
from exactune.classification._metrics import GroundTruth, Indices

if TYPE_CHECKING:
    from exactune.classification._family import ClassifierDefinition

EQUAL = "equal"
# With fewer rows, a model can well be right on all of them.
_SUSPICIOUSLY_MANY = 100


class ClassifierObjective(UndecidedObjective):
    """A classifier's rule on rows with their true classes.

    The score is a function of the confusion matrix of all rows, not a mean over them.
    """

    algorithm: "ClassifierDefinition"

    def __init__(self, definition: "ClassifierDefinition", examples: object) -> None:
        self.examples = predictions = as_predictions(examples)
        self.algorithm = decided = definition.for_predictions(predictions)
        self.by_model, self.labels = decided.table(predictions)
        self.rule, self.size = decided.rule(self.by_model), len(self.labels)
        # A result that was saved without its columns must still take its own examples back.
        self.as_given = predictions._as_given or decided.columns.by_model is None
        self._is_trusted = self.as_given or predictions._is_out_of_fold

    def problem(self, domain: Domain, request: Request) -> Problem:
        """Add the rows' weights and groups, and refuse scores that fall along the classes."""
        weights = in_row_order(request.weights, self.examples._index, "weights")
        groups = in_row_order(request.groups, self.examples._index, "groups")
        problem = Problem.of(self, domain, replace(request, weights=weights, groups=groups))
        rows = self.truth(problem).counted
        counted = {model_in_words(name): each[rows] for name, each in self.by_model.items()}
        classes = self.algorithm.classes
        refuse_falling(counted, self.labels[rows], classes, as_given=self._is_trusted)
        return problem

    def refuse_flawless(self, predicted: Mapping[str, Indices]) -> None:
        """Refuse a model that seems fitted to these rows, since it would take all the weight."""
        for name, classes in predicted.items():
            if len(classes) >= _SUSPICIOUSLY_MANY and (classes == self.labels).all():
                doubt = (
                    f"{model_in_words(name)} is right on every row; if it was fitted to these "
                    "rows, tune on out-of-fold predictions instead"
                )
                if len(predicted) > 1:
                    refuse_doubt(doubt, as_given=self._is_trusted)
                elif not self._is_trusted:
                    warnings.warn(doubt, stacklevel=1)

    @cached_by_weights
    def truth(self, problem: Problem) -> GroundTruth:
        metric, classes = self.algorithm.metric, self.algorithm.classes
        return GroundTruth(metric, len(classes), self.labels, problem.weights)

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        # `evaluate` could not check the setting before the classes were known.
        checked = self.algorithm.checked_setting(setting, "params")
        return self.truth(problem).score(self.rule.predict(checked))

    def statistics(self, problem: Problem, setting: Setting) -> Any:
        """Each row counts 1 in its cell of the confusion matrix, which is flattened."""
        # SciPy is slow to load.
        from scipy.sparse import csr_array

        classes = len(self.algorithm.classes)
        cells = self.labels * classes + self.rule.predict(setting)
        entries = np.ones(self.size), cells, np.arange(self.size + 1)
        return csr_array(entries, shape=(self.size, classes**2))

    def reduce(self, means: Floats) -> Floats:
        classes = len(self.algorithm.classes)
        return self.algorithm.metric.floats(means.reshape(*means.shape[:-1], classes, classes))

    def ideal(self, problem: Problem) -> Fraction:
        return self.truth(problem).ideal_score

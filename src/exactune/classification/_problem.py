"""The base of the classifiers' problems."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exactune._errors import refuse_doubt
from exactune._io import in_row_order
from exactune._numbers import Setting
from exactune._runtime import Runner
from exactune._solve import Problem, Request, group_numbers, whole_weights
from exactune.classification._definition import ClassifierDefinition
from exactune.classification._metrics import Indices
from exactune.classification._order import refuse_falling
from exactune.classification._predictions import as_predictions, model_in_words
from exactune.classification._truth import Truth

# With fewer rows, a model can well be right on all of them.
_SUSPICIOUSLY_MANY = 100


class ClassifierProblem(Problem):
    """A classifier's rule, prepared on weighted rows with their true classes.

    The score is a function of the confusion matrix of all rows, not a mean over them.
    """

    algorithm: ClassifierDefinition

    def __init__(self, definition: ClassifierDefinition, request: Request) -> None:
        predictions = as_predictions(request.examples)
        self.algorithm = decided = definition.for_predictions(predictions)
        self.by_model, labels = decided.table(predictions)
        self.rule = decided.rule(self.by_model)
        weights = in_row_order(request.weights, predictions._index, "weights")
        self.weights = whole_weights(weights, len(labels))
        self.truth = Truth(decided.metric, len(decided.classes), labels, self.weights)
        # A result that was saved without its columns must still take its own examples back.
        self.as_given = predictions._as_given or decided.columns.by_model is None
        rows = self.truth.counted
        counted = {model_in_words(name): each[rows] for name, each in self.by_model.items()}
        refuse_falling(counted, labels[rows], decided.classes, as_given=self.as_given)
        given, baseline = (
            in_row_order(request.groups, predictions._index, "groups"),
            request.baseline,
        )
        self.groups = np.arange(len(labels)) if given is None else group_numbers(given, len(labels))
        self.request = replace(
            request,
            weights=None if request.weights is None else self.weights.tolist(),
            groups=None if given is None else self.groups.tolist(),
            baseline=None if baseline is None else decided.checked_setting(baseline, "baseline"),
        )

    def refuse_flawless(self, predicted: Mapping[str, Indices]) -> None:
        """Refuse a model that seems fitted to these rows, since it would take all the weight."""
        for name, classes in predicted.items():
            if len(classes) >= _SUSPICIOUSLY_MANY and (classes == self.truth.labels).all():
                doubt = (
                    f"{model_in_words(name)} is right on every row; if it was fitted to these "
                    "rows, tune on out-of-fold predictions instead"
                )
                if len(predicted) > 1:
                    refuse_doubt(doubt, as_given=self.as_given)
                elif not self.as_given:
                    warnings.warn(doubt, stacklevel=1)

    def score(self, setting: Setting) -> Fraction:
        # `evaluate` could not check the setting before the classes were known.
        checked = self.algorithm.checked_setting(setting, "params")
        return self.truth.score(self.rule.predict(checked))

    def reweighted(self, weights: NDArray[Any], runner: Runner) -> Self:
        other = copy.copy(self)
        other.weights, other.request = weights, replace(self.request, runner=runner)
        other.truth = replace(self.truth, weights=weights)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(other, name)
        return other

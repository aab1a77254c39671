"""The objective of a classifier: a decision rule's metric on rows whose true classes are known.

This file has what both rules share: scoring through the confusion matrix, and the refusal of scores
that look wrong. `_argmax.py` adds the search for blends and class weights, and `_cuts.py` that for
cut points. The rows' weights come from the `Problem` that each method takes, so one objective
serves every fold.
"""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from exactune._errors import InputError, refuse_doubt
from exactune._io import in_row_order
from exactune._numbers import Floats, Setting
from exactune._solve import (
    Algorithm,
    Domain,
    Goal,
    Problem,
    Request,
    Requirement,
    UndecidedObjective,
    cached_by_weights,
)
from exactune.classification._classes import Indices
from exactune.classification._columns import AlignedScores, why_falling
from exactune.classification._examples import model_in_words
from exactune.classification._metrics import GroundTruth, Metric
from exactune.classification._rules import ArgmaxRule, CutRule

# The name of the baseline with equal weights.
EQUAL = "equal"
# To bound memory, confusion matrices are worked out in blocks of about this many entries.
BLOCK_ENTRIES = 2_000_000
# With fewer rows than this, an honest model may well be right on all of them.
_SUSPICIOUSLY_MANY = 100
# One model in this many may run against the classes without a refusal.
_MODELS_PER_BAD_ONE = 20


@dataclass(frozen=True)
class OneHot:
    """A matrix with a single 1 in each row. SciPy's take longer to load than most searches run."""

    columns: Indices
    width: int
    # NumPy then leaves `vector @ self` to this class.
    __array_ufunc__ = None

    def __matmul__(self, vector: Floats) -> Floats:
        return vector[self.columns]

    def __rmatmul__(self, vector: Floats) -> Floats:
        return np.asarray(np.bincount(self.columns, vector, self.width), dtype=np.float64)


class ClassifierObjective(UndecidedObjective):
    """A metric of the confusion matrix that a decision rule gives on some rows."""

    rule: ArgmaxRule | CutRule

    def __init__(self, algorithm: Algorithm, metric: Metric, scores: AlignedScores) -> None:
        self.algorithm, self.metric = algorithm, metric
        self.examples, self.classes, self.by_model, self.labels, self.as_given = scores
        self.size, self.is_in_time_order = len(self.labels), self.examples._is_in_time_order
        # Whether to skip the checks for scores that are leaked or are another class's.
        self._is_trusted = self.as_given or self.examples._is_out_of_fold

    def problem(self, domain: Domain, request: Request, goal: Goal) -> Problem:
        """Add the rows' weights and groups, and refuse scores that look wrong."""
        weights = in_row_order(request.weights, self.examples._index, "weights")
        groups = in_row_order(request.groups, self.examples._index, "groups")
        problem = Problem.of(self, domain, replace(request, weights=weights, groups=groups))
        truth = self.truth(problem)
        if not self._is_trusted:
            self._refuse_falling_models(truth.counted)
        if goal is Goal.TUNE:
            self._refuse_untunable(problem)
        return problem

    @property
    def entry_count(self) -> int:
        return self.rule.table.size

    def check_requirement(self, requirement: Requirement) -> None:
        if not self.outcome_names:
            raise InputError(
                f"{self.algorithm!r} on {len(self.classes)} classes has no outcomes that could be "
                "required; leave out require, which is for CutPoints on two classes"
            )
        super().check_requirement(requirement)
        if not 0 <= requirement.limit <= 1:
            raise InputError(
                f"{requirement.name} is a share from 0 to 1, such as 0.9 for 90%, so "
                f"{requirement} cannot be meant"
            )

    def _refuse_falling_models(self, counted: Indices) -> None:
        """Refuse models whose scores on these rows run against the classes.

        A rare one among many is taken for a bad model and not for a mistake, and gets no weight.
        """
        # A slice saves copying the scores.
        rows = slice(None) if len(counted) == self.size else counted
        labels, is_alone = self.labels[rows], len(self.by_model) == 1
        doubts = [
            f"the scores of {model_in_words(name)} {reason}"
            for name, scores in self.by_model.items()
            if (reason := why_falling(scores[rows], labels, self.classes, is_alone))
        ]
        if len(doubts) * _MODELS_PER_BAD_ONE > len(self.by_model):
            refuse_doubt(doubts[0], as_given=False)

    @abstractmethod
    def _refuse_untunable(self, problem: Problem) -> None:
        """Refuse input that can be scored, but on which a search would fail or mislead."""

    def _refuse_flawless(
        self, by_model: Mapping[str, Floats], classify: Callable[[Floats], Indices]
    ) -> None:
        """Refuse a model that seems fitted to these rows, since it would take all the weight.

        `classify` turns one model's scores into classes. A single model gets only a warning.
        """
        if self._is_trusted or self.size < _SUSPICIOUSLY_MANY:
            return
        for name, scores in by_model.items():
            # The first rows clear nearly every model, which saves classifying the rest.
            ends = (_SUSPICIOUSLY_MANY, self.size)
            if all((classify(scores[:end]) == self.labels[:end]).all() for end in ends):
                doubt = (
                    f"{model_in_words(name)} is right on every row; if it was fitted to these "
                    "rows, tune on out-of-fold predictions instead"
                )
                if len(by_model) > 1:
                    refuse_doubt(doubt, as_given=False)
                warnings.warn(doubt, stacklevel=1)

    def _untuned_weights(self, names: Sequence[str]) -> dict[str, Setting]:
        """Return, by baseline, each model alone if there are several, and equal weights."""
        models = list(self.by_model) if len(self.by_model) > 1 else []
        zeros = dict.fromkeys(names, Fraction(0))
        alone = {model: zeros | {model: Fraction(1)} for model in models}
        return alone | {EQUAL: {name: Fraction(1, len(names)) for name in names}}

    @cached_by_weights
    def truth(self, problem: Problem) -> GroundTruth:
        """Return the labels with the problem's weights."""
        return GroundTruth(
            self.metric, len(self.classes), self.labels, problem.weights, problem.requirements
        )

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        return self.truth(problem).score(self.rule.predict(setting))

    def statistics(self, problem: Problem, setting: Setting) -> OneHot:
        """Return for each row a flattened confusion matrix, with a 1 in that row's cell."""
        classes = len(self.classes)
        return OneHot(self.labels * classes + self.rule.predict(setting), classes**2)

    def reduce(self, means: Floats) -> Floats:
        """Return the metric of each mean of `statistics`, which is a flattened confusion matrix."""
        classes = len(self.classes)
        return self.metric.floats(means.reshape(*means.shape[:-1], classes, classes))

    def slopes(self, means: Floats) -> Floats:
        return self.metric.slopes(means.reshape(len(self.classes), -1)).ravel()

    def ideal(self, problem: Problem) -> Fraction:
        return problem.loss(-self.truth(problem).native.ideal_merit())

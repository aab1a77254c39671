"""What the three families of classifiers have in common."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing
from exactune._numbers import Floats, Number, Setting, exact
from exactune.classification._metrics import Indices, Metric, MetricLike
from exactune.classification._predictions import (
    UNNAMED,
    Label,
    Predictions,
    Scores,
    as_predictions,
    checked_classes,
    score_arrays,
)
from exactune.geometry.internal import Space, distinct_names
from exactune.results import Definition

EQUAL = "equal"
# With fewer rows, a model can well be right on all of them.
_SUSPICIOUSLY_MANY = 100


class Rule(Protocol):
    """The plain algorithm, on the scores of some rows."""

    def predict(self, setting: Setting) -> Indices:
        """Return each row's class, by its place among the classes."""


class ClassifierDefinition(Definition):
    """The base of the classifiers' definitions: the models' names, the metric and the classes.

    The first predictions that it meets decide the classes, and with them the parameters.
    """

    # The baselines' names, which no model may have.
    reserved: Sequence[str] = (EQUAL, "baseline")
    usual_baselines: Sequence[str] = (EQUAL,)

    def __init__(self, names: Iterable[str] | None, metric: MetricLike) -> None:
        self.names = () if names is None else distinct_names(names, "the models' names")
        if taken := [name for name in self.names if name in self.reserved]:
            raise InputError(f"{taken[0]!r} is the name of a baseline; rename that model")
        self.metric = Metric(metric)
        self.is_maximised, self.score_style = self.metric.is_maximised, self.metric.style
        self.classes: list[Label] = []
        self.space = Space.simplex(self.names) if self.names else Space.box()

    def __repr__(self) -> str:
        names = f"{list(self.names)}, " if self.names else ""
        return f"{self.name}({names}metric={self.metric!r})"

    @abstractmethod
    def rule(self, scores: dict[str, Floats]) -> Rule:
        """Check the scores of the models in use, and ready them for plain runs."""

    @abstractmethod
    def space_for_classes(self) -> Space: ...

    @property
    def needs_order(self) -> bool:
        return self.metric.name == "qwk"

    def example_name(self, examples: Any, index: int) -> str:
        return f"row {index}"

    def for_predictions(self, predictions: Predictions) -> Self:
        """Return the definition with its classes decided."""
        if self.classes:
            return self
        if self.needs_order and not predictions._is_ordered and len(predictions._classes) > 2:
            raise InputError(
                f"{self!r} needs the order of the classes {listing(predictions._classes)}; list "
                "them from lowest to highest, as classes= or --classes"
            )
        decided = copy.copy(self)
        decided.restore_decided({"classes": predictions._classes})
        return decided

    def table(self, predictions: Predictions) -> tuple[dict[str, Floats], Indices]:
        """Return the scores in use and the labels, both in the order of the decided classes."""
        theirs, scores = predictions._classes, self.in_use(predictions._scores)
        if theirs == self.classes:
            return scores, predictions._labels
        has_columns = any(each.ndim == 2 for each in scores.values())
        if set(theirs) - set(self.classes) or (has_columns and len(theirs) < len(self.classes)):
            raise InputError(
                f"these predictions have the classes {listing(theirs)}, but the family was tuned "
                f"on {listing(self.classes)}; pass those as classes="
            )
        places = np.array([self.classes.index(each) for each in theirs])
        ordered = {n: s[:, np.argsort(places)] if s.ndim == 2 else s for n, s in scores.items()}
        return ordered, places[predictions._labels]

    def in_use(self, scores: dict[str, Floats]) -> dict[str, Floats]:
        """Return the scores of the models that this family weighs, or of its only model."""
        if not self.names and len(scores) > 1:
            raise InputError(
                f"{self!r} is for one model, but there are scores of {listing(scores)}; pass one, "
                "or name the models in CutPoints or Blend"
            )
        if UNNAMED in scores and len(self.names) == 1:
            return {self.names[0]: scores[UNNAMED]}
        if missing := [name for name in self.names if name not in scores]:
            given = "one bare array" if UNNAMED in scores else f"those of {listing(scores)}"
            raise InputError(
                f"there are no scores of {listing(missing)}, only {given}; pass each model's "
                "scores under its name"
            )
        return {name: scores[name] for name in self.names or scores}

    def apply(self, data: Scores | Predictions, setting: Setting, **options: Any) -> NDArray[Any]:
        if options:
            raise InputError(f"{self.name} takes no option {listing(options)}")
        if isinstance(data, Predictions):
            scores = self.table(data)[0]
        else:
            scores = self.in_use(score_arrays(data, self.classes))
        return np.array(self.classes)[self.rule(scores).predict(setting)]

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Check a user's setting, and return it as exact numbers.

        Until the classes are decided, only the numbers can be checked, and the problem checks the
        rest later.
        """
        if self.classes:
            return self.setting_for_classes(params, what)
        if not isinstance(params, Mapping):
            raise InputError(f"{what} must be a dictionary by parameter name, not {params!r}")
        return {name: exact(value, f"{name!r} in {what}") for name, value in params.items()}

    def setting_for_classes(self, params: Mapping[str, Number], what: str) -> Setting:
        return super().checked_setting(params, what)

    def plain_weights(self, names: Sequence[str]) -> dict[str, Setting]:
        """Return each model alone, if there are several, and equal weights."""
        alone = {n: {other: Fraction(n == other) for other in names} for n in self.names}
        return (alone if len(alone) > 1 else {}) | {
            EQUAL: dict.fromkeys(names, Fraction(1, len(names)))
        }

    def settings(self) -> dict[str, Any]:
        return {"names": list(self.names) or None, "metric": self.metric.as_plain()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(settings["names"], Metric.argument_from(settings["metric"]))

    def decided(self) -> dict[str, Any]:
        return {"classes": self.classes} if self.classes else {}

    def restore_decided(self, decided: dict[str, Any]) -> None:
        self.classes = checked_classes(decided["classes"])
        self.metric.check_classes(len(self.classes))
        self.space = self.space_for_classes()

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        """Restore a pickled definition, which unlike a result's may not know its classes yet."""
        is_decided = bool(plain["decided"])
        return super().from_pickle(plain) if is_decided else cls.from_settings(plain["settings"])

    def content(self, examples: Iterable[Any]) -> object:
        scores, labels = self.table(as_predictions(examples))
        return [list(scores.values()), labels.astype(np.int64)]


def warn_if_flawless(name: str, is_right: NDArray[np.bool_]) -> None:
    if len(is_right) >= _SUSPICIOUSLY_MANY and is_right.all():
        warnings.warn(
            f"{model_in_words(name)} is right on every row; if it was fitted to these rows, tune "
            "on out-of-fold predictions instead",
            stacklevel=1,
        )


def model_in_words(name: str) -> str:
    return "the model" if name == UNNAMED else f"the model {name!r}"

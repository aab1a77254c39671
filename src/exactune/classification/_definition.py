"""What the three families of classifiers have in common."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._numbers import Floats, Number, Setting, exact
from exactune._report import Section
from exactune._results import Definition, Resampler, Subject
from exactune.classification._columns import Columns
from exactune.classification._metrics import Indices, Metric, MetricLike
from exactune.classification._order import STATE_THE_ORDER
from exactune.classification._predictions import (
    UNNAMED,
    Output,
    Predictions,
    Scores,
    as_predictions,
    checked_classes,
)
from exactune.classification._titles import Label
from exactune.geometry.internal import Space, distinct_names

EQUAL = "equal"
# F1 is hardly ever meant for a class that has more than this share of the rows.
_COMMON = 2 / 3


class Rule(Protocol):
    """The plain algorithm, on the scores of some rows."""

    def predict(self, setting: Setting) -> Indices:
        """Return each row's class, by its place among the classes."""


class ClassifierDefinition(Definition):
    """The base of the classifiers' definitions: the models' names, the metric and the classes.

    The first predictions that it meets decide the classes, and with them the parameters. They also
    decide what each column means, so that new scores are taken as those were.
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
        self.columns = Columns([])
        self.space = Space.simplex(self.names) if self.names else Space.box()

    def __repr__(self) -> str:
        names = f"{list(self.names)}, " if self.names else ""
        return f"{self.name}({names}metric={self.metric!r})"

    @abstractmethod
    def rule(self, scores: dict[str, Floats]) -> Rule:
        """Check the scores of the models in use, and ready them for plain runs."""

    @abstractmethod
    def space_for_classes(self) -> Space: ...

    def needs_order(self, classes: int) -> bool:
        return self.metric.needs_order(classes)

    def example_name(self, examples: Any, index: int) -> str:
        return f"row {index}"

    def for_predictions(self, predictions: Predictions) -> Self:
        """Return the definition with its classes decided."""
        if self.classes:
            return self
        columns = Columns.of(self.in_use(predictions._outputs), predictions)
        decided = copy.copy(self)
        decided.restore_decided(
            {"classes": self._in_order(predictions, columns), **columns.as_plain()}
        )
        return decided

    def _in_order(self, predictions: Predictions, columns: Columns) -> list[Label]:
        """Return the classes in the order to tune with, or refuse where a needed one is open."""
        listed, order, as_given = predictions._classes, predictions._order, predictions._as_given
        if order == listed:
            return listed
        # The classes of each model's columns, in the order in which they were given.
        layouts = {tuple(own.values() or listed) for own in (columns.by_model or {}).values()}
        if len(listed) == 2 and self.metric.name != "f1":
            # A threshold then follows the scores, whatever the classes are called.
            order = None
        if not self.needs_order(len(listed)):
            order = listed
        elif order is None and len(listed) > 2:
            raise InputError(
                f"{self!r} needs the order of the classes {listing(listed)}; {STATE_THE_ORDER}"
            )
        elif order is None:
            order = listed[::-1] if layouts == {(listed[0],)} else listed
            share = np.mean(predictions._labels == listed.index(order[1]))
            if self.metric.name == "f1" and (layouts != {(order[1],)} or share > _COMMON):
                refuse_doubt(
                    f"F1 needs to know which of the classes {listing(listed)} is the positive one; "
                    "list that one last, as classes=, --classes or an ordered categorical",
                    as_given=as_given,
                )
        is_plain = order == listed and layouts <= {tuple(listed), (listed[1],)}
        if self.metric.has_costs_by_position and not is_plain:
            raise InputError(
                f"the scores do not have the classes in the order {listing(listed)}, so the costs "
                "may not either; pass that of the costs as classes=, or give the costs by name"
            )
        return order

    def table(self, predictions: Predictions) -> tuple[dict[str, Floats], Indices]:
        """Return the scores in use and the labels, both in the order of the decided classes."""
        theirs, outputs = predictions._classes, self.in_use(predictions._outputs)
        has_columns = any(each.values.ndim == 2 for each in outputs.values())
        if set(theirs) - set(self.classes) or (has_columns and len(theirs) < len(self.classes)):
            raise InputError(
                f"these predictions have the classes {listing(theirs)}, but the family was tuned "
                f"on {listing(self.classes)}; pass those as classes="
            )
        places = np.array([self.classes.index(each) for each in theirs])
        scores = {
            name: self.columns.aligned(name, each, self.classes) for name, each in outputs.items()
        }
        return scores, places[predictions._labels]

    def in_use(self, scores: dict[str, Output]) -> dict[str, Output]:
        """Return the scores of the models that this family weighs, or of its only model."""
        if not self.names and len(scores) > 1:
            raise InputError(
                f"{self!r} is for one model, but there are scores of {listing(scores)}; pass one, "
                "or name the models in CutPoints or Blend"
            )
        if not self.names or (UNNAMED in scores and len(self.names) == 1):
            return dict(zip(self.names or [UNNAMED], scores.values(), strict=False))
        if missing := [name for name in self.names if name not in scores]:
            given = "one bare array" if UNNAMED in scores else f"those of {listing(scores)}"
            raise InputError(
                f"there are no scores of {listing(missing)}, only {given}; pass each model's "
                "scores under its name"
            )
        return {name: scores[name] for name in self.names}

    def apply(
        self,
        data: Scores | Predictions,
        setting: Setting,
        *,
        as_given: bool = False,
        **options: Any,
    ) -> NDArray[Any]:
        if options:
            raise InputError(f"{self.name} takes no option {listing(options)}")
        if not isinstance(data, Predictions):
            data = Predictions(data, None, classes=self.columns.array_order, as_given=as_given)
        scores = self.table(data)[0]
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

    def sections(self, resampler: Resampler, subject: Subject) -> list[Section]:
        """Return a confusion matrix for each setting."""
        objective: Any = resampler.problem.objective
        truth, names = objective.truth(resampler.problem), list(map(str, self.classes))
        counted = truth.weights[truth.counted]
        is_even = counted.min() == counted.max()

        def shown(weight: int) -> str:
            return f"{weight // counted[0]:,}" if is_even else f"{weight / total:.2%}"

        total, sections = int(counted.sum()), []
        for title, setting in subject.compared.items():
            cells = truth.confusion(objective.rule.predict(setting)).tolist()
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

    def settings(self) -> dict[str, Any]:
        return {"names": list(self.names) or None, "metric": self.metric.as_plain()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(settings["names"], Metric.argument_from(settings["metric"]))

    def decided(self) -> dict[str, Any]:
        return {"classes": self.classes, **self.columns.as_plain()} if self.classes else {}

    def restore_decided(self, decided: dict[str, Any]) -> None:
        self.classes = checked_classes(decided["classes"])
        self.columns = Columns.from_plain(decided, self.classes)
        self.metric = self.metric.for_classes(self.classes)
        self.space = self.space_for_classes()

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        """Restore a pickled definition, which unlike a result's may not know its classes yet."""
        is_decided = bool(plain["decided"])
        return super().from_pickle(plain) if is_decided else cls.from_settings(plain["settings"])

    def content(self, examples: Iterable[Any]) -> object:
        scores, labels = self.table(as_predictions(examples))
        return [list(scores.values()), labels.astype(np.int64)]

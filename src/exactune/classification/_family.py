"""The public families `Blend`, `ClassWeights` and `CutPoints`, and the definitions behind them.

A family is the object that users pass to `tune`. Its definition does the work: it checks the
arguments, prepares the objective, applies a setting to new scores, and is saved with a result.
The parameters depend on the classes, which are not known until the first predictions arrive.
A definition that has taken its classes from predictions is called decided.
"""

import copy
import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing
from exactune._numbers import Floats, Number, Setting, exact
from exactune._report import Section
from exactune._results import (
    Definition,
    Family,
    PageSettings,
    Resampler,
    definition_of,
    holding,
)
from exactune._solve import Goal, Problem, Request, Require, undecided_domain
from exactune.classification._classes import Label, checked_classes
from exactune.classification._columns import AlignedScores, ColumnClasses
from exactune.classification._examples import UNNAMED, Output, Predictions, Scores, as_predictions
from exactune.classification._metrics import Metric, MetricLike
from exactune.classification._objective import EQUAL, ClassifierObjective
from exactune.classification._objective._argmax import ArgmaxObjective
from exactune.classification._objective._cuts import ROUNDING, CutObjective
from exactune.classification._rules import (
    LEAST_DECIMALS,
    MOST_DECIMALS,
    ArgmaxRule,
    CutRule,
    decimals_for,
)
from exactune.geometry.internal import Space, by_name, distinct_names, narrowed, with_ranges

# The range of a cut until the scores are known.
_ANYWHERE = (Fraction(-(10**305)), Fraction(10**305))


class ClassifierDefinition(Definition):
    """What the three families share: the models' names, the metric and the classes.

    The first predictions also decide which class each column is for, so that new scores are read
    as those were.
    """

    # The baselines' names, which no model may have.
    reserved: Sequence[str] = (EQUAL, "baseline")
    usual_baselines: Sequence[str] = (EQUAL,)
    # Whether the classes lie along one score, so that their order matters under any metric.
    is_on_a_scale = False

    def __init__(self, names: Iterable[str] | None, metric: MetricLike) -> None:
        # The models that get a weight each. There are none for class weights or cuts on one model.
        self.names = () if names is None else distinct_names(names, "the models' names")
        if taken := [name for name in self.names if name in self.reserved]:
            raise InputError(f"{taken[0]!r} is the name of a baseline; rename that model")
        self.metric = Metric(metric)
        self.is_maximised, self.score_style = self.metric.is_maximised, self.metric.style
        self.classes: list[Label] = []
        # Which class each column of each model was for in tuning.
        self.columns = ColumnClasses([])
        self.space = Space.simplex(self.names) if self.names else Space.box()

    def __repr__(self) -> str:
        names = f"{list(self.names)}, " if self.names else ""
        return f"{self.name}({names}metric={self.metric!r})"

    @abstractmethod
    def rule(self, scores: dict[str, Floats]) -> ArgmaxRule | CutRule:
        """Return the decision rule on the scores of the models in use."""

    @abstractmethod
    def problem_for(self, scores: AlignedScores, request: Request, goal: Goal) -> Problem:
        """Do the rest of `prepare`, once the classes are decided."""

    def example_name(self, examples: Any, index: int) -> str:
        return f"row {index}"

    def prepare(self, request: Request, goal: Goal) -> Problem:
        predictions = as_predictions(request.examples)
        decided = self.for_predictions(predictions, has_requirements=bool(request.require))
        if request.require and predictions._order == decided.classes[::-1]:
            raise InputError(
                f"this family was tuned with {decided.classes[-1]!r} as its positive class; to "
                f"require something of {decided.classes[0]!r}, tune a new one"
            )
        return decided.problem_for(decided.aligned(predictions), request, goal)

    def for_predictions(self, predictions: Predictions, *, has_requirements: bool) -> Self:
        """Return a copy that has taken its classes from the predictions, unless it has some."""
        if self.classes:
            return self
        columns = ColumnClasses.of(self._in_use(predictions._outputs), predictions)
        classes = columns.ordered(
            predictions, self.metric, repr(self), self.is_on_a_scale, has_requirements
        )
        decided = copy.copy(self)
        decided.restore_decided({"classes": classes, **columns.as_plain()})
        return decided

    def aligned(self, predictions: Predictions) -> AlignedScores:
        """Return the scores in use and the labels, both in the order of the decided classes."""
        theirs, outputs = predictions._classes, self._in_use(predictions._outputs)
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
        # `by_model` is None in a result that was saved without its columns' classes. Such a result
        # must still accept its own examples, even if they look wrong.
        as_given = predictions._as_given or self.columns.by_model is None
        labels = places[predictions._labels]
        return AlignedScores(predictions, self.classes, scores, labels, as_given)

    def _in_use(self, scores: dict[str, Output]) -> dict[str, Output]:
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
        scores = self.aligned(data).by_model
        return np.array(self.classes)[self.rule(scores).predict(setting)]

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Check a user's setting, and return it as exact numbers.

        Until the classes are decided, only the numbers can be checked, and the problem checks the
        rest later.
        """
        if self.classes:
            return super().checked_setting(params, what)
        if not isinstance(params, Mapping):
            raise InputError(f"{what} must be a dictionary by parameter name, not {params!r}")
        return {name: exact(value, f"{name!r} in {what}") for name, value in params.items()}

    def sections(self, resampler: Resampler, settings: PageSettings) -> list[Section]:
        """Return a confusion matrix for each setting."""
        objective = resampler.problem.objective
        assert isinstance(objective, ClassifierObjective)
        truth, names = objective.truth(resampler.problem), list(map(str, self.classes))
        counted = truth.weights[truth.counted]
        is_even = counted.min() == counted.max()

        def shown(weight: int) -> str:
            return f"{weight // counted[0]:,}" if is_even else f"{weight / total:.2%}"

        total, sections = int(counted.sum()), []
        for title, setting in settings.compared.items():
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
        self.columns = ColumnClasses.from_plain(decided, self.classes)
        self.metric = self.metric.for_classes(self.classes)

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        """Restore a pickled definition, which unlike a result's may not know its classes yet."""
        is_decided = bool(plain["decided"])
        return super().from_pickle(plain) if is_decided else cls.from_settings(plain["settings"])

    def content(self, examples: Iterable[Any]) -> object:
        """Return what identifies the examples: the scores in use, and the labels."""
        scores = self.aligned(as_predictions(examples))
        return [list(scores.by_model.values()), scores.labels.astype(np.int64)]


class ArgmaxDefinition(ClassifierDefinition):
    """The definition of a blend if it has the models' names, and otherwise of class weights."""

    def restore_decided(self, decided: dict[str, Any]) -> None:
        super().restore_decided(decided)
        self.space = Space.simplex(self.names or map(str, self.classes))

    def rule(self, scores: dict[str, Floats]) -> ArgmaxRule:
        return ArgmaxRule(scores, len(self.classes), self.space.names, is_a_blend=bool(self.names))

    def problem_for(self, scores: AlignedScores, request: Request, goal: Goal) -> Problem:
        objective = ArgmaxObjective(self, self.metric, scores, self.rule(scores.by_model))
        return objective.problem(undecided_domain(self.space, request, goal), request, goal)


class Blend(Family, definition=ArgmaxDefinition):
    """Tunes the weights with which several models' scores are added up to choose a class.

    The class with the greatest weighted sum wins, the first among equals. The weights add up to 1,
    and are named after the models. Tune it on one `Predictions`. The baselines are each model
    alone, "equal" and "fitted". Each row's scores are rounded to 12 digits of the largest of them.

    Args:
        names: The models. Each has a score per row and class, or for two classes just one's
            probability. `CutPoints` then tunes the threshold too, which here stays at 0.5.
        metric: "accuracy", "balanced_accuracy", "f1_macro" or "qwk"; for two classes also
            "precision", "recall", "mcc", and "f1", "f2" or "f" with any other number. Or costs by
            true and predicted class, whose mean is minimised: a matrix, or nested dictionaries.
            Each is taken over all rows together, and is 0 if it has nothing to divide by. "qwk"
            is Cohen's kappa with quadratic weights, by the places among all classes. "mcc" is cut
            off after 18 decimals. "precision" and "recall" are meant to go with a requirement.

    Raises:
        InputError: If the metric is unknown, or a name is repeated or is a baseline's.

    Example:
        Each model alone gets a row wrong, and their blend gets none wrong.

        >>> import exactune as et
        >>> from exactune.classification import Blend, Predictions
        >>> scores = {"trees": [0.9, 0.6, 0.3], "net": [0.4, 0.1, 0.9]}
        >>> result = et.tune(Blend(["trees", "net"]), Predictions(scores, [1, 0, 1]))
        >>> result.score, result.apply(scores).tolist()
        (Fraction(1, 1), [1, 0, 1])
    """

    def __init__(self, names: Iterable[str], *, metric: MetricLike = "accuracy") -> None:
        super().__init__(distinct_names(names, "the models' names"), metric)


class ClassWeights(Family, definition=ArgmaxDefinition):
    """Tunes a weight per class on one model's scores, for example to favour a rare class.

    The class with the greatest weight times score wins, the first among equals. The weights add up
    to 1, and are named after the classes. Tune it on one `Predictions`. The baselines are "equal"
    and "fitted". Scores are rounded as in `Blend`. No weight lifts a score of 0, so use `CutPoints`
    for a threshold below such scores.

    Args:
        metric: As for `Blend`.

    Raises:
        InputError: If the metric is unknown.

    Example:
        The model never gives "fraud" more than half, so that class needs more weight.

        >>> import exactune as et
        >>> from exactune.classification import ClassWeights, Predictions
        >>> rows = Predictions([[0.9, 0.1], [0.8, 0.2], [0.6, 0.4]], ["fine", "fine", "fraud"])
        >>> et.tune(ClassWeights(metric="balanced_accuracy"), rows).params
        {'fine': 0.3, 'fraud': 0.7}
    """

    def __init__(self, *, metric: MetricLike) -> None:
        super().__init__(None, metric)


class CutPointsDefinition(ClassifierDefinition):
    """The definition of `CutPoints`: a weight per named model, and then the cuts."""

    reserved = (*ClassifierDefinition.reserved, ROUNDING)
    usual_baselines = (ROUNDING,)
    is_on_a_scale = True
    # Weighted scores are rounded to this many decimals. The first predictions may raise it.
    decimals = LEAST_DECIMALS

    def __init__(self, names: Iterable[str] | None, metric: MetricLike) -> None:
        super().__init__(names, metric)
        if taken := [name for name in self.names if re.fullmatch(r"cut\d+", name)]:
            raise InputError(f"{taken[0]!r} is the name of a cut; rename that model")

    @property
    def cuts(self) -> list[str]:
        return [f"cut{number}" for number in range(1, len(self.classes))]

    def for_predictions(self, predictions: Predictions, *, has_requirements: bool) -> Self:
        decided = super().for_predictions(predictions, has_requirements=has_requirements)
        if self.names and decided is not self:
            rule = decided.rule(decided.aligned(predictions).by_model)
            decided.decimals = decimals_for(rule.table)
        return decided

    def decided(self) -> dict[str, Any]:
        own = {"decimals": self.decimals} if self.decimals > LEAST_DECIMALS else {}
        return super().decided() | own

    def restore_decided(self, decided: dict[str, Any]) -> None:
        super().restore_decided(decided)
        self.decimals = decided.get("decimals", LEAST_DECIMALS)
        if type(self.decimals) is not int or not LEAST_DECIMALS <= self.decimals <= MOST_DECIMALS:
            raise ValueError("no cut points have these decimals")
        weights = Space.simplex(self.names) if self.names else Space.box()
        # Each constraint says that a cut minus the next one is at most 0.
        in_order = [({low: 1, high: -1}, "<=", 0) for low, high in pairwise(self.cuts)]
        with_cuts = with_ranges(weights, dict.fromkeys(self.cuts, _ANYWHERE))
        self.space = narrowed(with_cuts, None, in_order)

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        named = by_name(self.space.names, params, what) if self.classes else {}
        given = [(n, exact(named[n], f"{n!r} in {what}")) for n in self.cuts if n in named]
        for (name, value), (next_name, next_value) in pairwise(given):
            if value > next_value:
                raise InputError(f"{name} is above {next_name} in {what}; give rising cuts")
        return super().checked_setting(params, what)

    def rule(self, scores: dict[str, Floats]) -> CutRule:
        return CutRule(scores, self.names, self.cuts, self.decimals)

    def problem_for(self, scores: AlignedScores, request: Request, goal: Goal) -> Problem:
        rule = self.rule(scores.by_model)
        objective = CutObjective(self, self.metric, scores, rule, request, goal)
        return objective.problem(objective.domain, request, goal)


class CutPoints(Family, definition=CutPointsDefinition):
    """Tunes the cuts that turn one number per row into ordered classes, such as grades.

    k classes have the parameters `cut1` <= ... <= `cut{k-1}`, and a value at a cut goes up. With
    two classes, the one cut is a threshold, and `tune` can `require` a range of "precision",
    "recall", "specificity" or "flagged". Tune it on one `Predictions`. Two columns for two classes
    count as the second one's probability or, unless they add up to 1, as (1 + second - first) / 2.

    The baseline "rounding" cuts half way between the classes, with text classes numbered 0, 1, 2,
    and cuts a probability at 0.5. All cuts take one `step`, `where` may name only weights, and
    `limits` on the cuts need the weights to be fixed or on a step.

    Args:
        names: Several models. The number is then their weighted mean, and the weights, which add up
            to 1, are tuned with the cuts. Scores are rounded to 9 decimals or, where that merges
            small ones, to up to 15 digits. `Blend`'s baselines are added, with their best cuts.
        metric: As for `Blend`.

    Raises:
        InputError: If the metric is unknown, or a name is repeated or is a cut's or a baseline's.

    Example:
        >>> import exactune as et
        >>> from exactune.classification import CutPoints, Predictions
        >>> rows = Predictions([1.2, 1.6, 2.1, 2.3], [1, 1, 2, 3])
        >>> result = et.tune(CutPoints(metric="qwk"), rows)
        >>> result.params
        {'cut1': 1.8, 'cut2': 2.2}
        >>> result.apply([1.7, 2.2]).tolist()
        [1, 3]
    """

    def __init__(self, names: Iterable[str] | None = None, *, metric: MetricLike) -> None:
        super().__init__(names, metric)


def family_for(
    predictions: Predictions,
    *,
    metric: MetricLike = "accuracy",
    on_a_scale: bool = False,
    require: Require | None = None,
) -> Family:
    """Choose the family that suits some predictions, as the commands and `TunedClassifier` do.

    That is `ClassWeights` for one model and a `Blend` for several. But for two classes, `CutPoints`
    takes the place of a blend, whose threshold would stay at 0.5, and only it takes requirements.

    Args:
        predictions: Those that will be tuned on, from which the family takes its classes.
        metric: As for `Blend`.
        on_a_scale: Each model gives one number, along which the classes lie, for `CutPoints`.
        require: What `tune` will be given.

    Raises:
        InputError: If the metric does not suit the classes, or their order is needed and unknown.

    Example:
        >>> from exactune.classification import Predictions, family_for
        >>> family_for(Predictions({"trees": [0.9, 0.2], "net": [0.7, 0.4]}, [1, 0]))
        CutPoints(['trees', 'net'], metric='accuracy')
    """
    models = list(as_predictions(predictions)._outputs)
    names = models if len(models) > 1 else None
    family: Family
    if on_a_scale or ((names or require) and len(predictions._classes) == 2):
        family = CutPoints(names, metric=metric)
    else:
        family = Blend(names, metric=metric) if names else ClassWeights(metric=metric)
    undecided = cast(ClassifierDefinition, definition_of(family))
    return holding(family, undecided.for_predictions(predictions, has_requirements=bool(require)))

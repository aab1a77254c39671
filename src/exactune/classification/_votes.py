"""The families in which the class with the greatest weighted score wins."""

from collections.abc import Iterable
from typing import cast

from exactune._numbers import Floats
from exactune._results import Family, definition_of, holding
from exactune._solve import Goal, Problem, Request, undecided_domain
from exactune.classification._ballots import Ballots
from exactune.classification._cut_points import CutPoints
from exactune.classification._definition import ClassifierDefinition
from exactune.classification._metrics import MetricLike
from exactune.classification._predictions import Predictions
from exactune.classification._vote_objective import VoteObjective
from exactune.geometry.internal import Space, distinct_names


class VoteDefinition(ClassifierDefinition):
    """The definition of a blend if it has the models' names, and otherwise of class weights."""

    def space_for_classes(self) -> Space:
        return Space.simplex(self.names or map(str, self.classes))

    def rule(self, scores: dict[str, Floats]) -> Ballots:
        return Ballots(scores, len(self.classes), self.space.names, is_a_blend=bool(self.names))

    def prepare(self, request: Request, goal: Goal) -> Problem:
        objective = VoteObjective(self, request.examples)
        problem = objective.problem(
            undecided_domain(objective.algorithm.space, request, goal), request
        )
        if goal is Goal.TUNE:
            objective.refuse_odd_scores()
        return problem


class Blend(Family, definition=VoteDefinition):
    """Tunes the weights with which several models' scores are added up to choose a class.

    The class with the greatest weighted sum wins, the first among equals. The weights add up to 1,
    and are named after the models. Tune it on one `Predictions`.

    Args:
        names: The models. Each has a score per row and class, or for two classes just one's
            probability. `CutPoints` then tunes the threshold too, which here stays at 0.5.
        metric: "accuracy", "balanced_accuracy", "f1", "f1_macro" or "qwk", which are maximised; or
            costs by true and predicted class, whose mean is minimised: a matrix, or nested
            dictionaries.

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


class ClassWeights(Family, definition=VoteDefinition):
    """Tunes a weight per class on one model's scores, for example to favour a rare class.

    The class with the greatest weight times score wins, the first among equals. The weights add up
    to 1, and are named after the classes. Tune it on one `Predictions`.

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


def family_for(predictions: Predictions, metric: MetricLike, *, are_cut: bool) -> Family:
    """Return the family for these models, whose scores are cut or else are those of classes.

    The predictions decide its classes, and so its parameters.
    A blend for two classes would keep its threshold at 0.5, so cut points stand in for it.
    """
    names = list(predictions._outputs) if len(predictions._outputs) > 1 else None
    family: Family
    if are_cut or (names and len(predictions._classes) == 2):
        family = CutPoints(names, metric=metric)
    else:
        family = Blend(names, metric=metric) if names else ClassWeights(metric=metric)
    undecided = cast(ClassifierDefinition, definition_of(family))
    return holding(family, undecided.for_predictions(predictions))

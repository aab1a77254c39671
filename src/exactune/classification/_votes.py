"""The families in which the class with the greatest weighted score wins."""

from collections.abc import Iterable

from exactune._numbers import Floats, Setting, as_floats
from exactune.classification._ballots import DIGITS, Ballots
from exactune.classification._definition import ClassifierDefinition
from exactune.classification._metrics import MetricLike
from exactune.classification._vote_problem import VoteProblem, VoteStudy
from exactune.geometry.internal import Space, distinct_names
from exactune.results import Family
from exactune.search import Goal, Problem, Request


class VoteDefinition(ClassifierDefinition):
    """The definition of a blend if it has the models' names, and otherwise of class weights."""

    def space_for_classes(self) -> Space:
        return Space.simplex(self.names or map(str, self.classes))

    def rule(self, scores: dict[str, Floats]) -> Ballots:
        return Ballots(scores, len(self.classes), self.space.names, is_a_blend=bool(self.names))

    def prepare(self, request: Request, goal: Goal) -> VoteProblem:
        return VoteProblem(self, request, goal)

    def study(self, problem: Problem, patience: float | None) -> VoteStudy:
        assert isinstance(problem, VoteProblem)
        return VoteStudy(problem, patience)

    def usage(self, setting: Setting) -> str:
        if self.names:
            given, weights = "each model's name to its", f"{as_floats(setting)!r}"
            sums = "sum(w * by_class(scores[name]) for name, w in WEIGHTS.items())"
        else:
            given, weights = "the model's", f"np.array({list(as_floats(setting).values())!r})"
            sums = "WEIGHTS * by_class(scores)"
        return (
            "import numpy as np\n\n"
            f"CLASSES = np.array({self.classes!r})\n"
            f"WEIGHTS = {weights}\n\n"
            "def by_class(scores):\n"
            "    scores = np.asarray(scores, dtype=float)\n"
            "    return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])\n\n"
            "def predict(scores):\n"
            f'    """Takes {given} scores, with the columns in the order of CLASSES."""\n'
            f"    sums = {sums}\n"
            f"    slack = 1e-{DIGITS + 2} * np.abs(sums).max(axis=1, keepdims=True)\n"
            "    return CLASSES[(sums >= sums.max(axis=1, keepdims=True) - slack).argmax(axis=1)]"
        )


class Blend(Family, definition=VoteDefinition):
    """Tunes the weights with which several models' scores are added up to choose a class.

    The class with the greatest weighted sum wins, the first among equals. The weights add up to 1,
    and are named after the models. Tune it on one `Predictions`.

    Args:
        names: The models. Each has a score per row and class, or for two classes just the second
            one's probability.
        metric: "accuracy", "balanced_accuracy", "f1", "f1_macro" or "qwk", which are maximised; or
            a matrix of costs, true class by predicted, whose mean is minimised.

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

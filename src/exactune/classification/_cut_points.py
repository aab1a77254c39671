"""The family that tells ordered classes apart by cuts on one number per row."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise

from exactune._errors import InputError
from exactune._numbers import Floats, Number, Setting, exact
from exactune.classification._cut_problem import ROUNDING, CutProblem
from exactune.classification._cut_study import CutStudy
from exactune.classification._definition import ClassifierDefinition
from exactune.classification._metrics import MetricLike
from exactune.classification._values import Scale
from exactune.geometry.internal import Space, by_name, narrowed, with_ranges
from exactune.results import Family
from exactune.search import Goal, Problem, Request

_ANYWHERE = (Fraction(-(10**305)), Fraction(10**305))


class CutPointsDefinition(ClassifierDefinition):
    """The workings of `CutPoints`."""

    reserved = (*ClassifierDefinition.reserved, ROUNDING)
    usual_baselines = (ROUNDING,)

    def __init__(self, names: Iterable[str] | None, metric: MetricLike) -> None:
        super().__init__(names, metric)
        if taken := [name for name in self.names if re.fullmatch(r"cut\d+", name)]:
            raise InputError(f"{taken[0]!r} is the name of a cut; rename that model")

    @property
    def cuts(self) -> list[str]:
        return [f"cut{number}" for number in range(1, len(self.classes))]

    @property
    def needs_order(self) -> bool:
        return True

    def space_for_classes(self) -> Space:
        weights = Space.simplex(self.names) if self.names else Space.box()
        in_order = [({low: 1, high: -1}, "<=", 0) for low, high in pairwise(self.cuts)]
        return narrowed(with_ranges(weights, dict.fromkeys(self.cuts, _ANYWHERE)), None, in_order)

    def setting_for_classes(self, params: Mapping[str, Number], what: str) -> Setting:
        named = by_name(self.space.names, params, what)
        given = [(n, exact(named[n], f"{n!r} in {what}")) for n in self.cuts if n in named]
        for (name, value), (next_name, next_value) in pairwise(given):
            if value > next_value:
                raise InputError(f"{name} is above {next_name} in {what}; give rising cuts")
        return super().setting_for_classes(params, what)

    def rule(self, scores: dict[str, Floats]) -> Scale:
        return Scale(scores, self.names, self.cuts)

    def prepare(self, request: Request, goal: Goal) -> CutProblem:
        return CutProblem(self, request, goal)

    def study(self, problem: Problem, patience: float | None) -> CutStudy:
        assert isinstance(problem, CutProblem)
        return CutStudy(problem, patience)

    def usage(self, setting: Setting) -> str:
        lines = [
            "import numpy as np\n",
            f"CLASSES = np.array({self.classes!r})",
            f"CUTS = {[float(setting[name]) for name in self.cuts]!r}",
        ]
        if self.names:
            lines += [
                f"WEIGHTS = { ({name: float(setting[name]) for name in self.names})!r}\n",
                "def predict(scores):",
                '    """Takes each model\'s name to its scores."""',
                "    values = sum(w * np.asarray(scores[name]) for name, w in WEIGHTS.items())",
            ]
        else:
            lines += ["\ndef predict(values):"]
        return "\n".join(
            [*lines, '    return CLASSES[np.searchsorted(CUTS, values, side="right")]']
        )


class CutPoints(Family, definition=CutPointsDefinition):
    """Tunes the cuts that turn one number per row into ordered classes, such as grades.

    k classes have the parameters `cut1` <= ... <= `cut{k-1}`, and a value at a cut goes up. With
    two classes, the one cut is a threshold. Tune it on one `Predictions`.

    Args:
        names: Several models. The number is then their weighted mean, and the weights, which add up
            to 1, are tuned with the cuts.
        metric: "accuracy", "balanced_accuracy", "f1", "f1_macro" or "qwk", which are maximised; or
            a matrix of costs, true class by predicted, whose mean is minimised.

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

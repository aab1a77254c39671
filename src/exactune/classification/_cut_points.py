"""The family that tells ordered classes apart by cuts on one number per row."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self

from exactune._checks import never_stop
from exactune._errors import InputError
from exactune._numbers import Floats, Number, Setting, exact
from exactune._results import Family, Mask, Resampler, whole_weights_of
from exactune._solve import Goal, Problem, Request
from exactune.classification._cut_objective import ROUNDING, CutObjective
from exactune.classification._definition import ClassifierDefinition
from exactune.classification._metrics import MetricLike
from exactune.classification._predictions import Predictions
from exactune.classification._values import DECIMALS, MOST_DECIMALS, Scale, decimals_for
from exactune.geometry.internal import Space, by_name, narrowed, with_ranges

_ANYWHERE = (Fraction(-(10**305)), Fraction(10**305))
# The draws of the bootstrap behind the stable setting.
_DRAWS = 20


class CutPointsDefinition(ClassifierDefinition):
    """The workings of `CutPoints`."""

    reserved = (*ClassifierDefinition.reserved, ROUNDING)
    usual_baselines = (ROUNDING,)
    decimals = DECIMALS

    def __init__(self, names: Iterable[str] | None, metric: MetricLike) -> None:
        super().__init__(names, metric)
        if taken := [name for name in self.names if re.fullmatch(r"cut\d+", name)]:
            raise InputError(f"{taken[0]!r} is the name of a cut; rename that model")

    @property
    def cuts(self) -> list[str]:
        return [f"cut{number}" for number in range(1, len(self.classes))]

    def needs_order(self, classes: int) -> bool:
        return True

    def for_predictions(self, predictions: Predictions) -> Self:
        decided = super().for_predictions(predictions)
        if self.names and decided is not self:
            decided.decimals = decimals_for(decided.rule(decided.table(predictions)[0]).table)
        return decided

    def decided(self) -> dict[str, Any]:
        return super().decided() | ({"decimals": self.decimals} if self.decimals > DECIMALS else {})

    def restore_decided(self, decided: dict[str, Any]) -> None:
        super().restore_decided(decided)
        self.decimals = decided.get("decimals", DECIMALS)
        if type(self.decimals) is not int or not DECIMALS <= self.decimals <= MOST_DECIMALS:
            raise ValueError("no cut points have these decimals")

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
        return Scale(scores, self.names, self.cuts, self.decimals)

    def prepare(self, request: Request, goal: Goal) -> Problem:
        return CutObjective(self, request.examples).cut_problem(request, goal)

    def stable_setting(self, resampler: Resampler, chosen: Mask, seed: int) -> Setting | None:
        """Keep the best weights, and average the best cuts under random weights of the rows.

        Between two distant optima the average can be poor. Then the best of the optima is taken.
        """
        objective, best = resampler.problem.objective, resampler.fit(chosen).setting
        assert isinstance(objective, CutObjective)
        draws = map(whole_weights_of, resampler.bootstrap(chosen, _DRAWS, seed))
        optima = [
            objective.with_best_cuts(resampler.reweighted(weights), best, never_stop).setting
            for weights in draws
        ]
        average = best | objective.mean_cuts(optima)
        fold = resampler.reweighted(resampler.weights * chosen)
        losses = [fold.loss(fold.score(each)) for each in (average, *optima)]
        if losses[0] <= max(losses[1:]) and fold.is_feasible(average):
            return average
        return optima[losses[1:].index(min(losses[1:]))]


class CutPoints(Family, definition=CutPointsDefinition):
    """Tunes the cuts that turn one number per row into ordered classes, such as grades.

    k classes have the parameters `cut1` <= ... <= `cut{k-1}`, and a value at a cut goes up. With
    two classes, the one cut is a threshold. Tune it on one `Predictions`.

    Args:
        names: Several models. The number is then their weighted mean, and the weights, which add up
            to 1, are tuned with the cuts.
        metric: "accuracy", "balanced_accuracy", "f1", "f1_macro" or "qwk", which are maximised; or
            costs by true and predicted class, whose mean is minimised: a matrix, or nested
            dictionaries.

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

"""A family on weighted examples: plain runs, maps, and the mean score."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Number, Setting, as_floats, as_integers, exact
from exactune.geometry._frame import Frame
from exactune.search._family import Family
from exactune.search._result import Baseline
from exactune.search._runner import Runner


def evaluate(
    family: Family,
    examples: Iterable[Any],
    params: Mapping[str, Number],
    *,
    weights: Iterable[Number] | None = None,
) -> Fraction:
    """The mean score at one setting, from the plain algorithm."""
    setting = checked_family(family)._setting(params, "params")
    problem = Problem(family, examples, weights, Runner(n_jobs=1, progress=False), mapped=False)
    return problem.score(problem.cost(setting))


class Problem:
    """Searches minimise the total cost, a whole number; `score` turns it into the mean score."""

    def __init__(
        self,
        family: Family,
        examples: Iterable[Any],
        weights: Iterable[Number] | None,
        runner: Runner,
        *,
        mapped: bool,
        needs_score: bool = True,
    ) -> None:
        if not isinstance(examples, Iterable):
            raise InputError("examples must be a list; for one example, pass a list of one")
        listed = list(examples)
        if not listed:
            raise InputError("there are no examples")
        shares = _shares(weights, len(listed))
        self.family = family = family._for_examples(listed)
        family._check(listed, threads=min(runner.threads, len(listed)), mapped=mapped)
        instances = runner.map(lambda i, _: family._prepare(listed[i], i), range(len(listed)))

        self.runner = runner
        self.is_one_example = len(listed) == 1
        counted = [(each, share) for each, share in zip(instances, shares, strict=True) if share]
        scored = [(each, share) for each, share in counted if each.score_per_cost]
        self.has_score = bool(scored)
        if needs_score and not scored:
            raise InputError(
                "no example has anything to score; such examples only have a partition"
            )
        if 0 < len(scored) < len(counted):
            left_out = len(counted) - len(scored)
            warnings.warn(f"examples left out, with nothing to score: {left_out}", stacklevel=3)

        self.instances = [instance for instance, _ in scored or counted]
        total = sum(share for _, share in scored)
        rates = [each.score_per_cost * share / total for each, share in scored]
        rates = rates or [Fraction(1)] * len(counted)
        self.weights = as_integers([abs(rate) for rate in rates])
        self._score_per_cost = rates[0] / self.weights[0]

    def score(self, cost: int) -> Fraction:
        return cost * self._score_per_cost

    def total(self, costs: Iterable[int]) -> int:
        return sum(weight * cost for weight, cost in zip(self.weights, costs, strict=True))

    def cost(self, setting: Setting) -> int:
        """The total cost in plain runs."""
        return self.total(
            self.runner.map(lambda each, check: each.cost(setting, check), self.instances)
        )

    def example_scores(self, setting: Setting) -> list[Fraction]:
        return self.runner.map(
            lambda each, check: each.cost(setting, check) * each.score_per_cost, self.instances
        )

    def baselines(
        self, settings: Mapping[str, Setting], costs: Mapping[str, int]
    ) -> dict[str, Baseline]:
        return {
            name: Baseline(as_floats(settings[name]), self.score(cost))
            for name, cost in costs.items()
        }

    def map_examples(
        self, frame: Frame, finished: dict[int, _native.CostMap], *, collapse: bool
    ) -> _native.MapSum:
        """The sum of the examples' maps. If it is cut short, `finished` has those done so far."""
        self.runner.each(
            lambda instance, check: instance.map(frame, check, collapse=collapse),
            self.instances,
            finished.__setitem__,
            label="Mapping",
        )
        return _native.MapSum([finished[i] for i in range(len(self.instances))], self.weights)


def checked_family(family: object) -> Family:
    if not isinstance(family, Family):
        raise InputError(f"the first argument must be a family of algorithms, not {family!r}")
    return family


def _shares(weights: Iterable[Number] | None, count: int) -> Sequence[Fraction]:
    if weights is None:
        return [Fraction(1, count)] * count
    if not isinstance(weights, Iterable) or isinstance(weights, Mapping):
        raise InputError(f"weights must be a list with one number per example, not {weights!r}")
    numbers = [exact(weight, f"weights[{i}]") for i, weight in enumerate(weights)]
    if len(numbers) != count:
        raise InputError(f"there are {len(numbers)} weights for {count} examples")
    if min(numbers) < 0 or max(numbers) == 0:
        raise InputError("no weight may be negative, and at least one must be above 0")
    total = sum(numbers)
    return [number / total for number in numbers]

"""Cross-validation: scores on examples that a setting was not tuned on, with standard errors.

The examples are split into folds, and each fold is scored under the settings that the others give.
Those settings have names: `OPTIMUM`; `STABLE`, which suits many reweightings of the examples;
`YOURS`, the user's own baseline; and the family's baselines. Examples that share a group or a
*part*, such as a sequence, are not independent, so they stay in one fold.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._numbers import Floats, Setting, dot, whole
from exactune._pickles import pickled_as
from exactune._results._definition import Definition
from exactune._results._margin import ratio_and_influences, t_quantile
from exactune._results._resampler import (
    Mask,
    Resampler,
    example_scores,
    held_out_scores,
    shares_among,
)
from exactune._runtime import Runner
from exactune._solve import FITTED, Goal, Request, Scored

OPTIMUM, STABLE, YOURS = "optimum", "stable", "baseline"
FOLDS = 5
# How often noise alone may pass for a clear gain.
_FALSE_ALARMS = 0.05
# Each fold is tuned on the others' held-out examples, so their luck is shared. On pure noise, a
# held-out gain varies by up to this many times its standard error.
_SHARED_LUCK = 1.3


class NothingToHoldOutError(InputError):
    """Raised where all examples belong together, so that none can be held out."""


class HeldOut(NamedTuple):
    """A held-out score, and its `gain` over the best untuned baseline, if any, with errors."""

    score: float
    error: float
    gain: float | None
    gain_error: float | None

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("HeldOut", self._asdict())


class Estimate(NamedTuple):
    """A mean over held-out examples, and its standard error."""

    mean: float
    error: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.mean, self.error)

    def exceeds(self, standard_errors: float) -> bool:
        return self.mean > standard_errors * self.error


class Validation:
    """Tunes on all folds but one and scores that one, for each named setting when it is asked for.

    Examples that share a group or a part are one *unit*, and stay together.
    """

    def __init__(self, definition: Definition, resampler: Resampler, folds: int, seed: int) -> None:
        self.definition, self.resampler, self._seed = definition, resampler, seed
        self._own_baselines = resampler.tuned.baselines
        self._examples: Any = resampler.problem.objective.examples
        parts = definition.shared_parts(self._examples)
        self._units, splits = _splits(resampler, parts, folds, np.random.default_rng(seed))
        # For each fold, a mask of the examples to tune on, and a mask of those to score.
        self._trainings, self.tests = ([each[side] for each in splits] for side in (0, 1))
        tested = np.any(self.tests, axis=0)
        self._shares = shares_among(resampler.problem, tested)
        self.unit_count = int(np.count_nonzero(np.bincount(self._units[tested])))
        self.has_groups = self.unit_count < np.count_nonzero(tested)
        # The name of the tool that users run a setting in, if that may score it otherwise.
        self.tool = definition.tool_for(self._examples)
        self._scores: dict[str, Floats] = {}
        self._scores_in_tool: dict[str, Floats] = {}

    @cached_property
    def baselines(self) -> list[str]:
        """The baselines that all folds have. A time limit may have left others out of some."""
        names = map(distinct, self._own_baselines)
        return [name for name in names if all(name in each for each in self._tuned)]

    def scores(self, name: str) -> Floats:
        """Return each example's score under the setting that was found without it."""
        if name not in self._scores:
            self._scores[name] = held_out_scores(
                self.resampler.problem, self._settings(name), self.tests
            )
        return self._scores[name]

    def scores_in_use(self, name: str) -> Floats:
        """Return the held-out scores as the user's own tool would give them, if there is one."""
        if not self.tool:
            return self.scores(name)
        if name not in self._scores_in_tool:
            scores = np.zeros(len(self._shares))
            for setting, test in zip(self._settings(name), self.tests, strict=True):
                examples = [self._examples[index] for index in np.flatnonzero(test)]
                scores[test] = self.definition.scores_in_tool(examples, setting)
            self._scores_in_tool[name] = scores
        return self._scores_in_tool[name]

    def outcomes(self, name: str) -> dict[str, Estimate]:
        """Return each required outcome of a named setting, over all folds' held-out examples."""
        problem = self.resampler.problem
        # By outcome, each example's numerator and denominator.
        terms = {each.name: np.zeros((2, len(self._shares))) for each in problem.requirements}
        for setting, test in zip(self._settings(name), self.tests, strict=True) if terms else ():
            found = problem.objective.outcomes(problem, setting)
            for outcome, pooled in terms.items():
                pooled[:, test] = [each[test] for each in found[outcome]]
        ratios = {n: ratio_and_influences(x[0], x[1], self._shares) for n, x in terms.items()}
        return {n: self.estimate(value + influences) for n, (value, influences) in ratios.items()}

    def estimate(self, values: Floats) -> Estimate:
        """Return the weighted mean, and its standard error with the units as clusters."""
        mean, count = dot(self._shares, values), self.unit_count
        by_unit = np.bincount(self._units, self._shares * (values - mean)).astype(float)
        error = (count / (count - 1) * dot(by_unit, by_unit)) ** 0.5
        # Where all examples score alike, what is left is only the rounding of their mean.
        return Estimate(mean, error if error > 1e-12 * abs(mean) else 0.0)

    def score(self, name: str) -> Estimate:
        """Return a setting's held-out score, with an error that also covers the luck of tuning.

        An example sways the other folds' settings as they sway its score. So the part of the
        variance that comes from the folds' disagreement counts twice.
        """
        (mean, error), settings = self.estimate(self.scores(name)), self._settings(name)
        if all(each == settings[0] for each in settings):
            return Estimate(mean, error)
        alike = held_out_scores(self.resampler.problem, settings[:1] * len(settings), self.tests)
        # The difference of two settings' scores has that part of the variance twice.
        swing = self.estimate(self.scores(name) - alike).error
        return Estimate(mean, math.hypot(error, min(swing / 2**0.5, error)))

    def difference(self, scores: Floats, others: Floats) -> Estimate:
        """Return by how much the first scores are better, example by example."""
        return self.estimate(self.definition.sign * (others - scores))

    def gain(self, name: str, over: str) -> Estimate:
        """Return by how much one named setting beats another, in the user's tool if any."""
        return self.difference(self.scores_in_use(name), self.scores_in_use(over))

    def margin(self, candidates: int = 1, units: int | None = None) -> float:
        """Return the standard errors by which the best of so many must lead, to be beyond noise.

        That is a one-sided t-test, with Bonferroni's correction for the number of `candidates`,
        and widened for the folds' shared luck.
        """
        freedom = (units or self.unit_count) - 1
        return _SHARED_LUCK * t_quantile(freedom, _FALSE_ALARMS / max(candidates, 1))

    def held_out(self) -> dict[str, HeldOut]:
        problem = self.resampler.problem
        rivals = [
            self.scores(distinct(name))
            for name, (setting, _) in self._own_baselines.items()
            if distinct(name) in self.baselines and name != FITTED
            if problem.objective.allows(problem, setting)
        ]
        best = min(rivals, key=lambda s: self.definition.sign * dot(self._shares, s), default=None)
        return {
            name: HeldOut(
                *self.score(name),
                *((None, None) if best is None else self.difference(self.scores(name), best)),
            )
            for name in (OPTIMUM, STABLE, *self.baselines)
        }

    def _settings(self, name: str) -> list[Setting]:
        return [each[name] for each in self._tuned]

    @cached_property
    def _tuned(self) -> list[dict[str, Setting]]:
        """Each fold's optimum, stable setting and baselines, by name."""

        def tune(fold: Resampler) -> dict[str, Setting]:
            _, best, baselines = fold.tuned
            stable = self.definition.stable_setting(fold, self._seed)
            return {OPTIMUM: best, STABLE: stable or best} | self._named_baselines(baselines)

        return self.resampler.each_fold(tune, self._trainings)

    def _named_baselines(self, found: dict[str, Scored]) -> dict[str, Setting]:
        """Name a fold's baselines as the result does, since a release may have renamed them."""
        former = [(n, s.setting) for n, s in self._own_baselines.items() if n not in found]
        named = {}
        for name, (setting, _) in found.items():
            if name not in self._own_baselines:
                name = next((old for old, its in former if its == setting), name)
            named[distinct(name)] = setting
        return named


def gains_on_new_data(
    definition: Definition, examples: Any, tuned: Setting, others: Sequence[Setting]
) -> tuple[float, list[tuple[float, Estimate]]]:
    """Score settings on independent examples of equal weight, which none was tuned on.

    Return the score of `tuned` and, for each other setting, its score and the gain of `tuned`.
    """
    request = Request(examples, None, Runner(n_jobs=None, progress=None))
    problem = definition.prepare(request, Goal.TUNE)
    tuned_scores, rows = example_scores(problem, tuned), []
    for scores in (example_scores(problem, each) for each in others):
        gains = definition.sign * (scores - tuned_scores)
        error = gains.std(ddof=1) / len(gains) ** 0.5
        rows.append((float(scores.mean()), Estimate(float(gains.mean()), float(error))))
    return float(tuned_scores.mean()), rows


def checked_folds(folds: int) -> int:
    if (count := whole(folds, "folds")) < 2:
        raise InputError(f"there must be at least 2 folds, not {folds}")
    return count


def distinct(baseline: str) -> str:
    """Return a baseline's name, changed if it would clash with "optimum" or "stable"."""
    return f"{baseline} alone" if baseline in (OPTIMUM, STABLE) else baseline


def _splits(
    resampler: Resampler, parts: Sequence[Sequence[Hashable]], folds: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], list[tuple[Mask, Mask]]]:
    """Return each example's independent unit, and each fold's training and test examples."""
    counted, units = resampler.chosen, _joined(resampler.problem.groups, parts)
    present, firsts = np.unique(units[counted], return_index=True)
    if resampler.problem.objective.is_in_time_order and len(present) > 2:
        # Each period but the first is tested, and tuned on those before it.
        periods = np.array_split(present[firsts.argsort()], min(folds + 1, len(present)))
        masks = [counted & np.isin(units, each) for each in periods]
        return units, list(zip(np.logical_or.accumulate(masks), masks[1:], strict=False))
    shuffled = rng.permutation(present)
    if len(shuffled) > 1:
        fold_of = np.zeros(units.max() + 1, dtype=int)
        fold_of[shuffled] = np.arange(len(shuffled)) % folds
        tests = (fold_of[units] == fold for fold in range(min(folds, len(shuffled))))
        return units, [(counted & ~test, counted & test) for test in tests]

    # All examples form one unit, so only their parts can separate the folds.
    splits = list(_by_parts(parts, counted, folds, rng))
    if len(splits) < 2:
        raise NothingToHoldOutError(
            "held-out scores need at least two independent examples or groups, and there is one"
        )
    # Within one group, each fold's test examples count as a unit.
    units = np.zeros_like(units)
    for fold, (_, test) in enumerate(splits):
        units += fold * test
    return units, splits


def _joined(groups: NDArray[np.intp], parts: Sequence[Sequence[Hashable]]) -> NDArray[np.intp]:
    """Return each example's unit, in which the groups that have a part in common are joined."""
    units = groups.copy()
    # For each part, the first example that has it.
    holders: dict[Hashable, int] = {}
    for index, own in enumerate(parts):
        for part in own:
            if (other := units[holders.setdefault(part, index)]) != units[index]:
                units[units == other] = units[index]
    return units


def _by_parts(
    parts: Sequence[Sequence[Hashable]], counted: Mask, folds: int, rng: np.random.Generator
) -> Iterator[tuple[Mask, Mask]]:
    """Yield the training and test examples of each fold, where all examples form one unit.

    Examples that share no part are picked at random, and their parts are dealt out to the folds. A
    fold tests the examples that have only its parts, and trains on those that have none of them.
    """
    dealt: list[set[Hashable]] = []
    used: set[Hashable] = set()
    for index in rng.permutation(len(parts)).tolist():
        if counted[index] and (own := set(parts[index])) and used.isdisjoint(own):
            dealt.append(own)
            used |= own
    if len(dealt) < 2:
        return
    for fold in range(min(folds, len(dealt))):
        held = set().union(*dealt[fold::folds])
        training = [held.isdisjoint(own) for own in parts]
        test = [held.issuperset(own) for own in parts]
        yield counted & np.array(training), counted & np.array(test)

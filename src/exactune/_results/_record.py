"""The record of a run: its answer, its options, and what has been worked out from them since.

A `Result` is the public face of a `Record`, and a saved result is a record as JSON. Two things are
found on demand and then kept: the *stable setting*, which suits many reweightings of the examples,
and the *advice*, which names the one setting to use on new data. Both need the examples. A loaded
record has only their *fingerprint*, a digest by which it recognises them when they are passed
again.

Both are kept by random seed. Seed 0 is the default, and the one that is shown and saved to a file.
"""

import copy
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeAlias

from exactune._errors import InputError, LimitError, listing
from exactune._io import reading_of
from exactune._numbers import Number, Setting, checked_seed, exact
from exactune._results._advice import (
    Advice,
    advice_lines,
    advisable,
    advise,
    cautions,
    margin_doubts,
    untested_advice,
)
from exactune._results._definition import Definition
from exactune._results._family import Family, definition_of, holding
from exactune._results._margin import Margins
from exactune._results._ranges import good_ranges
from exactune._results._resampler import Resampler
from exactune._results._validation import (
    FOLDS,
    OPTIMUM,
    STABLE,
    YOURS,
    HeldOut,
    NothingToHoldOutError,
    Validation,
    checked_folds,
    distinct,
)
from exactune._runtime import OF_OBJECTS, UNREADABLE, Runner, plain_fingerprint
from exactune._solve import Answer, Goal, Problem, Request
from exactune.geometry.internal import Range

# The seconds that all folds share, for a loaded result that was stopped without a time limit.
_DEFAULT_TIME_BUDGET = 10.0
_LEAST_TIME_BUDGET = 1.0
Params: TypeAlias = Mapping[str, Number] | str | None

ADVISED = "advised"
# How the tables and the advice speak of the user's own baseline.
_WORDS_FOR_YOURS = ("present prices", "your present setting")


def _resampler(problem: Problem, answer: Answer, seconds_used: float) -> Resampler:
    """Return a resampler whose folds, if the run was cut short, share as much time as it had."""
    runner = problem.runner
    if runner.stop in (None, "unproved"):
        return Resampler(problem, answer, None)
    seconds = float(runner.time_limit or 0) if runner.has_deadline else seconds_used
    return Resampler(problem, answer, max(seconds, _LEAST_TIME_BUDGET))


@dataclass
class Record:
    """The state behind a `Result`. A loaded record has no resampler until it gets the examples."""

    family: Family
    answer: Answer
    # The options of the run. The request's own `examples` are empty.
    request: Request
    resampler: Resampler | None = None
    # The examples' fingerprint, or "" until it is first needed.
    known_fingerprint: str = ""
    # The stable setting for each seed that was asked for.
    stable: dict[int, Setting] = field(default_factory=dict)
    # The scores of the latest cross-validation, by the name of the setting.
    held_out: dict[str, HeldOut] = field(default_factory=dict)
    # How the command line read the examples, so that it can read new data alike.
    reading: dict[str, Any] = field(default_factory=dict)
    # The advice for each seed that was asked for.
    advised: dict[int, Advice] = field(default_factory=dict)
    # The examples as the user gave them, with any `reading`. None while there is no resampler.
    examples: Any = None
    # The examples' weights are scaled to whole numbers. This factor gives back the user's own.
    weight_unit: Fraction = Fraction(1)
    # Set once Ctrl-C or a lack of memory has ended the advice, so that only `advice` tries again.
    skips_advice: bool = False
    # How far each parameter of the advice can move, once that is known.
    ranges: dict[str, Range] | None = None
    # Whether `apply` and `export` use the optimum by default: after --no-validate, and in a result
    # that was stored by a release in which they did.
    applies_optimum: bool = False
    # The cross-validations that were begun, by their number of folds and their seed.
    _validations: dict[tuple[int, int], Validation] = field(default_factory=dict)

    @classmethod
    def of(cls, family: Family, given: Request, problem: Problem, answer: Answer) -> Self:
        """Record a run that has just ended. `given` is the request as the user made it."""
        family = holding(family, problem.algorithm)
        resampler = _resampler(problem, answer, problem.runner.seconds_used)
        # `problem.groups` numbers each example's group from 0. A family may form groups unasked.
        is_grouped = given.groups is not None or problem.groups.max() + 1 < len(problem.groups)
        request = replace(
            given,
            examples=(),
            weights=None if given.weights is None else problem.weights.tolist(),
            groups=problem.groups.tolist() if is_grouped else None,
            baseline=problem.baseline,
        )
        record = cls(family, answer, request, resampler)
        record._keep_examples(given.examples)
        record.reading = dict(reading_of(given.examples).options)
        if given.weights is not None:
            heaviest = int(problem.weights.argmax())
            own = exact(next(islice(given.weights, heaviest, None)), "a weight")
            record.weight_unit = own / int(problem.weights[heaviest])
        return record

    @property
    def definition(self) -> Definition:
        return definition_of(self.family)

    @property
    def known_advice(self) -> Advice | None:
        """The advice that is shown and saved, if it has been worked out."""
        return self.advised.get(0)

    @property
    def fingerprint(self) -> str:
        if self.resampler and not self.known_fingerprint:
            examples = self.resampler.problem.objective.examples
            self.known_fingerprint = self.definition.fingerprint(examples)
        return self.known_fingerprint

    def get_resampler(self, examples: Iterable[Any] | None = None) -> Resampler:
        """Return the resampler. A loaded record builds it from the `examples`, once verified."""
        if examples is not None:
            examples = examples if isinstance(examples, Sized) else list(examples)
            self._verify(examples)
        if self.resampler is None:
            if examples is None:
                raise InputError(
                    "a saved result does not hold its examples; pass them as examples="
                )
            # The default threads and progress bar, with the saved time limit.
            runner = Runner(None, None, self.request.runner.time_limit)
            request = replace(self.request, examples=examples, runner=runner)
            problem = self.definition.prepare(request, Goal.TUNE)
            # Restore why the run stopped, from which `_resampler` decides the folds' time.
            if self.answer.status not in ("optimal", "gap", "unproved"):
                runner.stop = self.answer.status
            elif self.answer.was_given_up:
                runner.stop = "unproved"
            self.resampler = _resampler(problem, self.answer, _DEFAULT_TIME_BUDGET)
            self._keep_examples(examples)
        return self.resampler

    def stable_setting(self, seed: int = 0, examples: Iterable[Any] | None = None) -> Setting:
        """Return the consensus for new data or, where there is none, the best setting found."""
        if checked_seed(seed) not in self.stable or examples is not None:
            resampler = self.get_resampler(examples)
            stable = self.definition.stable_setting(resampler, seed)
            self.stable[seed] = stable or self.answer.setting
        return self.stable[seed]

    def validation(self, folds: int = FOLDS, seed: int = 0) -> Validation:
        key = checked_folds(folds), checked_seed(seed)
        if key not in self._validations:
            resampler = self.get_resampler()
            problem = resampler.problem.objective.for_folds(resampler.problem)
            if problem is not resampler.problem:
                resampler = Resampler(problem, self.answer, resampler.time_budget)
            self._validations[key] = Validation(self.definition, resampler, *key)
        return self._validations[key]

    def cross_validate(
        self, folds: int = FOLDS, seed: int = 0, examples: Iterable[Any] | None = None
    ) -> dict[str, HeldOut]:
        self.get_resampler(examples)
        self.held_out = self.validation(folds, seed).held_out()
        return dict(self.held_out)

    def advice(self, seed: int = 0, examples: Iterable[Any] | None = None) -> Advice:
        if checked_seed(seed) in self.advised and examples is None:
            return self.advised[seed]
        resampler = self.get_resampler(examples)
        try:
            self.advised[seed] = self._found_advice(resampler.problem, seed)
        except (KeyboardInterrupt, MemoryError):
            self.skips_advice = True
            raise
        return self.advised[seed]

    def _found_advice(self, problem: Problem, seed: int) -> Advice:
        settings = advisable(self.request, problem, self._baseline_settings())
        settings[STABLE] = self.stable_setting(seed)
        # A tie at the optimum matters only if the stable setting lies there too.
        on_ties = settings[STABLE] == self.answer.setting
        warned = [*margin_doubts(problem, settings[STABLE]), *self.cautions(on_ties=on_ties)]
        try:
            self.cross_validate(FOLDS, seed)
            return advise(self.validation(FOLDS, seed), settings, warned)
        except (NothingToHoldOutError, LimitError) as error:
            return untested_advice(self.definition.as_params(settings[STABLE]), error, warned)

    def cautions(self, *, on_ties: bool = True) -> list[str]:
        """Return sentences on an optimum that lies at the edge of a range, or rests on a tie."""
        problem = self.get_resampler().problem
        return cautions(self.definition, self.request, problem, self.answer, on_ties=on_ties)

    def advice_if_possible(self) -> Advice | None:
        """Return the advice for whatever shows, stores or deploys a result, if there can be any."""
        # Resampling works in floats. A score beyond their range must not cost the whole result.
        with suppress(OverflowError):
            if self.resampler and not self.skips_advice:
                self.advice()
        return self.known_advice

    def good_ranges(self) -> dict[str, Range]:
        """Return, for each parameter of the advice, the values that score about as well."""
        if self.ranges is None:
            problem, advice = self.get_resampler().problem, self.advice()
            setting = self.setting_of(advice)
            if problem.requirements:
                problem = Margins(problem).kept_by(setting)
            self.ranges = good_ranges(problem, setting, advice.error or 0, self.answer.work)
        return self.ranges

    def complete(self) -> None:
        """Find the advice and its ranges if possible, before the record is shown or stored."""
        if self.advice_if_possible() and self.resampler and not self.skips_advice:
            self.good_ranges()

    def setting_to_use(self, *, advise: bool = True) -> tuple[str, Setting]:
        """Return the name and setting of the advice or, if there is none, of the optimum.

        With `advise=False`, only advice that is already known counts.
        """
        if (advice := self.advice_if_possible() if advise else self.known_advice) is None:
            return OPTIMUM, self.answer.setting
        return advice.name, self.setting_of(advice)

    def setting_of(self, advice: Advice) -> Setting:
        """Return the setting that the advice names or, if that was moved off ties, its own."""
        named = self.named_settings()[advice.name]
        if self.definition.as_params(named) == advice.params:
            return named
        return self.definition.checked_setting(advice.params, "the advice")

    def advice_lines(self) -> list[str]:
        """Return what to use and why, if that is known."""
        if (advice := self.known_advice) is None:
            return []
        return advice_lines(advice, self.definition.setting_in_words(self.setting_of(advice)))

    def example_name(self, index: int) -> str:
        if self._ids is not None:
            return str(self._ids[index])
        return self.definition.example_name(self.get_resampler().problem.objective.examples, index)

    def named_settings(self) -> dict[str, Setting]:
        """Return the baselines, any known stable setting and the optimum, by held-out name."""
        settings = self._baseline_settings()
        if 0 in self.stable:
            settings[STABLE] = self.stable[0]
        return settings | {OPTIMUM: self.answer.setting}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy does without the resampler, as a pickle does."""
        self.complete()
        parts = ("family", "answer", "stable", "held_out", "reading", "advised")
        copied = {name: copy.deepcopy(getattr(self, name), memo) for name in parts}
        copied |= {"resampler": None, "examples": None, "_validations": {}}
        return replace(self, known_fingerprint=self.fingerprint, **copied)

    def _baseline_settings(self) -> dict[str, Setting]:
        return {distinct(name): each.setting for name, each in self.answer.baselines.items()}

    def _keep_examples(self, given: Iterable[Any]) -> None:
        """Keep the examples as given or, since an iterator is used up by now, as prepared."""
        self.examples = (
            given if isinstance(given, Sized) else self.get_resampler().problem.objective.examples
        )

    @cached_property
    def _ids(self) -> Sequence[object] | None:
        """The user's own ids of the examples, if there are any."""
        ids = reading_of(self.examples).ids
        return self.definition.example_ids(self.examples) if ids is None else ids

    def _verify(self, examples: Iterable[Any]) -> None:
        """Refuse other examples than those tuned on, by the kind of fingerprint that was saved."""
        known = self.fingerprint
        # A fingerprint's prefix gives its kind: OF_OBJECTS for arbitrary Python objects, UNREADABLE
        # if none could be taken, and no prefix for plain data.
        if known.startswith((OF_OBJECTS, UNREADABLE)):
            given = self.definition.fingerprint(examples)
        else:
            given = plain_fingerprint(self.definition.content(examples))
        are_same = given == known
        if known.startswith(UNREADABLE) and given.startswith(UNREADABLE):
            # Such examples have no fingerprint, so they must give the scores that were saved.
            problem = self.definition.prepare(self.request.again(examples), Goal.SCORE)
            saved = [(self.answer.setting, self.answer.score), *self.answer.baselines.values()]
            if are_same := all(problem.score(setting) == score for setting, score in saved):
                warnings.warn(
                    "these examples give the saved scores, but exactune cannot verify more, "
                    f"because they hold {known.removeprefix(UNREADABLE)}",
                    stacklevel=4,
                )
        if not are_same:
            raise InputError(
                "these are not the examples that were tuned on; pass those, in the same order"
            )


def named_setting(record: Record, params: Params) -> tuple[str, Setting]:
    """Return the setting that `params` gives or names, after its name. A mapping has none."""
    if params is None:
        return (OPTIMUM, record.answer.setting) if record.applies_optimum else _advised(record)
    if not isinstance(params, str):
        return "", record.definition.checked_setting(params, "params")
    if params == STABLE and record.resampler:
        return STABLE, record.stable_setting()
    # A baseline keeps its name, even if that is "advised".
    known = record.named_settings()
    for name in [params, YOURS] if params in _WORDS_FOR_YOURS else [params]:
        if name in known:
            return name, known[name]
    if params == ADVISED:
        return _advised(record)
    if params == STABLE:
        raise InputError("no stable setting was saved; tune again without --no-validate")
    names = listing([ADVISED, *(n for n in known if n not in (STABLE, OPTIMUM)), STABLE, OPTIMUM])
    raise InputError(f"{params!r} is no setting of this result; choose from {names}")


def _advised(record: Record) -> tuple[str, Setting]:
    # Advice that Ctrl-C has ended is begun again. Scores beyond the range of floats have none.
    with suppress(OverflowError):
        if record.resampler:
            record.advice()
    if not record.known_advice:
        warnings.warn("this used the optimum, since the result has no advice", stacklevel=5)
    return record.setting_to_use(advise=False)

"""All that is known of a run. A `Result` is its public face."""

import copy
import warnings
from collections.abc import Iterable, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Self

from exactune._errors import InputError
from exactune._numbers import Setting, checked_seed
from exactune.results._definition import Definition
from exactune.results._family import Family, definition_of, holding
from exactune.results._study import Study
from exactune.results._validation import OPTIMUM, STABLE, HeldOut, cross_validate, distinct
from exactune.runtime import OF_OBJECTS, UNREADABLE, Runner, plain_fingerprint
from exactune.search import Finding, Goal, Problem, Request

# For a loaded result that was stopped without a time limit.
_DEFAULT_PATIENCE = 10.0
_LEAST_PATIENCE = 1.0


@dataclass
class Record:
    """A loaded or unpickled one has no study until it is given the examples again."""

    family: Family
    finding: Finding
    # Without its examples.
    request: Request
    study: Study | None = None
    known_fingerprint: str = ""
    # By seed.
    stable: dict[int, Setting] = field(default_factory=dict)
    # The latest, for the page.
    held_out: dict[str, HeldOut] = field(default_factory=dict)
    # How the command line read the examples, so that it can read new data alike.
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, family: Family, problem: Problem, finding: Finding) -> Self:
        """Record a run that has just ended."""
        family, runner = holding(family, problem.algorithm), problem.runner
        seconds = float(runner.time_limit or runner.seconds_used)
        patience = max(seconds, _LEAST_PATIENCE) if runner.stop else None
        study = definition_of(family).study(problem, patience)
        return cls(family, finding, replace(problem.request, examples=()), study)

    @property
    def definition(self) -> Definition:
        return definition_of(self.family)

    @property
    def fingerprint(self) -> str:
        if self.study and not self.known_fingerprint:
            examples = self.study.problem.request.examples
            self.known_fingerprint = self.definition.fingerprint(examples)
        return self.known_fingerprint

    def get_study(self, examples: Iterable[Any] | None = None) -> Study:
        if examples is not None:
            examples = examples if isinstance(examples, Sized) else list(examples)
            self._verify(examples)
        if self.study is None:
            if examples is None:
                raise InputError(
                    "a saved result does not hold its examples; pass them as examples="
                )
            limit, patience = self.request.runner.time_limit, None
            if self.finding.status not in ("optimal", "gap"):
                patience = max(float(limit or _DEFAULT_PATIENCE), _LEAST_PATIENCE)
            request = replace(self.request, examples=examples, runner=Runner(None, None, limit))
            self.study = self.definition.study(
                self.definition.prepare(request, Goal.TUNE), patience
            )
        return self.study

    def stable_setting(self, seed: int = 0, examples: Iterable[Any] | None = None) -> Setting:
        """Return the consensus for new data or, where there is none, the best setting found."""
        if checked_seed(seed) not in self.stable or examples is not None:
            study = self.get_study(examples)
            self.stable[seed] = study.stable(study.weights > 0, seed) or self.finding.setting
        return self.stable[seed]

    def stable_if_quick(self) -> Setting | None:
        return self.stable_setting() if self.study and self.study.is_quick else self.stable.get(0)

    def cross_validate(
        self, folds: int = 5, seed: int = 0, examples: Iterable[Any] | None = None
    ) -> dict[str, HeldOut]:
        study = self.get_study(examples)
        parts = self.definition.shared_parts(study.problem.request.examples)
        self.held_out = cross_validate(study, parts, folds, checked_seed(seed))
        return dict(self.held_out)

    def named_settings(self) -> dict[str, Setting]:
        """Return the baselines, the stable setting and the optimum, by their held-out names."""
        settings = {distinct(name): each.setting for name, each in self.finding.baselines.items()}
        if stable := self.stable_if_quick():
            settings[STABLE] = stable
        return settings | {OPTIMUM: self.finding.setting}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy does without the study, as a pickle does."""
        parts = ("family", "finding", "stable", "held_out", "reading")
        copied = {name: copy.deepcopy(getattr(self, name), memo) for name in parts}
        return replace(self, study=None, known_fingerprint=self.fingerprint, **copied)

    def _verify(self, examples: Iterable[Any]) -> None:
        """Refuse other examples than those tuned on, by the kind of fingerprint that was saved."""
        known = self.fingerprint
        if known.startswith((OF_OBJECTS, UNREADABLE)):
            given = self.definition.fingerprint(examples)
        else:
            given = plain_fingerprint(self.definition.content(examples))
        if known.startswith(UNREADABLE) and given.startswith(UNREADABLE):
            warnings.warn(
                "cannot verify that these are the examples that were tuned on, because they hold "
                f"{known.removeprefix(UNREADABLE)}",
                stacklevel=4,
            )
        elif given != known:
            raise InputError(
                "these are not the examples that were tuned on; pass those, in the same order"
            )

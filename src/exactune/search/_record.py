"""How a result came about."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sized
from dataclasses import dataclass, field, replace
from typing import Any

from exactune._errors import InputError
from exactune._numbers import Setting
from exactune.search._family import Family, Request
from exactune.search._fingerprint import OF_OBJECTS, UNREADABLE, plain_fingerprint
from exactune.search._runner import Runner
from exactune.search._study import Study
from exactune.search._validation import HeldOut


@dataclass
class Record:
    """A loaded or unpickled one has no study until it is given the examples again."""

    request: Request | None = None
    study: Study | None = None
    known_fingerprint: str = ""
    # By seed.
    stable: dict[int, Setting] = field(default_factory=dict)
    # The latest, for the page.
    held_out: dict[str, HeldOut] = field(default_factory=dict)
    # How the command line read the examples, so that it can read new data alike.
    reading: dict[str, Any] = field(default_factory=dict)

    def attach(self, study: Study) -> None:
        self.study, self.request = study, replace(study.request, examples=())

    @property
    def fingerprint(self) -> str:
        if self.study and not self.known_fingerprint:
            self.known_fingerprint = self.study.family._fingerprint(self.study.request.examples)
        return self.known_fingerprint

    def get_study(self, family: Family, examples: Iterable[Any] | None) -> Study:
        if examples is not None:
            examples = examples if isinstance(examples, Sized) else list(examples)
            self._verify(family, examples)
        if self.study is None:
            if examples is None or self.request is None:
                raise InputError(
                    "a saved result does not hold its examples; pass them as examples="
                )
            runner = Runner(None, None, self.request.runner.time_limit)
            self.study = family._study(replace(self.request, examples=examples, runner=runner))
        return self.study

    def _verify(self, family: Family, examples: Iterable[Any]) -> None:
        """Refuse other examples than those tuned on, by the kind of fingerprint that was saved."""
        known = self.fingerprint
        if known.startswith((OF_OBJECTS, UNREADABLE)):
            given = family._fingerprint(examples)
        else:
            given = plain_fingerprint(family._content(examples))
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

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, study=None, known_fingerprint=self.fingerprint))

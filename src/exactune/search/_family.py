"""What a family of algorithms must provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from exactune._errors import InputError, require_choice
from exactune._numbers import Number, Setting, as_floats
from exactune._pickles import Pickled
from exactune.geometry._checks import MAX_CELLS
from exactune.geometry._lattice import Step
from exactune.geometry._space import Constraint, Limits, Space
from exactune.search._fingerprint import plain_fingerprint
from exactune.search._runner import Runner
from exactune.search._weights import group_numbers, whole_weights

if TYPE_CHECKING:
    from exactune.search._partition import Partition
    from exactune.search._result import Baseline, Result
    from exactune.search._study import Study


@dataclass(frozen=True)
class Request:
    """The arguments of one call of `tune`, `partition` or `evaluate`."""

    examples: Iterable[Any]
    weights: Iterable[Number] | None
    runner: Runner
    limits: Limits | None = None
    where: Sequence[Constraint] | None = None
    step: Step | None = None
    baseline: Setting | None = None
    gap: Fraction = Fraction(0)
    method: str = "auto"
    groups: Iterable[Hashable] | None = None

    def settled(self) -> Request:
        """With examples, weights and groups that can be read more than once."""
        examples = self.listed_examples()
        own = (getattr(example, "group", None) for example in examples)
        groups = [each if isinstance(each, Hashable) else None for each in own]
        return replace(
            self,
            examples=examples,
            weights=whole_weights(self.weights, len(examples)).tolist(),
            groups=group_numbers(
                groups if self.groups is None else self.groups, len(examples)
            ).tolist(),
        )

    def listed_examples(self) -> list[Any]:
        if not isinstance(self.examples, Iterable):
            raise InputError("examples must be a list; for one example, pass a list of one")
        if not (listed := list(self.examples)):
            raise InputError("there are no examples")
        return listed


class Family(Pickled, ABC):
    """An algorithm with parameters, and the score of its result."""

    _space: Space
    # What the command line calls the score.
    _score_name: str
    _is_maximised: bool
    _is_a_share = False
    _describes_outcomes = False
    # Those of the paper that fit it.
    _methods: Sequence[str]
    _too_many_cells = f"more than {MAX_CELLS:,} cells"

    @property
    def _sign(self) -> int:
        """Times this, a lower score is better."""
        return -1 if self._is_maximised else 1

    def _check_method(self, method: str, step: Step | None) -> None:
        require_choice(f"method for {self!r}", method, ["auto", *self._methods])
        if method != "auto" and step is not None:
            raise InputError(
                f"method={method!r} searches real parameters; leave out the step or the method"
            )

    def _setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """The user's parameters, checked to be ones that the algorithm can run with."""
        return self._space._setting(params, what)

    def _mismatch(self, what: str) -> Exception:
        """The error for a plain run that contradicts the search."""
        return RuntimeError(f"{what}; this is a bug in exactune")

    @abstractmethod
    def _tune(self, request: Request) -> Result: ...

    @abstractmethod
    def _partition(self, request: Request) -> Partition: ...

    @abstractmethod
    def _evaluate(self, request: Request, setting: Setting) -> Fraction: ...

    @abstractmethod
    def _score_baselines(self, request: Request) -> dict[str, Baseline]:
        """Those that `_tune` would report."""

    @abstractmethod
    def _apply(self, data: Any, setting: Setting, **options: Any) -> Any:
        """Run the algorithm on new data."""

    @abstractmethod
    def _study(self, request: Request) -> Study:
        """What `_tune` would leave in its result."""

    def _content(self, examples: Iterable[Any]) -> object:
        """What defines the examples, for their fingerprint."""
        return list(examples)

    def _fingerprint(self, examples: Iterable[Any]) -> str:
        """The digest by which a saved result knows its examples."""
        return plain_fingerprint(self._content(examples))

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """For a saved result, as plain JSON values."""

    @classmethod
    @abstractmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Family: ...

    def _decided(self) -> dict[str, Any]:
        """What it has learned about the examples that does not bear on their maps."""
        return {}

    def _decide(self, decided: dict[str, Any]) -> None:
        """Take that back."""

    def _to_pickle(self) -> dict[str, Any]:
        return {"settings": self._settings(), "decided": self._decided()}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        family = cls._from_settings(plain["settings"])
        family._decide(plain["decided"])
        return family

    def _example_name(self, example: Any, index: int) -> str:
        return f"example {index}"

    def _shared_parts(self, example: Any) -> Sequence[Hashable]:
        """What it may have in common with other examples of its group, such as sequences."""
        return ()

    def _describe(self, outcome: Any) -> str:
        """For the page, if `_describes_outcomes`."""
        return str(outcome)

    def _usage(self, setting: Setting) -> str:
        """Python code that uses the setting."""
        return (
            f"params = {as_floats(setting)!r}\n"
            "result.apply(new_data, params=params)  # The result is that of tune or load."
        )

    def _show(self, score: Fraction | float, digits: int = 6) -> str:
        if self._is_a_share:
            return f"{float(score):.2%}"
        return f"{float(f'{float(score):.{digits}g}'):,.15g}"

"""What a user has asked for."""

import enum
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from exactune._errors import InputError
from exactune._io import reading_of
from exactune._numbers import Number, Setting, exact
from exactune._runtime import Runner
from exactune._solve._weights import by_example, group_numbers, whole_weights
from exactune.geometry.internal import Constraint, Limits, Step


class Goal(enum.Enum):
    """What the examples are prepared for. Each has its own limits on their size."""

    SCORE = enum.auto()
    TUNE = enum.auto()
    PARTITION = enum.auto()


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
    offset: Step = 0

    def __post_init__(self) -> None:
        for name in ("weights", "groups"):
            if (given := getattr(self, name)) is None:
                given = getattr(reading_of(self.examples), name)
            object.__setattr__(self, name, by_example(given, self.examples, name))

    def settled(self) -> Self:
        """Return a copy whose examples, weights and groups are checked lists."""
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


def checked_gap(gap: Number) -> Fraction:
    if not 0 <= (share := exact(gap, "the gap")) <= 1:
        raise InputError(f"the gap is a share from 0 to 1, such as 0.01 for 1%, not {gap}")
    return share

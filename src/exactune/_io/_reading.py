"""What a reader reports beside the examples: notes, weights, groups and ids."""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeVar

from exactune._errors import InputError
from exactune._pickles import pickled_as

_Example = TypeVar("_Example")


@dataclass(frozen=True)
class Reading:
    """How examples were read. A reader leaves this on what it returns, as `reading`.

    Attributes:
        notes: Sentences on the columns used, how rows were matched, and what was left out.
        weights, groups: By example. `tune` uses them unless it is given others.
        ids: The examples' names in the input.
        facts: The notes' counts and names as plain data, which `--json` prints.
        options: What a result keeps, so that `exactune apply` reads new data in the same way.
    """

    notes: Sequence[str] = ()
    weights: Sequence[Fraction] | None = field(default=None, repr=False)
    groups: Sequence[Hashable] | None = field(default=None, repr=False)
    ids: Sequence[str] | None = field(default=None, repr=False)
    facts: Mapping[str, Any] = field(default_factory=dict, repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as(
            "Reading", vars(self) | {"ids": None if self.ids is None else list(self.ids)}
        )


class ReadList(list[_Example]):
    """A list of examples that also says, in `reading`, how they were read.

    Weights, groups and ids stay with their examples when the list is sliced, sorted or shuffled.
    """

    def __init__(self, examples: Iterable[_Example], reading: Reading) -> None:
        super().__init__(examples)
        self._as_read, self._reading = list(self), reading

    @property
    def reading(self) -> Reading:
        return self._reading_for(self)

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return ReadList(part, self._reading_for(part)) if isinstance(index, slice) else part

    def _reading_for(self, examples: list[_Example]) -> Reading:
        """Return the reading with its entries in the order of these examples, found by identity."""
        if len(examples) == len(self._as_read) and all(map(operator.is_, examples, self._as_read)):
            return self._reading
        places = {id(example): place for place, example in enumerate(self._as_read)}
        if all(id(example) in places for example in examples):
            moved: dict[str, Any] = {
                name: [values[places[id(example)]] for example in examples]
                for name in ("weights", "groups", "ids")
                if (values := getattr(self._reading, name)) is not None
            }
            return replace(self._reading, **moved)
        if self._reading.weights is not None or self._reading.groups is not None:
            raise InputError(
                "examples were added to those that were read with weights or groups; pass "
                "list(examples), with weights= and groups= for all"
            )
        return replace(self._reading, ids=None)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("ReadList", {"examples": list(self), "reading": self.reading})


def reading_of(examples: object) -> Reading:
    """Return how a reader read the examples, or an empty account if they come from none."""
    reading = getattr(examples, "reading", None)
    return reading if isinstance(reading, Reading) else Reading()

"""What a user has asked for, and the checks of the examples' weights and groups.

`tune`, `partition` and `evaluate` pack their arguments into a `Request`, from which a family
prepares its problem. A *weight* says how much an example counts. Examples of one *group* stay
together when some are held out. Both default to what a reader found in the examples' file.
"""

import enum
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._io import in_row_order, reading_of, row_index
from exactune._numbers import Number, Setting, as_integers, exact
from exactune._runtime import Runner
from exactune._solve._requirements import Require, Requirement, as_require, checked_requirements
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
    require: Require | None = None

    def __post_init__(self) -> None:
        for name in ("weights", "groups"):
            if (given := getattr(self, name)) is None:
                given = getattr(reading_of(self.examples), name)
            object.__setattr__(self, name, _by_example(given, self.examples, name))
        # A checked copy, since the user's dictionary may change while a result is in use.
        object.__setattr__(self, "require", as_require(self.requirements))

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return checked_requirements(self.require)

    def again(self, examples: Iterable[Any], **changes: Any) -> "Request":
        """Return the request for short further work on examples, in one thread and with no bar."""
        return replace(self, examples=examples, runner=Runner(1, False), **changes)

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


def _by_example(values: Any, examples: object, what: str) -> Any:
    """Put weights or groups in the examples' order, if both have a pandas index.

    An Arrow array becomes a list.
    """
    values = in_row_order(values, row_index(examples), what)
    return values.to_pylist() if hasattr(values, "to_pylist") else values


def whole_weights(weights: Iterable[Number] | None, count: int) -> NDArray[Any]:
    """Check the examples' weights, and return whole numbers in the same ratios.

    Their type is wide enough for their sum.
    """
    if weights is None:
        return np.ones(count, dtype=np.int64)
    if not isinstance(weights, Iterable) or isinstance(weights, Mapping):
        raise InputError(f"weights must be a list with one number per example, not {weights!r}")
    listed: Iterable[object] = weights
    # Python's own integers skip the slower check of each number.
    if isinstance(weights, np.ndarray) and weights.dtype.kind in "iu":
        listed = weights.tolist()
    numbers = as_integers(
        [x if type(x) is int else exact(x, f"weights[{i}]") for i, x in enumerate(listed)]
    )
    if len(numbers) != count:
        raise InputError(f"there are {len(numbers)} weights for {count} examples")
    if min(numbers) < 0 or max(numbers) == 0:
        raise InputError("no weight may be negative, and at least one must be above 0")
    return np.array(numbers, dtype=np.int64 if sum(numbers) < 2**62 else object)


def group_numbers(groups: Iterable[Hashable] | None, count: int) -> NDArray[np.intp]:
    """Return each example's group as a number from 0. An example whose group is None is alone."""
    if groups is None:
        return np.arange(count)
    numbers: dict[Hashable, int] = {}
    try:
        found = [numbers.setdefault(object() if g is None else g, len(numbers)) for g in groups]
    except TypeError:
        raise InputError("groups must be a list with one name or number per example") from None
    if len(found) != count:
        raise InputError(f"there are {len(found)} groups for {count} examples")
    return np.array(found, dtype=np.intp)


def groups_named_by(examples: Iterable[object]) -> list[Hashable]:
    """Return each example's own `group`, or None where it has none."""
    own = (getattr(example, "group", None) for example in examples)
    return [each if isinstance(each, Hashable) else None for each in own]

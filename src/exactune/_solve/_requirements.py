"""Requirements on outcomes, such as a precision of at least 90% or a mean cost of at most 2.

An *outcome* is something other than the score that a setting has on the examples. Each is a ratio
of two weighted sums over the examples, so that its exact value and its standard error are worked
out here for all families. A ratio with nothing to divide by, such as the precision when no row is
flagged, is 0.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._numbers import Number, as_text, exact, quoted

# The lowest and the highest value of each outcome, as users give them. None leaves an end open.
Require: TypeAlias = Mapping[str, tuple[Number | None, Number | None]]

# A native search gives this merit to the settings that fail a requirement. No score is so low.
UNMET_MERIT = -(2**400)


class UnmetError(InputError):
    """Raised when a search ends with no setting that meets the requirements."""

    # Whether the search has shown that there is none.
    is_proved = False


class Requirement(NamedTuple):
    """One limit on an outcome. `direction` is 1 for "at least", and -1 for "at most"."""

    name: str
    direction: int
    limit: Fraction

    def slack(self, value: Fraction | float) -> Fraction | float:
        """Return by how much a value is on the safe side of the limit."""
        return self.direction * (value - self.limit)

    def __str__(self) -> str:
        return f"{self.name} {'>=' if self.direction > 0 else '<='} {as_text(self.limit)}"


class OutcomeTerms(NamedTuple):
    """What each example adds to an outcome's numerator and denominator, in whole numbers."""

    tops: NDArray[Any]
    bottoms: NDArray[Any]

    def value(self, weights: NDArray[Any]) -> Fraction:
        top, bottom = (_exact_dot(weights, each) for each in self)
        return Fraction(top, bottom) if bottom else Fraction(0)


def _exact_dot(weights: NDArray[Any], numbers: NDArray[Any]) -> int:
    is_short = int(weights.sum()) * int(np.abs(numbers).max()) < 2**63
    return int(weights @ numbers if is_short else weights.astype(object) @ numbers.astype(object))


def checked_requirements(require: Require | None) -> tuple[Requirement, ...]:
    """Return a requirement for each end that the user has given."""
    if require is None:
        return ()
    if not isinstance(require, Mapping):
        raise InputError(
            f'require must be a dictionary such as {{"precision": (0.9, None)}}, not {require!r}'
        )
    found = []
    for name, ends in require.items():
        if not isinstance(ends, tuple | list) or len(ends) != 2 or all(x is None for x in ends):
            raise InputError(
                f"the requirement on {name!r} must be (low, high), with None for one end that is "
                f"open, not {quoted(ends)}"
            )
        own = [
            Requirement(name, direction, exact(end, f"each end of the requirement on {name!r}"))
            for direction, end in zip((1, -1), ends, strict=True)
            if end is not None
        ]
        if own[0].limit > own[-1].limit:
            raise InputError(f"no setting can have {in_words(own)}")
        found += own
    return tuple(found)


def as_require(requirements: Iterable[Requirement]) -> Require:
    """Return requirements in the form that `tune` takes. Of two on one end, the stricter holds."""
    ends: dict[str, dict[int, Fraction]] = {}
    for name, direction, limit in requirements:
        own = ends.setdefault(name, {})
        own[direction] = (max if direction > 0 else min)(limit, own.get(direction, limit))
    return {name: (own.get(1), own.get(-1)) for name, own in ends.items()}


def in_words(requirements: Sequence[Requirement]) -> str:
    return " and ".join(map(str, requirements))

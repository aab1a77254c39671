"""The settings that a run searches, and the limit on their parameters.

A parameter is *free* unless limits, constraints or the other weights fix its value.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Self

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Setting
from exactune._solve._request import Goal, Request
from exactune.geometry.internal import (
    Lattice,
    ReducedSpace,
    Space,
    constraints_of,
    contains,
    ranges_of,
    steps_by_name,
    weights_of,
)

# Beyond the few free parameters that a proof allows, the primal heuristic tunes up to this many.
_MAX_FREE_PARAMETERS = 200


@dataclass(frozen=True, eq=False)
class Domain:
    """A space of parameters or, under a step, the multiples of the step in that space."""

    space: Space
    # The step of each parameter that varies, or None for real parameters.
    steps: Mapping[str, Fraction] | None = None
    # What is added to the multiples, for the parameters where that is not 0.
    offsets: Mapping[str, Fraction] = field(default_factory=dict)

    @classmethod
    def checked(cls, space: Space, request: Request, goal: Goal) -> Self:
        """Return the domain of a space under the request's step, or refuse too many parameters."""
        if goal is Goal.SCORE:
            return cls(space)
        reduced, step = _searchable_space(space, goal), request.step
        steps = None if step is None else steps_by_name(space, reduced.varying, step)
        domain = cls(space, steps)
        # Fill the cached property, so that the space is not reduced twice.
        vars(domain)["reduced"] = reduced
        return domain

    @cached_property
    def reduced(self) -> ReducedSpace:
        return ReducedSpace(self.space)

    @cached_property
    def lattice(self) -> Lattice:
        """The multiples of the steps, listed."""
        assert self.steps is not None, "real parameters cannot be listed"
        return Lattice(self.reduced, self.steps)

    @cached_property
    def is_listable(self) -> bool:
        """Whether there is a step, with few enough parameters and multiples for a `lattice`."""
        try:
            return self.steps is not None and self.reduced.has_a_polytope and bool(self.lattice)
        except LimitError:
            return False

    def __contains__(self, setting: Setting) -> bool:
        steps = self.steps or {}
        return contains(self.space, setting) and not any(setting[n] % s for n, s in steps.items())


def require_few_parameters(free: int, goal: Goal) -> None:
    """Refuse more free parameters than tuning or a partition can take."""
    most = _MAX_FREE_PARAMETERS if goal is Goal.TUNE else _native.MAX_DIMENSION
    if free > most:
        raise LimitError(
            f"{free:,} free parameters are more than the limit of {most} for "
            f"{'tuning' if goal is Goal.TUNE else 'a partition'}; "
            "use fewer, or fix some by limits with equal ends"
        )


def _searchable_space(space: Space, goal: Goal) -> ReducedSpace:
    # Counting refuses a huge space at once, unless its constraints might fix enough parameters.
    free = sum(low < high for low, high in ranges_of(space).values()) - bool(weights_of(space))
    if free - len(constraints_of(space)) > _MAX_FREE_PARAMETERS:
        require_few_parameters(free, goal)
    reduced = ReducedSpace(space)
    require_few_parameters(len(reduced.free), goal)
    return reduced

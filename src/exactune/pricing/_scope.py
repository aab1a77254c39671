"""The prices that a search may try, and the formulation of a problem over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from exactune._errors import InputError
from exactune._numbers import Setting, exact
from exactune._solve import Domain, Problem, Request
from exactune.geometry.internal import (
    Form,
    Space,
    Step,
    by_name,
    constraints_of,
    contains,
    narrowed,
    ranges_of,
    steps_by_name,
    with_ranges,
)
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue


@dataclass(frozen=True, eq=False)
class PriceDomain(Domain):
    """A domain of prices, in which 0 is allowed under any offset, with hints for its search."""

    # The user's limits and constraints. `space` also ends where nobody would pay.
    requested: Space | None = None
    # For some prices, the name of an earlier price that they equal, or a fixed amount.
    follows: Mapping[str, str | Fraction] = field(default_factory=dict)
    # Linear forms that may not be negative. Some best setting meets them, so they only save work.
    order: Sequence[Form] = ()
    # A price is searched as its sum with a multiple of another, along which choices change less.
    sums: Mapping[str, tuple[str, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, bounds: Space, request: Request) -> Self:
        """Return the domain that the user's options describe."""
        space, step = narrowed(bounds, request.limits, request.where), request.step
        steps = None if step is None else steps_by_name(space, varying_prices(space), step)
        return cls(space, steps, _offsets(space, steps, request.offset), space)

    def up_to(self, ceilings: Sequence[Fraction]) -> Self:
        """End each range at the price above which nobody pays, if the constraints allow."""
        space = self.requested or self.space
        lows, caps = zip(*ranges_of(space).values(), strict=True)

        def just_above(prices: Sequence[Fraction]) -> list[Fraction]:
            # At the next multiple, not even a tie that goes against the seller makes a sale.
            return list(map(min, caps, map(self.next_above, space.names, prices)))

        wanted = list(map(max, lows, ceilings))
        for _ in range(min(len(constraints_of(space)), len(wanted))):
            for offset, *normal in constraints_of(space):
                # A constraint must not hold some prices down just because another's range is short.
                highs = zip(normal, just_above(wanted), strict=True)
                need = -offset - sum(a * high for a, high in highs if a < 0)
                pairs = zip(normal, wanted, strict=True)
                wanted = [max(price, need / a) if a > 0 else price for a, price in pairs]
        ranges = dict(zip(space.names, zip(lows, just_above(wanted), strict=True), strict=True))
        return replace(self, space=with_ranges(space, ranges))

    def with_common_step(self, step: Fraction) -> Self:
        return replace(self, steps=dict.fromkeys(varying_prices(self.space), step))

    @property
    def lowest_prices(self) -> Setting:
        return {name: self.lowest(name) for name in self.space.names}

    def lowest(self, name: str) -> Fraction:
        low, _ = ranges_of(self.space)[name]
        return low if self.allows(name, low) else self.next_above(name, low)

    def highest(self, name: str) -> Fraction:
        _, high = ranges_of(self.space)[name]
        return max(high - self._excess(name, high), Fraction(0))

    def next_above(self, name: str, price: Fraction) -> Fraction:
        """Return the next price on the step, or this one if the name has no step."""
        return price - self._excess(name, price) + (self.steps or {}).get(name, 0)

    def allows(self, name: str, price: Fraction) -> bool:
        return not price or not self._excess(name, price)

    def __contains__(self, setting: Setting) -> bool:
        return contains(self.space, setting) and all(self.allows(*each) for each in setting.items())

    def _excess(self, name: str, price: Fraction) -> Fraction:
        step = (self.steps or {}).get(name)
        return (price - self.offsets.get(name, 0)) % step if step else Fraction(0)


@dataclass(frozen=True, eq=False)
class Formulation:
    """A problem, or a part of it, as buyers who each take one option of a catalogue."""

    problem: Problem
    catalogue: Catalogue
    # Only those of a weight above 0.
    buyers: Buyers
    domain: PriceDomain
    gap: Fraction = Fraction(0)

    @cached_property
    def total_weight(self) -> int:
        """What a total profit is divided by to give the score."""
        return int(self.problem.weights.sum())

    def narrowed(self, **changes: Any) -> Self:
        """Return the formulation with some fields of its domain changed."""
        return replace(self, domain=replace(self.domain, **changes))


def _offsets(space: Space, steps: Mapping[str, Fraction] | None, offset: Step) -> Setting:
    given = offset if isinstance(offset, Mapping) else dict.fromkeys(space.names, offset)
    shifts = {
        name: exact(x, "the offset") for name, x in by_name(space.names, given, "offset").items()
    }
    if steps is None and any(shifts.values()):
        raise InputError("an offset shifts the multiples of a step; pass one too, such as step=1")
    rests = {name: shifts.get(name, Fraction(0)) % step for name, step in (steps or {}).items()}
    return {name: rest for name, rest in rests.items() if rest}


def varying_prices(space: Space) -> list[str]:
    return [name for name, (low, high) in ranges_of(space).items() if low < high]

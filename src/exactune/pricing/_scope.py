"""The prices that a search may try."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from exactune._numbers import Setting
from exactune.geometry.internal import (
    Constraint,
    Form,
    Limits,
    Space,
    Step,
    constraints_of,
    contains,
    narrowed,
    ranges_of,
    steps_by_name,
    with_ranges,
)


@dataclass(frozen=True)
class Scope:
    space: Space
    # For each price that is not fixed; None for real prices.
    steps: Mapping[str, Fraction] | None
    # A price here equals the earlier one that it names, or the amount.
    follows: Mapping[str, str | Fraction] = field(default_factory=dict)
    # Forms that some best setting leaves not negative, so that its mirror images are not searched.
    order: Sequence[Form] = ()
    # A price is searched as its sum with a multiple of another, along which choices change less.
    sums: Mapping[str, tuple[str, int]] = field(default_factory=dict)

    def lowest(self, name: str) -> Fraction:
        low, _ = ranges_of(self.space)[name]
        step = (self.steps or {}).get(name)
        return -(-low // step) * step if step else low

    def highest(self, name: str) -> Fraction:
        _, high = ranges_of(self.space)[name]
        step = (self.steps or {}).get(name)
        return high // step * step if step else high

    def holds(self, setting: Setting) -> bool:
        steps = self.steps or {}
        return contains(self.space, setting) and not any(setting[n] % s for n, s in steps.items())


def price_scope(
    bounds: Space,
    ceilings: Sequence[Fraction],
    limits: Limits | None,
    where: Sequence[Constraint] | None,
    step: Step | None,
) -> Scope:
    """Nobody pays more than a price's ceiling, so its range ends there if it can."""
    asked = narrowed(bounds, limits, where)
    lows, caps = zip(*ranges_of(asked).values(), strict=True)
    steps = None if step is None else steps_by_name(asked, varying_prices(asked), step)

    def reaching(index: int, price: Fraction) -> Fraction:
        # The multiple lies beyond, where not even a tie that goes against the seller makes a sale.
        size = (steps or {}).get(asked.names[index])
        return min(caps[index], (price // size + 1) * size if size else price)

    wanted = [max(pair) for pair in zip(lows, ceilings, strict=True)]
    for _ in range(min(len(constraints_of(asked)), len(wanted))):
        for offset, *normal in constraints_of(asked):
            # A constraint must not hold some prices down just because another's range is short.
            highs = [reaching(index, price) for index, price in enumerate(wanted)]
            need = -offset - sum(a * high for a, high in zip(normal, highs, strict=True) if a < 0)
            wanted = [max(w, need / a) if a > 0 else w for a, w in zip(normal, wanted, strict=True)]
    highs = [reaching(index, price) for index, price in enumerate(wanted)]
    return Scope(
        with_ranges(asked, dict(zip(asked.names, zip(lows, highs, strict=True), strict=True))),
        steps,
    )


def varying_prices(space: Space) -> list[str]:
    return [name for name, (low, high) in ranges_of(space).items() if low < high]

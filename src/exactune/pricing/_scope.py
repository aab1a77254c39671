"""The prices that a search may try."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from exactune._errors import InputError
from exactune._numbers import Setting, exact
from exactune.geometry.internal import (
    Constraint,
    Form,
    Limits,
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


@dataclass(frozen=True)
class Scope:
    """The ranges, constraints and steps of the prices, with hints that speed up their search."""

    space: Space
    # For each price that is not fixed; None for real prices.
    steps: Mapping[str, Fraction] | None
    # A price here is 0, or a multiple of its step plus this, which lies between 0 and the step.
    offsets: Mapping[str, Fraction] = field(default_factory=dict)
    # A price here equals the earlier one that it names, or the amount.
    follows: Mapping[str, str | Fraction] = field(default_factory=dict)
    # Forms that some best setting leaves not negative, so that its mirror images are not searched.
    order: Sequence[Form] = ()
    # A price is searched as its sum with a multiple of another, along which choices change less.
    sums: Mapping[str, tuple[str, int]] = field(default_factory=dict)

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

    def holds(self, setting: Setting) -> bool:
        return contains(self.space, setting) and all(self.allows(*each) for each in setting.items())

    def _excess(self, name: str, price: Fraction) -> Fraction:
        step = (self.steps or {}).get(name)
        return (price - self.offsets.get(name, 0)) % step if step else Fraction(0)


def price_scope(
    bounds: Space,
    ceilings: Sequence[Fraction],
    limits: Limits | None,
    where: Sequence[Constraint] | None,
    step: Step | None,
    offset: Step,
) -> Scope:
    """Return the scope that the user's options describe.

    Nobody pays more than a price's ceiling, so its range ends there if the constraints allow.
    """
    asked = narrowed(bounds, limits, where)
    lows, caps = zip(*ranges_of(asked).values(), strict=True)
    steps = None if step is None else steps_by_name(asked, varying_prices(asked), step)
    whole = Scope(asked, steps, _offsets(asked, steps, offset))

    def reaching(index: int, price: Fraction) -> Fraction:
        # The multiple lies beyond, where not even a tie that goes against the seller makes a sale.
        return min(caps[index], whole.next_above(asked.names[index], price))

    wanted = [max(pair) for pair in zip(lows, ceilings, strict=True)]
    for _ in range(min(len(constraints_of(asked)), len(wanted))):
        for offset, *normal in constraints_of(asked):
            # A constraint must not hold some prices down just because another's range is short.
            highs = [reaching(index, price) for index, price in enumerate(wanted)]
            need = -offset - sum(a * high for a, high in zip(normal, highs, strict=True) if a < 0)
            wanted = [max(w, need / a) if a > 0 else w for a, w in zip(normal, wanted, strict=True)]
    highs = [reaching(index, price) for index, price in enumerate(wanted)]
    ranges = dict(zip(asked.names, zip(lows, highs, strict=True), strict=True))
    return replace(whole, space=with_ranges(asked, ranges))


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

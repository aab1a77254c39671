"""The prices that a search may try, and their translation into the native search's integers.

With a *step* and an *offset*, a price is 0 or offset + k * step: a step of 1 and an offset of 0.99
allow 4.99. Prices without a step are called *real*. A *form* is an affine function: a constant, and
then its coefficients. As a constraint, it must be at least 0.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Self

from exactune import _native
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting, as_integers, as_text, exact, power_of_ten, whole_dot
from exactune._solve import Domain, Effort, Problem, Request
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
from exactune.pricing._amounts import Quantity, common_unit
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._examples import Buyers

# The work for each of a fold's baselines, and the further work for each value of a buyer.
_FOLD_WORK, _FOLD_WORK_PER_VALUE = 0.01, 1e-7


@dataclass(frozen=True, eq=False)
class PriceDomain(Domain):
    """A domain of prices, in which 0 is allowed under any offset."""

    # The user's limits and constraints. `space` also ends where nobody would pay.
    requested: Space | None = None
    # Whether this is a fold's domain, in which the searches for baselines must be brief too.
    is_for_a_fold: bool = False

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
        # Lengthening one range can raise what another constraint needs, so repeat.
        for _ in range(min(len(constraints_of(space)), len(wanted))):
            for offset, *normal in constraints_of(space):
                # A constraint must not hold some prices down just because another's range is short.
                # With the prices of negative coefficient at their highest, the other terms must add
                # up to `need`. Let each reach that alone.
                highs = zip(normal, just_above(wanted), strict=True)
                need = -offset - sum(a * high for a, high in highs if a < 0)
                pairs = zip(normal, wanted, strict=True)
                wanted = [max(price, need / a) if a > 0 else price for a, price in pairs]
        ranges = dict(zip(space.names, zip(lows, just_above(wanted), strict=True), strict=True))
        return replace(self, space=with_ranges(space, ranges))

    def with_common_step(self, step: Fraction) -> Self:
        return replace(self, steps=dict.fromkeys(varying_prices(self.space), step))

    def in_steps(self, setting: Setting) -> Self:
        """Return the domain with a step. Real prices get a cent, or less where these are small."""
        least = min([Fraction(1), *filter(None, setting.values())])
        return self if self.steps else self.with_common_step(power_of_ten(least) / 100)

    @property
    def lowest_prices(self) -> Setting:
        return {name: self.lowest(name) for name in self.space.names}

    def lowest(self, name: str) -> Fraction:
        """Return the lowest price that the range and the step allow."""
        low, _ = ranges_of(self.space)[name]
        return low if self.allows(name, low) else self.next_above(name, low)

    def highest(self, name: str) -> Fraction:
        """Return the highest price that the range and the step allow."""
        _, high = ranges_of(self.space)[name]
        return max(high - self._excess(name, high), Fraction(0))

    def next_above(self, name: str, price: Fraction) -> Fraction:
        """Return the next price on the step, or this one if the name has no step."""
        return price - self._excess(name, price) + (self.steps or {}).get(name, 0)

    def lowered(self, setting: Setting, share: Fraction = Fraction(0)) -> Setting:
        """Return the allowed prices that are just below these less a share, or the lowest."""
        below = {}
        for name, price in setting.items():
            target, step = price * (1 - share), (self.steps or {}).get(name, 0)
            below[name] = max(target - (self._excess(name, target) or step), self.lowest(name))
        return below

    def allows(self, name: str, price: Fraction) -> bool:
        """Say whether a price is 0 or lies on its step."""
        return not price or not self._excess(name, price)

    def __contains__(self, setting: Setting) -> bool:
        return contains(self.space, setting) and all(self.allows(*each) for each in setting.items())

    def _excess(self, name: str, price: Fraction) -> Fraction:
        """Return how far a price lies above the allowed one below it."""
        step = (self.steps or {}).get(name)
        return (price - self.offsets.get(name, 0)) % step if step else Fraction(0)


@dataclass(frozen=True, eq=False)
class Formulation:
    """A problem, or a part of it, as buyers who each take one option of a catalogue."""

    problem: Problem
    catalogue: Catalogue
    # The native search expects no buyer of weight 0.
    buyers: Buyers
    domain: PriceDomain
    # The search may stop once its bound is within this share of the best score.
    gap: Fraction = Fraction(0)
    # Prices that are not searched, each with the earlier price that it equals or a fixed amount.
    pinned: Mapping[str, str | Fraction] = field(default_factory=dict)
    # Linear forms that may not be negative. Some best setting meets them, so they only save work.
    cutting_planes: Sequence[Form] = ()
    # Prices that are searched as their sum with a multiple of another price, as fee + 3 * unit.
    # The buyers' choices change less along such an axis.
    shears: Mapping[str, tuple[str, Quantity]] = field(default_factory=dict)

    @cached_property
    def total_weight(self) -> int:
        """What a total profit is divided by to give the score."""
        return int(self.problem.weights.sum())

    def score_of(self, unit: Fraction) -> Fraction:
        """Return the score for a native total profit of 1, where prices count in `unit`."""
        return unit / self.catalogue.denominator / self.total_weight

    def on_its_own(self, most_work: float | None = None) -> "Formulation":
        """Return the formulation for a search that is no part of the main proof."""
        if self.domain.is_for_a_fold:
            most_work = _FOLD_WORK + _FOLD_WORK_PER_VALUE * self.buyers.values.size
        may_give_up = bool(most_work) or self.problem.runner.time_limit is None
        effort = Effort(may_give_up=may_give_up, most_work=most_work)
        return replace(self, problem=replace(self.problem, effort=effort))


def _offsets(space: Space, steps: Mapping[str, Fraction] | None, offset: Step) -> Setting:
    """Return each price's offset modulo its step, where that is not 0."""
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


# Boxes of real prices are halved on a grid, before linear programs take over. The grid has at least
# this many points up to the highest price.
_REAL_GRID = 10**6
# The limit on any amount in the native search, which leaves room for sums in 64 bits.
_LARGEST = 2**59


class Coordinates:
    """Converts between the prices of a domain and the integer points of the native search.

    Each free price has a coordinate, which counts its steps. A *shear* adds a multiple of another
    coordinate to that, as in fee + 3 * unit.

    With an offset, a coordinate counts in a unit that divides both the step and the offset. The
    search then visits only its *ladder*: the values of one remainder modulo a period. So prices
    that end in .99 count in cents, with the period 100 and the remainder 99.

    `unit` is the amount of money of which all values, costs, steps and offsets are multiples.
    """

    def __init__(self, formulation: Formulation) -> None:
        domain, catalogue, buyers = formulation.domain, formulation.catalogue, formulation.buyers
        self._formulation, self._domain = formulation, domain
        self._ranges = ranges_of(domain.space)
        fixed = {name: low for name, (low, high) in self._ranges.items() if low == high}
        fixed |= {name: to for name, to in formulation.pinned.items() if isinstance(to, Fraction)}
        steps, offsets = domain.steps or {}, domain.offsets
        amounts = chain(catalogue.costs, fixed.values(), steps.values(), offsets.values())
        self.unit = common_unit([buyers.unit, *amounts])
        top = max(high for _, high in self._ranges.values())
        while domain.steps is None and 0 < top < _REAL_GRID * self.unit:
            self.unit /= 10

        # Prices that are pinned to each other form a group, whose leader has the coordinate.
        groups: dict[str, list[str]] = {}
        for name in self._ranges:
            leader = formulation.pinned.get(name)
            groups.setdefault(leader if isinstance(leader, str) else name, []).append(name)
        # By leader of a free group, the money that 1 in its coordinate stands for.
        self._steps = {
            leader: self.unit * math.lcm(*(steps.get(n, self.unit) // self.unit for n in names))
            for leader, names in groups.items()
            if fixed.keys().isdisjoint(names)
        }
        # Each coordinate's period and remainder. Without offsets the list is empty.
        self._ladders: list[tuple[int, int]] = []
        for leader, step in self._steps.items() if offsets else ():
            # The step shrinks until it divides its offset too.
            period, phase = step // self.unit, offsets.get(leader, 0) // self.unit
            divisor = math.gcd(period, phase)
            self._steps[leader] = divisor * self.unit
            self._ladders.append((period // divisor, phase // divisor))
        # By sheared coordinate, the other one and how many times it is added.
        self._shears = {
            name: (other, round(times * self._steps[other] / self._steps[name]))
            for name, (other, times) in formulation.shears.items()
            if name in self._steps and other in self._steps and not offsets
        }
        forms: dict[str, list[int]] = {}
        for leader, names in groups.items():
            constant = next((fixed[name] for name in names if name in fixed), Fraction(0))
            forms |= dict.fromkeys(names, self._price_form(leader, constant))
        # Each price, counted in `unit`, as a form in the coordinates.
        self._forms = {name: forms[name] for name in self._ranges}

    def setting(self, point: Sequence[int]) -> Setting:
        """Return the prices at a native point: a common denominator, and then the numerators."""
        unit = self.unit / point[0]
        return {name: whole_dot(form, point) * unit for name, form in self._forms.items()}

    def point(self, setting: Setting) -> list[Fraction]:
        """Return the coordinates of some prices, as fractions."""
        counts = {name: setting[name] / step for name, step in self._steps.items()}
        shifts = {name: times * counts[other] for name, (other, times) in self._shears.items()}
        return [count + shifts.get(name, 0) for name, count in counts.items()]

    def model(self) -> _native.PriceModel | None:
        """Return the native model of the domain, or None if the domain is plainly empty."""
        low, high = self._box()
        if any(a > b for a, b in zip(low, high, strict=True)) or not self._keeps_to_the_steps():
            return None
        return native_model(
            self._formulation,
            list(self._forms.values()),
            self.unit,
            (low, high),
            self._constraints(low, high),
            is_real=self._domain.steps is None,
            ladders=self._ladders,
        )

    def _keeps_to_the_steps(self) -> bool:
        """Say whether the prices that are fixed, or that follow others, stay on their own steps."""
        domain, steps, pinned = self._domain, self._domain.steps or {}, self._formulation.pinned
        kinds = {name: (step, domain.offsets.get(name)) for name, step in steps.items()}
        copies = [(name, str(to)) for name, to in pinned.items() if to in self._steps]
        # A form's constant, `form[0]`, is a fixed price, or 0 for a free one. With offsets, a price
        # must also have the step and the offset of the one that it follows.
        return all(domain.allows(n, form[0] * self.unit) for n, form in self._forms.items()) and (
            not domain.offsets or all(kinds.get(n, kinds[to]) == kinds[to] for n, to in copies)
        )

    def _price_form(self, leader: str, constant: Fraction) -> list[int]:
        """Return a price as a linear form in the coordinates."""
        step = self._steps.get(leader, 0) // self.unit
        other, times = self._shears.get(leader, (None, 0))
        # The price is `step` times its own coordinate, less the multiple that a shear added.
        slopes = (step * ((n == leader) - times * (n == other)) for n in self._steps)
        return [constant // self.unit, *slopes]

    def _box(self) -> tuple[list[int], list[int]]:
        """Return the lowest and the highest corner of the coordinates."""
        is_real = self._domain.steps is None
        low, high = {}, {}
        for name, step in self._steps.items():
            ends = (self._domain.lowest(name), self._domain.highest(name))
            least, most = (end / step for end in ends)
            low[name] = step * (math.floor(least) if is_real else math.ceil(least))
            high[name] = step * (math.ceil(most) if is_real else math.floor(most))
        return list(map(int, self.point(low))), list(map(int, self.point(high)))

    def _constraints(self, low: Sequence[int], high: Sequence[int]) -> list[list[int]]:
        """Return the limits and constraints that cut the box, as forms in the coordinates."""
        forms = [*constraints_of(self._domain.space), *self._formulation.cutting_planes]
        limits = []
        for name, (least, most) in self._ranges.items():
            own = [Fraction(name == other) for other in self._ranges]
            limits += [(-least, *own), (most, *(-each for each in own))]
        # `columns` has all the prices' constants, and then their slopes along each coordinate.
        columns, rows = list(zip(*self._forms.values(), strict=True)), []
        for offset, *normal in (*limits, *forms):
            shift, *factors = as_integers([offset / self.unit, *normal])
            row = [whole_dot(factors, column) for column in columns]
            row[0] += shift
            # A form that is at least 0 all over the box cuts nothing, and is dropped.
            ends = zip(row[1:], low, high, strict=True)
            if row[0] + sum(min(a * first, a * last) for a, first, last in ends) < 0:
                divisor = math.gcd(*row)
                rows.append(tuple(entry // divisor for entry in row))
        if any(abs(entry) >= _LARGEST for row in rows for entry in row):
            raise LimitError("a limit or a constraint has too many digits; round its numbers")
        return list(map(list, dict.fromkeys(rows)))


def native_model(
    formulation: Formulation,
    prices: list[list[int]],
    unit: Fraction,
    box: tuple[list[int], list[int]],
    constraints: Sequence[list[int]] = (),
    *,
    is_real: bool = False,
    ladders: Sequence[tuple[int, int]] = (),
) -> _native.PriceModel:
    """Return the native search's input, after making sure that none of its sums overflows.

    `prices` are forms in the coordinates, counted in `unit`, and `box` is the coordinates' corners.
    The native options are whole, so they and all values are multiplied by their `denominator`.
    """
    catalogue, buyers = formulation.catalogue, formulation.buyers
    costs = [cost // unit for cost in catalogue.costs]
    options = [[int(n * catalogue.denominator) for n in units] for units in catalogue.options]
    if catalogue.min_share:
        # One more free good, which comes with every purchase, counts the buyers who are served.
        options, costs = [[*units, int(any(units))] for units in options], [*costs, 0]
    # A free good, which has a cost but no price, gets the form 0.
    prices = prices + [[0] * len(prices[0])] * (len(costs) - len(prices))
    # Bound the absolute value of any payment with its costs, and of any buyer's value.
    # `corner` has each coordinate's largest size, after a 1 for a form's constant.
    corner = [1, *(max(-a, b, 1) for a, b in zip(*box, strict=True))]
    most_units = list(map(max, zip(*options, strict=True)))
    amounts = [
        whole_dot(map(abs, form), corner) + abs(c) for form, c in zip(prices, costs, strict=True)
    ]
    payment = whole_dot(most_units, amounts)
    value = buyers.largest_size * buyers.unit / unit * catalogue.denominator
    # The units that are sold add up in 128 bits.
    counts = [*most_units, (max(most_units) * buyers.total_weight) >> 67, *chain(*ladders)]
    if max((payment + value) * buyers.largest_example, *amounts, *counts) >= _LARGEST:
        raise LimitError(
            f"counted in {as_text(unit)}, these values, costs, prices and quantities need more "
            "than 17 digits; round them, or take a larger step"
        )
    return _native.PriceModel(
        prices,
        costs,
        options,
        *box,
        constraints,
        is_real,
        catalogue.ties_help,
        ladders,
        least_served=math.ceil(catalogue.min_share * buyers.total_weight),
        compares_all_pairs=catalogue.compares_all_pairs,
    )

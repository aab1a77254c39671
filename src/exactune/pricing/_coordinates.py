"""The translation of prices into the whole numbers that the native search works with."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Setting, as_integers, as_text
from exactune.geometry.internal import Form, as_point, constraints_of, ranges_of, value_at
from exactune.pricing._money import common_unit
from exactune.pricing._scope import Formulation

# Real prices are halved on a grid at least this fine, before linear programs take over.
_REAL_GRID = 10**6
_LARGEST = 2**59


class Coordinates:
    """Converts between the prices of a domain and the points of the native search.

    A free price is a coordinate times its step, less what the domain's `sums` add to it. With an
    offset, a coordinate counts in a unit that divides both the step and the offset, and the search
    visits only the allowed values, which are its ladder.
    """

    def __init__(self, formulation: Formulation) -> None:
        domain, catalogue, buyers = formulation.domain, formulation.catalogue, formulation.buyers
        self._formulation, self._domain = formulation, domain
        self._ranges = ranges_of(domain.space)
        fixed = {name: low for name, (low, high) in self._ranges.items() if low == high}
        fixed |= {name: to for name, to in domain.follows.items() if isinstance(to, Fraction)}
        steps, offsets = domain.steps or {}, domain.offsets
        amounts = chain(catalogue.costs, fixed.values(), steps.values(), offsets.values())
        self.unit = common_unit([buyers.unit, *amounts])
        top = max(high for _, high in self._ranges.values())
        while domain.steps is None and 0 < top < _REAL_GRID * self.unit:
            self.unit /= 10

        groups: dict[str, list[str]] = {}
        for name in self._ranges:
            leader = domain.follows.get(name)
            groups.setdefault(leader if isinstance(leader, str) else name, []).append(name)
        self._steps = {
            leader: self.unit * math.lcm(*(steps.get(n, self.unit) // self.unit for n in names))
            for leader, names in groups.items()
            if fixed.keys().isdisjoint(names)
        }
        self._ladders: list[tuple[int, int]] = []
        for leader, step in self._steps.items() if offsets else ():
            period, phase = step // self.unit, offsets.get(leader, 0) // self.unit
            divisor = math.gcd(period, phase)
            self._steps[leader] = divisor * self.unit
            self._ladders.append((period // divisor, phase // divisor))
        self._shears = {
            name: (other, round(times * self._steps[other] / self._steps[name]))
            for name, (other, times) in domain.sums.items()
            if name in self._steps and other in self._steps and not offsets
        }
        self._forms: dict[str, Form] = {}
        for leader, names in groups.items():
            constant = next((fixed[name] for name in names if name in fixed), Fraction(0))
            self._forms |= dict.fromkeys(names, self._price_form(leader, constant))

    def setting(self, point: Sequence[int]) -> Setting:
        coordinates = as_point(point)
        return {name: value_at(self._forms[name], coordinates) for name in self._ranges}

    def point(self, setting: Setting) -> list[Fraction]:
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
            [self._forms[name] for name in self._ranges],
            self.unit,
            (low, high),
            self._constraints(low, high),
            is_real=self._domain.steps is None,
            ladders=self._ladders,
        )

    def _keeps_to_the_steps(self) -> bool:
        """Say whether the prices that are fixed, or that follow others, stay on their own steps."""
        domain, steps = self._domain, self._domain.steps or {}
        kinds = {name: (step, domain.offsets.get(name)) for name, step in steps.items()}
        followers = [(name, str(to)) for name, to in domain.follows.items() if to in self._steps]
        return all(domain.allows(name, form[0]) for name, form in self._forms.items()) and (
            not domain.offsets or all(kinds.get(n, kinds[to]) == kinds[to] for n, to in followers)
        )

    def _price_form(self, leader: str, constant: Fraction) -> Form:
        step = self._steps.get(leader, Fraction(0))
        other, times = self._shears.get(leader, (None, 0))
        return (constant, *(step * ((n == leader) - times * (n == other)) for n in self._steps))

    def _box(self) -> tuple[list[int], list[int]]:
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
        forms: list[Sequence[Fraction]] = []
        for name, (least, most) in self._ranges.items():
            offset, *slopes = self._forms[name]
            forms += [(offset - least, *slopes), (most - offset, *(-slope for slope in slopes))]
        columns = list(zip(*(self._forms[name] for name in self._ranges), strict=True))
        for offset, *normal in (*constraints_of(self._domain.space), *self._domain.order):
            constant, *slopes = (value_at((Fraction(0), *normal), column) for column in columns)
            forms.append((offset + constant, *slopes))

        rows = []
        for row in dict.fromkeys(tuple(as_integers(form)) for form in forms):
            ends = zip(row[1:], low, high, strict=True)
            if row[0] + sum(min(a * first, a * last) for a, first, last in ends) < 0:
                rows.append(list(row))
        if any(abs(entry) >= _LARGEST for row in rows for entry in row):
            raise LimitError("a limit or a constraint has too many digits; round its numbers")
        return rows


def native_model(
    formulation: Formulation,
    forms: Sequence[Form],
    unit: Fraction,
    box: tuple[list[int], list[int]],
    constraints: Sequence[list[int]] = (),
    *,
    is_real: bool = False,
    ladders: Sequence[tuple[int, int]] = (),
) -> _native.PriceModel:
    """Count the prices' forms in the unit, and make sure that no sum of the search overflows."""
    catalogue, buyers = formulation.catalogue, formulation.buyers
    prices = [[entry // unit for entry in form] for form in forms]
    costs = [cost // unit for cost in catalogue.costs]
    options = catalogue.options
    if catalogue.min_share:
        # One more free good, which comes with every purchase, counts the buyers who are served.
        options, costs = tuple((*units, int(any(units))) for units in options), [*costs, 0]
    prices += [[0] * len(prices[0])] * (len(costs) - len(prices))
    corner = [1, *(max(-a, b, 1) for a, b in zip(*box, strict=True))]
    most_units = map(max, zip(*options, strict=True))
    amounts = [_reach(form, corner) + abs(cost) for form, cost in zip(prices, costs, strict=True)]
    payment = sum(n * amount for n, amount in zip(most_units, amounts, strict=True))
    value = buyers.largest_size * buyers.unit / unit
    if max((payment + value) * buyers.largest_example, *amounts, *chain(*ladders)) >= _LARGEST:
        raise LimitError(
            f"counted in {as_text(unit)}, these values, costs and prices need more than "
            "17 digits; round them, or take a larger step"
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


def _reach(form: Sequence[int], corner: Sequence[int]) -> int:
    return sum(abs(a) * x for a, x in zip(form, corner, strict=True))

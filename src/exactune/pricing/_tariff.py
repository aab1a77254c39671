"""The family of two-part tariffs."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

from exactune._errors import InputError, LimitError
from exactune._numbers import Number, Setting, as_text, from_text, to_text, whole
from exactune._pickles import reduced
from exactune.geometry.internal import Form, constraints_of, ranges_of
from exactune.pricing._buyers import Buyers, read_rows
from exactune.pricing._catalogue import MAX_OPTIONS, MAX_PRICES, Catalogue, Units
from exactune.pricing._definition import PriceDefinition
from exactune.pricing._menu_search import MenuSearch, count_parts
from exactune.pricing._optimisers import Optimiser, Widening
from exactune.pricing._schedules import are_interchangeable, tariffs_needed
from exactune.pricing._scope import Scope, varying_prices
from exactune.pricing._search import ScopeSearch
from exactune.pricing._seller import checked_cost
from exactune.pricing._tariff_sweep import TariffSearch
from exactune.results import Family
from exactune.search import Affine

# By the number of free prices, in general and where `MenuSearch` can divide the quantities.
_PROVABLE_BUYERS = {3: 100_000, 4: 8_000, 5: 200}
_PROVABLE_BY_RUNS = {3: 1_000_000, 4: 50_000, 5: 20_000, 6: 5_000, 7: 500, 8: 200}


class Purchase(NamedTuple):
    quantity: int
    # Counted from 1, as in the parameters' names; None for no purchase.
    tariff: int | None
    payment: Fraction | Affine

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("pricing.tariff.Purchase", self._asdict())


class TariffDefinition(PriceDefinition):
    def __init__(self, menu: int = 1, *, unit_cost: Number = 0, ties: str = "seller") -> None:
        if whole(menu, "menu") < 1:
            raise InputError(f"a menu needs at least 1 tariff, not {menu}")
        if 2 * menu > MAX_PRICES:
            raise LimitError(f"a menu may have at most {MAX_PRICES // 2} tariffs, not {menu}")
        numbers = [""] if menu == 1 else [str(number + 1) for number in range(menu)]
        self._tariffs = [(f"fee{number}", f"unit{number}") for number in numbers]
        self._unit_cost = checked_cost(unit_cost, "the unit cost")
        self.methods = ["walk", "sweep"] if menu == 1 else ["walk"]
        super().__init__([name for tariff in self._tariffs for name in tariff], ties)

    def __repr__(self) -> str:
        cost = as_text(self._unit_cost)
        return f"Tariff({len(self._tariffs)}, unit_cost={cost}, ties={self.ties!r})"

    def settings(self) -> dict[str, Any]:
        cost = to_text(self._unit_cost)
        return {"menu": len(self._tariffs), "unit_cost": cost, "ties": self.ties}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        cost = from_text(settings["unit_cost"])
        return cls(settings["menu"], unit_cost=cost, ties=settings["ties"])

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """One tariff stands for the menu that repeats it."""
        if isinstance(params, Mapping) and params.keys() == {"fee", "unit"}:
            params = {name: params[name.rstrip("0123456789")] for name in self.space.names}
        return super().checked_setting(params, what)

    def buyers(self, examples: object, weights: Iterable[Number] | None) -> Buyers:
        amounts = read_rows(examples, "a row per buyer, with a total value per quantity", None)
        if (units := amounts.counts.shape[1]) * len(self._tariffs) > MAX_OPTIONS:
            raise LimitError(
                f"{units:,} quantities times {len(self._tariffs)} tariffs are more than the limit "
                f"of {MAX_OPTIONS:,} choices; count in larger units, and check that rows are buyers"
            )
        return Buyers.of(amounts, None, weights)

    def catalogue(self, buyers: Buyers) -> Catalogue:
        # The search compares neighbours in this order, and these are the closest rivals.
        choices = [
            (tariff, quantity)
            for quantity in range(1, buyers.values.shape[1] + 1)
            for tariff in range(len(self._tariffs))
        ]
        return Catalogue(
            self.space.names,
            costs=(Fraction(0), self._unit_cost) * len(self._tariffs),
            options=((0, 0) * len(self._tariffs), *(self._units(*choice) for choice in choices)),
            columns=(0, *(quantity - 1 for _, quantity in choices)),
            supply=None,
            ties_help=self.ties == "seller",
        )

    def _units(self, tariff: int, quantity: int) -> Units:
        return (0, 0) * tariff + (1, quantity) + (0, 0) * (len(self._tariffs) - tariff - 1)

    def purchase(self, units: Units, payment: Fraction | Affine) -> Purchase:
        tariff = units[::2].index(1) + 1 if any(units) else None
        return Purchase(sum(units[1::2]), tariff, payment)

    def describe(self, outcome: Purchase) -> str:
        if outcome.tariff is None:
            return "nothing"
        units = f"{outcome.quantity} unit{'s' * (outcome.quantity > 1)}"
        return units if len(self._tariffs) == 1 else f"{units} on tariff {outcome.tariff}"

    def ceilings(self, buyers: Buyers) -> list[Fraction]:
        highest = buyers.values.max(axis=0, initial=0).tolist()
        per_unit = max(-(-value // quantity) for quantity, value in enumerate(highest, start=1))
        return [max(highest) * buyers.unit, per_unit * buyers.unit] * len(self._tariffs)

    def simpler_kinds(self, buyers: Buyers, scope: Scope) -> dict[str, Callable[[], ScopeSearch]]:
        fee, unit = self._tariffs[0]
        catalogue, single = self.catalogue(buyers), self._shortened(1)
        return {
            name: partial(
                TariffSearch,
                catalogue,
                buyers,
                replace(scope, follows=single | {free: Fraction(0)}),
            )
            for name, free in (("flat fee", unit), ("unit price", fee))
        }

    def optimiser(self, buyers: Buyers, scope: Scope, gap: Fraction) -> Optimiser:
        """Each shorter menu is solved first, so that no longer one ever does worse."""
        most, menu = buyers.values.shape[1], len(self._tariffs)
        longest = min(menu, tariffs_needed(most)) if are_interchangeable(scope) else menu
        sums = {fee: (unit, most) for fee, unit in self._tariffs}
        ordered = replace(scope, sums=sums, order=self._order(scope, most))

        def gap_for(length: int) -> Fraction:
            is_in_reach = len(buyers.values) <= _provable_with(length, buyers, scope)
            return Fraction(0) if length < menu and is_in_reach else gap

        searches = [
            MenuSearch(
                self.catalogue(buyers),
                buyers,
                replace(ordered, follows=self._shortened(length)),
                gap_for(length),
            )
            for length in range(1, longest + 1)
        ]
        return Widening(searches)

    def _shortened(self, length: int) -> dict[str, str | Fraction]:
        """The tariffs beyond this length repeat the last."""
        last = self._tariffs[length - 1]
        return {
            name: leader
            for tariff in self._tariffs[length:]
            for name, leader in zip(tariff, last, strict=True)
        }

    def _order(self, scope: Scope, most: int) -> list[Form]:
        """Each tariff is no dearer than the next for one unit, and no cheaper for the most.

        A tariff that is never the cheapest may as well repeat another. So if all have the same
        ranges and steps, some best menu is in this order.
        """
        ranges = ranges_of(scope.space)
        steps = scope.steps or {}
        kinds = {tuple((ranges[n], steps.get(n)) for n in tariff) for tariff in self._tariffs}
        if len(kinds) > 1 or constraints_of(scope.space):
            return []

        def excess(tariff: int, other: int, quantity: int) -> Form:
            pairs = zip(self._units(tariff, quantity), self._units(other, quantity), strict=True)
            return (Fraction(0), *(Fraction(a - b) for a, b in pairs))

        return [
            form
            for first, second in pairwise(range(len(self._tariffs)))
            for form in (excess(second, first, 1), excess(first, second, most))
        ]

    def provable_buyers(self, buyers: Buyers, scope: Scope) -> float:
        return _provable_with(len(self._tariffs), buyers, scope)


class Tariff(Family, definition=TariffDefinition):
    """A fee plus a price per unit, or a menu of such tariffs. The score is the profit per buyer.

    The examples are a table with a row per buyer: their total value for 1 unit, for 2, and so on.

    Args:
        menu: The number of tariffs. One has the parameters `fee` and `unit`; more have `fee1`,
            `unit1`, `fee2`, and so on.
        unit_cost: What each unit costs the seller.
        ties: Indifferent buyers choose what earns the "seller" most, or what is "worst".
    """

    def __init__(self, menu: int = 1, *, unit_cost: Number = 0, ties: str = "seller") -> None:
        super().__init__(menu, unit_cost=unit_cost, ties=ties)


def _provable_with(tariffs: int, buyers: Buyers, scope: Scope) -> float:
    prices = min(len(varying_prices(scope.space)), 2 * tariffs)
    if prices > 2 and are_interchangeable(scope):
        if (prices := min(prices, buyers.values.shape[1])) < 3:
            return math.inf
        if ways := count_parts(buyers, tariffs):
            return max(_PROVABLE_BY_RUNS.get(prices, 0) // ways, 4)
    return _PROVABLE_BUYERS.get(prices, math.inf if prices < 3 else 4)

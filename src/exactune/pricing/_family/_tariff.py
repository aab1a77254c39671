"""The family of two-part tariffs: a fee plus a price per unit.

A *menu* is several tariffs, of which a buyer picks one. A tariff's *allowance* is the number of
units that its fee includes. An *option* is a tariff with a quantity, held as how often each price
is paid. In a menu of two, 3 units on the second tariff are (0, 0, 1, 3). If any tariff has an
allowance, one more entry counts the included units that are taken.

A menu's *schedule* is the least that it charges for each quantity. Without allowances that is
concave, which makes a faster search possible.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple, Self, cast

from exactune._errors import InputError, LimitError, listing
from exactune._numbers import Number, Setting, as_text, from_text, to_text, whole
from exactune._pickles import pickled_as
from exactune._results import Family
from exactune._solve import Affine, Scored, Solver
from exactune.geometry.internal import Form, constraints_of, ranges_of
from exactune.pricing._catalogue import MAX_OPTIONS, MAX_PRICES, Catalogue, Units
from exactune.pricing._examples import (
    Buyers,
    Deals,
    Rivals,
    Valuations,
    is_table,
    net_of_rivals,
    read_rows,
)
from exactune.pricing._family._base import PriceDefinition
from exactune.pricing._readers._buyers import read_tariff_buyers
from exactune.pricing._seller import BaselineSearch, checked_cost
from exactune.pricing._solvers._branch_and_bound import StagedSolver
from exactune.pricing._solvers._formulation import Formulation, PriceDomain, varying_prices
from exactune.pricing._solvers._tariffs import (
    MenuSearch,
    TariffSearch,
    are_interchangeable,
    count_parts,
    tariffs_needed,
)

# The most buyers for a quick proof, by the number of free prices. The second table holds where
# `MenuSearch` can give each tariff a run of quantities.
_PROVABLE_BUYERS = {3: 100_000, 4: 8_000, 5: 200}
_PROVABLE_BY_RUNS = {3: 1_000_000, 4: 50_000, 5: 20_000, 6: 5_000, 7: 500, 8: 200}
# So few buyers count as quick with any number of prices.
_FEW_BUYERS = 4


class Purchase(NamedTuple):
    """The units that a buyer takes, the tariff that they choose, and what they pay."""

    quantity: int
    # Counted from 1, as in the parameters' names; None for no purchase.
    tariff: int | None
    payment: Fraction | Affine

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("pricing.tariff.Purchase", self._asdict())


class TariffDefinition(PriceDefinition):
    """The workings of `Tariff`: its options, its buyers and its choice of search."""

    def __init__(
        self,
        menu: int = 1,
        *,
        unit_cost: Number = 0,
        ties: str = "seller",
        included: int | Sequence[int] = 0,
        rivals: Rivals = (),
        min_share: Number = 0,
        max_units: int | None = None,
    ) -> None:
        if whole(menu, "menu") < 1:
            raise InputError(f"a menu needs at least 1 tariff, not {menu}")
        if 2 * menu > MAX_PRICES:
            raise LimitError(f"a menu may have at most {MAX_PRICES // 2} tariffs, not {menu}")
        numbers = [""] if menu == 1 else [str(number + 1) for number in range(menu)]
        # The names of each tariff's two prices.
        self._tariffs = [(f"fee{number}", f"unit{number}") for number in numbers]
        self._unit_cost = checked_cost(unit_cost, "the unit cost")
        self.included = _checked_allowances(included, menu)
        self._max_units = _checked_cap(max_units)
        # The paper's methods that apply. "sweep" needs a single tariff with no allowance.
        self.methods = ["walk", "sweep"] if self.included == (0,) else ["walk"]
        super().__init__(
            [name for tariff in self._tariffs for name in tariff], ties, rivals, min_share
        )

    def __repr__(self) -> str:
        cost = as_text(self._unit_cost)
        more = f", included={list(self.included)}" if any(self.included) else ""
        more += self.market_text()
        if self._max_units:
            more += f", max_units={self._max_units}"
        return f"Tariff({len(self._tariffs)}, unit_cost={cost}, ties={self.ties!r}{more})"

    def settings(self) -> dict[str, Any]:
        cost = to_text(self._unit_cost)
        more: dict[str, Any] = {"included": list(self.included)} if any(self.included) else {}
        more |= self.market_settings() | ({"max_units": self._max_units} if self._max_units else {})
        return {"menu": len(self._tariffs), "unit_cost": cost, "ties": self.ties, **more}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(
            settings["menu"],
            unit_cost=from_text(settings["unit_cost"]),
            ties=settings["ties"],
            included=settings.get("included", 0),
            max_units=settings.get("max_units"),
            **cls.market_options(settings),
        )

    def restore_reading(self, reading: Mapping[str, Any]) -> None:
        # Up to version 2 of saved results, the command kept max_units with its options for reading.
        self._max_units = self._max_units or _checked_cap(reading.get("max_units"))

    def read(self, data: Any, **options: Any) -> Valuations:
        return read_tariff_buyers(data, max_units=self._max_units, **options)

    def as_tuned(self, data: Any, reading: Mapping[str, Any]) -> Any:
        return super().as_tuned(data, reading or {"values": "total"})

    def checked_rival(self, prices: Setting) -> Setting:
        """Check the names in a rival's price list, which may have any number of tariffs."""
        numbers = _tariff_numbers(prices)
        if prices.keys() != {part + number for number in numbers for part in ("fee", "unit")}:
            raise InputError(
                "a price list has 'fee' and 'unit', or 'fee1', 'unit1', 'fee2' and so on, "
                f"but this one has {listing(prices)}"
            )
        return prices

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Check a price list. A single `fee` and `unit` stand for the menu that repeats them."""
        if isinstance(params, Mapping) and params.keys() == {"fee", "unit"}:
            params = {name: params[name.rstrip("0123456789")] for name in self.space.names}
        return super().checked_setting(params, what)

    def buyers(self, examples: object, *, weighed: bool = True) -> Buyers:
        """Read the examples into a total value per quantity, less the best deal with a rival."""
        if is_table(examples):
            examples = self.read(examples, values="total", weighed=weighed)
        shape = "a row per buyer, with a total value per quantity"
        amounts = read_rows(examples, shape).first(self._max_units)
        if (units := amounts.counts.shape[1]) * len(self._tariffs) > MAX_OPTIONS:
            raise LimitError(
                f"{units:,} quantities times {len(self._tariffs)} tariffs are more than the limit "
                f"of {MAX_OPTIONS:,} choices; count in larger units, and check that rows are buyers"
            )
        deals = [Deals(amounts.counts, _payments(prices, units)) for prices in self.rivals.values()]
        return net_of_rivals(Buyers.of(amounts), deals)

    def catalogue(self, buyers: Buyers) -> Catalogue:
        """Return the options: to buy nothing, and then each quantity on each tariff."""
        # The search compares neighbours in the list, so tariffs for one quantity stand together.
        choices = [
            (tariff, quantity)
            for quantity in range(1, buyers.values.shape[1] + 1)
            for tariff in range(len(self._tariffs))
        ]
        # Each tariff's fee costs the seller nothing, and each of its units the unit cost.
        costs = (Fraction(0), self._unit_cost) * len(self._tariffs)
        if any(self.included):
            # The included units have no price, but cost the seller as much as the others.
            costs += (self._unit_cost,)
        return Catalogue(
            self.space.names,
            costs,
            options=((0,) * len(costs), *(self._units(*choice) for choice in choices)),
            columns=(0, *(quantity - 1 for _, quantity in choices)),
            supply=None,
            ties_help=self.ties == "seller",
            min_share=self.min_share,
            compares_all_pairs=any(self.included),
        )

    def _units(self, tariff: int, quantity: int) -> Units:
        """Return how often a purchase pays each price, and then the units that the fee covers."""
        covered, later = min(quantity, self.included[tariff]), len(self._tariffs) - tariff - 1
        paid = (0, 0) * tariff + (1, quantity - covered) + (0, 0) * later
        return (*paid, covered) if any(self.included) else paid

    def purchase(self, units: Units, payment: Fraction | Affine) -> Purchase:
        """Return the purchase that an option stands for, which undoes `_units`."""
        tariff = units[::2].index(1) + 1 if any(units) else None
        covered = units[2 * len(self._tariffs) :]
        return Purchase(sum(units[1::2]) + sum(covered), tariff, payment)

    def describe(self, outcome: Purchase) -> str:
        if outcome.tariff is None:
            return self.no_purchase
        units = f"{outcome.quantity} unit{'s' * (outcome.quantity > 1)}"
        return units if len(self._tariffs) == 1 else f"{units} on tariff {outcome.tariff}"

    def price_list(self, setting: Setting) -> Setting:
        """Return the prices for printing, with each tariff's allowance after its fee."""
        listed: Setting = {}
        for (fee, unit), included in zip(self._tariffs, self.included, strict=True):
            allowance = {fee.replace("fee", "included"): Fraction(included)}
            listed |= {fee: setting[fee], **(allowance if any(self.included) else {})}
            listed[unit] = setting[unit]
        return listed

    def break_even(self) -> list[Fraction]:
        """Return the seller's cost of what each price pays for: an allowance, or one unit."""
        return [self._unit_cost * units for included in self.included for units in (included, 1)]

    def ceilings(self, buyers: Buyers) -> list[Fraction]:
        """Return for each price an amount above which nobody pays it.

        For a fee, that is the highest value. For a unit price, it is the highest value per unit
        beyond the allowance, rounded up.
        """
        highest = buyers.values.max(axis=0, initial=0).tolist()
        ceilings = []
        for included in self.included:
            per_unit = (-(-value // extra) for extra, value in enumerate(highest[included:], 1))
            ceilings += [max(highest) * buyers.unit, max(per_unit, default=0) * buyers.unit]
        return ceilings

    def baseline_searches(self, formulation: Formulation) -> dict[str, BaselineSearch]:
        """Return the searches for the best flat fee and the best unit price, each alone."""
        (fee, unit), single = self._tariffs[0], self._pinned_beyond(1)
        # With an allowance, a fee of 0 gives units away, which paying by the unit does not.
        left_at_0 = {"flat fee": unit} | ({} if any(self.included) else {"unit price": fee})
        return {
            name: partial(
                TariffSearch.optimum, formulation.narrowed(pinned=single | {price: Fraction(0)})
            )
            for name, price in left_at_0.items()
        }

    def solver(self, formulation: Formulation, start: Scored | None) -> Solver:
        """Return a solver that takes shorter menus first, so a longer one never does worse."""
        domain, menu = formulation.domain, len(self._tariffs)
        buyer_count, most = formulation.buyers.values.shape
        longest = min(menu, tariffs_needed(most)) if self._are_schedules(domain) else menu
        # A *shear* makes the search use fee + k * unit as a coordinate in place of the fee. Here
        # that is the payment for the most units, along which choices change less.
        shears = {
            fee: (unit, max(most - included, 0))
            for (fee, unit), included in zip(self._tariffs, self.included, strict=True)
        }
        ordered = formulation.narrowed(
            shears=shears, cutting_planes=self._symmetry_cuts(domain, most)
        )

        def stage(length: int) -> MenuSearch:
            shortened = ordered.narrowed(pinned=self._pinned_beyond(length))
            # A shorter menu that is quick to prove is solved with no gap.
            is_exact = length < menu and buyer_count <= self._provable_with(length, formulation)
            return MenuSearch(replace(shortened, gap=Fraction(0)) if is_exact else shortened)

        # With unequal allowances, a repeated tariff is another tariff and shortens nothing.
        lengths = range(1, longest + 1) if len(set(self.included)) == 1 else sorted({1, longest})
        stages = list(map(stage, lengths))
        return StagedSolver(stages, start)

    def _pinned_beyond(self, length: int) -> dict[str, str | Fraction]:
        """Return a domain's `pinned`, so that the tariffs beyond `length` repeat the last.

        A pinned price is not searched: it equals the price that it names, or an amount.
        """
        last = self._tariffs[length - 1]
        return {
            name: leader
            for tariff in self._tariffs[length:]
            for name, leader in zip(tariff, last, strict=True)
        }

    def _symmetry_cuts(self, domain: PriceDomain, most: int) -> list[Form]:
        """Return constraints that sort the tariffs, so that no menu is searched in two orders.

        Each tariff is no dearer than the next for one unit, and no cheaper for the most. A tariff
        that is never the cheapest may as well repeat another. So if all have the same ranges, steps
        and allowances, some best menu is in this order.
        """
        ranges = ranges_of(domain.space)
        steps = domain.steps or {}
        kinds = {
            tuple((ranges[n], steps.get(n), domain.offsets.get(n)) for n in tariff)
            for tariff in self._tariffs
        }
        if len(kinds) > 1 or len(set(self.included)) > 1 or constraints_of(domain.space):
            return []

        def excess(tariff: int, other: int, quantity: int) -> Form:
            """Return how much more `tariff` charges than `other`, as a form in the prices."""
            pairs = zip(self._units(tariff, quantity), self._units(other, quantity), strict=True)
            # A form is a constant and then a coefficient per price, so the included units go.
            return (Fraction(0), *(Fraction(a - b) for a, b in islice(pairs, len(ranges))))

        return [
            form
            for first, second in pairwise(range(len(self._tariffs)))
            for form in (excess(second, first, 1), excess(first, second, most))
        ]

    def _are_schedules(self, domain: PriceDomain) -> bool:
        """Say whether the menus can be searched as concave schedules."""
        return are_interchangeable(domain) and not any(self.included)

    def _provable_with(self, tariffs: int, formulation: Formulation) -> float:
        """Estimate the most buyers for whom a menu of so many tariffs is proved in a minute.

        A schedule has at most one price per quantity, and each way to divide the quantities among
        the tariffs is a search of its own.
        """
        buyers, domain = formulation.buyers, formulation.domain
        prices = min(len(varying_prices(domain.space)), 2 * tariffs)
        if prices > 2 and self._are_schedules(domain):
            if (prices := min(prices, buyers.values.shape[1])) < 3:
                return math.inf
            if ways := count_parts(buyers, tariffs):
                return max(_PROVABLE_BY_RUNS.get(prices, 0) // ways, _FEW_BUYERS)
        return _PROVABLE_BUYERS.get(prices, math.inf if prices < 3 else _FEW_BUYERS)


class Tariff(Family, definition=TariffDefinition):
    """A fee plus a price per unit, or a menu of such tariffs. The score is the profit per buyer.

    The examples are a table with a row per buyer: their total value for 1 unit, for 2, and so on.
    `read_tariff_buyers` makes them from files, long tables and surveys.

    Args:
        menu: The number of tariffs. One has the parameters `fee` and `unit`; more have `fee1`,
            `unit1`, `fee2`, and so on.
        unit_cost: What each unit costs the seller.
        ties: Indifferent buyers choose what earns the "seller" most, or what is "worst".
        included: The units that the fee covers: one number, or one per tariff.
        rivals: Other sellers' fixed prices, each a dictionary like `params`, in a list or by name.
            A buyer deals with one seller, and a rival's tariff includes no units.
        min_share: Search only prices at which this share of the buyers, by weight, buy from us.
        max_units: No buyer is sold more, by us or by a rival.

    Raises:
        InputError: If an argument is out of range, or a rival's prices are no tariffs.

    Example:
        >>> import exactune as et
        >>> plan = Tariff(included=2, rivals=[{"fee": 0, "unit": 8}])
        >>> et.tune(plan, [[10, 16, 20], [6, 12, 13], [7, 12, 12]], step=1).score
        Fraction(40, 3)
    """

    def __init__(
        self,
        menu: int = 1,
        *,
        unit_cost: Number = 0,
        ties: str = "seller",
        included: int | Sequence[int] = 0,
        rivals: Rivals = (),
        min_share: Number = 0,
        max_units: int | None = None,
    ) -> None:
        super().__init__(
            menu,
            unit_cost=unit_cost,
            ties=ties,
            included=included,
            rivals=rivals,
            min_share=min_share,
            max_units=max_units,
        )


def _checked_cap(max_units: object) -> int | None:
    if max_units is None:
        return None
    if (most := whole(max_units, "max_units")) < 1:
        raise InputError(f"max_units must be at least 1, not {most}")
    return most


def _checked_allowances(included: object, menu: int) -> tuple[int, ...]:
    is_list = isinstance(included, Iterable) and not isinstance(included, str)
    given = list(cast(Iterable[object], included)) if is_list else [included] * menu
    if len(given) != menu:
        raise InputError(
            f"included has {len(given)} numbers, but the menu is {menu}; "
            "give one number, or one per tariff"
        )
    allowances = tuple(whole(each, "the number of included units") for each in given)
    if min(allowances) < 0:
        raise InputError(f"included cannot be negative, but is {min(allowances)}")
    return allowances


def _tariff_numbers(prices: Setting) -> set[str]:
    """Return the endings that tell a price list's tariffs apart."""
    return {name[len(name.rstrip("0123456789")) :] for name in prices}


def _payments(prices: Setting, most: int) -> list[Fraction]:
    """Return the least that a rival charges for 1 unit, for 2 and so on."""
    tariffs = [(prices[f"fee{each}"], prices[f"unit{each}"]) for each in _tariff_numbers(prices)]
    return [min(fee + count * unit for fee, unit in tariffs) for count in range(1, most + 1)]

"""The family of two-part tariffs: a fee plus a price per unit.

A *menu* is several tariffs, of which a buyer picks one. A tariff's *allowance* is the number of
units that its fee includes. An *option* is a tariff with a quantity, held as how often each price
is paid. In a menu of two, 3 units on the second tariff are (0, 0, 1, 3). If any tariff has an
allowance, one more entry counts the included units that are taken.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, cycle
from typing import Any, NamedTuple, Self

from exactune._errors import InputError, LimitError, listing
from exactune._numbers import Number, Setting, as_text, whole
from exactune._pickles import pickled_as
from exactune._results import Family
from exactune._solve import Affine, Scored, Solver
from exactune.pricing._amounts import (
    Quantity,
    are_counted,
    checked_cap,
    checked_quantities,
    not_negative,
    on_sale,
    one_for_each,
    simplest,
)
from exactune.pricing._catalogue import MAX_OPTIONS, MAX_PRICES, Catalogue, Units
from exactune.pricing._examples import Buyers, Valuations, is_table, read_rows
from exactune.pricing._family._base import PriceDefinition
from exactune.pricing._readers._tariffs import read_tariff_buyers
from exactune.pricing._seller import BaselineSearch, Deals, Rivals
from exactune.pricing._solvers._branch_and_bound import StagedSolver
from exactune.pricing._solvers._formulation import Formulation
from exactune.pricing._solvers._tariffs import MenuSearch, TariffSearch, are_divisible

# With a gap, each shorter menu is still solved exactly if that takes at most this much work.
_SHORTER_MENU_WORK = 45


class Purchase(NamedTuple):
    """The units that a buyer takes, the tariff that they choose, and what they pay."""

    quantity: Quantity
    # Counted from 1, as in the parameters' names; None for no purchase.
    tariff: int | None
    payment: Fraction | Affine

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("pricing.tariff.Purchase", self._asdict())


class TariffDefinition(PriceDefinition):
    """The workings of `Tariff`: its options, its buyers and its choice of search."""

    roles = ("buyer", "quantity", "price", "value")

    def __init__(
        self,
        menu: int,
        unit_cost: Number,
        ties: str,
        included: Number | Sequence[Number] = 0,
        rivals: Rivals = (),
        min_share: Number = 0,
        max_units: Number | None = None,
        quantities: Iterable[Number] | None = None,
    ) -> None:
        if whole(menu, "menu") < 1:
            raise InputError(f"a menu needs at least 1 tariff, not {menu}")
        if 2 * menu > MAX_PRICES:
            raise LimitError(f"a menu may have at most {MAX_PRICES // 2} tariffs, not {menu}")
        numbers = [""] if menu == 1 else [str(number + 1) for number in range(menu)]
        # The names of each tariff's two prices.
        self._tariffs = [(f"fee{number}", f"unit{number}") for number in numbers]
        self._unit_cost = not_negative(unit_cost, "the unit cost")
        allowances = one_for_each(included, menu, "included", "tariff")
        self.included = tuple(simplest(not_negative(each, "included")) for each in allowances)
        self._max_units, self._quantities = checked_cap(max_units), checked_quantities(quantities)
        self._rivals_units = set(getattr(rivals, "data_units", ()))
        # The paper's methods that apply. "sweep" needs a single tariff with no allowance.
        self.methods = ["walk", "sweep"] if self.included == (0,) else ["walk"]
        super().__init__(list(chain(*self._tariffs)), ties, rivals, min_share)

    def arguments(self) -> tuple[dict[str, Any], dict[str, Any]]:
        always = {"menu": len(self._tariffs), "unit_cost": self._unit_cost, "ties": self.ties}
        return always, {
            "included": any(self.included) and self.included,
            "max_units": self._max_units,
            "quantities": self._quantities,
        }

    def decided_by(self, buyers: Buyers) -> Self:
        """Take over any quantities that a header gives."""
        if self._quantities or are_counted(buyers.quantities):
            return self
        decided = copy.copy(self)
        decided._quantities = buyers.quantities
        return decided

    def restore_reading(self, reading: Mapping[str, Any]) -> None:
        # Up to version 2 of saved results, the command kept max_units with its options for reading.
        self._max_units = self._max_units or checked_cap(reading.get("max_units"))

    def read(self, data: Any, **options: Any) -> Valuations:
        options.setdefault("quantities", self._quantities)
        return read_tariff_buyers(data, max_units=self._max_units, **options)

    def read_new(self, data: Any, tuned: Mapping[str, Any], **given: Any) -> Valuations:
        # Columns that were listed for 1, 2, 3 units stay so, whatever their titles say.
        if tuned.get("columns") and not (given.get("columns") or self._quantities):
            given["quantities"] = ()
        return super().read_new(data, tuned, **given)

    def as_tuned(self, data: Any, reading: Mapping[str, Any]) -> Any:
        return super().as_tuned(data, reading or {"values": "total"})

    def checked_rival(self, prices: Setting) -> Setting:
        """Check the names in a rival's price list, which may have any number of tariffs."""
        numbers = _tariff_numbers(prices)
        named = prices.keys() - {f"included{number}" for number in numbers}
        if named != {part + number for number in numbers for part in ("fee", "unit")}:
            raise InputError(
                "a price list has 'fee' and 'unit' and any 'included', or 'fee1', 'unit1', 'fee2' "
                f"and so on, but this one has {listing(prices)}"
            )
        return prices

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Check a price list. A single `fee` and `unit` stand for the menu that repeats them."""
        if isinstance(params, Mapping) and params.keys() == {"fee", "unit"}:
            params = {name: params[name.rstrip("0123456789")] for name in self.space.names}
        return super().checked_setting(params, what)

    def stated(self, examples: object, *, weighed: bool) -> Buyers:
        if is_table(examples):
            examples = self.read(examples, values="total", weighed=weighed)
        values = read_rows(examples, "a row per buyer, with a total value per quantity")
        units = self._rivals_units.union(getattr(values, "data_units", ()))
        if self._rivals_units and len(units) > 1:
            raise InputError(
                f"the buyers' quantities and the rivals' prices mix {listing(sorted(units))}; "
                "write all in one unit"
            )
        named = values.quantities if isinstance(values, Valuations) else None
        amounts, quantities = on_sale(values, named, self._quantities, self._max_units)
        if len(quantities) * len(self._tariffs) > MAX_OPTIONS:
            raise LimitError(
                f"{len(quantities):,} quantities times {len(self._tariffs)} tariffs are more than "
                f"the limit of {MAX_OPTIONS:,} choices; count in larger units, and check that rows "
                "are buyers"
            )
        return Buyers.of(amounts, quantities=quantities)

    def deals(self, rival: Setting, stated: Buyers) -> Deals:
        """Return each quantity at the least that any of the rival's tariffs charges for it."""

        def payment(tariff: str, quantity: Quantity) -> Fraction:
            further = max(quantity - rival.get(f"included{tariff}", 0), 0)
            return rival[f"fee{tariff}"] + further * rival[f"unit{tariff}"]

        tariffs = _tariff_numbers(rival)
        least = [min(payment(each, quantity) for each in tariffs) for quantity in stated.quantities]
        return stated.values, least

    def catalogue(self, buyers: Buyers) -> Catalogue:
        """Return the options: to buy nothing, and then each quantity on each tariff."""
        # The search compares neighbours in the list, so tariffs for one quantity stand together.
        quantities, menu = buyers.quantities, range(len(self._tariffs))
        options = [self._units(tariff, quantity) for quantity in quantities for tariff in menu]
        # Each tariff's fee costs the seller nothing, and each of its units the unit cost.
        costs = (Fraction(0), self._unit_cost) * len(self._tariffs)
        if any(self.included):
            # The included units have no price, but cost the seller as much as the others.
            costs += (self._unit_cost,)
        return Catalogue(
            self.space.names,
            costs,
            options=((0,) * len(costs), *options),
            columns=(0, *(column for column in range(len(quantities)) for _ in menu)),
            supply=None,
            ties_help=self.ties == "seller",
            min_share=self.min_share,
            compares_all_pairs=any(self.included),
        )

    def _units(self, tariff: int, quantity: Quantity) -> Units:
        """Return how often a purchase pays each price, and then the units that the fee covers."""
        covered, later = min(quantity, self.included[tariff]), len(self._tariffs) - tariff - 1
        paid = (0, 0) * tariff + (1, quantity - covered) + (0, 0) * later
        return (*paid, covered) if any(self.included) else paid

    def purchase(self, units: Units, payment: Fraction | Affine) -> Purchase:
        """Return the purchase that an option stands for, which undoes `_units`."""
        tariff = units[::2].index(1) + 1 if any(units) else None
        covered = units[2 * len(self._tariffs) :]
        return Purchase(simplest(sum(units[1::2]) + sum(covered)), tariff, payment)

    def describe(self, outcome: Purchase) -> str:
        if outcome.tariff is None:
            return self.no_purchase
        units = f"{as_text(Fraction(outcome.quantity))} unit{'s' * (outcome.quantity != 1)}"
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
            pairs = zip(buyers.quantities, highest, strict=True)
            per_unit = (
                -(-value // (count - included)) for count, value in pairs if count > included
            )
            ceilings += [max(highest) * buyers.unit, max(per_unit, default=0) * buyers.unit]
        return ceilings

    def baseline_searches(self, formulation: Formulation) -> dict[str, BaselineSearch]:
        """Return the searches for the best flat fee and the best unit price, each alone."""
        fee, unit = self._tariffs[0]

        def without(price: str) -> BaselineSearch:
            pinned = self._pinned_beyond(1) | {price: Fraction(0)}
            return partial(TariffSearch.optimum, replace(formulation, pinned=pinned))

        # With an allowance, a fee of 0 gives units away, which paying by the unit does not.
        by_unit = {} if any(self.included) else {"unit price": without(fee)}
        return {"flat fee": without(unit)} | by_unit

    def solver(self, formulation: Formulation, start: Scored | None) -> Solver:
        """Return a solver that takes shorter menus first, so a longer one never does worse."""
        menu, quantities = len(self._tariffs), formulation.buyers.quantities
        # Half as many tariffs as quantities can make any concave payments.
        longest = min(menu, (len(quantities) + 1) // 2) if are_divisible(formulation) else menu

        def stage(length: int, *, is_exact: bool = False) -> MenuSearch:
            shortened = replace(formulation, pinned=self._pinned_beyond(length))
            if is_exact and shortened.gap:
                shortened = replace(shortened, gap=Fraction(0)).on_its_own(_SHORTER_MENU_WORK)
            return MenuSearch(shortened)

        # With unequal allowances, a repeated tariff is another tariff and shortens nothing.
        shorter = range(1, min(menu, longest + bool(formulation.gap)))
        shorter = shorter if len(set(self.included)) == 1 else shorter[:1]
        return StagedSolver([*(stage(n, is_exact=True) for n in shorter), stage(longest)], start)

    def _pinned_beyond(self, length: int) -> dict[str, str | Fraction]:
        """Return the `pinned` prices by which the tariffs beyond `length` repeat the last."""
        return dict(zip(chain(*self._tariffs[length:]), cycle(self._tariffs[length - 1])))


class Tariff(Family, definition=TariffDefinition):
    """A fee plus a price per unit, or a menu of such tariffs. The score is the profit per buyer.

    The examples are a table with a row per buyer: their total value for each quantity. The values
    need not rise or level off. `read_tariff_buyers` makes them from files, long tables and surveys.

    The baselines are the best "flat fee" and, unless a fee includes units, the best "unit price".
    `Result.apply` gives each buyer's `quantity`, `tariff` (counted from 1, or None) and `payment`.

    Shorter menus are solved first, so a longer one never earns less, even if it is stopped early.
    A tariff that adds nothing may come out as a copy of another, and a setting with only `fee` and
    `unit` stands for a menu of such copies. With values for 1 to K units, K/2 tariffs, rounded up,
    earn as much as any number, unless limits, steps or allowances treat the tariffs differently.

    Args:
        menu: The number of tariffs. One has the parameters `fee` and `unit`; more have `fee1`,
            `unit1`, `fee2`, and so on.
        unit_cost: What each unit costs the seller.
        ties: Indifferent buyers choose what earns the "seller" most, or what is "worst". If that
            is the same, they take the smaller purchase, or nothing.
        included: The units that the fee covers: one number, or one per tariff.
        rivals: Other sellers' fixed prices, each a dictionary like `params`, in a list or by name.
            A rival's allowance is "included", or in a menu "included1" and so on.
        min_share: Search only prices at which this share of the buyers, by weight, buy from us.
            A buyer whose value equals both the price and the cost does not count. Where serving a
            buyer can lose money, the search needs a `step`.
        max_units: No buyer is sold more, by us or by a rival.
        quantities: The quantity that each column stands for, in rising order, such as
            `[0.5, 1, 2, 5]`. By default a table's header gives them, and otherwise they are 1, 2, 3
            and so on. The result keeps them.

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
        included: Number | Sequence[Number] = 0,
        rivals: Rivals = (),
        min_share: Number = 0,
        max_units: Number | None = None,
        quantities: Iterable[Number] | None = None,
    ) -> None:
        super().__init__(menu, unit_cost, ties, included, rivals, min_share, max_units, quantities)


def _tariff_numbers(prices: Setting) -> set[str]:
    """Return the endings that tell a price list's tariffs apart."""
    return {name[len(name.rstrip("0123456789")) :] for name in prices}

"""What a family of prices must supply: its options, its buyers' values for them, and its search.

A family lists the possible purchases, or *options*, in a `Catalogue`. Each buyer takes the option
whose value most exceeds its payment. An *example* is a buyer or, with a limited supply, a *market*
of buyers who are served in turn.
"""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Self, TypeAlias

import numpy as np

from exactune._errors import InputError, LimitError, located, require_choice
from exactune._numbers import Number, Setting, as_floats, exact, to_text
from exactune._results import Definition
from exactune._solve import Affine, Scored, Solver
from exactune.geometry.internal import Space, Step
from exactune.pricing._amounts import MAX_DIGITS, Integers, as_printed, common_unit, not_negative
from exactune.pricing._catalogue import Catalogue, Units
from exactune.pricing._examples import Buyers
from exactune.pricing._solvers._formulation import Formulation

Rivals: TypeAlias = Iterable[Mapping[str, Number]] | Mapping[str, Mapping[str, Number]]
# What one rival offers: each buyer's value for each deal, and what each deal costs.
Deals: TypeAlias = tuple[Integers, Sequence[Fraction]]
# A search for the best prices of a simpler kind, such as a flat fee. It may find none.
BaselineSearch: TypeAlias = Callable[[], Scored | None]

# The sellers beside the rivals, in tables of who buys from whom.
US, NOBODY = "us", "nobody"
# The part of each margin that floats give up, which is far more than their own rounding.
_FLOAT_DISCOUNT = Fraction(1, 10**11)
# The limit on buyers times items squared, which is the number of values after `choosers` has split
# each buyer into one per item.
MAX_SPLIT_VALUES = 30_000_000


class Seller(Definition):
    """What `Tariff` and `ItemPrices` share as algorithms. `Sales` is their plain run."""

    is_maximised = True
    # True if a buyer decides on each item by itself, and not among whole baskets.
    are_bought_apart = False

    def __init__(self, names: Sequence[str], ties: str, rivals: Rivals, min_share: Number) -> None:
        require_choice("rule for ties", ties, ["seller", "worst"])
        self.ties = ties
        # The ranges are wide enough for any values, and are narrowed to `ceilings` later.
        self.space = Space.box(**dict.fromkeys(names, (0, 10 ** (MAX_DIGITS + 1))))
        self.rivals = _checked_rivals(rivals, self.checked_rival)
        self.min_share = exact(min_share, "min_share")
        if not 0 <= self.min_share <= 1:
            raise InputError(
                f"min_share is a share from 0 to 1, such as 0.6 for 60%, not {min_share}"
            )
        # What `parts` has returned, by all that it depends on. Copies of the seller share this.
        self._parts: dict[object, list[Catalogue]] = {}

    def serving(self, share: Fraction) -> Self:
        """Return the seller with another `min_share`, checked like any other."""
        return self.from_settings(self.settings() | {"min_share": to_text(share)})

    def with_worst_ties(self) -> Self:
        """Return a seller against whom every tie goes."""
        other = copy.copy(self)
        other.ties = "worst"
        return other

    def price_list(self, setting: Setting) -> Setting:
        """Return the prices with any other numbers that a printed list of them needs."""
        return setting

    def as_params(self, setting: Setting) -> dict[str, float]:
        """Return the prices as floats that keep the buyers.

        The best prices leave buyers indifferent, so the float nearest to 5/3 may turn one away. If
        all margins shrink by one tiny share, such a buyer prefers what earns the seller most.
        """
        if as_printed(as_floats(setting)) == setting:
            return as_floats(setting)
        pairs = zip(self.space.names, self.break_even(), strict=True)
        margins = {name: setting[name] - cost for name, cost in pairs}
        return as_floats({n: x - _FLOAT_DISCOUNT * margins[n] for n, x in setting.items()})

    @abstractmethod
    def break_even(self) -> Sequence[Fraction]:
        """Return for each price the cost of what it pays for."""

    @property
    def no_purchase(self) -> str:
        return "nothing from us" if self.rivals else "nothing"

    def check_offset(self, offset: Step) -> None:
        """Accept any offset. The domain checks it against the step."""

    @abstractmethod
    def checked_rival(self, prices: Setting) -> Setting:
        """Return a rival's price list, with the names that this family gives such prices."""

    def buyers(self, examples: object, *, weighed: bool = True) -> Buyers:
        """Read the examples into a value for each option, less the best deal with a rival.

        With `weighed`, a table is refused if a column looks like weights that would go unused.
        """
        if isinstance(examples, Buyers):
            return examples
        return self.choosing(self.stated(examples, weighed=weighed))

    def choosing(self, stated: Buyers) -> Buyers:
        """Do the work of `buyers` on values that have been read."""
        deals = [self.deals(prices, stated) for prices in self.rivals.values()]
        return replace(_net_of_rivals(self.by_option(stated), deals), stated=stated)

    @abstractmethod
    def stated(self, examples: object, *, weighed: bool) -> Buyers:
        """Read the examples into the values that the buyers have given."""

    def by_option(self, stated: Buyers) -> Buyers:
        """Return the buyers with the columns of values that the catalogue refers to."""
        return stated

    @abstractmethod
    def deals(self, rival: Setting, stated: Buyers) -> Deals:
        """Return all that can be bought from a rival, with its price and the buyers' values."""

    @abstractmethod
    def catalogue(self, buyers: Buyers) -> Catalogue:
        """Return the options that these buyers choose from."""

    def parts(self, buyers: Buyers) -> list[Catalogue]:
        """Return the catalogues that a buyer takes one option from: one per item, or just one."""
        if (key := (self.ties, self.min_share, buyers.quantities)) not in self._parts:
            whole = self.catalogue(buyers)
            singles = map(whole.only, range(1, len(whole.options)))
            self._parts[key] = list(singles) if self.are_bought_apart else [whole]
        return self._parts[key]

    def choosers(self, buyers: Buyers) -> Buyers | None:
        """Return buyers who each take one option, as the search needs, or None if too many.

        A buyer who decides on each item by itself becomes one buyer per item.
        """
        if not self.are_bought_apart:
            return buyers
        fits = buyers.values.size * buyers.values.shape[1] <= MAX_SPLIT_VALUES
        return buyers.one_per_column() if fits else None

    @abstractmethod
    def ceilings(self, buyers: Buyers) -> list[Fraction]:
        """Return for each price an amount above which nobody pays it."""

    @abstractmethod
    def baseline_searches(self, formulation: Formulation) -> dict[str, BaselineSearch]:
        """Return the searches for the best prices of each simpler kind, which are the baselines."""

    @abstractmethod
    def purchase(self, units: Units, payment: Fraction | Affine) -> object:
        """Return the record of a purchase that `apply` gives the user."""

    @abstractmethod
    def solver(self, formulation: Formulation, start: Scored | None) -> Solver:
        """Return the solver that suits these buyers and this domain."""


def _checked_rivals(rivals: object, check: Callable[[Setting], Setting]) -> dict[str, Setting]:
    """Return the rivals' price lists by name. `check` looks at the names in one list."""
    if isinstance(rivals, Mapping):
        named = {str(name): prices for name, prices in rivals.items()}
    elif isinstance(rivals, Iterable):
        named = {f"rival {number}": prices for number, prices in enumerate(rivals, start=1)}
    else:
        named = {"": rivals}
    checked = {}
    for rival, prices in named.items():
        if not isinstance(prices, Mapping):
            raise InputError(
                f"rivals must be a list of price lists, each a dictionary like params: {rivals!r}"
            )
        with located(rival):
            if rival.casefold() in (US, NOBODY):
                raise InputError("that is no name for a rival; rename it, or leave it out")
            if not prices:
                raise InputError("the price list is empty")
            checked[rival] = check({str(n): not_negative(prices[n], repr(n)) for n in prices})
    return checked


def _net_of_rivals(buyers: Buyers, rivals: Sequence[Deals]) -> Buyers:
    """Return the buyers with their values less their best deal elsewhere, and who offers that.

    A buyer deals with one seller. So the best deal elsewhere is what they give up by buying from
    us, and taking it off all their values leaves a problem without rivals.
    """
    if not rivals:
        return buyers
    unit = common_unit([buyers.unit, *(each for _, payments in rivals for each in payments)])
    scale = buyers.unit // unit
    largest = max(buyers.largest_size, *(int(abs(values).max()) for values, _ in rivals))
    # Values less payments are held in 64 bits, which leave room for two digits more.
    if largest * scale >= 10 ** (MAX_DIGITS + 2):
        raise LimitError(
            f"beside these values, the rivals' prices need more than {MAX_DIGITS + 2} digits; "
            "round them"
        )
    # By rival, each buyer's greatest value less payment there.
    gains = []
    for values, payments in rivals:
        # A payment above every value is cut down to just above them, so that it fits into 64 bits.
        paid = np.array([min(payment // unit, largest * scale + 1) for payment in payments])
        gains.append((values * scale - paid).max(axis=1))
    best = np.max(gains, axis=0)
    return replace(
        buyers,
        values=buyers.values * scale - best.clip(min=0)[:, None],
        unit=unit,
        outside_options=np.where(best >= 0, np.argmax(gains, axis=0), -1),
    )

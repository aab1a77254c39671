"""What tariffs and item prices share: what buyers choose at given prices, and what that earns.

A family lists the possible purchases, or *options*, in a `Catalogue`. Each buyer takes the option
whose value most exceeds its payment. `Seller` works out the profit from that, and `Sales` holds the
details of one price list for reports.

An *example* is a buyer or, with a limited supply, a *market* of buyers who are served in turn. Its
weight is scaled to a whole number.
"""

import copy
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check, never_stop
from exactune._errors import InputError, require_choice
from exactune._numbers import (
    Number,
    Setting,
    as_floats,
    as_text,
    as_texts,
    exact,
    from_text,
    from_texts,
    to_text,
)
from exactune._solve import Affine, Algorithm, Scored, Solver
from exactune.geometry.internal import Space, Step
from exactune.pricing._catalogue import Catalogue, Units
from exactune.pricing._examples import (
    MAX_DIGITS,
    NOBODY,
    US,
    Buyers,
    Rivals,
    Valuations,
    checked_rivals,
)
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._solvers._formulation import Formulation

# A search for the best prices of a simpler kind, such as a flat fee. It may find none.
BaselineSearch: TypeAlias = Callable[[], Scored | None]
# The part of each margin that floats give up, which is far more than their own rounding.
_FLOAT_DISCOUNT = Fraction(1, 10**11)
# The options of reading that name columns, and so belong to one form of table.
_OF_A_FORM = ("columns", "buyer", "quantity", "price", "item", "value")


class Seller(Algorithm):
    """The plain algorithm of both families, and what a family must supply for its searches.

    Profits here are summed over the examples, with their whole weights.
    """

    is_maximised = True

    def __init__(self, names: Sequence[str], ties: str, rivals: Rivals, min_share: Number) -> None:
        require_choice("rule for ties", ties, ["seller", "worst"])
        self.ties = ties
        # The ranges are wide enough for any values, and are narrowed to `ceilings` later.
        self.space = Space.box(**dict.fromkeys(names, (0, 10 ** (MAX_DIGITS + 1))))
        self.rivals = checked_rivals(rivals, self.checked_rival)
        self.min_share = exact(min_share, "min_share")
        if not 0 <= self.min_share <= 1:
            raise InputError(
                f"min_share is a share from 0 to 1, such as 0.6 for 60%, not {min_share}"
            )

    def serving(self, share: Fraction, buyers: Buyers) -> tuple[Self, Buyers]:
        """Return the seller with another `min_share`, and the buyers as that one prepares them."""
        other = copy.copy(self)
        other.min_share = share
        return other, buyers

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
        if all(Fraction(repr(float(price))) == price for price in setting.values()):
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

    def market_settings(self) -> dict[str, Any]:
        """Return the rivals and `min_share` as plain JSON values, unless they are the defaults."""
        rivals = {name: as_texts(prices) for name, prices in self.rivals.items()}
        given = {"rivals": rivals, "min_share": self.min_share and to_text(self.min_share)}
        return {name: value for name, value in given.items() if value}

    @staticmethod
    def market_options(settings: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that `market_settings` described."""
        rivals = {name: from_texts(texts) for name, texts in settings.get("rivals", {}).items()}
        return {"rivals": rivals, "min_share": from_text(settings.get("min_share", "0"))}

    def market_text(self) -> str:
        """Return the rivals and the share as further arguments in a `repr`."""
        rivals = {name: as_floats(prices) for name, prices in self.rivals.items()}
        share = f", min_share={as_text(self.min_share)}"
        return (f", rivals={rivals}" if rivals else "") + (share if self.min_share else "")

    def check_offset(self, offset: Step) -> None:
        """Accept any offset. The domain checks it against the step."""

    @abstractmethod
    def checked_rival(self, prices: Setting) -> Setting:
        """Return a rival's price list, with the names that this family gives such prices."""

    @abstractmethod
    def read(self, data: Any, **options: Any) -> Valuations:
        """Read buyers with this family's reader."""

    def read_new(self, data: Any, tuned: Mapping[str, Any], **given: Any) -> Valuations:
        """Read new buyers with the reader's options from tuning, unless `given` replaces them."""
        kept = ["form", "values", "weight", "market", "decimal"]
        kept += [] if given.get("form") or given.get("columns") else _OF_A_FORM
        options = {name: tuned[name] for name in kept if tuned.get(name)}
        options |= {name: option for name, option in given.items() if option is not None}
        return self.read(data, weighed=False, **options)

    @abstractmethod
    def buyers(self, examples: object, *, weighed: bool = True) -> Buyers:
        """Read the examples into values for the catalogue's options, less any rival's best deal.

        With `weighed`, a table is refused if a column looks like weights that would go unused.
        """

    def prepared(self, examples: object, *, weighed: bool = True) -> Buyers:
        """Return `buyers(examples)`, or the examples themselves if they are `Buyers` already."""
        return examples if isinstance(examples, Buyers) else self.buyers(examples, weighed=weighed)

    @abstractmethod
    def catalogue(self, buyers: Buyers) -> Catalogue:
        """Return the options that these buyers choose from."""

    def parts(self, buyers: Buyers) -> list[Catalogue]:
        """Return the catalogues that a buyer takes one option from. Additive demand has several."""
        return [self.catalogue(buyers)]

    def choosers(self, buyers: Buyers) -> Buyers | None:
        """Return the buyers as the search needs them, each taking one option of the catalogue.

        A buyer with additive demand becomes one per item. None means that they would be too many.
        """
        return buyers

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
    def describe(self, outcome: Any) -> str:
        """Put a purchase into words."""

    @abstractmethod
    def solver(self, formulation: Formulation, start: Scored | None) -> Solver:
        """Return the solver that suits these buyers and this domain."""

    def apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        if options:
            raise InputError(f"apply takes the buyers' values, and no {next(iter(options))}")
        buyers = self.buyers(data)
        payment = partial(self.catalogue(buyers).payment, setting=setting)
        return self.purchases(buyers, setting, payment)

    def purchases(
        self, buyers: Buyers, setting: Setting, payment: Callable[[Units], Fraction | Affine]
    ) -> list[Any]:
        """Return each buyer's purchase. `payment` gives what a purchase costs its buyer."""
        parts = self.parts(buyers)
        choices = [PlainRun(part, buyers, setting).choices().tolist() for part in parts]
        # A basket is a buyer's option from each part. Equal baskets share one record.
        baskets = list(zip(*choices, strict=True))
        purchases = {}
        for basket in set(baskets):
            chosen = [part.options[option] for part, option in zip(parts, basket, strict=True)]
            units = tuple(map(sum, zip(*chosen, strict=True)))
            purchases[basket] = self.purchase(units, payment(units))
        return [purchases[basket] for basket in baskets]

    def are_served(self, buyers: Buyers, setting: Setting) -> NDArray[np.bool_]:
        """Say for each buyer whether they buy something from us."""
        choices = [PlainRun(part, buyers, setting).choices() for part in self.parts(buyers)]
        return np.asarray(np.any(choices, axis=0))

    def share_served(self, buyers: Buyers, setting: Setting) -> Fraction:
        """Return the share of the buyers, by weight, who buy something from us."""
        weights = buyers.weights
        if buyers.largest_example > 1:
            weights = weights.astype(object).repeat(np.diff(buyers.starts))
        return Fraction(int(weights[self.are_served(buyers, setting)].sum()), int(weights.sum()))

    def sold(self, buyers: Buyers, setting: Setting, check: Check = never_stop) -> list[int]:
        """Count how often each price is paid."""
        by_part = [PlainRun(part, buyers, setting, check).sold() for part in self.parts(buyers)]
        return list(map(sum, zip(*by_part, strict=True)))

    def profit(self, buyers: Buyers, setting: Setting, check: Check = never_stop) -> Fraction:
        return self.catalogue(buyers).profit(self.sold(buyers, setting, check), setting)


def checked_cost(cost: object, what: str) -> Fraction:
    if (number := exact(cost, what)) < 0:
        raise InputError(f"{what} is {as_text(number)}, but a cost cannot be negative")
    return number


@dataclass(frozen=True)
class Sales:
    """What one price list does: who buys what from whom, and what that earns.

    Counts and totals are in the user's weights, where a whole weight of 1 is `weight_unit`.
    """

    seller: Seller
    buyers: Buyers
    setting: Setting
    weight_unit: Fraction

    @cached_property
    def examples(self) -> list[int]:
        """Each buyer's example, which with a supply is their market."""
        owners = np.repeat(np.arange(len(self.buyers.weights)), np.diff(self.buyers.starts))
        return list(owners.tolist())

    @cached_property
    def weights(self) -> list[int]:
        """Each buyer's whole weight."""
        return list(self.buyers.weights[self.examples].tolist())

    @cached_property
    def purchases(self) -> list[Any]:
        """What each buyer buys from us."""
        payment = partial(self.seller.catalogue(self.buyers).payment, setting=self.setting)
        return self.seller.purchases(self.buyers, self.setting, payment)

    @cached_property
    def sellers(self) -> list[str]:
        """Whom each buyer buys from: us, a rival or nobody."""
        outside_options = self.buyers.outside_options
        served = self.seller.are_served(self.buyers, self.setting)
        # The numbers index `names`: a rival's own number, -2 for us, and -1 for nobody.
        numbers = np.where(served, -2, -1 if outside_options is None else outside_options)
        names = [*self.seller.rivals, US, NOBODY]
        return [names[number] for number in numbers.tolist()]

    @property
    def size(self) -> Fraction:
        """The number of buyers, by weight."""
        return sum(self.weights) * self.weight_unit

    @property
    def share_served(self) -> Fraction:
        return self.seller.share_served(self.buyers, self.setting)

    def at(self, setting: Setting) -> Self:
        """Return the sales to the same buyers at other prices."""
        return replace(self, setting=setting)

    def under_worst_ties(self) -> Self:
        return replace(self, seller=self.seller.with_worst_ties())

    @cached_property
    def by_purchase(self) -> dict[Any, Fraction]:
        """Count the buyers who make each purchase, the cheapest first."""
        counts = self._counted(self.purchases)
        # A purchase's first field, its quantity or its items, orders equal payments.
        return dict(sorted(counts.items(), key=lambda pair: (pair[0].payment, pair[0][0])))

    def by_seller(self) -> dict[str, Fraction]:
        """Count the buyers who go to us, to each rival, and to nobody."""
        names = [US, *self.seller.rivals, NOBODY]
        return dict.fromkeys(names, Fraction(0)) | self._counted(self.sellers)

    def times_paid(self) -> dict[str, Fraction]:
        """Count how often each price is paid."""
        # After the prices, `_sold` may count goods that have no price, which are left out.
        counts = zip(self.seller.space.names, self._sold, strict=False)
        return {name: count * self.weight_unit for name, count in counts}

    def revenue(self) -> Fraction:
        paid = (count * self.setting[name] for name, count in self.times_paid().items())
        return sum(paid, Fraction(0))

    def profit(self) -> Fraction:
        return (
            self.seller.catalogue(self.buyers).profit(self._sold, self.setting) * self.weight_unit
        )

    @cached_property
    def _sold(self) -> Sequence[int]:
        return self.seller.sold(self.buyers, self.setting)

    def _counted(self, by_buyer: Iterable[Any]) -> dict[Any, Fraction]:
        counts: dict[Any, int] = defaultdict(int)
        for key, weight in zip(by_buyer, self.weights, strict=True):
            counts[key] += weight
        return {key: count * self.weight_unit for key, count in counts.items()}

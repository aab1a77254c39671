"""What one price list does: who buys what from whom, and what that earns."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check, never_stop
from exactune._numbers import Floats, Setting
from exactune._solve import Affine
from exactune.pricing._amounts import Integers
from exactune.pricing._catalogue import Catalogue, Units
from exactune.pricing._examples import Buyers
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._seller import NOBODY, US, Seller


@dataclass(frozen=True)
class Sales:
    """The plain run of one price list, and all that follows from it.

    Counts and totals are in the user's weights, where a whole weight of 1 is `weight_unit`.
    """

    seller: Seller
    buyers: Buyers
    setting: Setting
    weight_unit: Fraction = Fraction(1)
    check: Check = never_stop

    def at(self, setting: Setting) -> Self:
        """Return the sales to the same buyers at other prices."""
        return replace(self, setting=setting)

    @cached_property
    def under_worst_ties(self) -> Self:
        return replace(self, seller=self.seller.with_worst_ties())

    @property
    def catalogue(self) -> Catalogue:
        """A catalogue with the prices' names and costs, which all parts share."""
        return self.seller.parts(self.buyers)[0]

    @cached_property
    def _choices(self) -> list[tuple[Catalogue, Integers]]:
        """Each of the seller's parts, with the number of the option that each buyer takes there."""
        return [
            (part, PlainRun(part, self.buyers, self.setting, self.check).choices())
            for part in self.seller.parts(self.buyers)
        ]

    @cached_property
    def sold(self) -> Units:
        """How often each price is paid, in whole weights, and then the free goods handed over."""
        weights, by_part = self.buyers.row_weights, []
        for part, choices in self._choices:
            # By option, the total weight of the buyers who take it.
            takers = np.zeros(len(part.options), dtype=weights.dtype)
            np.add.at(takers, choices, weights)
            by_part.append(takers.astype(object) @ np.array(part.options, dtype=object))
        return tuple(np.sum(by_part, axis=0))

    def times_paid(self) -> dict[str, Fraction]:
        counts = zip(self.catalogue.names, self.sold, strict=False)
        return {name: count * self.weight_unit for name, count in counts}

    def unpaid(self) -> list[str]:
        """Return the names of the prices that nobody pays."""
        return [name for name, count in self.times_paid().items() if not count]

    def revenue(self) -> Fraction:
        return self.catalogue.payment(self.sold, self.setting) * self.weight_unit

    def profit(self) -> Fraction:
        return self.catalogue.profit(self.sold, self.setting) * self.weight_unit

    @cached_property
    def rests_on_ties(self) -> bool:
        """Whether the profit falls when ties go against the seller."""
        return self.seller.ties != "worst" and self.under_worst_ties.profit() < self.profit()

    def profits(self) -> Floats:
        """Return each example's own profit."""
        by_buyer = sum(
            np.array([part.profit(units, self.setting) for units in part.options], float)[choices]
            for part, choices in self._choices
        )
        return np.add.reduceat(by_buyer, self.buyers.starts[:-1])

    @property
    def size(self) -> Fraction:
        """The number of buyers, by weight."""
        return int(self.buyers.row_weights.sum()) * self.weight_unit

    @cached_property
    def _are_served(self) -> NDArray[np.bool_]:
        return np.asarray(np.any([choices for _, choices in self._choices], axis=0))

    @property
    def share_served(self) -> Fraction:
        """The share of the buyers, by weight, who buy something from us."""
        return int(self.buyers.row_weights[self._are_served].sum()) * self.weight_unit / self.size

    @cached_property
    def purchases(self) -> list[Any]:
        """What each buyer buys from us."""
        return self.purchases_paying(partial(self.catalogue.payment, setting=self.setting))

    def purchases_paying(self, payment: Callable[[Units], Fraction | Affine]) -> list[Any]:
        """Return each buyer's purchase. `payment` gives what a purchase costs its buyer."""
        # A basket is a buyer's option from each part. Equal baskets share one record.
        baskets = list(zip(*(choices.tolist() for _, choices in self._choices), strict=True))
        purchases, parts = {}, self.seller.parts(self.buyers)
        for basket in set(baskets):
            chosen = [part.options[option] for part, option in zip(parts, basket, strict=True)]
            units = tuple(map(sum, zip(*chosen, strict=True)))
            purchases[basket] = self.seller.purchase(units, payment(units))
        return [purchases[basket] for basket in baskets]

    @cached_property
    def sellers(self) -> list[str]:
        """Whom each buyer buys from: us, a rival or nobody."""
        outside_options = self.buyers.outside_options
        # The numbers index `names`: a rival's own number, -2 for us, and -1 for nobody.
        numbers = np.where(self._are_served, -2, -1 if outside_options is None else outside_options)
        names = [*self.seller.rivals, US, NOBODY]
        return [names[number] for number in numbers.tolist()]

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

    def _counted(self, by_buyer: Iterable[Any]) -> dict[Any, Fraction]:
        counts: dict[Any, int] = defaultdict(int)
        for key, weight in zip(by_buyer, self.buyers.row_weights.tolist(), strict=True):
            counts[key] += weight
        return {key: count * self.weight_unit for key, count in counts.items()}

"""What one price list does: who buys what from whom, and what that earns."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from exactune._numbers import Setting
from exactune.pricing._buyers import Buyers
from exactune.pricing._rivals import NOBODY, US
from exactune.pricing._seller import Seller


@dataclass(frozen=True)
class Trade:
    """The sales at one price list, counted by purchase, by seller and by price.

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
        fallbacks = self.buyers.fallbacks
        served = self.seller.are_served(self.buyers, self.setting)
        numbers = np.where(served, -2, -1 if fallbacks is None else fallbacks)
        names = [*self.seller.rivals, US, NOBODY]
        return [names[number] for number in numbers.tolist()]

    @property
    def size(self) -> Fraction:
        """The number of buyers."""
        return sum(self.weights) * self.weight_unit

    @property
    def share_served(self) -> Fraction:
        return self.seller.share_served(self.buyers, self.setting)

    @property
    def serves_enough_at_worst(self) -> bool:
        """Whether the prices reach `min_share` even if ties go against the seller."""
        cautious = copy.copy(self.seller)
        cautious.ties = "worst"
        return cautious.share_served(self.buyers, self.setting) >= cautious.min_share

    def by_purchase(self) -> dict[Any, Fraction]:
        """Count the buyers who make each purchase, the cheapest first."""
        counts = self._counted(self.purchases)
        return dict(sorted(counts.items(), key=lambda pair: (pair[0].payment, pair[0][0])))

    def by_seller(self) -> dict[str, Fraction]:
        """Count the buyers who go to us, to each rival, and to nobody."""
        names = [US, *self.seller.rivals, NOBODY]
        return dict.fromkeys(names, Fraction(0)) | self._counted(self.sellers)

    def times_paid(self) -> dict[str, Fraction]:
        """Count how often each price is paid."""
        counts = zip(self.seller.space.names, self._sold, strict=False)
        return {name: count * self.weight_unit for name, count in counts}

    def revenue(self) -> Fraction:
        paid = (count * self.setting[name] for name, count in self.times_paid().items())
        return sum(paid, Fraction(0))

    def profit(self, *, worst: bool = False) -> Fraction:
        """Return the total profit, by the seller's own rule for ties unless `worst`."""
        return self.seller.profit(self.buyers, self.setting, worst=worst) * self.weight_unit

    @cached_property
    def _sold(self) -> Sequence[int]:
        return self.seller.sold(self.buyers, self.setting)

    def _counted(self, by_buyer: Iterable[Any]) -> dict[Any, Fraction]:
        counts: dict[Any, int] = defaultdict(int)
        for key, weight in zip(by_buyer, self.weights, strict=True):
            counts[key] += weight
        return {key: count * self.weight_unit for key, count in counts.items()}

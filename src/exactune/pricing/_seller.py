"""What tariffs and item prices share: what buyers choose at given prices, and what that earns."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from exactune._checks import Check, never_stop
from exactune._errors import InputError, require_choice
from exactune._numbers import Number, Setting, as_text, exact
from exactune.geometry.internal import Space
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue, Units
from exactune.pricing._money import MAX_DIGITS
from exactune.pricing._optimisers import Optimiser
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._scope import Scope
from exactune.pricing._search import ScopeSearch
from exactune.search import Affine, Algorithm


class Seller(Algorithm):
    """A way to price. Profits here are summed over the examples, with their whole weights."""

    is_maximised = True

    def __init__(self, names: Sequence[str], ties: str) -> None:
        require_choice("rule for ties", ties, ["seller", "worst"])
        self.ties = ties
        self.space = Space.box(**dict.fromkeys(names, (0, 10 ** (MAX_DIGITS + 1))))

    @abstractmethod
    def buyers(self, examples: object, weights: Iterable[Number] | None) -> Buyers: ...

    @abstractmethod
    def catalogue(self, buyers: Buyers) -> Catalogue: ...

    def parts(self, buyers: Buyers) -> list[Catalogue]:
        """Return the catalogues that a buyer chooses from, each with no regard to the others."""
        return [self.catalogue(buyers)]

    def choosers(self, buyers: Buyers) -> Buyers | None:
        """Return buyers who take one option of the catalogue each, unless they are too many."""
        return buyers

    @abstractmethod
    def ceilings(self, buyers: Buyers) -> list[Fraction]:
        """Return for each price an amount above which nobody pays it."""

    @abstractmethod
    def simpler_kinds(self, buyers: Buyers, scope: Scope) -> dict[str, Callable[[], ScopeSearch]]:
        """Return the searches for the best prices of each simpler kind, which are the baselines."""

    @abstractmethod
    def purchase(self, units: Units, payment: Fraction | Affine) -> object: ...

    @abstractmethod
    def provable_buyers(self, buyers: Buyers, scope: Scope) -> float:
        """Return roughly the most among whom a proof takes no more than a minute or two."""

    @abstractmethod
    def optimiser(self, buyers: Buyers, scope: Scope, gap: Fraction) -> Optimiser: ...

    def apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        if options:
            raise InputError(f"apply takes the buyers' values, and no {next(iter(options))}")
        buyers = self.buyers(data, None)
        payment = partial(self.catalogue(buyers).payment, setting=setting)
        return self.purchases(buyers, setting, payment)

    def purchases(
        self, buyers: Buyers, setting: Setting, payment: Callable[[Units], Fraction | Affine]
    ) -> list[Any]:
        parts = self.parts(buyers)
        choices = [PlainRun(part, buyers, setting).choices().tolist() for part in parts]
        baskets = list(zip(*choices, strict=True))
        purchases = {}
        for basket in set(baskets):
            chosen = [part.options[option] for part, option in zip(parts, basket, strict=True)]
            units = tuple(map(sum, zip(*chosen, strict=True)))
            purchases[basket] = self.purchase(units, payment(units))
        return [purchases[basket] for basket in baskets]

    def sold(
        self, buyers: Buyers, setting: Setting, check: Check = never_stop, *, worst: bool = False
    ) -> list[int]:
        parts = [replace(part, ties_help=False) if worst else part for part in self.parts(buyers)]
        by_part = [PlainRun(part, buyers, setting, check).sold() for part in parts]
        return list(map(sum, zip(*by_part, strict=True)))

    def profit(
        self, buyers: Buyers, setting: Setting, check: Check = never_stop, *, worst: bool = False
    ) -> Fraction:
        return self.catalogue(buyers).profit(
            self.sold(buyers, setting, check, worst=worst), setting
        )


def checked_cost(cost: object, what: str) -> Fraction:
    if (number := exact(cost, what)) < 0:
        raise InputError(f"{what} is {as_text(number)}, but a cost cannot be negative")
    return number

"""What a buyer can choose from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from exactune._numbers import Setting
from exactune._solve import Affine

# How often each price is paid, and then how many of each free good are handed over.
Units: TypeAlias = tuple[int, ...]

MAX_PRICES = 64
MAX_OPTIONS = 1023


@dataclass(frozen=True)
class Catalogue:
    """The options that a buyer chooses one of. The first is to buy nothing.

    `columns` says which column of the values belongs to each option. `costs` and `supply` are by
    price. Costs beyond the prices are those of free goods, such as the units that a fee covers.
    """

    names: tuple[str, ...]
    costs: tuple[Fraction, ...]
    options: tuple[Units, ...]
    columns: tuple[int, ...]
    supply: Units | None
    ties_help: bool
    # Only prices are searched at which this share of the buyers, by weight, buy something.
    min_share: Fraction = Fraction(0)
    # Whether an option's close competitors may stand anywhere in the list, and not just beside it.
    compares_all_pairs: bool = False

    @property
    def has_free_goods(self) -> bool:
        return len(self.costs) > len(self.names)

    def only(self, *options: int) -> "Catalogue":
        """Return the catalogue of these options, and of buying nothing."""
        return replace(
            self,
            options=tuple(self.options[option] for option in (0, *options)),
            columns=tuple(self.columns[option] for option in (0, *options)),
        )

    def paid(self, units: Sequence[int]) -> Sequence[int]:
        """Return the units without those of the free goods."""
        return units[: len(self.names)]

    def payment(self, units: Sequence[int], setting: Setting) -> Fraction:
        prices = (
            n * setting[name] for n, name in zip(self.paid(units), self.names, strict=True) if n
        )
        return sum(prices, Fraction(0))

    def cost(self, units: Sequence[int]) -> Fraction:
        return sum((n * cost for n, cost in zip(units, self.costs, strict=True) if n), Fraction(0))

    def profit(self, units: Sequence[int], setting: Setting) -> Fraction:
        return self.payment(units, setting) - self.cost(units)

    def as_affine(self, units: Sequence[int], constant: Fraction, divisor: int = 1) -> Affine:
        """Return (the payment for the units + `constant`) / `divisor` as a function of prices."""
        shares = {
            name: Fraction(n, divisor) for name, n in zip(self.names, self.paid(units), strict=True)
        }
        return Affine(constant / divisor, shares)

"""What a buyer can choose from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

from exactune._numbers import Setting
from exactune.search import Affine

# How often each price is paid.
Units: TypeAlias = tuple[int, ...]

MAX_PRICES = 64
MAX_OPTIONS = 1023


@dataclass(frozen=True)
class Catalogue:
    """A buyer takes one of `options`, whose value is in their column. The first is to buy nothing.

    `costs` and `supply` are by price.
    """

    names: tuple[str, ...]
    costs: tuple[Fraction, ...]
    options: tuple[Units, ...]
    columns: tuple[int, ...]
    supply: Units | None
    ties_help: bool

    def only(self, option: int) -> "Catalogue":
        return replace(
            self, options=(self.options[0], self.options[option]), columns=(0, self.columns[option])
        )

    def payment(self, units: Sequence[int], setting: Setting) -> Fraction:
        prices = (n * setting[name] for n, name in zip(units, self.names, strict=True) if n)
        return sum(prices, Fraction(0))

    def cost(self, units: Sequence[int]) -> Fraction:
        return sum((n * cost for n, cost in zip(units, self.costs, strict=True) if n), Fraction(0))

    def profit(self, units: Sequence[int], setting: Setting) -> Fraction:
        return self.payment(units, setting) - self.cost(units)

    def as_affine(self, units: Sequence[int], constant: Fraction, divisor: int = 1) -> Affine:
        shares = {name: Fraction(n, divisor) for name, n in zip(self.names, units, strict=True)}
        return Affine(constant / divisor, shares)

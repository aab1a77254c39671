"""Other sellers, whose prices are fixed.

A buyer deals with one seller. So the best deal elsewhere is what they give up by buying from us,
and taking it off all their values leaves a problem without rivals.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from exactune._errors import InputError, LimitError, located
from exactune._numbers import Number, Setting, as_text, exact
from exactune.pricing._buyers import Buyers
from exactune.pricing._money import MAX_DIGITS, Integers, common_unit

# Whom else a buyer may be said to buy from.
US, NOBODY = "us", "nobody"

PriceList: TypeAlias = Mapping[str, Number]
Rivals: TypeAlias = Iterable[PriceList] | Mapping[str, PriceList]


class Deals(NamedTuple):
    """What one rival offers: each buyer's value for each deal, and what each deal costs."""

    values: Integers
    payments: Sequence[Fraction]


def checked_rivals(rivals: object, check: Callable[[Setting], Setting]) -> dict[str, Setting]:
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
            checked[rival] = check({str(name): _price(name, prices[name]) for name in prices})
    return checked


def _price(name: object, price: object) -> Fraction:
    if (number := exact(price, f"the price of {name!r}")) < 0:
        raise InputError(f"{name!r} is {as_text(number)}, but a price cannot be negative")
    return number


def facing(buyers: Buyers, rivals: Sequence[Deals]) -> Buyers:
    """Return the buyers with their values less their best deal elsewhere, and who offers that."""
    if not rivals:
        return buyers
    unit = common_unit([buyers.unit, *(each for deals in rivals for each in deals.payments)])
    scale = buyers.unit // unit
    largest = max(buyers.largest_size, *(int(abs(deals.values).max()) for deals in rivals))
    if largest * scale >= 10 ** (MAX_DIGITS + 2):
        raise LimitError(
            f"beside these values, the rivals' prices need more than {MAX_DIGITS + 2} digits; "
            "round them"
        )
    gains = []
    for values, payments in rivals:
        # Any price that nobody pays will do for a higher one, and fits into 64 bits.
        paid = np.array([min(payment // unit, largest * scale + 1) for payment in payments])
        gains.append((values * scale - paid).max(axis=1))
    best = np.max(gains, axis=0)
    return replace(
        buyers,
        values=buyers.values * scale - best.clip(min=0)[:, None],
        unit=unit,
        fallbacks=np.where(best >= 0, np.argmax(gains, axis=0), -1),
    )

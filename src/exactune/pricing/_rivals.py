"""Other sellers' fixed price lists, and what they take off the buyers' values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from exactune._errors import InputError, LimitError, located
from exactune._numbers import Number, Setting
from exactune.pricing._amounts import MAX_DIGITS, Integers, common_unit, not_negative
from exactune.pricing._examples import Buyers

# The sellers beside the rivals, in tables of who buys from whom.
US, NOBODY = "us", "nobody"

Rivals: TypeAlias = Iterable[Mapping[str, Number]] | Mapping[str, Mapping[str, Number]]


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
            checked[rival] = check({str(n): not_negative(prices[n], repr(n)) for n in prices})
    return checked


def net_of_rivals(buyers: Buyers, rivals: Sequence[Deals]) -> Buyers:
    """Return the buyers with their values less their best deal elsewhere, and who offers that.

    A buyer deals with one seller. So the best deal elsewhere is what they give up by buying from
    us, and taking it off all their values leaves a problem without rivals.
    """
    if not rivals:
        return buyers
    unit = common_unit([buyers.unit, *(each for deals in rivals for each in deals.payments)])
    scale = buyers.unit // unit
    largest = max(buyers.largest_size, *(int(abs(deals.values).max()) for deals in rivals))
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

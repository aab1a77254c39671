"""What buyers choose at one list of prices.

A buyer takes the option with the greatest *utility*, which is its value less its payment. An option
is held as `Units`: how often it pays each price.

With a limited supply, a market's buyers are served in turn, and a tied choice changes what later
buyers find in stock. So every sequence of tied choices, a *path*, is followed. The path that earns
the seller most is taken, or under worst ties the one that earns least.
"""

import operator
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from exactune._checks import Check, never_stop
from exactune._errors import LimitError
from exactune._numbers import Setting, as_integers
from exactune.geometry.internal import Form
from exactune.pricing._amounts import Integers
from exactune.pricing._catalogue import Catalogue, Units
from exactune.pricing._examples import Buyers

MAX_TIED_PATHS = 100_000
# Utilities are computed in blocks of this many, which bounds the memory.
_ENTRIES_AT_ONCE = 2**16
# Serving markets side by side pays from about this many.
_MARKETS_SIDE_BY_SIDE = 4

# The buyers' choices so far, as a linked list: the earlier choices, then the last option.
_Path: TypeAlias = tuple["_Path", int] | None


class PlainRun:
    """The buyers' choices at fixed prices, worked out directly and with no search."""

    def __init__(
        self, catalogue: Catalogue, buyers: Buyers, setting: Setting, check: Check = never_stop
    ) -> None:
        self._check = check
        self._catalogue, self._buyers, self._setting = catalogue, buyers, setting
        payments = [catalogue.payment(units, setting) for units in catalogue.options]
        self._profits = list(map(operator.sub, payments, catalogue.option_costs))
        # Over a common denominator, a utility is the whole number value * _scale - payment.
        self._scale, *self._payments = as_integers([buyers.unit, *payments])

    def choices(self) -> Integers:
        """Return the number of each buyer's option."""
        if self._catalogue.supply is not None:
            return self._choices_in_markets()
        values, rows = self._buyers.values, max(_ENTRIES_AT_ONCE // len(self._payments), 1)
        # `argmax` takes the first of equal utilities, so the options are put in the order of ties.
        profits, ties_help = self._profits, self._catalogue.ties_help
        order = sorted(range(len(profits)), key=profits.__getitem__, reverse=ties_help)
        blocks = (values[start : start + rows] for start in range(0, len(values), rows))
        ranks = [self._utilities(block, order).argmax(axis=1) for block in blocks]
        return np.take(order, np.concatenate(ranks))

    def separators(self, example: int) -> Iterator[Form]:
        """Yield the comparisons that decide one example's choices, as forms in the prices.

        A form is a constant and then a coefficient per price. Each is at least 0 at these prices.
        """
        catalogue, options = self._catalogue, self._catalogue.options
        # Paths are keyed by the units that they have sold, which at first are all 0.
        paths: dict[Units, _Path] = {options[0]: None}
        for row in self._buyers.example(example):
            values = self._values(row)
            for in_stock in dict.fromkeys(map(self._in_stock, paths)):
                best = self._favourites(values, in_stock)[0]
                for other in in_stock:
                    # The utility of the best option, less that of the other.
                    lead = (values[best] - values[other]) * self._buyers.unit
                    saved = catalogue.paid(_less(options[other], options[best]))
                    yield (lead, *map(Fraction, saved))
            paths = self._serve(paths, values)
        # The chosen path must also keep its lead in profit, or under worst ties its lag.
        chosen = min(paths, key=self._tie_key)
        for sold in paths:
            lead_in_units = _less(chosen, sold) if catalogue.ties_help else _less(sold, chosen)
            yield (-catalogue.cost(lead_in_units), *map(Fraction, catalogue.paid(lead_in_units)))

    def _tie_key(self, units: Units) -> Fraction:
        """Return the key that settles ties: the first choice with the least key is made."""
        profit = self._catalogue.profit(units, self._setting)
        return -profit if self._catalogue.ties_help else profit

    def _utilities(self, values: Integers, options: Sequence[int]) -> Integers:
        """Return the utility of each of these options for each row of values."""
        size = self._buyers.largest_size * self._scale + max(self._payments)
        kind = np.int64 if size < 2**63 else object
        payments = np.array([self._payments[option] for option in options], dtype=kind)
        # Option 0, which is to buy nothing, has the value 0.
        scales = np.array([self._scale if option else 0 for option in options], dtype=kind)
        columns = [self._catalogue.columns[option] for option in options]
        return np.asarray(values.take(columns, axis=1) * scales - payments)

    def _choices_in_markets(self) -> Integers:
        """Serve many markets side by side. Those that have a tie are then served one by one."""
        buyers, units = self._buyers, np.array(self._catalogue.options)
        sizes, choices = buyers.sizes, np.zeros(len(buyers.values), dtype=np.int64)
        are_many = buyers.largest_example * _MARKETS_SIDE_BY_SIDE <= len(choices)
        is_left = np.full(len(sizes), not are_many)
        sold = np.zeros((len(sizes), units.shape[1]), dtype=np.int64)
        for turn in range(buyers.largest_example if are_many else 0):
            self._check()
            rows = buyers.starts[markets := np.flatnonzero(sizes > turn)] + turn
            utilities = self._utilities(buyers.values[rows], range(len(units)))
            # An option that needs an item which is sold out is worse than nothing.
            utilities[(sold[markets] == self._catalogue.supply) @ (units.T > 0)] = -1
            choices[rows] = utilities.argmax(axis=1)
            is_left[markets] |= (utilities == utilities.max(axis=1)[:, None]).sum(axis=1) > 1
            sold[markets] += units[choices[rows]]
        for market in np.flatnonzero(is_left).tolist():
            start, end = buyers.starts[market : market + 2]
            choices[start:end] = self._market_choices(buyers.example(market))
        return choices

    def _market_choices(self, rows: list[list[int]]) -> list[int]:
        """Serve one market's buyers in turn, and let the rule for ties pick among their paths."""
        self._check()
        paths: dict[Units, _Path] = {self._catalogue.options[0]: None}
        for row in rows:
            paths = self._serve(paths, self._values(row))
        path, choices = paths[min(paths, key=self._tie_key)], []
        while path:
            path, option = path
            choices.append(option)
        return choices[::-1]

    def _serve(self, paths: dict[Units, _Path], values: list[int]) -> dict[Units, _Path]:
        """Extend each path by each of one buyer's tied choices.

        The keys are the units that a path has sold. Paths that have sold the same are merged.
        """
        after: dict[Units, _Path] = {}
        favourites: dict[Units, list[int]] = {}
        for sold, path in paths.items():
            sold_out = tuple(map(operator.eq, sold, self._catalogue.supply or ()))
            if sold_out not in favourites:
                favourites[sold_out] = self._favourites(values, self._in_stock(sold))
            for option in favourites[sold_out]:
                units = self._catalogue.options[option]
                after.setdefault(tuple(map(operator.add, sold, units)), (path, option))
            if len(after) > MAX_TIED_PATHS:
                raise LimitError(
                    f"indifferent buyers can use up the supply in more than {MAX_TIED_PATHS:,} "
                    "ways at these prices; use smaller markets or fewer items"
                )
        return after

    def _values(self, row: list[int]) -> list[int]:
        """Return a buyer's value for each option."""
        return [0, *(row[column] for column in self._catalogue.columns[1:])]

    def _in_stock(self, sold: Units) -> tuple[int, ...]:
        """Return the numbers of the options that are still available after these sales."""
        supply, options = self._catalogue.supply, self._catalogue.options
        left = _less(supply, sold) if supply else ()
        return tuple(o for o, units in enumerate(options) if all(map(operator.le, units, left)))

    def _favourites(self, values: list[int], in_stock: tuple[int, ...]) -> list[int]:
        """Return the options in stock that leave a buyer the most value after paying."""
        utilities = {o: values[o] * self._scale - self._payments[o] for o in in_stock}
        best = max(utilities.values())
        return [option for option, utility in utilities.items() if utility == best]


def _less(units: Units, other: Units) -> Units:
    return tuple(map(operator.sub, units, other))

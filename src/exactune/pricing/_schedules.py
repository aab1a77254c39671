"""Menus of tariffs, seen as the price of each quantity.

The cheapest of some lines is a concave schedule. The line through two neighbouring points of it has
a fee and a unit price between those of the tariffs that serve them. So if the tariffs are
interchangeable, some best menu gives each its own run of two or more quantities.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from exactune._numbers import Setting
from exactune.geometry.internal import Form, Range, Space, constraints_of, ranges_of
from exactune.pricing._scope import Formulation, PriceDomain, varying_prices


def are_interchangeable(domain: PriceDomain) -> bool:
    """Say whether all tariffs have the same free ranges, and all prices the same step."""
    space, ranges = domain.space, list(ranges_of(domain.space).values())
    return (
        not constraints_of(space)
        and not domain.offsets
        and len(varying_prices(space)) == len(space.names)
        and len(set(ranges[::2])) == len(set(ranges[1::2])) == 1
        and len(set((domain.steps or {}).values())) <= 1
    )


def tariffs_needed(quantities: int) -> int:
    """Return the number of tariffs that can make any concave schedule."""
    return (quantities + 1) // 2


def count_divisions(quantities: int, tariffs: int) -> int:
    return math.comb(quantities - tariffs - 1, tariffs - 1) if 2 * tariffs < quantities else 1


def divisions(quantities: int, tariffs: int) -> Iterator[list[range]]:
    """Yield the ways to give each tariff its run of quantities.

    If there is one quantity too few for runs of two, the last two runs overlap.
    """
    if 2 * tariffs > quantities:
        starts = [*range(1, quantities - 1, 2), quantities - 1]
        yield [range(start, start + 2) for start in starts]
        return
    for marks in combinations(range(2, quantities - tariffs + 1), tariffs - 1):
        starts = [1, *(mark + before for before, mark in enumerate(marks, start=1))]
        yield [range(start, stop) for start, stop in pairwise([*starts, quantities + 1])]


class Schedules:
    """The menus in which each tariff serves its run, as a formulation of their own.

    A buyer then has one option per quantity. The prices are those of both quantities of a run of
    two, and that of the first quantity and the unit price of a longer run.
    """

    def __init__(self, menus: Formulation, runs: list[range]) -> None:
        self._names, self._runs = menus.catalogue.names, runs
        # A price stands for a number of fees and of units.
        self._meanings = {
            name: meaning for run in runs for name, meaning in _prices_of(run).items()
        }
        names = tuple(self._meanings)
        axes = dict(zip(names, np.eye(len(names), dtype=np.int64), strict=True))
        paid: dict[int, NDArray[np.int64]] = {}
        self._tariffs: list[NDArray[np.int64]] = []
        for run in runs:
            first, second = (axes[name] for name in _prices_of(run))
            unit = second if len(run) > 2 else second - first
            self._tariffs += [first - run.start * unit, unit]
            paid |= {quantity: first + (quantity - run.start) * unit for quantity in run}
        catalogue = replace(
            menus.catalogue,
            names=names,
            costs=tuple(units * menus.catalogue.costs[1] for _, units in self._meanings.values()),
            options=((0,) * len(names), *(tuple(units.tolist()) for units in paid.values())),
            columns=(0, *range(len(paid))),
        )
        domain = self._domain(menus.domain, bends=-np.diff(list(paid.values()), n=2, axis=0))
        self.formulation = replace(menus, catalogue=catalogue, domain=domain)

    def _domain(self, menus: PriceDomain, bends: NDArray[np.int64]) -> PriceDomain:
        ends = [(menus.lowest(name), menus.highest(name)) for name in self._names[:2]]
        ranges: list[Range] = [
            (fees * ends[0][0] + units * ends[1][0], fees * ends[0][1] + units * ends[1][1])
            for fees, units in self._meanings.values()
        ]
        order = [_form(Fraction(0), bend) for bend in bends if bend.any()]
        for price, (low, high) in zip(self._tariffs, ends * len(self._runs), strict=True):
            order += [_form(-low, price), _form(high, -price)]
        sums = {}
        for run in self._runs:
            if len(run) > 2:
                first, unit = _prices_of(run)
                # The price a third of the way along the run measured best as a coordinate.
                sums[first] = (unit, (len(run) + 1) // 3)
        names = tuple(self._meanings)
        steps = menus.steps and dict.fromkeys(names, max(menus.steps.values()))
        return PriceDomain(
            Space.box(**dict(zip(names, ranges, strict=True))), steps, order=order, sums=sums
        )

    def as_menu(self, schedule: Setting) -> Setting:
        """Return the menu that charges this schedule. Tariffs without a run repeat the last."""
        catalogue = self.formulation.catalogue
        prices = [catalogue.payment(units.tolist(), schedule) for units in self._tariffs]
        spare = (len(self._names) - len(prices)) // 2
        return dict(zip(self._names, prices + prices[-2:] * spare, strict=True))

    def near(self, menu: Setting) -> Setting:
        """Return the schedule that matches a menu where each run begins. It may not be concave."""
        prices = [menu[name] for name in self._names]

        def paid(quantity: int) -> Fraction:
            return min(f + quantity * u for f, u in zip(prices[::2], prices[1::2], strict=True))

        schedule: Setting = {}
        for run in self._runs:
            first, second = paid(run[0]), paid(run[1])
            amounts = first, second - first if len(run) > 2 else second
            schedule |= dict(zip(_prices_of(run), amounts, strict=True))
        return schedule


def _prices_of(run: range) -> dict[str, tuple[int, int]]:
    second = {f"unit from {run[0]}": (0, 1)} if len(run) > 2 else {f"for {run[1]}": (1, run[1])}
    return {f"for {run[0]}": (1, run[0])} | second


def _form(offset: Fraction, slopes: NDArray[np.int64]) -> Form:
    return (offset, *(Fraction(int(slope)) for slope in slopes))

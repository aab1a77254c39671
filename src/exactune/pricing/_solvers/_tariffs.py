"""The faster searches for tariffs: a sweep for one, and a division into parts for a menu.

The prices are in the order fee1, unit1, fee2, unit2 and so on. A tariff *serves* the quantities for
which it is the cheapest of its menu. Once that is fixed, a buyer has only one option per quantity,
and the search is much easier. So `MenuSearch` splits the menus into *parts* of one of two kinds.

- `Schedules`, where the tariffs are interchangeable. Each serves a *run* of consecutive quantities,
  and a *division* gives each its run, such as 1-2 and 3-5.
- `Assignment`, for all other menus. It names the tariff that serves each quantity. A tariff's
  *allowance* is the number of units that its fee includes.

A *form* is a constant and then a coefficient per price. A domain's `cutting_planes` are forms that
must be at least 0, and its `shears` make the search use fee + k * unit as a coordinate in place of
the fee.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting
from exactune._solve import Scored
from exactune.geometry.internal import Form, Range, Space, constraints_of, ranges_of
from exactune.pricing._examples import Buyers
from exactune.pricing._solvers._branch_and_bound import BoxSearch, best_of
from exactune.pricing._solvers._formulation import Formulation, PriceDomain, varying_prices

# The sweep keeps a histogram of the fees that buyers would pay, with a bin per quantity and step.
_MAX_BINS = 2**24
# At worst every bin is read at every unit price. Past this, halving boxes is faster.
_MAX_READS_PER_BUYER = 1_000_000


class TariffSearch(BoxSearch):
    """The search for one tariff: a sweep along the unit price if possible, else the usual one."""

    def __init__(self, formulation: Formulation) -> None:
        super().__init__(formulation)
        self._step = max((formulation.domain.steps or {}).values(), default=Fraction(0))
        self._sweep = self._prepare_sweep()
        self._is_swept = False

    def run(self) -> None:
        if self._sweep is None:
            super().run()
        else:
            self._sweep.run(self.runner.check)
            self._is_swept = True

    @property
    def incumbent(self) -> Scored | None:
        if self._sweep is None or (found := self._sweep.best) is None:
            return super().incumbent
        # The sweep's fee and unit price are in steps. Any further tariffs repeat them.
        *counts, profit = found
        names = self.formulation.catalogue.names
        setting = {name: counts[i % 2] * self._step for i, name in enumerate(names)}
        return best_of(super().incumbent, Scored(setting, profit * self.score_unit))

    @property
    def bound(self) -> Fraction | float:
        # After a whole sweep, no setting is better than the incumbent.
        return -math.inf if self._is_swept else super().bound

    def _prepare_sweep(self) -> _native.TariffSweep | None:
        """Return the native sweep, or None if it does not apply or would be slower."""
        if (ends := self._ends_in_steps()) is None:
            return None
        buyers, catalogue = self.formulation.buyers, self.formulation.catalogue
        unit = self._coordinates.unit
        count, width = buyers.values.shape
        top_value = max(buyers.highest, 0) * buyers.unit
        # A quantity has a bin for each multiple of the step up to the highest value, 0 included,
        # and one for the buyers who would not even pay 0.
        bins = width * (top_value // self._step + 2)
        # The sweep also keeps a list for each unit price, counted here as 16 bins, and it adds up
        # weights in 64 bits.
        unit_prices = ends[3] - ends[2] + 1
        if (
            max(bins, unit_prices * 16) > _MAX_BINS
            or bins * unit_prices > _MAX_READS_PER_BUYER * count
            or buyers.total_weight * width >= 2**62
        ):
            return None
        return _native.TariffSweep(
            buyers.values_in(unit),
            buyers.weights,
            top_value=top_value // unit,
            step=self._step // unit,
            unit_cost=catalogue.costs[1] // unit,
            ends=ends,
            ties_help=catalogue.ties_help,
        )

    def _ends_in_steps(self) -> list[int] | None:
        """Return the fee's two ends and then the unit price's, in steps; None if no sweep fits."""
        domain, catalogue = self.formulation.domain, self.formulation.catalogue
        names = catalogue.names
        if self._model is None or constraints_of(domain.space) or domain.offsets:
            return None
        if catalogue.min_share or catalogue.has_free_goods:
            return None
        if set((domain.steps or {}).values()) != {self._step}:
            return None
        # Every further tariff must repeat the first.
        if any(domain.pinned.get(name) != names[i % 2] for i, name in enumerate(names) if i > 1):
            return None
        ends = []
        # Part 0 is the fees, and part 1 the unit prices.
        for part in (0, 1):
            ranges = list(ranges_of(domain.space).values())[part::2]
            if isinstance(fixed := domain.pinned.get(names[part]), Fraction):
                ranges.append((fixed, fixed))
            lows, highs = zip(*ranges, strict=True)
            ends += [math.ceil(max(lows) / self._step), math.floor(min(highs) / self._step)]
        return ends if ends[0] <= ends[1] and ends[2] <= ends[3] else None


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
    """Count the ways to split the quantities into one run of two or more for each tariff."""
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
        # Marks differ by at least 1. Moving the i-th on by i makes each run at least 2 long.
        starts = [1, *(mark + before for before, mark in enumerate(marks, start=1))]
        yield [range(start, stop) for start, stop in pairwise([*starts, quantities + 1])]


class Schedules:
    """The menus in which each tariff serves its run, as a formulation of their own.

    A buyer then has one option per quantity. The prices are those of both quantities of a run of
    two, and that of the first quantity and the unit price of a longer run.

    The cheapest of some lines is a concave schedule. The line through two neighbouring points of it
    has a fee and a unit price between those of the tariffs that serve them. So if the tariffs are
    interchangeable, some best menu gives each its own run of two or more quantities.
    """

    def __init__(self, menus: Formulation, runs: list[range]) -> None:
        self._names, self._runs = menus.catalogue.names, runs
        # Each price of the schedule stands for a number of fees and a number of units.
        self._meanings = {
            name: meaning for run in runs for name, meaning in _prices_of(run).items()
        }
        names = tuple(self._meanings)
        axes = dict(zip(names, np.eye(len(names), dtype=np.int64), strict=True))
        # As coefficients of the schedule's prices: the payment for each quantity, and each tariff's
        # fee and unit price in turn.
        paid: dict[int, NDArray[np.int64]] = {}
        self._tariffs: list[NDArray[np.int64]] = []
        for run in runs:
            first, second = (axes[name] for name in _prices_of(run))
            unit = second if len(run) > 2 else second - first
            self._tariffs += [first - run.start * unit, unit]
            paid |= {quantity: first + (quantity - run.start) * unit for quantity in run}
        # The menu's `costs[1]` is the seller's cost of one unit.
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
        """Return the schedules that are concave, and whose tariffs lie in the menus' ranges.

        `bends` are minus the second differences of the payments, which concavity keeps at 0 or
        more.
        """
        ends = [(menus.lowest(name), menus.highest(name)) for name in self._names[:2]]
        (least_fee, most_fee), (least_unit, most_unit) = ends
        ranges: list[Range] = [
            (fees * least_fee + units * least_unit, fees * most_fee + units * most_unit)
            for fees, units in self._meanings.values()
        ]
        planes = [_form(Fraction(0), bend) for bend in bends if bend.any()]
        for price, (low, high) in zip(self._tariffs, ends * len(self._runs), strict=True):
            planes += [_form(-low, price), _form(high, -price)]
        shears = {}
        for run in self._runs:
            if len(run) > 2:
                first, unit = _prices_of(run)
                # The price a third of the way along the run measured best as a coordinate.
                shears[first] = (unit, (len(run) + 1) // 3)
        names = tuple(self._meanings)
        steps = menus.steps and dict.fromkeys(names, max(menus.steps.values()))
        return PriceDomain(
            Space.box(**dict(zip(names, ranges, strict=True))),
            steps,
            cutting_planes=planes,
            shears=shears,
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
    """Name the two prices of a run, each with the fees and the units that it stands for."""
    second = {f"unit from {run[0]}": (0, 1)} if len(run) > 2 else {f"for {run[1]}": (1, run[1])}
    return {f"for {run[0]}": (1, run[0])} | second


def _form(offset: Fraction, slopes: NDArray[np.int64]) -> Form:
    return (offset, *(Fraction(int(slope)) for slope in slopes))


def assignments(
    quantities: int, allowances: Sequence[int], *, are_alike: bool
) -> Iterator[tuple[int, ...]]:
    """Yield tuples with the cheapest tariff for each quantity, which together cover all menus.

    The cheapest tariff stays so until its allowance is used up. Once it has lost to one whose
    allowance is no larger, it has the higher unit price, and never returns. Tariffs that are alike
    can be renumbered and repeated, so they come in order, and as many as possible are used.
    """
    # Of tariffs that are alike, the first serves its whole allowance, and each other can take one
    # of the remaining quantities.
    needed = min(len(allowances), max(quantities - max(allowances[0], 1), 0) + 1)

    def continued(start: tuple[int, ...], barred: frozenset[int]) -> Iterator[tuple[int, ...]]:
        """Yield the tuples that begin with `start`, and return to no tariff in `barred`."""
        last, left = start[-1], quantities - len(start)
        # Stop if the quantities that are left cannot bring the tariffs in use up to `needed`.
        if are_alike and last + 1 + left < needed:
            return
        if not left:
            yield start
            return
        yield from continued((*start, last), barred)
        for tariff, allowance in enumerate(allowances):
            is_next = tariff == last + 1 if are_alike else tariff != last and tariff not in barred
            if is_next and len(start) >= allowances[last]:
                beaten = {each for each in start if allowances[each] >= allowance} - {tariff}
                yield from continued((*start, tariff), barred | beaten)

    for first in range(1 if are_alike else len(allowances)):
        yield from continued((first,), frozenset())


class Assignment:
    """The menus in which given tariffs are the cheapest, as a formulation of their own.

    That is the same for all buyers, so within one such assignment a buyer has one option per
    quantity. Unlike a schedule, an assignment needs nothing of the allowances, limits and steps.
    """

    def __init__(self, menus: Formulation, cheapest: Sequence[int]) -> None:
        catalogue = menus.catalogue
        names, count = catalogue.names, len(catalogue.names) // 2
        # For each quantity, the numbers of its options, one per tariff. Option 0 buys nothing.
        rows = [range(1 + i * count, 1 + (i + 1) * count) for i in range(len(cheapest))]
        chosen = [row[tariff] for row, tariff in zip(rows, cheapest, strict=True)]
        served = replace(catalogue.only(*chosen), compares_all_pairs=False)

        # At each quantity, every tariff charges at least as much as the chosen one.
        planes: list[Form] = []
        for row, own in zip(rows, chosen, strict=True):
            paid = [catalogue.paid(catalogue.options[option]) for option in (own, *row)]
            planes += [
                (Fraction(0), *(Fraction(a - b) for a, b in zip(other, paid[0], strict=True)))
                for other in paid[1:]
            ]
        shears = {}
        for tariff in set(cheapest):
            # The units that the tariff charges for, at each quantity that it serves.
            charged = [units[2 * tariff + 1] for units in served.options if units[2 * tariff]]
            # As in a schedule, the price a third of the way along is a good coordinate.
            along = (charged[-1] - charged[0] + 2) // 3
            shears[names[2 * tariff]] = (names[2 * tariff + 1], charged[0] + along)
        self.formulation = replace(
            menus.narrowed(cutting_planes=planes, shears=shears), catalogue=served
        )

    def as_menu(self, setting: Setting) -> Setting:
        """Return the menu that a setting of this domain stands for, which is the same setting."""
        return setting

    def near(self, menu: Setting) -> Setting:
        """Return a menu as a setting of this domain, where it may break the order."""
        return menu


# The most parts, of either kind, that a menu's search is split into.
_MAX_DIVISIONS = 128
# Each division's search holds its own copy of what the buyers would pay.
_MAX_COPIED_VALUES = 10_000_000
# The native search's operations in one part's turn, which take about a hundredth of a second.
_TURN_WORK = 2_000_000


def count_parts(buyers: Buyers, tariffs: int) -> int:
    """Count the divisions of the quantities among the tariffs, or return 0 if they are too many."""
    ways = count_divisions(buyers.values.shape[1], tariffs)
    return ways if ways <= _most_parts(buyers) else 0


def _most_parts(buyers: Buyers) -> int:
    return min(_MAX_DIVISIONS, _MAX_COPIED_VALUES // buyers.values.size + 1)


class MenuSearch(TariffSearch):
    """The search for a menu, split into parts by which tariff serves which quantities.

    If there are too many such parts, it searches the menus as a whole.
    """

    def __init__(self, formulation: Formulation) -> None:
        super().__init__(formulation)
        # The parts, each keyed by its own search. Making them takes a while, so `_divide` does that
        # only when the search begins.
        self._parts: dict[BoxSearch, Schedules | Assignment] = {}
        self._running: BoxSearch | None = None
        # The bound of each part that is not finished.
        self._waiting: dict[BoxSearch, Fraction | float] = {}

    def take_turn(self, work: int) -> bool:
        """Do about so much work on the parts with the highest bounds, and say if any is left."""
        if not self._divide():
            return super().take_turn(work)
        # Taking turns by the bounds finds good menus early, and lowers the overall bound.
        waiting, end = self._waiting, self.work + work
        while waiting and self.work < end:
            self.runner.check()
            part = max(waiting, key=waiting.__getitem__)
            self._give_turn(part)
            if part.take_turn(_TURN_WORK):
                waiting[part] = part.bound
            else:
                del waiting[part]
        return bool(waiting)

    @property
    def work(self) -> int:
        return super().work + sum(part.work for part in self._parts)

    def find_a_bound(self, check: Check, work: int) -> None:
        if not self._divide():
            super().find_a_bound(check, work)
        for part in self._parts:
            self._give_turn(part)
            part.find_a_bound(check, work)

    @property
    def incumbent(self) -> Scored | None:
        part = self._running
        if part is None or (found := part.incumbent) is None or found is part.start:
            return super().incumbent
        return best_of(self.start, Scored(self._parts[part].as_menu(found.setting), found.score))

    @property
    def bound(self) -> Fraction | float:
        return max(part.bound for part in self._parts) if self._parts else super().bound

    def _give_turn(self, part: BoxSearch) -> None:
        """Hand the best menu so far to the part that runs next."""
        self.start = best = self.incumbent
        part.start = best and Scored(self._parts[part].near(best.setting), best.score)
        self._running = part

    def _divide(self) -> bool:
        """Make the parts on the first call, and say whether there are any."""
        if not self._parts and self._model is not None:
            parts = _parts_of(self.formulation)
            self._parts = {BoxSearch(each.formulation, len(parts)): each for each in parts}
            self._waiting = {part: part.bound for part in self._parts}
        return bool(self._parts)


def _parts_of(menus: Formulation) -> Sequence[Schedules | Assignment]:
    """Split the menus into parts. There are none for one tariff, or if they would be too many."""
    domain, catalogue, buyers = menus.domain, menus.catalogue, menus.buyers
    tariffs, quantities = (len(catalogue.names) - len(domain.pinned)) // 2, buyers.values.shape[1]
    if tariffs == 1:
        return []
    if are_interchangeable(domain) and not catalogue.has_free_goods:
        ways = divisions(quantities, tariffs) if count_parts(buyers, tariffs) else ()
        return [Schedules(menus, runs) for runs in ways]
    # The last options are for the most units, of which those not paid for are included.
    largest = catalogue.options[-len(catalogue.names) // 2 :][:tariffs]
    allowances = [quantities - units[2 * i + 1] for i, units in enumerate(largest)]
    # The domain has cutting planes only where alike tariffs have been put in order.
    every = assignments(quantities, allowances, are_alike=bool(domain.cutting_planes))
    few = list(islice(every, (most := _most_parts(buyers)) + 1))
    return [Assignment(menus, cheapest) for cheapest in few] if len(few) <= most else []

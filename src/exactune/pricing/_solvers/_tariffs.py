"""The faster searches for tariffs: a sweep for one, and a division into parts for a menu.

The prices are in the order fee1, unit1, fee2, unit2 and so on. A tariff *serves* the quantities for
which it is the cheapest of its menu. Once that is fixed, a buyer has only one option per quantity,
and the search is much easier. So `MenuSearch` splits the menus into *parts*, one for each
*assignment* of the quantities to the tariffs that serve them. A tariff's *allowance* is the number
of units that its fee includes.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, islice

from exactune import _native
from exactune._checks import Check
from exactune._solve import Scored
from exactune.geometry.internal import Form, constraints_of, ranges_of
from exactune.pricing._amounts import Quantity, are_counted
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
            or buyers.total_weight * buyers.quantities[-1] >= 2**62
        ):
            return None
        return _native.TariffSweep(
            buyers.values_in(unit),
            buyers.weights,
            quantities=list(map(int, buyers.quantities)),
            top_value=top_value // unit,
            step=self._step // unit,
            unit_cost=catalogue.costs[1] // unit,
            ends=ends,
            ties_help=catalogue.ties_help,
        )

    def _ends_in_steps(self) -> list[int] | None:
        """Return the fee's two ends and then the unit price's, in steps; None if no sweep fits."""
        domain, catalogue = self.formulation.domain, self.formulation.catalogue
        names, pinned = catalogue.names, self.formulation.pinned
        if self._model is None or constraints_of(domain.space) or domain.offsets:
            return None
        if catalogue.min_share or catalogue.has_free_goods or catalogue.denominator > 1:
            return None
        if set((domain.steps or {}).values()) != {self._step}:
            return None
        # Every further tariff must repeat the first.
        if any(pinned.get(name) != names[i % 2] for i, name in enumerate(names) if i > 1):
            return None
        ends = []
        # Part 0 is the fees, and part 1 the unit prices.
        for part in (0, 1):
            ranges = list(ranges_of(domain.space).values())[part::2]
            if isinstance(fixed := pinned.get(names[part]), Fraction):
                ranges.append((fixed, fixed))
            lows, highs = zip(*ranges, strict=True)
            ends += [math.ceil(max(lows) / self._step), math.floor(min(highs) / self._step)]
        return ends if ends[0] <= ends[1] and ends[2] <= ends[3] else None


def are_divisible(menus: Formulation) -> bool:
    """Say whether some best menu gives each tariff a *run* of two or more quantities.

    Without allowances, the least payment is concave in the quantity. The line through two
    neighbouring payments has a fee and a unit price between those of the tariffs that serve them.
    That line is a tariff too, if all have the same ranges and step, and the quantities are 1 apart.
    """
    domain = menus.domain
    return (
        are_counted(menus.buyers.quantities)
        and _are_interchangeable(domain)
        and not (menus.catalogue.has_free_goods or domain.offsets)
        and len(varying_prices(domain.space)) == len(domain.space.names)
        and len(set((domain.steps or {}).values())) <= 1
    )


def _are_interchangeable(domain: PriceDomain) -> bool:
    """Say whether all tariffs have the same allowed prices, so that their order does not matter."""
    steps, ranges = domain.steps or {}, ranges_of(domain.space)
    kinds = [(ends, steps.get(name), domain.offsets.get(name)) for name, ends in ranges.items()]
    return kinds[2:] == kinds[:-2] and not constraints_of(domain.space)


def divisions(quantities: int, tariffs: int) -> Iterator[Sequence[int]]:
    """Yield the assignments that give each tariff a run. If one is short, that is the last."""
    for further in combinations_with_replacement(range(tariffs), max(quantities - 2 * tariffs, 0)):
        yield sorted([*range(tariffs), *range(tariffs), *further])[:quantities]


def assignments(
    charged: Sequence[Sequence[Quantity]], *, are_alike: bool
) -> Iterator[Sequence[int]]:
    """Yield assignments that together cover all menus.

    `charged[tariff][i]` is the units beyond the tariff's allowance in the i-th quantity.

    The cheapest tariff stays so until its allowance is used up. Once it has lost to one whose
    allowance is no larger, it has the higher unit price, and never returns. Tariffs that are alike
    can be renumbered and repeated, so they come in order, and as many as possible are used.
    """
    # Of tariffs that are alike, the first serves its whole allowance, and each other can take one
    # of the remaining quantities.
    needed = min(len(charged), 1 + sum(map(bool, charged[0][1:])))

    def continued(start: tuple[int, ...], barred: frozenset[int]) -> Iterator[tuple[int, ...]]:
        """Yield the tuples that begin with `start`, and return to no tariff in `barred`."""
        last, left = start[-1], len(charged[0]) - len(start)
        # Stop if the quantities that are left cannot bring the tariffs in use up to `needed`.
        if are_alike and last + 1 + left < needed:
            return
        if not left:
            yield start
            return
        yield from continued((*start, last), barred)
        for tariff, own in enumerate(charged):
            is_next = tariff == last + 1 if are_alike else tariff != last and tariff not in barred
            if is_next and charged[last][len(start)]:
                beaten = {each for each in start if charged[each][-1] <= own[-1]} - {tariff}
                yield from continued((*start, tariff), barred | beaten)

    for first in range(1 if are_alike else len(charged)):
        yield from continued((first,), frozenset())


def _part(menus: Formulation, cheapest: Sequence[int]) -> Formulation:
    """Return the menus in which these tariffs serve the quantities, with one option for each."""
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
        # The units that the tariff charges for, at the quantities that it serves.
        charged = sorted({units[2 * tariff + 1] for units in served.options if units[2 * tariff]})
        # The payment a third of the way along those measured best as a coordinate.
        shears[names[2 * tariff]] = (names[2 * tariff + 1], charged[(len(charged) + 1) // 3])
    return replace(menus, catalogue=served, cutting_planes=planes, shears=shears)


# The most parts that a menu's search is split into.
_MAX_PARTS = 128
# Each part's search holds its own copy of what the buyers would pay.
_MAX_COPIED_VALUES = 10_000_000
# The native search's operations in one part's turn, which take about a hundredth of a second.
_TURN_WORK = 2_000_000


class MenuSearch(TariffSearch):
    """The search for a menu, split into parts by which tariff serves which quantities.

    If there are too many such parts, it searches the menus as a whole.
    """

    def __init__(self, formulation: Formulation) -> None:
        super().__init__(formulation)
        # Making the parts takes a while, so `_divide` does that only when the search begins.
        self._parts: list[BoxSearch] = []
        self._running: BoxSearch | None = None
        # The bound of each part that is not finished.
        self._waiting: dict[BoxSearch, Fraction | float] = {}

    def advance(self, check: Check, work: int, threads: int = 1) -> bool:
        """Do about so much work on the parts with the highest bounds, and say if any is left."""
        if not self._divide():
            return super().advance(check, work, threads)
        # Taking turns by the bounds finds good menus early, and lowers the overall bound.
        waiting, end = self._waiting, self.work + work
        while waiting and self.work < end:
            check()
            part = max(waiting, key=waiting.__getitem__)
            self._give_turn(part)
            if part.advance(check, _TURN_WORK, threads):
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
        return best_of(super().incumbent, self._running.incumbent if self._running else None)

    @property
    def bound(self) -> Fraction | float:
        return max(part.bound for part in self._parts) if self._parts else super().bound

    def _give_turn(self, part: BoxSearch) -> None:
        """Hand the best menu so far to the part that runs next."""
        self.start = part.start = self.incumbent
        self._running = part

    def _divide(self) -> bool:
        """Make the parts on the first call, and say whether there are any."""
        if not self._parts and self._model is not None:
            parts = _parts_of(self.formulation)
            self._parts = [BoxSearch(each, len(parts)) for each in parts]
            self._waiting = {part: part.bound for part in self._parts}
        return bool(self._parts)


def _parts_of(menus: Formulation) -> list[Formulation]:
    """Split the menus into parts. There are none for one tariff, or if they would be too many."""
    domain, options, buyers = menus.domain, menus.catalogue.options, menus.buyers
    count = len(menus.catalogue.names) // 2
    if (tariffs := count - len(menus.pinned) // 2) == 1:
        return []
    if are_divisible(menus):
        every = divisions(len(buyers.quantities), tariffs)
    else:
        charged = [[units[2 * i + 1] for units in options[1 + i :: count]] for i in range(tariffs)]
        are_alike = _are_interchangeable(domain) and charged[1:] == charged[:-1]
        every = assignments(charged, are_alike=are_alike)
    most = min(_MAX_PARTS, _MAX_COPIED_VALUES // buyers.values.size + 1)
    few = list(islice(every, most + 1))
    return [_part(menus, cheapest) for cheapest in few] if len(few) <= most else []
